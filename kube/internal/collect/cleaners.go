package collect

import (
	"context"
	"fmt"
	"slices"
	"sync/atomic"
	"time"

	"github.com/kytop/kytop/kube/admission"
	"github.com/kytop/kytop/kube/internal/api"
	"github.com/kytop/kytop/kube/internal/feed"
	"github.com/kytop/kytop/kube/internal/forecast"
	"github.com/kytop/kytop/kube/internal/state"
	"github.com/kytop/kytop/kube/ttl"
)

func collectCleaners(env *feed.Env) part {
	cleaners := feed.NewGroup(env, ttl.DecodeCleaner, nil)
	return func(r *round) {
		template := feed.Spec{Fallback: r.scope.Home}
		gather(r, state.Cleaners, cleaners, append(r.served(state.Cleaners, template, api.LegacyGroup, api.LegacyCleaners...),
			r.served(state.Cleaners, template, api.CELGroup, api.CELCleaners...)...)...)
		r.Cleaners = cleaners.All()
	}
}

const (
	// foreseeEvery is how old a preview may get, and foreseeAtMost how soon one that is outdated is made again.
	// Each lists every object of the policies' types.
	foreseeEvery  = 2 * time.Minute
	foreseeAtMost = 15 * time.Second
)

// collectNextRuns comes after the parts whose findings a forecast reads.
func collectNextRuns(env *feed.Env) part {
	var basis atomic.Pointer[state.Snapshot]
	forecasts := feed.NewQuestions(env, foreseeEvery, func(ctx context.Context, _ specs, _ forecast.Answer) (forecast.Answer, error) {
		snapshot := basis.Load()
		return forecast.Reader{Env: env, Snapshot: snapshot}.Runs(ctx, forecast.Question{Cleaners: snapshot.Cleaners, Unasked: true})
	})
	var last forecast.Answer
	var rolesChanged bool
	// givenUp is when the answer was read whose replacement has been asked for.
	var givenUp time.Time
	return func(r *round) {
		if r.wanted&state.Candidates == 0 || r.Loading(forecast.Feeds|state.Policies|state.Exceptions) {
			last = forecast.Answer{}
			return
		}
		if len(r.Cleaners) == 0 {
			r.note(state.Candidates)
			return
		}
		basis.Store(state.Detached(r.Snapshot))
		answer := forecasts.Get(specsOf(r.Snapshot))
		answered(r, state.Candidates, api.Resource{}, answer)
		if answer.Known {
			last = answer.Value
		}
		r.Runs = last.Runs
		r.note(state.Candidates, last.Failed...)
		rolesChanged = rolesChanged || r.rolesChanged
		if len(last.Runs) == 0 {
			return
		}
		readAt := last.Runs[0].ReadAt
		ranSince := func(c *ttl.Cleaner) bool { return !c.Paused && !c.LastRun.Before(readAt.Truncate(time.Second)) }
		outdated := rolesChanged || slices.ContainsFunc(r.Cleaners, ranSince)
		if outdated && r.now.Sub(readAt) >= foreseeAtMost && !readAt.Equal(givenUp) {
			rolesChanged, givenUp = false, readAt
			forecasts.Expire()
		}
	}
}

// specs changes with any edit that a preview depends on, and not when a run writes a status.
type specs struct {
	filters     *admission.Config
	generations string
}

func specsOf(s *state.Snapshot) specs {
	key := specs{filters: state.CleanupFilters(s)}
	for _, cleaner := range s.Cleaners {
		key.generations += fmt.Sprintln(cleaner.UID, cleaner.Generation)
	}
	for _, guarding := range state.GuardsAndExceptions(s) {
		key.generations += fmt.Sprintln(guarding.UID, guarding.Generation)
	}
	return key
}
