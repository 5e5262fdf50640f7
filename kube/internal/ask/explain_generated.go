package ask

import (
	"context"
	"encoding/json"

	"github.com/kytop/kytop/kube/internal/generated"
	"github.com/kytop/kytop/kube/internal/match"
	"github.com/kytop/kytop/kube/internal/reach"
	"github.com/kytop/kytop/kube/internal/state"
	"github.com/kytop/kytop/kube/policy"
)

// addGenerated says which rule has made a stored object, and what those that it triggers have made.
func (a Asker) addGenerated(ctx context.Context, answer *Explanation, request reach.Request, document json.RawMessage) {
	if document == nil || answer.Pods {
		return
	}
	finder := generated.NewFinder(ctx, a.Env.Client, a.Snapshot)
	trigger := finder.TriggerOf(request, document)
	answer.Maker = finder.MakerOf(ctx, trigger.Labels)
	for i, row := range answer.Rules {
		if row.Rule.Job == policy.Generates && row.Applies != state.No && request.Operation != match.Delete {
			answer.Rules[i].Offspring = finder.Offspring(ctx, generated.Rule{Policy: row.Policy, Rule: row.Rule}, trigger)
		}
	}
}
