package collect

import (
	"context"
	"fmt"
	"sync/atomic"
	"time"

	"github.com/kytop/kytop/kube/internal/feed"
	"github.com/kytop/kytop/kube/internal/generated"
	"github.com/kytop/kytop/kube/internal/lists"
	"github.com/kytop/kytop/kube/internal/state"
)

// collectUngenerated reads every trigger of a generate rule, so it goes with the doctor's other scans.
func collectUngenerated(env *feed.Env) part {
	var latest atomic.Pointer[state.Snapshot]
	censuses := feed.NewQuestions(env, 5*time.Minute, func(ctx context.Context, _ string, _ []state.Ungenerated) ([]state.Ungenerated, error) {
		s := latest.Load()
		finder := generated.NewFinder(ctx, env.Client, s)
		return lists.Map(generated.RulesOf(s.Policies), func(rule generated.Rule) state.Ungenerated { return finder.Census(ctx, rule) }), nil
	})
	return func(r *round) {
		if r.wanted&state.Annotations == 0 || r.Catalog == nil || r.Loading(state.GateFeeds&r.wanted) {
			return
		}
		var question string
		for _, rule := range generated.RulesOf(r.Policies) {
			question = fmt.Sprint(question, rule.Policy.UID, rule.Policy.Generation)
		}
		if question != "" {
			latest.Store(state.Detached(r.Snapshot))
			r.Ungenerated = censuses.Get(question).Value
		}
	}
}
