package collect

import (
	"cmp"
	"context"
	"errors"
	"net/http"
	"sync"
	"sync/atomic"
	"time"

	"github.com/kytop/kytop/kube/admission"
	"github.com/kytop/kytop/kube/internal/api"
	"github.com/kytop/kytop/kube/internal/feed"
	"github.com/kytop/kytop/kube/internal/harmless"
	"github.com/kytop/kytop/kube/internal/state"
)

const (
	probePause = 10 * time.Second
	// A request may be stopped before it gets to Kyverno, by a quota or another product's webhook. A probe then tries the next.
	mostProbeRequests = 3
)

// Prober sends a session's probes, and keeps them ten seconds apart.
type Prober struct {
	client  *api.Client
	sending sync.Mutex
	latest  atomic.Pointer[state.Probe]
}

// NewProber has sent nothing yet.
func NewProber(client *api.Client) *Prober { return &Prober{client: client} }

// Prove probes now, unless that is turned off or was done in the last ten seconds, and says what the latest probe showed.
func (p *Prober) Prove(ctx context.Context, latest state.Snapshot, probing state.Probing) string {
	basis := state.BasisOf(&latest)
	basis.Probe = probesOff
	if probing != state.ProbeNever {
		p.run(ctx, &latest)
		basis.Probe = p.last()
	}
	return latest.DescribeProbe(p.client.Clock.Now())
}

func (p *Prober) last() state.Probe { return *cmp.Or(p.latest.Load(), &state.Probe{}) }

func (p *Prober) due() bool { return p.client.Clock.Now().Sub(p.last().At).Abs() >= probePause }

// run sends a probe if one is due, and returns when there is a fresh one.
func (p *Prober) run(ctx context.Context, snapshot *state.Snapshot) {
	p.sending.Lock()
	defer p.sending.Unlock()
	if !p.due() {
		return
	}
	next := p.last()
	next.At = p.client.Clock.Now()
	if len(snapshot.Failures) > 0 {
		next.Answers = snapshot.Failures[0].At
	}
	var failed *admission.Webhook
	next.Outcome, next.Detail, failed = p.try(ctx, snapshot)
	next.Failed = cmp.Or(failed, next.Failed)
	if next.GotThrough() {
		next.Proved, next.Failed = next.At, nil
	}
	if ctx.Err() == nil {
		p.latest.Store(&next)
	}
}

func (p *Prober) try(ctx context.Context, snapshot *state.Snapshot) (outcome state.ProbeOutcome, detail string, failed *admission.Webhook) {
	var forbidden, withheld, inconclusive string
	sender := harmless.Sender{Client: p.client, Snapshot: snapshot}
	sent := 0
	for _, target := range state.ProbeTargets(snapshot) {
		collection := target.Object
		collection.Name = ""
		access := api.Access{Verb: "create", Group: collection.Group(), Resource: collection.Resource, Namespace: collection.Namespace}
		// A dry run takes the same right as the real request.
		if allowed, err := p.client.Allowed(ctx, access); err == nil && !allowed {
			forbidden = cmp.Or(forbidden, feed.Refusal("create", collection))
			continue
		}
		request := api.Request{Method: http.MethodPost, Path: collection.Path(), Body: target.Manifest()}
		_, err := sender.Send(ctx, harmless.Request{Request: request, Object: target.Object})
		if hazard, is := errors.AsType[harmless.Withheld](err); is {
			withheld = cmp.Or(withheld, hazard.Error())
			continue
		}
		outcome, failed = readProbe(err, target, snapshot.Webhooks)
		if outcome != state.ProbeImpossible {
			return outcome, target.Object.String(), failed
		}
		inconclusive = "no webhook that it can reach fails closed, so being admitted proves nothing"
		if err != nil {
			inconclusive = "its dry run was stopped on the way: " + err.Error()
		}
		sent++
		if sent == mostProbeRequests || api.Code(err) == 0 {
			break
		}
	}
	return state.ProbeImpossible, cmp.Or(inconclusive, withheld, forbidden, "they match no request that kytop can make"), nil
}

// readProbe tells what the API server's answer to a dry run proves.
func readProbe(err error, target state.ProbeTarget, hooks []admission.Webhook) (state.ProbeOutcome, *admission.Webhook) {
	// That the name is taken is found only after admission.
	if err == nil || api.Code(err) == http.StatusConflict {
		if target.Conclusive {
			return state.ProbeAdmitted, nil
		}
		return state.ProbeImpossible, nil
	}
	denial, denied := api.DeniedBy(err)
	failure, failed := api.FailedToCall(err)
	for _, hook := range hooks {
		switch {
		case denied && denial.Webhook == hook.Name:
			return state.ProbeDenied, nil
		case failed && failure.Webhook == hook.Name:
			hook.CallError = failure.Detail
			return state.ProbeFailed, &hook
		}
	}
	return state.ProbeImpossible, nil
}

var probesOff = state.Probe{Outcome: state.ProbeImpossible, Detail: "probes are turned off in the config"}
