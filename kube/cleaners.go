package kube

import (
	"context"
	"slices"
	"strings"
	"time"

	"github.com/kytop/kytop/kube/admission"
	"github.com/kytop/kytop/kube/internal/api"
	"github.com/kytop/kytop/kube/internal/feed"
	"github.com/kytop/kytop/kube/plan"
	"github.com/kytop/kytop/kube/ttl"
	"github.com/kytop/kytop/kube/words"
)

var (
	legacyCleaners = []string{"clustercleanuppolicies", "cleanuppolicies"}
	celCleaners    = []string{"deletingpolicies", "namespaceddeletingpolicies"}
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

func collectCleaners(env *feed.Env) collector {
	cleaners := feed.NewGroup(env, ttl.DecodeCleaner, nil)
	type question struct {
		cleaner    *ttl.Cleaner
		collection plan.Ref
	}
	// A run replaces the record, so the candidates are counted again after each.
	counts := feed.NewQuestions(env, 10*time.Minute, func(ctx context.Context, q question, _ []string) ([]string, error) {
		found, err := scan(ctx, env.Client, q.collection, q.cleaner.MaySelect)
		names := make([]string, len(found))
		for i, object := range found {
			names[i] = object.Key()
		}
		return names, err
	})
	return func(r *round) {
		template := feed.Spec{Fallback: r.options.Home}
		gather(r, Cleaners, cleaners, append(r.served(Cleaners, template, legacyGroup, legacyCleaners...), r.served(Cleaners, template, celGroup, celCleaners...)...)...)
		if r.Cleaners = cleaners.All(); r.wanted&Candidates == 0 {
			return
		}
		r.note(Candidates)
		r.candidates = map[*ttl.Cleaner][]string{}
		for _, cleaner := range r.Cleaners {
			resources := r.catalog.Selected(cleaner.Targets)
			names, known := []string{}, len(resources) >= len(cleaner.Targets)
			for _, resource := range resources {
				if known = known && !uncountable(resource.Ref); known {
					answer := counts.Get(question{cleaner, resource.In(cleaner.Namespace, "")})
					names, known = append(names, answer.Value...), answer.Known && answer.Err == nil
				}
			}
			if known {
				r.candidates[cleaner] = names
			}
		}
	}
}

// Candidates describes what a cleaner's next run could delete.
func (s *Snapshot) Candidates(cleaner *ttl.Cleaner) string {
	switch names, known := s.candidates[cleaner]; {
	case !known:
		return "unknown"
	case len(names) == 0:
		return "none"
	default:
		return "at most " + words.Count(len(names), "object") + ", as conditions and exclusions are not evaluated: " + words.List(names, 8)
	}
}

// Deletes lists the types that a cleaner names.
func (s *Snapshot) Deletes(cleaner *ttl.Cleaner) []plan.Ref { return s.typesOf(cleaner.Targets) }

// CleanerFate says whether a cleanup policy will really delete, whatever its status says.
func (s *Snapshot) CleanerFate(cleaner *ttl.Cleaner, now time.Time) Fate {
	run := cleaner.Run(now)
	fate := Fate{"unknown", "unknown", "its kinds are wildcards or are not served, so rights cannot be checked"}
	for i, resource := range s.Deletes(cleaner) {
		// Unlike a TTL, a schedule needs no watch.
		grant := s.Grant(admission.Cleanup, resource)
		grant.Missing = deleteWhere(grant.Missing, func(verb string) bool { return verb == "watch" })
		if cleaner.Namespace != "" && slices.Contains(grant.OnlyIn, cleaner.Namespace) {
			grant.Missing = nil
		}
		if next := s.fateGiven(grant, resource); i == 0 || fate.WillDelete == "yes" || next.WillDelete == "no" {
			fate = next
		}
	}
	switch reason := strings.TrimSuffix(run.Reason+"; "+fate.Reason, "; "); {
	case run.State == "scheduled":
		return fate
	case run.State == "never":
		return Fate{"no", "never runs", run.Reason}
	case run.State == "constant":
		return Fate{fate.WillDelete, "every second", reason}
	case fate.WillDelete == "no":
		return Fate{"no", fate.Brief, reason}
	default:
		return Fate{"unknown", "missed runs", reason}
	}
}
