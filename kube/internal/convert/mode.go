package convert

import (
	"cmp"
	"slices"
	"strings"

	c "github.com/kytop/kytop/kube/internal/celtree"
	"github.com/kytop/kytop/kube/internal/match"
	"github.com/kytop/kytop/kube/policy"
)

func enforces(action string) *c.Expr {
	return c.Bool(strings.EqualFold(action, string(policy.Enforce)))
}

// enforced holds for the requests on which a rule blocks. It is package policy's reading of Kyverno's two resolvers, as an expression.
func (b builder) enforced(old *oldPolicy, rule oldRule) *c.Expr {
	own, spec := rule.Validate.FailureActionOverrides, old.Spec.ValidationFailureActionOverrides
	inNamespace := func(patterns []string) *c.Expr {
		return b.namespace().test(func(namespace value) *c.Expr {
			if namespace.present == c.False {
				return c.Bool(match.AnyName(patterns, ""))
			}
			return anyWildcard(patterns, namespace)
		})
	}
	byEngine := func(overrides []oldOverride, otherwise *c.Expr) *c.Expr {
		for _, entry := range slices.Backward(overrides) {
			named := c.Or(c.Bool(entry.Namespaces == nil), inNamespace(entry.Namespaces))
			applies := c.And(c.Bool(entry.Action != ""), named, b.labelled(entry.NamespaceSelector, namespaceLabels()))
			otherwise = c.If(applies, enforces(entry.Action), otherwise)
		}
		return otherwise
	}
	engine := byEngine(spec, enforces(old.Spec.ValidationFailureAction))
	if rule.Validate.FailureAction != "" {
		engine = enforces(rule.Validate.FailureAction)
	} else if old.readsUnloadedLabels() {
		b.differs("Whether Kyverno applies this policy's override by namespaceSelector depends on the other policies. The new policies always do.")
	}
	engine = byEngine(own, engine)
	if old.skipsCache() {
		return engine
	}
	cache := enforces(cmp.Or(rule.Validate.FailureAction, old.Spec.ValidationFailureAction))
	if len(own) == 0 {
		own = spec
	}
	for _, entry := range slices.Backward(own) {
		selected := c.And(c.Bool(entry.NamespaceSelector != nil), b.labelled(entry.NamespaceSelector, namespaceLabels()))
		applies := c.And(b.namespace().present, c.Or(inNamespace(entry.Namespaces), selected))
		cache = c.If(c.Or(c.Bool(len(entry.Namespaces) == 0 && entry.NamespaceSelector == nil), applies), enforces(entry.Action), cache)
	}
	return c.And(cache, engine)
}

// readsUnloadedLabels reports an override of the whole policy that goes by labels, which Kyverno loads only for a rule's sake.
func (old *oldPolicy) readsUnloadedLabels() bool {
	bySelector := func(entry oldOverride) bool { return entry.NamespaceSelector != nil }
	loads := func(rule oldRule) bool {
		return slices.ContainsFunc(rule.Validate.FailureActionOverrides, bySelector) ||
			slices.ContainsFunc(slices.Concat(rule.Match.Terms(), rule.Exclude.Terms()), func(term match.Term) bool {
				return term.Resources.NamespaceSelector != nil
			})
	}
	return slices.ContainsFunc(old.Spec.ValidationFailureActionOverrides, bySelector) && !slices.ContainsFunc(old.Spec.Rules, loads)
}

// skipsCache reports whether the engine alone decides the mode, as it does beside match conditions or an image rule.
func (old *oldPolicy) skipsCache() bool {
	return old.Conditional || slices.ContainsFunc(old.Spec.Rules, func(rule oldRule) bool {
		return slices.ContainsFunc(rule.VerifyImages, func(entry oldImages) bool {
			return entry.VerifyDigest == nil || *entry.VerifyDigest || entry.Required == nil || *entry.Required
		})
	})
}
