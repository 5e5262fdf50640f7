package admission

import (
	"slices"
	"strings"
	"time"

	admissionv1 "k8s.io/api/admissionregistration/v1"
	"k8s.io/utils/ptr"

	"github.com/kytop/kytop/kube/internal/match"
	"github.com/kytop/kytop/kube/plan"
	"github.com/kytop/kytop/kube/words"
)

func resourceRule(from admissionv1.RuleWithOperations) match.ResourceRule {
	rule := match.ResourceRule{
		APIGroups: from.APIGroups, APIVersions: from.APIVersions, Resources: from.Resources, Scope: string(ptr.Deref(from.Scope, "")),
	}
	for _, operation := range from.Operations {
		rule.Operations = append(rule.Operations, string(operation))
	}
	return rule
}

// Intercepts reports whether an operation on a resource is sent to the webhook. An empty operation stands for any.
func (w Webhook) Intercepts(operation string, object plan.Ref) bool {
	return slices.ContainsFunc(w.Rules, func(rule match.ResourceRule) bool {
		return (operation == "" || match.AnyName(rule.Operations, operation)) && rule.Takes(object)
	})
}

// Resources lists what the webhook intercepts, each once, with pods first as they matter most.
func (w Webhook) Resources() []string {
	var all []string
	for _, rule := range w.Rules {
		for _, resource := range rule.Resources {
			resource = strings.TrimSuffix(resource, "/*")
			switch {
			case slices.Contains(all, resource):
			case resource == "pods":
				all = slices.Insert(all, 0, resource)
			default:
				all = append(all, resource)
			}
		}
	}
	return all
}

// Operations lists the operations that the webhook intercepts.
func (w Webhook) Operations() []string {
	var all []string
	for _, rule := range w.Rules {
		all = append(all, rule.Operations...)
	}
	slices.Sort(all)
	return slices.Compact(all)
}

// WhenDown says in words what the webhook does to the cluster while Kyverno is down.
func (w Webhook) WhenDown() string {
	what := strings.ReplaceAll(words.List(w.Resources(), 1), "*", "any resource")
	switch {
	case what == "":
		return "nothing: it has no rules"
	case w.FailsClosed:
		return "blocks writes to " + what
	}
	return "admits " + what + " unchecked"
}

// CAExpiring reports whether the CA is past the point at which Kyverno renews it, 15 days before its end.
func (w Webhook) CAExpiring(now time.Time) bool {
	return !w.CAExpires.IsZero() && w.CAExpires.Sub(now) < 14*24*time.Hour
}
