package planner

import (
	"context"

	"github.com/kytop/kytop/kube/internal/state"
	"github.com/kytop/kytop/kube/policy"
)

type mutations struct {
	state.Mutations
	Twice string
}

func (pl *Planner) compareMutations(context.Context, *state.Snapshot, *policy.Policy) mutations {
	return mutations{}
}
