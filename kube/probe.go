package kube

import (
	"cmp"
	"context"
	"net/http"
	"net/url"
	"sync"
	"sync/atomic"
	"time"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	"github.com/kytop/kytop/kube/admission"
	"github.com/kytop/kytop/kube/internal/api"
	"github.com/kytop/kytop/kube/internal/feed"
)

const (
	probePause = 10 * time.Second
	// A request may be stopped before it gets to Kyverno, by a quota or another product's webhook. A probe then tries the next.
	mostProbeRequests = 3
)

// prober sends a session's probes, and keeps them ten seconds apart.
type prober struct {
	client  *api.Client
	sending sync.Mutex
	latest  atomic.Pointer[probe]
}

func (p *prober) last() probe { return *cmp.Or(p.latest.Load(), &probe{}) }

func (p *prober) due() bool { return p.client.Clock.Now().Sub(p.last().at).Abs() >= probePause }

// run sends a probe if one is due, and returns when there is a fresh one.
func (p *prober) run(ctx context.Context, snapshot *Snapshot) {
	p.sending.Lock()
	defer p.sending.Unlock()
	if !p.due() {
		return
	}
	next := p.last()
	next.at = p.client.Clock.Now()
	if len(snapshot.Failures) > 0 {
		next.answers = snapshot.Failures[0].At
	}
	var failed *admission.Webhook
	next.outcome, next.detail, failed = p.try(ctx, snapshot)
	next.failed = cmp.Or(failed, next.failed)
	if next.gotThrough() {
		next.proved, next.failed = next.at, nil
	}
	if ctx.Err() == nil {
		p.latest.Store(&next)
	}
}

func (p *prober) try(ctx context.Context, snapshot *Snapshot) (outcome probeOutcome, detail string, failed *admission.Webhook) {
	var forbidden, inconclusive string
	sent := 0
	for _, target := range snapshot.probeTargets() {
		collection := target.object
		collection.Name = ""
		access := api.Access{Verb: "create", Group: collection.Group(), Resource: collection.Resource, Namespace: collection.Namespace}
		// A dry run takes the same right as the real request.
		if allowed, err := p.client.Allowed(ctx, access); err == nil && !allowed {
			forbidden = cmp.Or(forbidden, feed.Refusal("create", collection))
			continue
		}
		_, err := p.client.Do(ctx, api.Request{
			Method: http.MethodPost,
			Path:   collection.Path(),
			Query:  url.Values{"dryRun": {metav1.DryRunAll}},
			Body:   target.manifest(),
		})
		if outcome, failed = readProbe(err, target, snapshot.Webhooks); outcome != probeImpossible {
			return outcome, target.object.String(), failed
		}
		inconclusive = "no webhook that it can reach fails closed, so being admitted proves nothing"
		if err != nil {
			inconclusive = "its dry run was stopped on the way: " + err.Error()
		}
		if sent++; sent == mostProbeRequests || api.Code(err) == 0 {
			break
		}
	}
	return probeImpossible, cmp.Or(inconclusive, forbidden, "they match no request that kytop can make"), nil
}

// readProbe tells what the API server's answer to a dry run proves.
func readProbe(err error, target probeTarget, hooks []admission.Webhook) (probeOutcome, *admission.Webhook) {
	// That the name is taken is found only after admission.
	if err == nil || api.Code(err) == http.StatusConflict {
		if target.conclusive {
			return probeAdmitted, nil
		}
		return probeImpossible, nil
	}
	denial, denied := api.DeniedBy(err)
	failure, failed := api.FailedToCall(err)
	for _, hook := range hooks {
		switch {
		case denied && denial.Webhook == hook.Name:
			return probeDenied, nil
		case failed && failure.Webhook == hook.Name:
			hook.CallError = failure.Detail
			return probeFailed, &hook
		}
	}
	return probeImpossible, nil
}

const probesOff = "probes are turned off in the config"

// Probe sends a dry run through the webhooks now, unless one was sent in the last ten seconds, and says what it showed.
func (s *Session) Probe(ctx context.Context) string {
	snapshot := *s.Snapshot()
	snapshot.probe = probe{outcome: probeImpossible, detail: probesOff}
	if s.options.Probing != ProbeNever {
		s.prober.run(ctx, &snapshot)
		snapshot.probe = s.prober.last()
		feed.Signal(s.env.Changed)
	}
	return snapshot.DescribeProbe(s.Now())
}
