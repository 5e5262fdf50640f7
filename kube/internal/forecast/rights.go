package forecast

import (
	"context"
	"slices"

	"github.com/kytop/kytop/kube/admission"
	"github.com/kytop/kytop/kube/internal/api"
	"github.com/kytop/kytop/kube/internal/lists"
	"github.com/kytop/kytop/kube/internal/preview"
	"github.com/kytop/kytop/kube/internal/state"
	"github.com/kytop/kytop/kube/plan"
)

// addRights says of each object that might go whether the controller may delete it.
func (g *reading) addRights(ctx context.Context, run *preview.Run) {
	sequels := preview.Sequels{}
	for _, listing := range run.Listings {
		verdicts := lists.Filter(run.Verdicts, func(v *preview.Verdict) bool { return v.Sequel != nil && listing.Has(v.Object()) })
		if len(verdicts) == 0 {
			continue
		}
		ofType := g.grant(ctx, listing.Type.In(run.Cleaner.Namespace, ""), "list", "delete")
		// The list must be allowed as a whole, but a role may allow the delete in one namespace or by name.
		var ofObjects []state.Grant
		if slices.Equal(ofType.Missing, []string{"delete"}) {
			ofObjects = make([]state.Grant, min(len(verdicts), mostAsked))
			g.Env.InParallel(ctx, len(ofObjects), func(i int) { ofObjects[i] = g.grant(ctx, verdicts[i].Object(), "delete") })
			ofType = state.Grant{Unknown: "it may not delete them all, and there are too many to ask about each"}
		}
		fates := state.FatesIn(g.Snapshot, run, listing.Type.Ref, ofType)
		for i, verdict := range verdicts {
			fateOf := fates
			if i < len(ofObjects) {
				fateOf = state.FatesIn(g.Snapshot, run, listing.Type.Ref, ofObjects[i])
			}
			fate, sequel := fateOf(verdict), *verdict.Sequel
			// What admission says matters only as far as the controller gets to send the delete.
			if fate.WillDelete == state.No || fate.WillDelete == state.Unknown && sequel.WillDelete != state.No {
				sequel.WillDelete, sequel.Obstacle, sequel.Guarded = fate.WillDelete, fate.Reason, false
			}
			verdict.Sequel = sequels.Shared(sequel)
		}
	}
}

func (g *reading) grant(ctx context.Context, target plan.Ref, verbs ...string) (grant state.Grant) {
	controller := g.Snapshot.Install.Controller(admission.Cleanup)
	if controller == nil {
		return grant
	}
	for _, verb := range verbs {
		allowed, err := g.Env.Client.Allowed(ctx, api.Access{
			User:          controller.User(),
			UserNamespace: controller.Namespace,
			Verb:          verb,
			Group:         target.Group(),
			Resource:      target.Resource,
			Namespace:     target.Home(),
			Name:          target.Name,
		})
		if err != nil {
			return state.Grant{Unknown: state.WhyUnreviewed(err)}
		}
		if !allowed {
			grant.Missing = append(grant.Missing, verb)
		}
	}
	return grant
}
