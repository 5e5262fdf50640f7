// Package rbac reads roles and bindings, and explains why they fall short.
package rbac

import (
	"cmp"
	"encoding/json"
	"fmt"
	"slices"
	"strings"

	rbacv1 "k8s.io/api/rbac/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	"github.com/kytop/kytop/kube/internal/match"
	"github.com/kytop/kytop/kube/plan"
)

// Object is a role or a binding, of either scope.
type Object struct {
	ref         plan.Ref
	labels      map[string]string
	rules       []rbacv1.PolicyRule
	aggregation []metav1.LabelSelector
	role        rbacv1.RoleRef
	subjects    []rbacv1.Subject
}

// Decode reduces any of the four kinds.
func Decode(kind plan.Ref, raw []byte) (*Object, error) {
	var wire struct {
		Metadata        metav1.ObjectMeta
		Rules           []rbacv1.PolicyRule
		AggregationRule rbacv1.AggregationRule
		RoleRef         rbacv1.RoleRef
		Subjects        []rbacv1.Subject
	}
	if err := json.Unmarshal(raw, &wire); err != nil {
		return nil, err
	}
	return &Object{
		ref:         plan.MetaOf(kind, &wire.Metadata).Ref,
		labels:      wire.Metadata.Labels,
		rules:       wire.Rules,
		aggregation: wire.AggregationRule.ClusterRoleSelectors,
		role:        wire.RoleRef,
		subjects:    wire.Subjects,
	}, nil
}

// Account is a ServiceAccount among all the roles and bindings of a cluster.
type Account struct {
	Namespace, Name string
	Objects         []*Object
}

func (a Account) bindings() []*Object {
	return slices.DeleteFunc(slices.Clone(a.Objects), func(o *Object) bool {
		return !slices.ContainsFunc(o.subjects, func(s rbacv1.Subject) bool {
			account := s.Kind == rbacv1.ServiceAccountKind && s.Name == a.Name && cmp.Or(s.Namespace, o.ref.Namespace) == a.Namespace
			return account || s.Name == "system:serviceaccount:"+a.Namespace+":"+a.Name
		})
	})
}

func (a Account) find(kind, namespace, name string) *Object {
	i := slices.IndexFunc(a.Objects, func(o *Object) bool {
		return o.ref.Name == name && o.ref.Kind == kind && (kind == "ClusterRole" || o.ref.Namespace == namespace)
	})
	if i < 0 {
		return nil
	}
	return a.Objects[i]
}

// sources lists the roles whose rules a role holds: itself, or those that it aggregates.
func (a Account) sources(role *Object) []*Object {
	found := slices.DeleteFunc(slices.Clone(a.Objects), func(o *Object) bool {
		return o.ref.Kind != "ClusterRole" ||
			!slices.ContainsFunc(role.aggregation, func(s metav1.LabelSelector) bool { return match.Labels(&s, o.labels) })
	})
	return append(found, role)
}

// Miss is a grant that was meant to work and does not.
type Miss struct {
	Object plan.Ref
	Reason string
}

// NearMisses looks for grants that were probably meant for the types that the account cannot delete.
func (a Account) NearMisses(wanted []plan.Ref) []Miss {
	var misses []Miss
	add := func(object plan.Ref, reason string) {
		if reason != "" && !slices.ContainsFunc(misses, func(m Miss) bool { return m.Reason == reason }) {
			misses = append(misses, Miss{Object: object, Reason: reason})
		}
	}
	for _, binding := range a.bindings() {
		role := a.find(binding.role.Kind, binding.ref.Namespace, binding.role.Name)
		if role == nil {
			add(binding.ref, fmt.Sprintf("it binds %s %s, which does not exist", binding.role.Kind, binding.role.Name))
			continue
		}
		// The chart's own Role names Kyverno's Secrets and lease, and is no attempt at cleanup.
		if binding.ref.Namespace == a.Namespace && binding.labels["app.kubernetes.io/component"] == "cleanup-controller" {
			continue
		}
		for _, source := range a.sources(role) {
			for _, rule := range source.rules {
				for _, resource := range wanted {
					add(source.ref, miss(rule, resource, binding.ref.Namespace))
				}
			}
		}
	}
	return misses
}

func miss(rule rbacv1.PolicyRule, wanted plan.Ref, namespace string) string {
	has := func(list []string, value string) bool {
		return slices.Contains(list, value) || slices.Contains(list, "*")
	}
	misspelt := slices.IndexFunc(rule.Resources, func(name string) bool {
		name, _, _ = strings.Cut(strings.ToLower(name), ".")
		return name == wanted.Resource || name == strings.ToLower(wanted.Kind)
	})
	switch named := has(rule.Resources, wanted.Resource); {
	case !has(rule.Verbs, "delete"), !named && misspelt < 0:
	case !named:
		return fmt.Sprintf("it names %q, but the resource is %q", rule.Resources[misspelt], wanted.Resource)
	case !has(rule.APIGroups, wanted.Group()) && misspelt >= 0:
		return fmt.Sprintf("it has %s in the API group %q, but they are in %q",
			wanted.Resource, strings.Join(rule.APIGroups, ", "), wanted.Group())
	case !has(rule.APIGroups, wanted.Group()):
	case len(rule.ResourceNames) > 0:
		return fmt.Sprintf("its grant on %s is limited by resourceNames, and Kyverno asks for all of them", wanted.Resource)
	case namespace != "":
		return fmt.Sprintf("%s are granted only in %s, and must be cluster-wide", wanted.Resource, namespace)
	}
	return ""
}
