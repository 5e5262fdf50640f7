package state

import (
	"cmp"
	"slices"
	"time"

	"github.com/kytop/kytop/kube/admission"
	"github.com/kytop/kytop/kube/internal/lists"
	"github.com/kytop/kytop/kube/internal/match"
	"github.com/kytop/kytop/kube/internal/reach"
	"github.com/kytop/kytop/kube/internal/release"
	"github.com/kytop/kytop/kube/plan"
	"github.com/kytop/kytop/kube/policy"
)

func Gates(s *Snapshot) reach.Admission {
	controller := s.Install.Controller(admission.Admission)
	return reach.Admission{
		Webhooks: s.Webhooks, Config: s.Config, ForcesIgnore: controller.Enabled("forceFailurePolicyIgnore", false),
	}
}

// request is a request about an object, with its labels if they have been read.
func (s *Snapshot) request(object plan.Ref) reach.Request {
	if object.Resource == "" {
		if resource, served := s.basis.Catalog.FindKind(object.APIVersion, object.Kind); served {
			object.Resource = resource.Resource
		}
	}
	request := reach.About(object)
	request.Release = ReleaseOf(s, admission.Admission)
	if home := object.Home(); home != "" {
		_, read := s.Exclusion(home)
		request.NamespaceLabels, request.NamespaceUnread = s.Place(home).Labels, !read && !s.Live(Namespaces)
	}
	return s.basis.Inventory.describe(request)
}

// WebhooksFrozen says why Kyverno does not bring its resource webhooks up to date, or is empty.
func (s *Snapshot) WebhooksFrozen() string {
	switch controller := s.Install.Controller(admission.Admission); {
	case controller == nil:
	case !controller.Enabled("autoUpdateWebhooks", true):
		return "Kyverno runs with --autoUpdateWebhooks=false"
	case controller.RollingOut:
		return "the unfinished rollout of " + controller.Key() + " freezes the webhooks"
	}
	if twins := CollidingPolicies(s); len(twins) > 0 {
		return twins[0].String() + " and " + twins[1].String() + " give two webhooks one name, which freezes the webhooks"
	}
	return ""
}

// Emptied reports whether Kyverno has taken its resource webhooks away, as older releases do while the health lease is stale.
func Emptied(s *Snapshot, now time.Time) bool {
	lease := s.Install.HealthLease()
	return lease != nil && lease.Stale(now) && len(s.resourceWebhooks()) == 0 && ReleaseOf(s, admission.Admission).May(release.EmptiesWebhooks)
}

// pending reports whether Kyverno has yet to look at a policy and nothing is known to stop it. That takes it a few seconds.
func (s *Snapshot) pending(p *policy.Policy) bool { return p.Ready == "" && s.WebhooksFrozen() == "" }

// carriers lists the webhooks through which a rule is applied, with those that Kyverno is about to register for a pending policy.
func (s *Snapshot) carriers(p *policy.Policy, rule policy.Rule) []admission.Webhook {
	if s.pending(p) {
		return lists.Filter(s.Webhooks, func(hook admission.Webhook) bool { return reach.SameFamily(hook, p, rule) })
	}
	return Gates(s).Carriers(p, rule)
}

// reaches decides whether admission applies a rule to a request, if no exception covers it.
func (s *Snapshot) reaches(p *policy.Policy, rule policy.Rule, request reach.Request) reach.Verdict {
	return Gates(s).Reaches(p, rule, s.route(p, rule, request), request)
}

func (s *Snapshot) route(p *policy.Policy, rule policy.Rule, request reach.Request) reach.Route {
	exclusion, _ := s.Exclusion(request.Home())
	return reach.Route{
		Carriers: func() []admission.Webhook { return Gates(s).Carriers(p, rule) },
		// Without Kyverno, or before it has seen the policy, the answer is the one that its settings would lead to.
		Assumed: s.pending(p) || !Known(s, Webhooks) || len(s.Install.Controllers)+len(s.Webhooks) == 0,
		Skipped: exclusion.Status == admission.Skipped,
		Rivals:  func() []*policy.Policy { return RivalsOf(s, p) },
	}
}

// FailurePolicy is that of the live webhook which carries a policy. Without one it is what the policy and the flags ask for.
func (s *Snapshot) FailurePolicy(p *policy.Policy) string {
	gates, live := Gates(s), ""
	for _, rule := range p.Rules {
		if live != "Fail" && p.Admission && !p.Native && !s.pending(p) {
			live = cmp.Or(gates.FailurePolicy(p, rule, TypesOf(s, rule.Targets)), live)
		}
	}
	if live == "" && gates.ForcesIgnore && !p.Native {
		return "Ignore"
	}
	return cmp.Or(live, p.FailurePolicy)
}

// notInstalled reports whether the cluster serves none of the kinds that a rule names. Kyverno rightly registers nothing then.
func (s *Snapshot) notInstalled(rule policy.Rule) bool {
	vague := slices.ContainsFunc(rule.Targets, func(target match.Target) bool { return !target.Outright() })
	return s.basis.Catalog != nil && len(rule.Targets) > 0 && !vague && len(TypesOf(s, rule.Targets)) == 0
}

// Bypassed says why a policy that should be applied by webhook is not, or is empty.
func (s *Snapshot) Bypassed(p *policy.Policy, now time.Time) string {
	if !p.Admission || p.Native {
		return ""
	}
	if unloaded := s.unloaded(p); unloaded != "" {
		return unloaded
	}
	if unserved := Unserved(s, p); unserved != "" {
		return unserved
	}
	if rivals := RivalsOf(s, p); len(rivals) > 0 {
		return "it shares a webhook with " + rivals[0].String() + ", whose selectors Kyverno at times puts on it"
	}
	for _, rule := range p.Rules {
		if s.notInstalled(rule) {
			continue
		}
		carriers := s.carriers(p, rule)
		working := lists.Without(carriers, func(hook admission.Webhook) bool { return hook.Broken(now) != "" })
		switch {
		case len(carriers) == 0 && Emptied(s, now):
			return "Kyverno has emptied its webhooks, as its health lease is stale"
		case len(carriers) == 0:
			return s.becauseFrozen("no webhook sends Kyverno its requests")
		case len(working) == 0:
			return "its webhook cannot be called: " + carriers[0].Broken(now)
		// Kyverno registers a policy's kinds before it calls the policy ready.
		case p.Ready != "True":
			continue
		}
		if missed := s.unintercepted(rule, working); len(missed) > 0 {
			return s.becauseFrozen("no webhook intercepts " + missed[0].GroupResource())
		}
	}
	return ""
}

func (s *Snapshot) unintercepted(rule policy.Rule, hooks []admission.Webhook) []plan.Ref {
	return lists.Without(TypesOf(s, rule.Targets), func(resource plan.Ref) bool {
		return slices.ContainsFunc(hooks, func(hook admission.Webhook) bool { return hook.Intercepts("", resource) })
	})
}

// unloaded is about the old kinds, which Kyverno applies only once it has marked them ready. It marks none during a rollout,
// or while it cannot write its webhooks.
func (s *Snapshot) unloaded(p *policy.Policy) string {
	controller := s.Install.Controller(admission.Admission)
	if controller != nil && p.Legacy() && p.Ready == "" && (controller.RollingOut || len(CollidingPolicies(s)) > 0) {
		return s.becauseFrozen("Kyverno has not loaded it")
	}
	return ""
}

func (s *Snapshot) becauseFrozen(effect string) string {
	if frozen := s.WebhooksFrozen(); frozen != "" {
		return effect + ", as " + frozen
	}
	return effect
}
