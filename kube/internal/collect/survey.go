package collect

import (
	"context"
	"encoding/json"
	"maps"
	"net/http"
	"slices"
	"strings"
	"time"

	appsv1 "k8s.io/api/apps/v1"

	"github.com/kytop/kytop/kube/admission"
	"github.com/kytop/kytop/kube/internal/api"
	"github.com/kytop/kytop/kube/internal/feed"
	"github.com/kytop/kytop/kube/internal/state"
	"github.com/kytop/kytop/kube/plan"
	"github.com/kytop/kytop/kube/ttl"
)

// answered notes a question's state as a source of the feed, and returns its value.
func answered[V any](r *round, of state.Feed, resource api.Resource, answer feed.Answer[V]) V {
	status := feed.Status{Resource: resource, State: feed.Live}
	switch code := api.Code(answer.Err); {
	case !answer.Known:
		status.State = feed.Loading
	case code == http.StatusForbidden:
		status.State, status.Reason = feed.Forbidden, feed.Refusal("list", resource.Ref)
	case answer.Err != nil && code != http.StatusNotFound:
		status.State, status.Reason = feed.Failed, answer.Err.Error()
	}
	r.note(of, status)
	return answer.Value
}

func collectBacklogs(env *feed.Env) part {
	counts := feed.NewQuestions(env, 30*time.Second, func(ctx context.Context, resource plan.Ref, _ state.Backlog) (state.Backlog, error) {
		const apart = 2 * time.Second
		first, err := env.Client.Count(ctx, resource)
		if err != nil || first < state.LargeBacklog || !feed.Sleep(ctx, apart) {
			return state.Backlog{Resource: resource, Count: first}, err
		}
		second, err := env.Client.Count(ctx, resource)
		return state.Backlog{Resource: resource, Count: second, PerMinute: (second - first) * int(time.Minute/apart)}, err
	})
	return func(r *round) {
		r.note(state.Backlogs)
		if r.wanted&state.Backlogs == 0 {
			return
		}
		for _, spec := range slices.Concat(
			r.served(state.Backlogs, feed.Spec{}, "reports.kyverno.io", "ephemeralreports", "clusterephemeralreports"),
			r.served(state.Backlogs, feed.Spec{}, api.LegacyGroup, "updaterequests", "admissionreports", "clusteradmissionreports"),
		) {
			r.Survey.Backlogs = append(r.Survey.Backlogs, answered(r, state.Backlogs, spec.Resource, counts.Get(spec.Resource.Ref)))
		}
	}
}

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

func collectAnnotated(env *feed.Env) part {
	// No selector can find an annotation, so this reads the metadata of everything.
	scans := feed.NewQuestions(env, 5*time.Minute, func(ctx context.Context, resource plan.Ref, _ []*ttl.Object) ([]*ttl.Object, error) {
		return scan(ctx, env.Client, resource, func(object *ttl.Object) bool { return object.Annotated != "" && !object.Labelled })
	})
	return func(r *round) {
		switch {
		case r.wanted&state.Annotations == 0:
		case r.Catalog == nil:
			r.note(state.Annotations, r.catalogStatus())
		default:
			for _, resource := range r.Catalog.Sweepable() {
				r.Survey.Annotated = append(r.Survey.Annotated, answered(r, state.Annotations, resource, scans.Get(resource.Ref))...)
			}
		}
	}
}

func collectRewrites(env *feed.Env) part {
	rewrites := feed.NewQuestions(env, 15*time.Second,
		func(ctx context.Context, resource plan.Ref, _ map[string]int) (map[string]int, error) {
			before, err := api.ListAll(ctx, env.Client, resource, admission.DecodeConfiguration)
			if len(before) == 0 || !feed.Sleep(ctx, state.RewriteWindow) {
				return nil, err
			}
			after, err := api.ListAll(ctx, env.Client, resource, admission.DecodeConfiguration)
			changes := map[string]int{}
			for _, now := range after {
				if i := slices.IndexFunc(before, func(c *admission.Configuration) bool { return c.UID == now.UID }); i >= 0 {
					changes[now.Name] = int(now.Generation - before[i].Generation)
				}
			}
			return changes, err
		})
	return func(r *round) {
		if r.wanted&state.Rewrites != 0 {
			r.Survey.Rewrites = map[string]int{}
			for _, resource := range []api.Resource{api.ValidatingConfigurations, api.MutatingConfigurations} {
				maps.Copy(r.Survey.Rewrites, answered(r, state.Rewrites, resource, rewrites.Get(resource.Ref)))
			}
		}
	}
}

func collectAgents(env *feed.Env) part {
	agents := feed.NewGroup(env, decodeAgent, nil)
	return func(r *round) {
		gather(r, state.Agents, agents, feed.Spec{Resource: api.Builtin("apps/v1", "DaemonSet", "daemonsets", true)})
		r.Survey.Agents = agents.All()
	}
}

func decodeAgent(kind plan.Ref, raw []byte) (*state.Agent, error) {
	var wire appsv1.DaemonSet
	err := json.Unmarshal(raw, &wire)
	pod := wire.Spec.Template.Spec
	return &state.Agent{
		Ref:   plan.MetaOf(kind, &wire.ObjectMeta).Ref,
		Vital: pod.HostNetwork || strings.HasPrefix(pod.PriorityClassName, "system-"),
	}, err
}
