package collect

import (
	"context"
	"time"

	"github.com/kytop/kytop/kube/internal/api"
	"github.com/kytop/kytop/kube/internal/feed"
	"github.com/kytop/kytop/kube/internal/lists"
)

// collectCatalog runs discovery again when a CRD or an APIService changes, and once a minute if those cannot be watched.
func collectCatalog(env *feed.Env) part {
	// A failed attempt keeps the catalog that was known.
	discovery := feed.NewQuestions(env, 24*time.Hour, func(ctx context.Context, _ struct{}, known *api.Catalog) (*api.Catalog, error) {
		catalog, err := env.Client.Discover(ctx)
		if err != nil {
			return known, err
		}
		return catalog, nil
	})
	definitions := feed.NewGroup(env, api.DecodeMeta, nil)
	var last, again time.Time
	rediscover := func() {
		discovery.Expire()
		last = time.Now()
	}
	last = time.Now()
	return func(r *round) {
		if !env.Once {
			definitions.Want(feed.Spec{Resource: api.CRDs, MetadataOnly: true}, feed.Spec{Resource: api.APIServices, MetadataOnly: true})
			changed := len(definitions.Sync()) > 0
			select {
			case <-env.Missing:
				changed = true
			default:
			}
			unwatched := lists.Without(definitions.Statuses(), func(status feed.Status) bool { return status.State == feed.Live })
			switch {
			case changed:
				// Discovery lags a moment behind a new definition, so it is read once more after.
				rediscover()
				again = last.Add(time.Second)
				time.AfterFunc(time.Second, func() { feed.Signal(env.Changed) })
			case !again.IsZero() && time.Now().After(again):
				rediscover()
				again = time.Time{}
			case len(unwatched) > 0 && time.Since(last) > time.Minute:
				rediscover()
			}
		}
		answer := discovery.Get(struct{}{})
		r.Catalog = answer.Value
		if r.Catalog == nil {
			r.CatalogErr = answer.Err
		}
	}
}
