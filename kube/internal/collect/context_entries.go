package collect

import (
	"context"
	"net/http"
	"slices"
	"time"

	"github.com/kytop/kytop/kube/internal/api"
	"github.com/kytop/kytop/kube/internal/feed"
	"github.com/kytop/kytop/kube/internal/state"
	"github.com/kytop/kytop/kube/internal/uses"
	"github.com/kytop/kytop/kube/plan"
	"github.com/kytop/kytop/kube/policy"
)

func collectContextEntries(env *feed.Env) part {
	entries := feed.NewQuestions(env, time.Minute, func(ctx context.Context, collection plan.Ref, _ []*uses.Entry) ([]*uses.Entry, error) {
		return api.ListAll(ctx, env.Client, collection, uses.DecodeEntry)
	})
	return func(r *round) {
		if !r.wants(state.ContextEntries) || !slices.ContainsFunc(r.Policies, namesEntry) {
			return
		}
		resource, served := r.Catalog.Find(api.LegacyGroup, "globalcontextentries")
		if !served {
			return
		}
		answer := entries.Get(resource.Ref)
		status := feed.Status{Resource: resource, State: feed.Live, Reason: whyUnlisted(resource.Ref, answer.Err)}
		switch {
		case !answer.Known:
			status.State = feed.Loading
		case answer.Err != nil:
			status.State = feed.Failed
		}
		r.noteSource(state.ContextEntries, status)
		r.ContextEntries = answer.Value
	}
}

func namesEntry(p *policy.Policy) bool {
	return slices.ContainsFunc(p.Rules, func(rule policy.Rule) bool {
		return slices.ContainsFunc(rule.Uses.Lookups, func(lookup uses.Lookup) bool { return lookup.Entry != "" })
	})
}

// whyUnlisted is empty without an error.
func whyUnlisted(collection plan.Ref, err error) string {
	switch {
	case api.Code(err) == http.StatusForbidden:
		return feed.Refusal("list", collection)
	case err != nil:
		return "listing " + collection.GroupResource() + " failed: " + err.Error()
	}
	return ""
}
