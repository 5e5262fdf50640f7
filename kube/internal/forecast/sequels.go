package forecast

import (
	"cmp"
	"context"
	"slices"

	"github.com/kytop/kytop/kube/internal/api"
	"github.com/kytop/kytop/kube/internal/lists"
	"github.com/kytop/kytop/kube/internal/preview"
	"github.com/kytop/kytop/kube/internal/state"
	"github.com/kytop/kytop/kube/plan"
	"github.com/kytop/kytop/kube/words"
)

const (
	// mostAsked bounds the objects of one run that get requests of their own.
	mostAsked = 200
	// mostCounts bounds the lists that count the contents of one run's Namespaces.
	mostCounts = 1200
	// fewNamespaces are searched for dependents one by one. For more, one list of the cluster costs less.
	fewNamespaces = 8
)

func deletedBy(run *preview.Run, wanted func(plan.Ref) bool) []*preview.Verdict {
	return lists.Filter(run.Verdicts, func(v *preview.Verdict) bool { return v.Outcome == preview.Deleted && wanted(v.Object()) })
}

func (g *reading) addDependents(ctx context.Context, run *preview.Run) {
	unread := map[*preview.Listing]string{}
	for _, listing := range run.Listings {
		if types := preview.DependentTypes(listing.Type.Ref); len(types) > 0 {
			unread[listing] = g.readDependents(ctx, types, deletedBy(run, listing.Has))
		}
	}
	g.family.Describe(run)
	for listing, reason := range unread {
		for _, verdict := range deletedBy(run, func(object plan.Ref) bool { return reason != "" && listing.Has(object) }) {
			verdict.SetGoesWith(words.Join("; ", verdict.GoesWith, "not all its dependents are known: "+reason))
		}
	}
}

// readDependents says why some could not be read, if so.
func (g *reading) readDependents(ctx context.Context, types []api.Resource, owners []*preview.Verdict) (unread string) {
	var namespaces []string
	for _, owner := range owners {
		if len(namespaces) <= fewNamespaces && !slices.Contains(namespaces, owner.Namespace) {
			namespaces = append(namespaces, owner.Namespace)
		}
	}
	if len(namespaces) > fewNamespaces {
		namespaces = []string{""}
	}
	for _, resource := range types {
		if _, served := state.CatalogOf(g.Snapshot).Find(resource.Group(), resource.Resource); !served {
			continue
		}
		for _, namespace := range namespaces {
			collection := resource.In(namespace, "")
			if reason, read := g.read[resource.Ref]; read && reason == "" {
				break
			}
			if _, read := g.read[collection]; !read {
				g.each(ctx, api.Selection{Collection: collection, MetadataOnly: true}, func(*preview.Object) {})
			}
			unread = cmp.Or(unread, g.read[collection])
		}
	}
	return unread
}

func (g *reading) addLosses(ctx context.Context, run *preview.Run) {
	mostNamespaces := mostCounts / max(len(state.CatalogOf(g.Snapshot).Sweepable()), 1)
	for i, verdict := range deletedBy(run, plan.Ref.IsNamespace) {
		verdict.SetGoesWith("it takes its contents with it, which were not counted")
		if i <= mostNamespaces {
			verdict.SetGoesWith("it takes " + g.Loss(ctx, verdict.Object()))
		}
	}
	holders := deletedBy(run, func(object plan.Ref) bool { return Heavy(object) && !object.IsNamespace() })
	g.Env.InParallel(ctx, len(holders), func(i int) {
		holders[i].SetGoesWith("it may take data with it, which was not looked up")
		if i < mostAsked {
			holders[i].SetGoesWith("it takes " + g.Loss(ctx, holders[i].Object()))
		}
	})
}

// addUse finds the Namespaces to be deleted that have a Pod which has not finished.
func (g *reading) addUse(ctx context.Context, run *preview.Run) {
	namespaces := deletedBy(run, plan.Ref.IsNamespace)
	pages, errs := make([]api.Page, len(namespaces)), make([]error, len(namespaces))
	g.Env.InParallel(ctx, len(namespaces), func(i int) {
		unfinished := api.Selection{
			Collection:   api.Pods.In(namespaces[i].Name, ""),
			Fields:       "status.phase!=Succeeded,status.phase!=Failed",
			MetadataOnly: true,
		}
		pages[i], errs[i] = g.Env.Client.Page(ctx, unfinished, 1, "", nil)
	})
	for i, verdict := range namespaces {
		if errs[i] != nil {
			verdict.SetGoesWith(verdict.GoesWith + "; whether it is in use is not known")
		} else if len(pages[i].Items) > 0 {
			run.InUse = append(run.InUse, verdict.Name)
		}
	}
}
