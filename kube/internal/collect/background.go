package collect

import (
	"context"
	"time"

	"github.com/kytop/kytop/kube/internal/api"
	"github.com/kytop/kytop/kube/internal/background"
	"github.com/kytop/kytop/kube/internal/feed"
	"github.com/kytop/kytop/kube/internal/state"
	"github.com/kytop/kytop/kube/plan"
)

// resampleEvery is how old the sample may get. UpdateRequests are never watched, as they can run to millions.
const resampleEvery = 10 * time.Second

func collectBackground(env *feed.Env) part {
	events := feed.NewGroup(env, background.DecodeError, func(a, b *background.Error) int { return b.At.Compare(a.At) })
	samples := feed.NewQuestions(env, resampleEvery, func(ctx context.Context, collection plan.Ref, _ background.Work) (background.Work, error) {
		return sampleRequests(ctx, env.Client, collection)
	})
	return func(r *round) {
		gather(r, state.UpdateRequests, events, r.eventsWith("PolicyError"))
		if r.wanted&state.UpdateRequests == 0 {
			return
		}
		for _, spec := range r.served(state.UpdateRequests, feed.Spec{}, api.LegacyGroup, "updaterequests") {
			r.Work = answered(r, state.UpdateRequests, spec.Resource, samples.Get(spec.Resource.Ref))
		}
		r.Work.Errors = events.All()
	}
}

func sampleRequests(ctx context.Context, client *api.Client, collection plan.Ref) (background.Work, error) {
	page, err := client.Page(ctx, api.Selection{Collection: collection}, background.Sampled, "", nil)
	work := background.Work{Total: page.Total()}
	for _, raw := range page.Items {
		if request, err := background.DecodeRequest(collection, raw); err == nil {
			work.Requests = append(work.Requests, request)
		}
	}
	return work, err
}
