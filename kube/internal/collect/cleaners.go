package collect

import (
	"cmp"
	"context"
	"time"

	"github.com/kytop/kytop/kube/admission"
	"github.com/kytop/kytop/kube/internal/api"
	"github.com/kytop/kytop/kube/internal/feed"
	"github.com/kytop/kytop/kube/internal/state"
	"github.com/kytop/kytop/kube/plan"
	"github.com/kytop/kytop/kube/ttl"
)

// scan reads the metadata of a whole collection, a page at a time, and keeps the objects that are wanted.
func scan(ctx context.Context, client *api.Client, collection plan.Ref, wanted func(*ttl.Object) bool) ([]*ttl.Object, error) {
	var found []*ttl.Object
	err := client.Each(ctx, api.Selection{Collection: collection, MetadataOnly: true}, func(raw []byte) {
		if object, err := ttl.Decode(collection, raw); err == nil && wanted(object) {
			found = append(found, object)
		}
	})
	return found, err
}

// recountEvery is how old the candidates of a cleanup policy may get. Counting them lists every object of its types.
const recountEvery = 2 * time.Minute

func collectCleaners(env *feed.Env) part {
	cleaners := feed.NewGroup(env, ttl.DecodeCleaner, nil)
	type question struct {
		cleaner    *ttl.Cleaner
		collection plan.Ref
		filters    *admission.Config
	}
	counts := feed.NewQuestions(env, recountEvery, func(ctx context.Context, q question, _ state.Selection) (state.Selection, error) {
		var found state.Selection
		_, err := scan(ctx, env.Client, q.collection, func(object *ttl.Object) bool {
			if q.cleaner.MaySelect(object) {
				found.Add(object.Key(), state.ProtectingFilter(q.filters, object.Ref))
			}
			return false
		})
		return found, err
	})
	// Each run writes the status and so replaces the record. The questions keep to the first record of each spec.
	type version struct {
		uid        string
		generation int64
	}
	var asked map[version]*ttl.Cleaner
	return func(r *round) {
		template := feed.Spec{Fallback: r.scope.Home}
		gather(r, state.Cleaners, cleaners, append(r.served(state.Cleaners, template, api.LegacyGroup, api.LegacyCleaners...),
			r.served(state.Cleaners, template, api.CELGroup, api.CELCleaners...)...)...)
		r.Cleaners = cleaners.All()
		if r.wanted&state.Candidates == 0 || r.Loading(state.Config) {
			return
		}
		r.note(state.Candidates)
		r.Selected = map[*ttl.Cleaner]state.Selection{}
		before := asked
		asked = map[version]*ttl.Cleaner{}
		for _, cleaner := range r.Cleaners {
			spec := version{uid: cleaner.UID, generation: cleaner.Generation}
			asked[spec] = cmp.Or(before[spec], cleaner)
			resources := r.Catalog.Selected(cleaner.Targets)
			var all state.Selection
			known := len(resources) >= len(cleaner.Targets)
			for _, resource := range resources {
				known = known && !api.Uncountable(resource.Ref)
				if known {
					answer := counts.Get(question{
						cleaner:    asked[spec],
						collection: resource.In(cleaner.Namespace, ""),
						filters:    state.CleanupFilters(r.Snapshot),
					})
					all, known = all.Plus(answer.Value), answer.Known && answer.Err == nil
				}
			}
			if known {
				r.Selected[cleaner] = all
			}
		}
	}
}
