package policy

import (
	"cmp"
	"slices"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	"github.com/kytop/kytop/kube/internal/match"
)

// Namespace is where a request lands. The zero value stands for a cluster-scoped request.
type Namespace struct {
	Name   string
	Labels map[string]string
}

// place answers the two questions that overrides ask. Besides a real namespace it
// can be an imagined one, which is how two policies are proved to act alike everywhere.
type place interface {
	named(pattern string) bool
	selected(selector *metav1.LabelSelector, wildcards bool) bool
	clusterScoped() bool
}

func (n Namespace) named(pattern string) bool { return match.Name(pattern, n.Name) }
func (n Namespace) clusterScoped() bool       { return n.Name == "" }

func (n Namespace) selected(selector *metav1.LabelSelector, wildcards bool) bool {
	if wildcards {
		return match.WildLabels(selector, n.Labels)
	}
	return match.Labels(selector, n.Labels)
}

// unlabelled is a place as the engine sees it when no policy made it load the labels.
type unlabelled struct{ place }

func (unlabelled) selected(selector *metav1.LabelSelector, _ bool) bool {
	return match.WildLabels(selector, nil)
}

func enforces(action string) bool { return action == "Enforce" || action == "enforce" }

func modeOf(blocks bool) Mode {
	if blocks {
		return Enforce
	}
	return Audit
}

// ruleMode gives a rule's mode in one place. A rule blocks only when Kyverno's
// policy cache runs it in the blocking pass and its engine then calls the failure enforced.
func (p *Policy) ruleMode(rule Rule, where place) Mode {
	switch {
	case !rule.Judges():
		return None
	case !p.Legacy():
		return modeOf(len(p.actions) == 0 || slices.Contains(p.actions, "Deny"))
	case rule.Job == Validates && !p.skipsCache && !enforces(p.cacheAction(rule, where)):
		return Audit
	}
	blocks := enforces(p.engineAction(rule, where))
	// Whether labels are loaded then depends on the other policies in the request.
	if !p.loadsLabels && blocks != enforces(p.engineAction(rule, unlabelled{where})) {
		return Uncertain
	}
	return modeOf(blocks)
}

// cacheAction lets an override beat the rule's action, and takes a name or a selector as enough.
func (p *Policy) cacheAction(rule Rule, where place) string {
	overrides := rule.overrides
	if len(overrides) == 0 {
		overrides = p.overrides
	}
	for _, entry := range overrides {
		everywhere := len(entry.Namespaces) == 0 && entry.NamespaceSelector == nil
		selected := entry.NamespaceSelector != nil && where.selected(entry.NamespaceSelector, false)
		if everywhere || !where.clusterScoped() && (selected || slices.ContainsFunc(entry.Namespaces, where.named)) {
			return entry.Action
		}
	}
	return cmp.Or(rule.action, p.action)
}

// engineAction lets the rule's action beat the spec's overrides, and wants both name and selector.
func (p *Policy) engineAction(rule Rule, where place) string {
	return cmp.Or(engineOverride(rule.overrides, where), rule.ownAction(), engineOverride(p.overrides, where), p.action)
}

// ownAction is for an image rule Enforce if any entry says so, and otherwise the first that an entry sets.
func (r Rule) ownAction() string {
	own := r.action
	for _, image := range r.images {
		if own == "" || enforces(image.FailureAction) {
			own = image.FailureAction
		}
	}
	return own
}

func engineOverride(overrides []override, where place) string {
	for _, entry := range overrides {
		named := entry.Namespaces == nil || slices.ContainsFunc(entry.Namespaces, where.named)
		if entry.Action != "" && named && (entry.NamespaceSelector == nil || where.selected(entry.NamespaceSelector, true)) {
			return entry.Action
		}
	}
	return ""
}

func (p *Policy) modeAt(where place) Mode {
	mode := None
	for _, rule := range p.Rules {
		switch next := p.ruleMode(rule, where); {
		case next == Uncertain:
			return Uncertain
		case next == None, next == mode:
		case mode == None:
			mode = next
		default:
			mode = Mixed
		}
	}
	return mode
}

// elsewhere is a namespace that no override names. No real name holds a space.
var elsewhere = Namespace{Name: "any other"}

func (p *Policy) home() Namespace {
	if p.Namespace != "" {
		return Namespace{Name: p.Namespace}
	}
	return elsewhere
}

// Mode is the policy's mode wherever no override singles out the namespace.
func (p *Policy) Mode() Mode { return p.modeAt(p.home()) }

// RuleMode is one rule's mode wherever no override singles out the namespace.
func (p *Policy) RuleMode(rule Rule) Mode { return p.ruleMode(rule, p.home()) }

// RuleModeIn is one rule's mode in a namespace.
func (p *Policy) RuleModeIn(rule Rule, ns Namespace) Mode { return p.ruleMode(rule, ns) }

// ModeIn is the policy's mode in a namespace.
func (p *Policy) ModeIn(ns Namespace) Mode {
	if p.Namespace != "" && p.Namespace != ns.Name {
		return None
	}
	return p.modeAt(ns)
}
