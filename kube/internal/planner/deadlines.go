package planner

import (
	"context"
	"slices"
	"time"

	"github.com/kytop/kytop/kube/admission"
	"github.com/kytop/kytop/kube/internal/api"
	"github.com/kytop/kytop/kube/internal/lists"
	"github.com/kytop/kytop/kube/internal/state"
	"github.com/kytop/kytop/kube/plan"
	"github.com/kytop/kytop/kube/ttl"
	"github.com/kytop/kytop/kube/words"
)

// explainDeadlines says what could keep a new deadline from meaning what it says.
func (pl *Planner) explainDeadlines(ctx context.Context, p *plan.Plan, objects []*ttl.Object) {
	snapshot, now := pl.Snapshot(), pl.now()
	deadlines := map[string]time.Time{}
	for _, step := range p.Steps {
		deadlines[step.Object.UID] = step.ValidUntil
	}
	for _, object := range objects {
		deadline, planned := deadlines[object.UID]
		if !planned {
			continue
		}
		for _, holder := range pl.holders(ctx, object, len(objects) == 1 || object.IsNamespace()) {
			ends, changing := deadlines[holder.UID]
			if !changing {
				ends = holder.Deadline
			}
			if !ends.IsZero() && (deadline.IsZero() || ends.Before(deadline)) {
				p.Warn("%s expires sooner, at %s, and takes %s with it: this change will not save it.", holder, words.Stamp(ends), object)
			}
		}
		if !deadline.IsZero() {
			pl.warnIfKept(ctx, p, snapshot, object)
		}
		if warnIfManaged(p, object.Meta) && object.State(now) == ttl.Expired {
			p.Warn("If it puts the old TTL %s back, Kyverno deletes %s at once.", object.Value, object)
		} else if object.Manager != "" && object.Valid {
			p.Warn("If it puts the old TTL %s back after %s, Kyverno deletes %s at once.",
				object.Value, words.Stamp(object.Deadline), object)
		}
	}
}

// warnIfKept says what keeps Kyverno from deleting an object at its deadline.
func (pl *Planner) warnIfKept(ctx context.Context, p *plan.Plan, snapshot *state.Snapshot, object *ttl.Object) {
	fate := pl.cleanupFate(ctx, snapshot, object.Ref)
	if fate.WillDelete != state.No {
		fate = state.DeleteFate(snapshot, object, nil, pl.now())
	}
	if state.WantsDocument(object, fate) {
		if document, err := state.DecodeDocument(pl.Env.Client.Get(ctx, object.Ref, "")); err == nil {
			fate = state.DeleteFate(snapshot, object, document, pl.now())
		}
	}
	switch {
	case fate.WillDelete == state.No:
		p.Warn("Kyverno will not act on this deadline: %s.", fate.Reason)
	case fate.Cause == state.ByPolicy:
		p.Warn("Kyverno may not act on this deadline: %s.", fate.Reason)
	}
}

// holders lists the labelled objects whose deletion takes an object along. For a lone object
// it follows owners that have no TTL themselves, such as the ReplicaSet between a Pod and its Deployment.
func (pl *Planner) holders(ctx context.Context, object *ttl.Object, follow bool) []*ttl.Object {
	snapshot := pl.Snapshot()
	chain := []*ttl.Object{object}
	const deepest = 4
	for i := 0; follow && i < len(chain) && len(chain) < deepest; i++ {
		for _, owner := range chain[i].Owners {
			if resource, served := state.CatalogOf(snapshot).FindKind(owner.APIVersion, owner.Kind); served {
				if read, err := pl.ReadTTL(ctx, resource.In(object.Namespace, owner.Name)); err == nil {
					chain = append(chain, read)
				}
			}
		}
	}
	return lists.Filter(snapshot.TTLs, func(holder *ttl.Object) bool { return holder.Valid && slices.ContainsFunc(chain, holder.Holds) })
}

// cleanupFate asks the server itself about a type that the snapshot has had no reason to ask about.
func (pl *Planner) cleanupFate(ctx context.Context, snapshot *state.Snapshot, resource plan.Ref) state.Fate {
	key := state.GrantKeyOf(admission.Cleanup, resource)
	controller := snapshot.Install.Controller(admission.Cleanup)
	if state.Reviewed(snapshot, key) || controller == nil {
		return snapshot.CleanupFate(resource)
	}
	var grant state.Grant
	for _, verb := range state.CleanupVerbs {
		allowed, err := pl.Env.Client.Allowed(ctx, api.Access{
			User:          controller.User(),
			UserNamespace: controller.Namespace,
			Verb:          verb,
			Group:         key.Group,
			Resource:      key.Resource,
		})
		if err != nil {
			grant = state.Grant{Unknown: err.Error()}
			break
		}
		if !allowed {
			grant.Missing = append(grant.Missing, verb)
		}
	}
	return state.FateGiven(snapshot, grant, resource)
}
