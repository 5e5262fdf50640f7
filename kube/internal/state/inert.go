package state

import (
	"cmp"
	"slices"
	"strings"

	"github.com/kytop/kytop/kube/admission"
	"github.com/kytop/kytop/kube/internal/match"
	"github.com/kytop/kytop/kube/internal/reach"
	"github.com/kytop/kytop/kube/internal/release"
	"github.com/kytop/kytop/kube/plan"
	"github.com/kytop/kytop/kube/policy"
)

// Inert says why admission never calls a policy, or is empty.
func (s *Snapshot) Inert(p *policy.Policy) string {
	if memory := s.memory(); memory != nil {
		return remember(&memory.inert, p, func() string { return s.inert(p) })
	}
	return s.inert(p)
}

func (s *Snapshot) inert(p *policy.Policy) string {
	if Dormant(p) {
		return "it does nothing until its cutover"
	}
	if inert := p.Inert(); inert != "" || p.Native || len(p.Rules) == 0 || !Known(s, Webhooks|Controllers) {
		return inert
	}
	if unloaded := s.unloaded(p); unloaded != "" {
		return unloaded
	}
	var reason string
	for _, rule := range p.Rules {
		uncalled := s.uncalled(p, rule)
		if uncalled == "" {
			return ""
		}
		reason = cmp.Or(reason, uncalled)
	}
	return reason
}

// uncalled says why admission never applies a rule, or is empty.
func (s *Snapshot) uncalled(p *policy.Policy, rule policy.Rule) string {
	if s.notInstalled(rule) {
		return "its kind " + rule.Targets[0].String() + " is not installed"
	}
	running := ReleaseOf(s, admission.Admission)
	if rule.Scope.Exclude.HasEmptyLists() && len(rule.Scope.Controllers) == 0 && running.Does(release.EmptyListExcludes) {
		return running.Says(release.EmptyListExcludes)
	}
	if excluded := s.excludedEverywhere(p, rule); excluded != "" {
		return excluded
	}
	carriers, types := Gates(s).Carriers(p, rule), TypesOf(s, rule.Targets)
	switch carried := len(carriers) > 0 && (len(types) == 0 || len(s.unintercepted(rule, carriers)) < len(types)); {
	case carried:
		return ""
	case len(s.Install.Controllers) == 0:
		return "Kyverno is not installed"
	case s.pending(p):
		return "Kyverno has not registered a webhook for it yet"
	}
	return s.becauseFrozen("no webhook sends Kyverno its requests")
}

// excludedEverywhere says why admission leaves out every namespace in which a rule selects something, or is empty.
func (s *Snapshot) excludedEverywhere(p *policy.Policy, rule policy.Rule) string {
	// Rules of the CEL kinds have no names to tell them apart, and an old policy has been admitted with distinct ones.
	if memory := s.memory(); memory != nil && (rule.Name != "" || len(p.Rules) == 1) && slices.Contains(s.Policies, p) {
		return remember(&memory.routing.excluded, RuleKey{Policy: p, Rule: rule.Name}, func() string { return s.whyExcluded(p, rule) })
	}
	return s.whyExcluded(p, rule)
}

func (s *Snapshot) whyExcluded(p *policy.Policy, rule policy.Rule) string {
	namespaces := []string{p.Namespace}
	if p.Namespace == "" {
		if !s.Live(Namespaces) {
			return ""
		}
		namespaces = s.NamespaceNames()
	}
	var reason string
	for _, namespace := range namespaces {
		switch verdict := s.reachesIn(p, rule, namespace); {
		case verdict.Answer != reach.No, verdict.Step == reach.NoWebhook:
			return ""
		case verdict.Step == reach.NamespaceSelector, verdict.Step == reach.ResourceFilter:
			reason = cmp.Or(reason, verdict.Reason)
		}
	}
	return reason
}

// reachesIn decides whether admission applies a rule to anything in a namespace.
func (s *Snapshot) reachesIn(p *policy.Policy, rule policy.Rule, namespace string) reach.Verdict {
	resources := s.basis.Catalog.Selected(rule.Targets)
	if slices.ContainsFunc(rule.Targets, func(target match.Target) bool { return !target.Outright() }) || len(resources) == 0 {
		return s.reachesVaguely(p, rule, namespace)
	}
	best := reach.Verdict{Answer: reach.No, Step: reach.PolicyScope}
	for _, resource := range resources {
		object := resource.In(namespace, "")
		if object.IsNamespace() {
			object.Name = namespace
		}
		// The catalog has one version of each type, and the rule may name another.
		object.APIVersion = namedVersion(rule, object)
		if verdict := s.reaches(p, rule, s.request(object)); verdict.Answer > best.Answer ||
			best.Step == reach.PolicyScope && best.Answer == reach.No {
			best = verdict
		}
	}
	return best
}

func namedVersion(rule policy.Rule, object plan.Ref) string {
	for _, target := range rule.Targets {
		if kind := match.ParseKind(target.Kind); kind.Kind == object.Kind && !match.IsPattern(kind.Version) {
			return strings.TrimPrefix(object.Group()+"/"+kind.Version, "/")
		}
	}
	return object.APIVersion
}

// reachesVaguely is for a rule with wildcards or subresources, of which only the namespace can be judged.
func (s *Snapshot) reachesVaguely(p *policy.Policy, rule policy.Rule, namespace string) reach.Verdict {
	anything := s.request(plan.Ref{Namespace: namespace})
	verdict := s.reaches(p, rule, anything)
	switch exclusion, _ := s.Exclusion(namespace); {
	case p.Native, verdict.Answer == reach.No && verdict.Step == reach.PolicyScope:
	case exclusion.Status == admission.Skipped:
		return reach.Skipped(namespace)
	case exclusion.Status == admission.Filtered:
		return reach.Filtered(s.Config.FilterOf(anything.AsPod().Ref, ""))
	}
	return verdict
}
