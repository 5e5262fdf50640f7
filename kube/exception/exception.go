// Package exception reads PolicyExceptions of both API groups, and writes narrow ones.
package exception

import (
	"encoding/json"
	"fmt"
	"slices"
	"time"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/utils/ptr"

	"github.com/kytop/kytop/kube/admission"
	"github.com/kytop/kytop/kube/internal/match"
	"github.com/kytop/kytop/kube/internal/release"
	"github.com/kytop/kytop/kube/plan"
	"github.com/kytop/kytop/kube/policy"
	"github.com/kytop/kytop/kube/report"
	"github.com/kytop/kytop/kube/ttl"
)

const (
	reasonAnnotation = "kytop/reason"
	targetAnnotation = "kytop/target"
)

// Exception is a PolicyException. It has a TTL like any object, if it is labelled.
type Exception struct {
	*ttl.Object
	Reason string
	// Covers says in words what it exempts.
	Covers string
	// ExpiresAt is the spec field of the newer kind, which Kyverno checks only when it reloads the policy.
	ExpiresAt time.Time
	// Empty means that its match block selects nothing.
	Empty bool
	// Scope is what it selects. Partial means that it names controls, images or values, and so may not lift a whole rule.
	Scope   match.Scope
	Partial bool
	// Background means that scans apply it too. Written is when it last changed.
	Background bool
	Written    time.Time
	// ConvertedFrom is the "KIND/NAME" that it was converted from, or empty.
	ConvertedFrom string
	targets       []target
	spec          spec
	// madeFor is the workload that kytop made it for, or empty.
	madeFor string
}

type target struct {
	Kind       string   `json:"kind,omitempty"`
	Name       string   `json:"name,omitempty"`
	PolicyName string   `json:"policyName,omitempty"`
	RuleNames  []string `json:"ruleNames,omitempty"`
}

type spec struct {
	Exceptions      []target           `json:"exceptions,omitempty"`
	Match           match.Block        `json:"match,omitzero"`
	PolicyRefs      []target           `json:"policyRefs,omitempty"`
	MatchConditions []match.Expression `json:"matchConditions,omitempty"`
	ExpiresAt       time.Time          `json:"expiresAt,omitzero"`
	Conditions      *match.Comparisons `json:"conditions,omitempty"`
	Background      *bool              `json:"background,omitempty"`
	// Each of these makes it exempt from a part of the rule only.
	PodSecurity   []json.RawMessage `json:"podSecurity,omitempty"`
	Images        []string          `json:"images,omitempty"`
	AllowedValues []string          `json:"allowedValues,omitempty"`
}

// Decode reduces an exception of either group.
func Decode(kind plan.Ref, raw []byte) (*Exception, error) {
	object, err := ttl.Decode(kind, raw)
	var wire struct {
		Metadata metav1.ObjectMeta
		Spec     spec
	}
	if err == nil {
		err = json.Unmarshal(raw, &wire)
	}
	if err != nil {
		return nil, err
	}
	e := &Exception{Object: object, Reason: wire.Metadata.Annotations[reasonAnnotation], ExpiresAt: wire.Spec.ExpiresAt}
	e.ConvertedFrom = wire.Metadata.Annotations[policy.OriginAnnotation]
	e.targets = slices.Concat(wire.Spec.Exceptions, wire.Spec.PolicyRefs)
	e.spec, e.madeFor = wire.Spec, wire.Metadata.Annotations[targetAnnotation]
	e.Background, e.Written = ptr.Deref(wire.Spec.Background, true), e.Created
	for _, entry := range wire.Metadata.ManagedFields {
		if entry.Time != nil && entry.Time.After(e.Written) {
			e.Written = entry.Time.UTC()
		}
	}
	e.Scope = match.Scope{Match: e.spec.Match, Conditions: e.spec.MatchConditions}
	e.Scope.Comparisons = ptr.Deref(e.spec.Conditions, match.Comparisons{})
	e.Partial = len(e.spec.PodSecurity)+len(e.spec.Images)+len(e.spec.AllowedValues) > 0
	e.Empty = e.Legacy() && len(e.spec.Match.Any)+len(e.spec.Match.All) == 0
	e.Covers = e.describe()
	return e, nil
}

// Legacy reports whether the exception is for ClusterPolicy and Policy.
func (e *Exception) Legacy() bool { return e.Group() == "kyverno.io" }

// Policies lists the names of the policies that it refers to.
func (e *Exception) Policies() []string {
	var names []string
	for _, t := range e.targets {
		names = append(names, t.Name+t.PolicyName)
	}
	return slices.Compact(names)
}

// Rules lists the rule names and patterns that it refers to.
func (e *Exception) Rules() []string {
	var names []string
	for _, t := range e.targets {
		names = append(names, t.RuleNames...)
	}
	return names
}

// Exempts reports whether it names the policy, and with that one of its rules.
func (e *Exception) Exempts(p *policy.Policy) (named, anyRule bool) {
	for _, t := range e.targets {
		if !e.Legacy() && !p.Legacy() && t.Name == p.Name && t.Kind == p.Kind {
			return true, true
		}
		if !e.Legacy() || !p.Legacy() || t.PolicyName != p.Key() {
			continue
		}
		named = true
		for _, rule := range p.Rules {
			for _, name := range []string{rule.Name, report.Autogen(rule.Name, "Deployment"), report.Autogen(rule.Name, "CronJob")} {
				anyRule = anyRule || match.AnyName(t.RuleNames, name)
			}
		}
	}
	return named, anyRule
}

// Ignored says why a controller with these flags does not apply an exception that lives in a namespace, or is empty.
func Ignored(legacy bool, namespace string, controller *admission.Controller) string {
	var running release.Release
	if controller != nil {
		running = release.Parse(controller.Version)
	}
	running = running.Likeliest()
	switch allowed := controller.Flag("exceptionNamespace", ""); {
	case !controller.ExceptionsOn() && (legacy || !running.Does(release.CELExceptionsAlwaysOn)):
		return "exceptions are off"
	case !legacy && running.Does(release.CELExceptionsAnywhere):
	case allowed == "" && legacy && running.Does(release.ExceptionsNeedNamespace):
		return "--exceptionNamespace is not set, so exceptions of this kind are ignored"
	case allowed == "*" && running.Does(release.ExceptionStarIsLiteral):
		return running.Says(release.ExceptionStarIsLiteral)
	case allowed != "" && allowed != "*" && allowed != namespace:
		return fmt.Sprintf("outside the allowed namespace, %s", allowed)
	}
	return ""
}
