package collect

import (
	"cmp"
	"context"
	"encoding/json"
	"fmt"
	"slices"
	"sync/atomic"
	"time"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	"github.com/kytop/kytop/kube/internal/api"
	"github.com/kytop/kytop/kube/internal/background"
	"github.com/kytop/kytop/kube/internal/feed"
	"github.com/kytop/kytop/kube/internal/match"
	"github.com/kytop/kytop/kube/internal/podspec"
	"github.com/kytop/kytop/kube/internal/reach"
	"github.com/kytop/kytop/kube/internal/state"
)

// mostPodsKept bounds the Pods that wait for a finalizer, and the others too.
const mostPodsKept = 200

// suspect is a freeze with the namespaces in which it runs.
type suspect struct {
	state.Freeze
	namespaces map[string]bool
}

// collectFrozenPods reads every Pod, so it goes with the doctor's other scan, and only runs if some rule can freeze one.
func collectFrozenPods(env *feed.Env) part {
	var latest atomic.Pointer[[]suspect]
	var asked string
	censuses := feed.NewQuestions(env, 5*time.Minute, func(ctx context.Context, _ string, _ background.Census) (background.Census, error) {
		return takeCensus(ctx, env.Client, *latest.Load())
	})
	return func(r *round) {
		if r.wanted&state.Annotations == 0 || r.Loading(state.Policies|state.Exclusions) {
			return
		}
		var suspects []suspect
		var question string
		for _, p := range r.Policies {
			for _, freeze := range state.Freezes(r.Snapshot, p) {
				suspects, question = append(suspects, suspect{Freeze: freeze}), fmt.Sprint(question, freeze.Key())
			}
		}
		if len(suspects) == 0 {
			return
		}
		if question != asked {
			asked = question
			latest.Store(new(r.withNamespaces(suspects)))
		}
		answer := censuses.Get(question)
		r.Work.Pods = answer.Value
		r.Work.Pods.Unread = cmp.Or(whyUnlisted(api.Pods.Ref, answer.Err), answer.Value.Unread)
	}
}

func (r *round) withNamespaces(suspects []suspect) []suspect {
	for i, each := range suspects {
		suspects[i].namespaces = map[string]bool{}
		for _, namespace := range r.NamespaceNames() {
			suspects[i].namespaces[namespace] = state.FreezesIn(r.Snapshot, each.Freeze, namespace)
		}
	}
	return suspects
}

func takeCensus(ctx context.Context, client *api.Client, suspects []suspect) (background.Census, error) {
	var census background.Census
	for _, each := range suspects {
		census.Rules = append(census.Rules, each.Key())
	}
	var waiting, others []*background.Pod
	err := client.Each(ctx, api.Selection{Collection: api.Pods.Ref}, func(raw []byte) {
		pod, kept := changedPod(raw, suspects), &others
		if pod == nil {
			return
		}
		if pod.Waits() {
			kept = &waiting
		}
		if len(*kept) == mostPodsKept {
			census.Unread = fmt.Sprintf("only the first %d Pods that may lack a mutation were judged", mostPodsKept)
			return
		}
		pod.Document = api.Typed(api.Pods.Ref, slices.Clone(raw))
		*kept = append(*kept, pod)
	})
	census.Pods = append(waiting, others...)
	return census, err
}

// changedPod is nil for a Pod that no suspect would change.
func changedPod(raw []byte, suspects []suspect) *background.Pod {
	var head metav1.PartialObjectMetadata
	if json.Unmarshal(raw, &head) != nil {
		return nil
	}
	head.ManagedFields = nil
	pod := &background.Pod{Ref: api.Pods.In(head.Namespace, head.Name), Metadata: &head.ObjectMeta, Changes: map[background.RuleKey]podspec.Change{}}
	request := reach.About(pod.Ref).WithObject(pod.Metadata, raw).With(match.Update)
	request.NamespaceUnread = true
	for _, each := range suspects {
		// A namespace that is new since is left to the judgement.
		if runs, known := each.namespaces[pod.Namespace]; known && !runs || reach.Selects(each.Policy, each.Rule, request).Answer == reach.No {
			continue
		}
		// A Pod that is newer than the rule went through it, so a doubt alone is no reason to name it.
		newer := head.CreationTimestamp.After(each.Policy.Created) && head.CreationTimestamp.After(each.Policy.Writes.Spec)
		if change := podspec.Changes(each.Rule.Uses.Immutable, raw); change == podspec.Changed || change == podspec.MayChange && !newer {
			pod.Changes[each.Key()] = change
		}
	}
	if len(pod.Changes) == 0 {
		return nil
	}
	return pod
}
