// Package reach decides whether admission applies a rule to a request. It goes by the live
// webhooks, since flags, the ConfigMap's selector and a policy's spec are only what was intended.
package reach

import (
	"github.com/kytop/kytop/kube/admission"
	"github.com/kytop/kytop/kube/internal/match"
	"github.com/kytop/kytop/kube/policy"
)

// Admission is what stands between a request and a policy.
type Admission struct {
	Webhooks []admission.Webhook
	Config   *admission.Config
	// ForcesIgnore means that Kyverno runs with --forceFailurePolicyIgnore.
	ForcesIgnore bool
}

// Step is the gate that decided.
type Step int

// The gates, of which those for ordinary doubts come first.
const (
	Passed Step = iota
	PolicyScope
	ObjectSelector
	NoWebhook
	NamespaceSelector
	ResourceFilter
	MatchCondition
)

// Verdict is an answer with the step that decided it. Detail names the webhook or the filter.
type Verdict struct {
	Answer match.Answer
	Step   Step
	Detail string
}

var reached = Verdict{Answer: match.Yes}

// and keeps the first refusal or else the graver doubt.
func (v Verdict) and(next Verdict) Verdict {
	if next.Answer < v.Answer || next.Answer == match.Maybe && v.Answer == match.Maybe && next.Step > v.Step {
		return next
	}
	return v
}

// or keeps the better answer, and of two refusals the more telling.
func (v Verdict) or(other Verdict) Verdict {
	if other.Answer > v.Answer || other.Answer == match.No && v.Answer == match.No && v.Step == NoWebhook {
		return other
	}
	return v
}

// Reason is the verdict in words, for a request in a namespace.
func (v Verdict) Reason(namespace string) string {
	switch v.Step {
	case PolicyScope:
		return "the policy's own match or exclude leaves " + namespace + " out"
	case ObjectSelector:
		return "the object selector of webhook " + v.Detail + " decides"
	case NoWebhook:
		return "no webhook sends Kyverno its requests"
	case NamespaceSelector:
		return namespace + " is skipped, so admission never judges it"
	case ResourceFilter:
		return "resourceFilters " + v.Detail + " waves it through, so admission never judges it"
	case MatchCondition:
		return "a match condition decides, and kytop does not evaluate those: " + v.Detail
	}
	return ""
}

// Reaches goes through the policy's own terms, the webhooks that carry the rule, and the resource filters.
func (a Admission) Reaches(p *policy.Policy, rule policy.Rule, carriers []admission.Webhook, request match.Request) Verdict {
	verdict := Selects(p, rule, request)
	if p.Conditional {
		verdict = verdict.and(Verdict{Answer: match.Maybe, Step: MatchCondition, Detail: "the policy has one"})
	}
	// The API server applies a native policy itself, everywhere.
	if p.Native || verdict.Answer == match.No {
		return verdict
	}
	sent := Verdict{Answer: match.No, Step: NoWebhook}
	for _, hook := range carriers {
		sent = sent.or(Sends(hook, request))
	}
	verdict = verdict.and(sent)
	if filter := a.Config.FilterOf(request.Ref, ""); filter != "" {
		verdict = verdict.and(Verdict{Answer: match.No, Step: ResourceFilter, Detail: filter})
	}
	return verdict
}

// Selects looks at the policy's own terms alone.
func Selects(p *policy.Policy, rule policy.Rule, request match.Request) Verdict {
	if p.Namespace != "" && p.Namespace != request.Namespace {
		return Verdict{Answer: match.No, Step: PolicyScope}
	}
	return reached.and(Verdict{Answer: rule.Scope.Selects(request), Step: PolicyScope})
}

// bootstrapCondition is what --excludeBootstrapResources adds. It is about Nodes and their certificate requests only.
const bootstrapCondition = "kyverno-exclude-bootstrap-resources"

// Sends reports whether the API server calls a webhook for a request.
func Sends(hook admission.Webhook, request match.Request) Verdict {
	if !hook.Intercepts(request.Operation, request.Ref) {
		return Verdict{Answer: match.No, Step: NoWebhook}
	}
	selected := request.Home() == "" || hook.Selects(&admission.Namespace{Labels: request.NamespaceLabels})
	verdict := reached.
		and(Verdict{Answer: match.If(selected), Step: NamespaceSelector, Detail: hook.Name}).
		and(Verdict{Answer: request.ObjectSelected(hook.ObjectSelector), Step: ObjectSelector, Detail: hook.Name})
	if name := Conditional(hook, request); name != "" {
		verdict = verdict.and(Verdict{Answer: match.Maybe, Step: MatchCondition, Detail: name + " of webhook " + hook.Name})
	}
	return verdict
}

// Conditional names a match condition of the webhook that may keep a request from it, or is empty.
func Conditional(hook admission.Webhook, request match.Request) string {
	for _, name := range hook.MatchConditions {
		if name != bootstrapCondition || request.Kind == "Node" || request.Kind == "CertificateSigningRequest" {
			return name
		}
	}
	return ""
}
