package policy

import (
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

// ruleMode gives a rule's mode in one place, on which every release that the cluster may run has to agree.
func (p *Policy) ruleMode(rule Rule, where place) Mode {
	switch {
	case !rule.Judges():
		return None
	case !p.Legacy():
		return modeOf(len(p.actions) == 0 || slices.Contains(p.actions, "Deny"))
	case len(p.resolvers) == 0:
		return newestResolver.mode(p, rule, where)
	}
	mode := p.resolvers[0].mode(p, rule, where)
	if slices.ContainsFunc(p.resolvers[1:], func(other resolver) bool { return other.mode(p, rule, where) != mode }) {
		return Uncertain
	}
	return mode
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
