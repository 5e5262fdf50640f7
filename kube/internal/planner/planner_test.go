package planner_test

import (
	"testing"

	f "github.com/kytop/kytop/kube/internal/fixture"
)

// scenario is a state, what is asked for in it, and what the plan says.
type scenario struct {
	given f.Given
	ask   f.Planner
	says  []string
}

func run(t *testing.T, scenarios map[string]scenario) {
	for name, each := range scenarios {
		f.Run(t, name, each.given, func(t *testing.T, c *f.Cluster) {
			f.Says(t, f.Describe(each.ask(t.Context(), c.Read())), each.says...)
		})
	}
}
