// Package policy works out what an admission policy will do, and plans changes to its mode.
package policy

import (
	"encoding/json"
	"slices"
	"strings"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	"github.com/kytop/kytop/kube/internal/match"
	"github.com/kytop/kytop/kube/internal/release"
	"github.com/kytop/kytop/kube/internal/uses"
	"github.com/kytop/kytop/kube/plan"
)

// Mode is what happens to a request that violates a policy.
type Mode string

// Mixed means that rules differ, None that nothing is validated, and Uncertain
// that the answer depends on something other than the policy.
const (
	Audit     Mode = "Audit"
	Enforce   Mode = "Enforce"
	Mixed     Mode = "Mixed"
	None      Mode = "None"
	Uncertain Mode = "Uncertain"
)

// Job is what a rule does.
type Job string

// The jobs of a rule.
const (
	Validates Job = "validates"
	Verifies  Job = "verifies images"
	Mutates   Job = "mutates"
	Generates Job = "generates"
)

// Policy is an admission policy of either API group.
type Policy struct {
	plan.Meta
	Title, Description, Severity, Category string
	// Rules has one unnamed entry for a policies.kyverno.io kind.
	Rules         []Rule
	FailurePolicy string
	// Ready is "True", "False", or empty before Kyverno has looked at the policy.
	Ready, NotReady       string
	Admission, Background bool
	// Native means that the API server applies a generated ValidatingAdmissionPolicy in Kyverno's place.
	Native bool
	// Unreported means that a label keeps the policy out of reports.
	Unreported bool
	// Conditional means that it has match conditions, which give it a webhook of its own.
	Conditional bool
	Writes      Writes
	// Origin is the rule that it was converted from, if it was.
	Origin Origin
	// Converted marks a mutating, generating or image policy that kytop wrote.
	Converted bool

	document   json.RawMessage
	action     string
	overrides  []override
	actions    []string
	skipsCache bool
	// loadsLabels means that a rule's match or exclude has a namespaceSelector, and overridesByLabel that a rule's override has.
	loadsLabels, overridesByLabel bool
	// running and resolvers are set by Under.
	running   release.Release
	resolvers []resolver
	selector  *metav1.LabelSelector
}

// Rule is one rule of a policy.
type Rule struct {
	Name    string
	Job     Job
	Targets []match.Target
	Scope   match.Scope
	// Generates is what a kyverno.io generate rule makes.
	Generates Generated
	// Patches are the kinds of existing objects that a kyverno.io mutate rule changes.
	Patches []match.Target
	// Uses is what it needs beside the request.
	Uses uses.Rule

	action    string
	overrides []override
	images    []imageEntry
	// sparse rules leave no result on some of the objects that they select.
	sparse         bool
	allowsExisting bool
	// mutatesExisting rules are triggered through the validating webhook.
	mutatesExisting bool
}

// Judges reports whether the rule has a mode.
func (r Rule) Judges() bool { return r.Job == Validates || r.Job == Verifies }

// Legacy reports whether the policy is a ClusterPolicy or Policy.
func (p *Policy) Legacy() bool { return p.Group() == "kyverno.io" }

// Family is the kind without its scope, such as ValidatingPolicy.
func (p *Policy) Family() string { return strings.TrimPrefix(p.Kind, "Namespaced") }

// Source is what reports call the policy's engine. Results join on it and on Key.
func (p *Policy) Source() string {
	if p.Legacy() {
		return "kyverno"
	}
	return "Kyverno" + p.Family()
}

// jobs lists what the rules do, each once.
func (p *Policy) jobs() []string {
	var jobs []string
	for _, rule := range p.Rules {
		if !slices.Contains(jobs, string(rule.Job)) {
			jobs = append(jobs, string(rule.Job))
		}
	}
	return jobs
}

// Inert says why an Enforce mode would block nothing, or is empty.
func (p *Policy) Inert() string {
	switch {
	case !p.Admission:
		return "background only: admission is off"
	// Only the old kinds are dropped from Kyverno's cache when they are not ready.
	case p.Legacy() && p.Ready == "False" && !p.Native && !p.running.Does(release.AppliesUnready):
		return "not ready, so Kyverno does not apply it"
	}
	return ""
}

// Excludes reports whether the policy itself leaves a namespace, or a part of it, alone.
func (p *Policy) Excludes(ns Namespace) bool {
	if p.selector != nil && !match.Labels(p.selector, ns.Labels) {
		return true
	}
	for _, rule := range p.Rules {
		for _, term := range rule.Scope.Exclude.Terms() {
			if match.AnyName(term.Resources.Namespaces, ns.Name) || match.WildLabels(term.Resources.NamespaceSelector, ns.Labels) {
				return true
			}
		}
	}
	return false
}

var webhookPrefixes = map[string]string{
	"ValidatingPolicy":      "vpol",
	"ImageValidatingPolicy": "ivpol",
	"MutatingPolicy":        "mpol",
	"GeneratingPolicy":      "gpol",
}

// Route says how Kyverno names the webhooks that carry a rule: their name prefix,
// and whether they are mutating ones.
func (p *Policy) Route(rule Rule) (prefix string, mutating bool) {
	if p.Legacy() {
		return "", rule.Job == Verifies || rule.Job == Mutates && !rule.mutatesExisting
	}
	return webhookPrefixes[p.Family()], rule.Job == Mutates
}

// NativeName is the name of the ValidatingAdmissionPolicy that Kyverno generates from the policy.
func (p *Policy) NativeName() string {
	switch {
	case p.running.Does(release.NativeNameIsOwn):
		return p.Name
	case p.Legacy():
		return "cpol-" + p.Name
	}
	return "vpol-" + p.Name
}

// Targets lists what all the rules select.
func (p *Policy) Targets() []match.Target {
	var targets []match.Target
	for _, rule := range p.Rules {
		targets = append(targets, rule.Targets...)
	}
	return targets
}

// Rule finds a rule by name. A policies.kyverno.io kind has just one, whatever reports call it.
func (p *Policy) Rule(name string) (Rule, bool) {
	if i := p.ruleIndex(name); i >= 0 {
		return p.Rules[i], true
	}
	return Rule{}, false
}

func (p *Policy) ruleIndex(name string) int {
	return slices.IndexFunc(p.Rules, func(rule Rule) bool { return rule.Name == name || !p.Legacy() })
}

// RuleText is the YAML of a rule, or of the CEL validation at an index.
func (p *Policy) RuleText(name, validation string) string {
	path := strings.TrimSuffix("/spec/validations/"+validation, "/")
	if p.Legacy() {
		rule, _ := p.Rule(name)
		path = rulePath(p.ruleIndex(name)) + map[Job]string{Validates: "/validate", Verifies: "/verifyImages"}[rule.Job]
	}
	found := plan.Lookup(p.document, path)
	if found == nil {
		return ""
	}
	return plan.YAML(found)
}
