package collect

import (
	"context"
	"encoding/json"
	"slices"
	"time"

	corev1 "k8s.io/api/core/v1"

	"github.com/kytop/kytop/kube/admission"
	"github.com/kytop/kytop/kube/internal/api"
	"github.com/kytop/kytop/kube/internal/cause"
	"github.com/kytop/kytop/kube/internal/feed"
	"github.com/kytop/kytop/kube/internal/state"
	"github.com/kytop/kytop/kube/plan"
	"github.com/kytop/kytop/kube/report"
)

const (
	// podEventLasts covers the kubelet's longest pause between two restarts, and its pause between two Events.
	podEventLasts     = 10 * time.Minute
	mostPodsExplained = 8
)

// newPodExplainer makes a function that adds what only Events tell, such as a failed probe, to the Pods that are not ready.
// Without the Events a Pod keeps what its status says.
func newPodExplainer(env *feed.Env) func(*round, []*admission.Pod) []*admission.Pod {
	told := feed.NewQuestions(env, 30*time.Second, func(ctx context.Context, pod plan.Ref, _ []cause.Trouble) ([]cause.Trouble, error) {
		return readPodTroubles(ctx, env.Client, pod)
	})
	return func(r *round, pods []*admission.Pod) []*admission.Pod {
		pods = slices.Clone(pods)
		asked := 0
		for i, pod := range pods {
			open := !pod.Trouble.Shown() || pod.Trouble.Kind == cause.Crashes
			if pod.Ready || pod.Deleting || !open || r.wanted&state.Failures == 0 || asked == mostPodsExplained {
				continue
			}
			asked++
			pods[i] = new(*pod)
			started := !slices.Contains([]string{"Pending", "ContainerCreating", "PodInitializing"}, pod.Status)
			for _, trouble := range told.Get(pod.Ref).Value {
				pods[i].Trouble = pods[i].Trouble.WithEvent(trouble, started)
			}
		}
		return pods
	}
}

// readPodTroubles lists those of the recent Events, with the one that explains most first.
func readPodTroubles(ctx context.Context, client *api.Client, pod plan.Ref) ([]cause.Trouble, error) {
	var troubles []cause.Trouble
	selection := api.Selection{Collection: api.Events.In(pod.Namespace, ""), Fields: "involvedObject.name=" + pod.Name}
	err := client.Each(ctx, selection, func(raw []byte) {
		var event corev1.Event
		if json.Unmarshal(raw, &event) != nil {
			return
		}
		at, _ := report.LastSeen(&event)
		if trouble := cause.OfPodEvent(&event); trouble.Shown() && client.Clock.Now().Sub(at) < podEventLasts {
			troubles = append(troubles, trouble)
		}
	})
	slices.SortStableFunc(troubles, func(a, b cause.Trouble) int { return int(a.Kind - b.Kind) })
	return troubles, err
}
