package admission

import (
	"slices"
	"strings"
	"time"

	admissionv1 "k8s.io/api/admissionregistration/v1"

	"github.com/kytop/kytop/kube/plan"
	"github.com/kytop/kytop/kube/words"
)

// Intercepts reports whether an operation on a resource is sent to the webhook. An empty operation stands for any.
func (w Webhook) Intercepts(operation string, object plan.Ref) bool {
	return slices.ContainsFunc(w.rules, func(rule admissionv1.RuleWithOperations) bool {
		operated := operation == "" || slices.Contains(rule.Operations, admissionv1.OperationAll) ||
			slices.Contains(rule.Operations, admissionv1.OperationType(operation))
		return operated && (slices.Contains(rule.APIGroups, "*") || slices.Contains(rule.APIGroups, object.Group())) &&
			slices.ContainsFunc(rule.Resources, func(resource string) bool {
				resource = strings.TrimSuffix(resource, "/*")
				return resource == "*" || resource == object.Resource
			})
	})
}

// Resources lists what the webhook intercepts, each once, with pods first as they matter most.
func (w Webhook) Resources() []string {
	var all []string
	for _, rule := range w.rules {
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
	for _, rule := range w.rules {
		for _, operation := range rule.Operations {
			all = append(all, string(operation))
		}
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
