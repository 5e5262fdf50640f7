// Package forecast reads what a deletion would take: the objects of a cleanup policy's next run, and what goes with each.
// It only lists, gets and asks for access reviews.
package forecast

import (
	"cmp"
	"context"
	"errors"
	"net/http"
	"slices"
	"time"

	"github.com/kytop/kytop/kube/admission"
	"github.com/kytop/kytop/kube/internal/api"
	"github.com/kytop/kytop/kube/internal/expr"
	"github.com/kytop/kytop/kube/internal/feed"
	"github.com/kytop/kytop/kube/internal/preview"
	"github.com/kytop/kytop/kube/internal/state"
	"github.com/kytop/kytop/kube/plan"
	"github.com/kytop/kytop/kube/ttl"
	"github.com/kytop/kytop/kube/words"
)

// Feeds are what the snapshot needs for a forecast.
const Feeds = state.Cleaners | state.Controllers | state.Config | state.Namespaces

// Reader reads from one cluster.
type Reader struct {
	Env      *feed.Env
	Snapshot *state.Snapshot
}

// Question asks for one run of each of some policies.
type Question struct {
	Cleaners []*ttl.Cleaner
	// At is when to judge them. The zero time stands for each policy's next run.
	At time.Time
	// Namespace, if set, is the only one to read.
	Namespace string
	// Kept asks for a verdict on each object that is kept, too.
	Kept bool
	// Unasked is for a screen. It also looks at the runs of the next day, and leaves alone what can run to millions.
	Unasked bool
}

// Answer has a run for each policy, in their order, and the state of each list that failed.
type Answer struct {
	Runs   []*preview.Run
	Failed []feed.Status
}

// Problems says what could not be read.
func (a Answer) Problems() (problems []state.Problem) {
	for _, status := range a.Failed {
		problems = append(problems, state.Problem{Source: cmp.Or(status.Resource.GroupResource(), "cluster"), Reason: status.Reason, State: string(status.State)})
	}
	return problems
}

// reading is the making of one answer.
type reading struct {
	Reader
	Answer
	question Question
	world    preview.World
	family   preview.Family
	// read has the collections whose owned objects are in the family, and why any of them could not be read.
	read map[plan.Ref]string
}

// watcher is a policy that lists some collection.
type watcher struct {
	judge   *preview.Judge
	listing *preview.Listing
}

// Runs reads each collection once, however many policies list it. It keeps nothing of an object but the verdict.
func (r Reader) Runs(ctx context.Context, question Question) (Answer, error) {
	catalog := state.CatalogOf(r.Snapshot)
	if catalog == nil {
		return Answer{}, cmp.Or(state.Undiscovered(r.Snapshot), errors.New("discovery has not finished"))
	}
	g := &reading{Reader: r, question: question, world: state.CleanupWorld(r.Snapshot), family: preview.Family{}, read: map[plan.Ref]string{}}
	var collections []plan.Ref
	watchers := map[plan.Ref][]watcher{}
	for _, cleaner := range question.Cleaners {
		judge := g.newJudge(cleaner, catalog)
		g.Answer.Runs = append(g.Answer.Runs, judge.Run)
		for _, listing := range judge.Listings {
			if collection, wanted := g.collectionOf(cleaner, listing); wanted {
				if watchers[collection] == nil {
					collections = append(collections, collection)
				}
				watchers[collection] = append(watchers[collection], watcher{judge: judge, listing: listing})
			}
		}
	}
	if slices.ContainsFunc(question.Cleaners, func(c *ttl.Cleaner) bool { return preview.ReadsOf(c.Scope).Namespace }) {
		g.readNamespaces(ctx)
	}
	for _, collection := range collections {
		g.judgeAll(ctx, collection, watchers[collection])
	}
	for _, run := range g.Answer.Runs {
		g.addRights(ctx, run)
		g.addDependents(ctx, run)
		g.addLosses(ctx, run)
		g.addUse(ctx, run)
	}
	return g.Answer, ctx.Err()
}

