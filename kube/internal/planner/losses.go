package planner

import (
	"context"
	"strconv"

	"github.com/kytop/kytop/kube/internal/forecast"
	"github.com/kytop/kytop/kube/plan"
)

// guardLosses says what goes with each object that takes more than itself, and asks for its name, or their number, to be typed.
// A TTL is guarded like a delete, since it only puts the same loss off.
func (pl *Planner) guardLosses(ctx context.Context, p *plan.Plan, doomed []plan.Ref) {
	heavy := 0
	for _, object := range doomed {
		loss := pl.reader().Loss(ctx, object)
		if loss == "" {
			continue
		}
		p.Warn("%s takes %s.", object, loss)
		heavy++
		p.Phrase = object.Name
	}
	if heavy > 1 {
		p.Phrase = strconv.Itoa(heavy)
	}
}

func (pl *Planner) reader() forecast.Reader {
	return forecast.Reader{Env: pl.Env, Snapshot: pl.Snapshot()}
}
