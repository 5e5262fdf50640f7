package state

import (
	"fmt"
	"slices"
	"time"

	"github.com/kytop/kytop/kube/admission"
	"github.com/kytop/kytop/kube/internal/lists"
	"github.com/kytop/kytop/kube/internal/reach"
	"github.com/kytop/kytop/kube/plan"
	"github.com/kytop/kytop/kube/policy"
	"github.com/kytop/kytop/kube/words"
)

// Health is the verdict on admission, with its reason.
type Health struct {
	// Verdict is "blocking", "unknown", "absent", "bypassed", "enforcing" or "auditing".
	Verdict string
	Reason  string
	// Doubted means that something suggests that webhook calls fail, although all looks ready.
	Doubted bool
	// Proved is when a probe last got through, or zero.
	Proved time.Time
}

// Health takes the first verdict that fits.
func (s *Snapshot) Health(now time.Time) Health {
	verdict, reason := s.verdict(now)
	return Health{Verdict: verdict, Reason: reason, Doubted: s.Doubt(now) != "" || s.Unreachable(now) != nil, Proved: s.basis.Probe.Proved}
}

func (s *Snapshot) verdict(now time.Time) (verdict, reason string) {
	if blocking := s.Blocking(now); len(blocking) > 0 {
		return Blocking, s.DescribeBlock(blocking) + " fail: " + blocking[0].Broken(now)
	}
	for _, p := range s.Policies {
		if unserved := Unserved(s, p); unserved != "" && len(s.carriersOf(p)) > 0 && s.FailurePolicy(p) == "Fail" {
			return Blocking, s.DescribeBlock(s.carriersOf(p)) + " fail because of " + p.String() + ": " + unserved
		}
	}
	if problems := s.Problems(Verdict, ""); len(problems) > 0 {
		return Unknown, problems[0].String()
	}
	answering := slices.ContainsFunc(s.Webhooks, func(hook admission.Webhook) bool { return hook.Broken(now) == "" })
	if len(s.Install.Controllers) == 0 && !answering {
		return Absent, "no Kyverno controller was found in this cluster"
	}
	var bypassed []string
	var why string
	blocks := 0
	for _, p := range s.Policies {
		if reason := s.Bypassed(p, now); reason != "" {
			bypassed, why = append(bypassed, p.Key()), reason
		} else if s.refuses(p) {
			blocks++
		}
	}
	switch doubt := s.Doubt(now); {
	case len(bypassed) > 0:
		return Bypassed, fmt.Sprintf("not enforcing %s: %s", words.List(bypassed, 2), why)
	case doubt != "":
		return Unknown, doubt
	case s.Loading(Proof):
		return Unknown, "Kyverno's leases are still loading"
	case blocks > 0:
		return Enforcing, fmt.Sprintf("%d of %s can refuse a request", blocks, words.Count(len(s.Policies), "policy"))
	}
	return Auditing, "no policy refuses a request"
}

// FailClosed lists the resource webhooks that stop writes when they cannot be called.
func (s *Snapshot) FailClosed() []admission.Webhook {
	return lists.Filter(s.Webhooks, stopsWrites)
}

func stopsWrites(hook admission.Webhook) bool {
	for _, rule := range hook.Rules {
		if len(rule.Resources) > 0 {
			return hook.FailsClosed && hook.Configuration.ForResources()
		}
	}
	return false
}

// Blocking lists the fail-closed resource webhooks that cannot be called now.
func (s *Snapshot) Blocking(now time.Time) []admission.Webhook {
	if _, stale := s.StaleFor(Webhooks); stale {
		return nil
	}
	return lists.Filter(s.Webhooks, func(hook admission.Webhook) bool { return stopsWrites(hook) && hook.Broken(now) != "" })
}

// Reach lists the resources that some webhooks intercept and the namespaces they select.
func (s *Snapshot) Reach(hooks []admission.Webhook) (resources, namespaces []string) {
	for _, hook := range hooks {
		for _, resource := range hook.Resources() {
			switch {
			case slices.Contains(resources, resource):
			case resource == "pods":
				resources = slices.Insert(resources, 0, resource)
			default:
				resources = append(resources, resource)
			}
		}
	}
	namespaces = slices.Grow(namespaces, len(s.Exclusions))
	for _, exclusion := range s.Exclusions {
		if slices.ContainsFunc(hooks, func(hook admission.Webhook) bool { return hook.Selects(exclusion.Namespace) }) {
			namespaces = append(namespaces, exclusion.Namespace.Name)
		}
	}
	return resources, namespaces
}

// DescribeBlock gives a phrase such as "writes to pods and 9 more in 12 namespaces".
func (s *Snapshot) DescribeBlock(hooks []admission.Webhook) string {
	resources, namespaces := s.Reach(hooks)
	text := "writes to " + words.List(resources, 1)
	if s.Live(Namespaces) {
		text += " in " + words.Count(len(namespaces), "namespace")
	}
	return text
}

// blockedBy finds a webhook that is sure to fail a request.
func (s *Snapshot) blockedBy(operation string, object plan.Ref, now time.Time) (admission.Webhook, bool) {
	for _, hook := range s.Webhooks {
		if hook.FailsClosed && hook.Broken(now) != "" && reach.Sends(hook, s.request(object).With(operation)).Answer == reach.Yes {
			return hook, true
		}
	}
	return admission.Webhook{}, false
}

// refuses reports whether a policy turns some request down: by its mode, or as a mutation that errors.
func (s *Snapshot) refuses(p *policy.Policy) bool {
	return p.Blocks() && (s.Inert(p) == "" || s.pending(p)) || s.MutationErrors(p) > 0
}