func (g *reading) newJudge(cleaner *ttl.Cleaner, catalog *api.Catalog) *preview.Judge {
	now := g.Env.Client.Clock.Now()
	run := &preview.Run{
		Cleaner:  cleaner,
		At:       cmp.Or(g.question.At, cleaner.NextRun(now)),
		ReadAt:   now,
		Listings: preview.Listings(cleaner, catalog),
		Partial:  g.question.Namespace != "" && cleaner.Namespace == "",
	}
	judge := preview.NewJudge(run, g.world)
	judge.KeepsAll = g.question.Kept
	if !g.question.Unasked || !judge.Reads.Clock {
		return judge
	}
	for _, span := range state.TimelineSpans {
		if at := cleaner.LastRunBy(run.At, now.Add(span)); !at.IsZero() {
			judge.Later = append(judge.Later, at)
		}
	}
	return judge
}

// collectionOf is what to read for a listing, if anything.
func (g *reading) collectionOf(cleaner *ttl.Cleaner, listing *preview.Listing) (collection plan.Ref, wanted bool) {
	only := g.question.Namespace
	switch {
	case listing.Unread != "":
		g.fail(feed.Status{State: feed.Failed, Reason: listing.Unread})
	case listing.Empty != "", g.question.Unasked && cleaner.Paused:
	case g.question.Unasked && api.Uncountable(listing.Type.Ref):
		listing.Unread = "there can be millions of " + listing.Type.GroupResource() + ", so only kytop cleanup preview reads them"
	case only != "" && !listing.Type.Namespaced && !listing.Type.IsNamespace():
	case only != "" && cleaner.Namespace != "" && cleaner.Namespace != only:
	default:
		return listing.Type.In(cmp.Or(cleaner.Namespace, only), ""), true
	}
	return collection, false
}

func (g *reading) fail(status feed.Status) {
	if !slices.ContainsFunc(g.Failed, func(other feed.Status) bool { return other.Reason == status.Reason }) {
		g.Failed = append(g.Failed, status)
	}
}

// readNamespaces leaves a Namespace that it cannot read without a document, which makes a condition on it unknown.
func (g *reading) readNamespaces(ctx context.Context) {
	_ = g.Env.Client.Each(ctx, api.Selection{Collection: api.Namespaces.Ref}, func(raw []byte) {
		if namespace, err := admission.DecodeNamespace(api.Namespaces.Ref, raw); err == nil {
			g.world.Namespaces[namespace.Name] = preview.Namespace{Labels: namespace.Labels, Document: expr.NewDocument(raw)}
		}
	})
}

func (g *reading) judgeAll(ctx context.Context, collection plan.Ref, watchers []watcher) {
	// Only a Pod's phase tells whether its owner will replace it.
	whole := collection.GroupResource() == api.Pods.GroupResource() || slices.ContainsFunc(watchers, func(w watcher) bool { return w.judge.Reads.Body })
	whole = whole || collection.GroupResource() != "secrets" && state.GuardsType(g.Snapshot, collection)
	status := g.each(ctx, api.Selection{Collection: collection, MetadataOnly: !whole}, func(object *preview.Object) {
		object.Whole = whole
		if only := g.question.Namespace; only != "" && object.Home() != only {
			return
		}
		for _, w := range watchers {
			w.judge.See(w.listing, object)
		}
	})
	if status.State == feed.Live {
		return
	}
	g.fail(status)
	for _, w := range watchers {
		w.listing.Unread, w.judge.Partial = status.Reason, true
	}
}

// each visits a collection, and adds its owned objects to the family.
func (g *reading) each(ctx context.Context, selection api.Selection, visit func(*preview.Object)) feed.Status {
	collection, malformed := selection.Collection, 0
	err := g.Env.EachPage(ctx, selection, func(page api.Page) {
		for _, raw := range page.Items {
			object, err := preview.Decode(collection, raw, g.world)
			if err != nil {
				malformed++
				continue
			}
			g.family.Add(object)
			visit(object)
		}
	})
	status := feed.Status{Resource: api.Resource{Ref: collection}, State: feed.Failed}
	switch {
	case api.Code(err) == http.StatusForbidden:
		status.State, status.Reason = feed.Forbidden, feed.Refusal("list", collection)
	case err != nil:
		status.Reason = "cannot list " + collection.GroupResource() + ": " + err.Error()
	case malformed > 0:
		status.Reason = "skipped " + words.Count(malformed, "malformed "+collection.Kind)
	default:
		status.State = feed.Live
	}
	g.read[collection] = status.Reason
	return status
}
