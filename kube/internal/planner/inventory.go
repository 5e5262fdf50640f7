package planner

import (
	"context"
	"errors"
	"maps"
	"net/http"
	"slices"
	"sync"

	"github.com/kytop/kytop/kube/internal/api"
	"github.com/kytop/kytop/kube/internal/feed"
	"github.com/kytop/kytop/kube/internal/scan"
	"github.com/kytop/kytop/kube/internal/state"
	"github.com/kytop/kytop/kube/plan"
	"github.com/kytop/kytop/kube/policy"
	"github.com/kytop/kytop/kube/ttl"
)

// WithObjects is the latest snapshot with all that the impact of a policy is worked out from, read now.
// Where Kyverno's scan has not judged every object, kytop does.
func (pl *Planner) WithObjects(ctx context.Context, p *policy.Policy) *state.Snapshot {
	snapshot := pl.withInventory(ctx, p)
	rules := state.WantsScan(snapshot, p, pl.now())
	if len(rules) == 0 || ctx.Err() != nil {
		return snapshot
	}
	own, evaluations := scan.New(ctx, pl.Env.Client, snapshot), map[string]*state.Evaluation{}
	for _, rule := range rules {
		evaluations[rule.Name] = own.Add(state.GateOf(snapshot, p, pl.now()), rule, p)
	}
	if _, err := own.Run(ctx); err != nil {
		return snapshot
	}
	return state.WithEvaluations(snapshot, evaluations)
}

// withInventory is the latest snapshot together with the objects that a policy judges, read now. Reports alone
// cannot tell whether a scan is whole or what an object's labels are, so an impact is surer with them.
func (pl *Planner) withInventory(ctx context.Context, p *policy.Policy) *state.Snapshot {
	snapshot := pl.Snapshot()
	inventory := &state.Inventory{Objects: map[state.ObjectKey]*state.Existing{}, Unread: map[string]string{}}
	var types []plan.Ref
	for _, rule := range p.Rules {
		for _, resource := range state.JudgedTypes(snapshot, rule) {
			if collection := resource.In(p.Namespace, ""); rule.Judges() && state.Revisited(p) && !api.Uncountable(collection) &&
				!slices.Contains(types, collection) {
				types = append(types, collection)
			}
		}
	}
	var violators map[state.ObjectKey]bool
	if state.NeedsDocuments(snapshot, p) {
		violators = state.Violators(snapshot, p)
	}
	judge := state.NewDeleteJudge(snapshot, p, pl.now())
	var filling sync.Mutex
	pl.Env.InParallel(ctx, len(types), func(i int) {
		found, err := listExisting(ctx, pl.Env.Client, types[i], violators, judge)
		filling.Lock()
		defer filling.Unlock()
		for _, object := range found {
			inventory.Objects[state.KeyOf(&object.Ref)] = object
		}
		if err != nil {
			inventory.Unread[types[i].GroupResource()] = err.Error()
		}
	})
	// A type that was never asked for must not pass for an empty one.
	if ctx.Err() != nil {
		inventory = nil
	}
	return state.WithInventory(snapshot, inventory)
}

// listExisting keeps the documents of the wanted objects, unless they are Secrets.
func listExisting(ctx context.Context, client *api.Client, collection plan.Ref, wanted map[state.ObjectKey]bool, judge state.DeleteJudge) ([]*state.Existing, error) {
	var found []*state.Existing
	var previous map[string]string
	whole := (len(wanted) > 0 || judge != nil) && collection.GroupResource() != "secrets"
	err := client.Each(ctx, api.Selection{Collection: collection, MetadataOnly: !whole}, func(raw []byte) {
		object, err := ttl.Decode(collection, raw)
		if err != nil || object.Deleting {
			return
		}
		// The Pods of one workload come together, and can share their labels.
		if !maps.Equal(object.Labels, previous) {
			previous = object.Labels
		}
		existing := &state.Existing{Ref: object.Ref, Labels: previous, Created: object.Created}
		var document []byte
		if whole {
			document = api.Typed(collection, raw)
		}
		if wanted[state.KeyOf(&object.Ref)] {
			existing.Document = document
		}
		if judge != nil {
			existing.DeleteRefused = judge(existing, document)
		}
		found = append(found, existing)
	})
	if api.Code(err) == http.StatusForbidden {
		err = errors.New(feed.Refusal("list", collection))
	}
	return found, err
}
