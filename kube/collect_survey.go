package kube

import (
	"context"
	"maps"
	"net/http"
	"slices"
	"strings"
	"time"

	"github.com/kytop/kytop/kube/admission"
	"github.com/kytop/kytop/kube/internal/api"
	"github.com/kytop/kytop/kube/internal/feed"
	"github.com/kytop/kytop/kube/plan"
	"github.com/kytop/kytop/kube/ttl"
)

const (
	// RewriteWindow is how long the webhook configurations are observed for rewrites.
	RewriteWindow = 1500 * time.Millisecond
	// LargeBacklog is where Kyverno itself starts to shed ephemeral reports and UpdateRequests.
	LargeBacklog = 1000
)

// answered notes a question's state as a source of the feed, and returns its value.
func answered[V any](r *round, of Feed, resource api.Resource, answer feed.Answer[V]) V {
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

func collectDefinitions(env *feed.Env) collector {
	names := feed.NewGroup(env, func(kind plan.Ref, raw []byte) (*plan.Meta, error) {
		meta, err := api.DecodeMeta(kind, raw)
		if !slices.ContainsFunc([]string{".kyverno.io", ".wgpolicyk8s.io", ".openreports.io"}, func(group string) bool { return strings.HasSuffix(meta.Name, group) }) {
			return nil, err
		}
		return meta, err
	}, nil)
	// A CRD runs to a megabyte, so each is read only when its version changes.
	details := feed.NewQuestions(env, 10*time.Minute, func(ctx context.Context, meta plan.Meta, _ Definition) (Definition, error) {
		return readDefinition(ctx, env.Client, meta.Ref)
	})
	return func(r *round) {
		if gather(r, Definitions, names, feed.Spec{Resource: api.CRDs, MetadataOnly: true}); r.catalog == nil {
			r.note(Definitions, r.catalogStatus())
		}
		for _, meta := range names.All() {
			if definition := answered(r, Definitions, api.CRDs, details.Get(*meta)); definition.Name != "" {
				r.Survey.CRDs = append(r.Survey.CRDs, definition)
			}
		}
	}
}

func collectBacklogs(env *feed.Env) collector {
	counts := feed.NewQuestions(env, 30*time.Second, func(ctx context.Context, resource plan.Ref, _ Backlog) (Backlog, error) {
		const apart = 2 * time.Second
		first, err := env.Client.Count(ctx, resource)
		if err != nil || first < LargeBacklog || !feed.Sleep(ctx, apart) {
			return Backlog{Resource: resource, Count: first}, err
		}
		second, err := env.Client.Count(ctx, resource)
		return Backlog{resource, second, (second - first) * int(time.Minute/apart)}, err
	})
	return func(r *round) {
		if r.note(Backlogs); r.wanted&Backlogs == 0 {
			return
		}
		for _, spec := range slices.Concat(
			r.served(Backlogs, feed.Spec{}, "reports.kyverno.io", "ephemeralreports", "clusterephemeralreports"),
			r.served(Backlogs, feed.Spec{}, api.LegacyGroup, "updaterequests", "admissionreports", "clusteradmissionreports"),
		) {
			r.Survey.Backlogs = append(r.Survey.Backlogs, answered(r, Backlogs, spec.Resource, counts.Get(spec.Resource.Ref)))
		}
	}
}

func collectAnnotated(env *feed.Env) collector {
	// No selector can find an annotation, so this reads the metadata of everything.
	scans := feed.NewQuestions(env, 5*time.Minute, func(ctx context.Context, resource plan.Ref, _ []*ttl.Object) ([]*ttl.Object, error) {
		return scan(ctx, env.Client, resource, func(object *ttl.Object) bool { return object.Annotated != "" && !object.Labelled })
	})
	return func(r *round) {
		switch {
		case r.wanted&Annotations == 0:
		case r.catalog == nil:
			r.note(Annotations, r.catalogStatus())
		default:
			for _, resource := range r.catalog.Sweepable() {
				r.Survey.Annotated = append(r.Survey.Annotated, answered(r, Annotations, resource, scans.Get(resource.Ref))...)
			}
		}
	}
}

func collectRewrites(env *feed.Env) collector {
	rewrites := feed.NewQuestions(env, 15*time.Second, func(ctx context.Context, resource plan.Ref, _ map[string]int) (map[string]int, error) {
		before, err := api.ListAll(ctx, env.Client, resource, admission.DecodeConfiguration)
		if len(before) == 0 || !feed.Sleep(ctx, RewriteWindow) {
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
		if r.wanted&Rewrites != 0 {
			r.Survey.Rewrites = map[string]int{}
			for _, resource := range []api.Resource{api.ValidatingConfigurations, api.MutatingConfigurations} {
				maps.Copy(r.Survey.Rewrites, answered(r, Rewrites, resource, rewrites.Get(resource.Ref)))
			}
		}
	}
}

func collectAgents(env *feed.Env) collector {
	agents := feed.NewGroup(env, decodeAgent, nil)
	return func(r *round) {
		gather(r, Agents, agents, feed.Spec{Resource: api.Builtin("apps/v1", "DaemonSet", "daemonsets", true)})
		r.Survey.Agents = agents.All()
	}
}
