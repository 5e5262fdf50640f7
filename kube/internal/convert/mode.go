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

// modes are the two answers that Kyverno has to whether a rule enforces. A failure blocks where both hold, and an error where the first does.
type modes struct {
	// byCache mirrors policycache.checkValidationFailureActionOverrides, and byEngine EngineResponse.failureActionForRule.
	byCache, byEngine *c.Expr
}

func (m modes) enforced() *c.Expr { return c.And(m.byCache, m.byEngine) }

// blocksOnlyErrors reports whether the rule may audit somewhere, and yet refuse a request on which it ends in an error.
func (m modes) blocksOnlyErrors() bool {
	return !c.Same(m.byCache, m.byEngine) && !c.Always(c.Implies(m.byCache, m.byEngine))
}

func (b builder) modesOf(old *oldPolicy, rule oldRule) modes {
	both := modes{byCache: c.True, byEngine: b.enforcedByEngine(old, rule)}
	if !old.skipsCache() {
		both.byCache = b.enforcedByCache(old, rule)
	}
	return both
}

// enforcedByEngine goes by the object's own namespace, and a Namespace has none.
func (b builder) enforcedByEngine(old *oldPolicy, rule oldRule) *c.Expr {
	namespace := nonNull(wildcardFreeText, b.namespace().orZero())
	overridden := func(overrides []oldOverride, otherwise *c.Expr) *c.Expr {
		for _, entry := range slices.Backward(overrides) {
			named := c.If(b.isNamespace(), c.Bool(match.AnyName(entry.Namespaces, "")), anyWildcard(entry.Namespaces, namespace))
			labelled := c.If(b.isNamespace(), b.labelled(entry.NamespaceSelector, null()), b.labelled(entry.NamespaceSelector, namespaceLabels()))
			applies := c.And(c.Bool(entry.Action != ""), c.Or(c.Bool(entry.Namespaces == nil), named), labelled)
			otherwise = c.If(applies, enforces(entry.Action), otherwise)
		}
		return otherwise
	}
	usual := overridden(old.Spec.ValidationFailureActionOverrides, enforces(old.Spec.ValidationFailureAction))
	if rule.Validate.FailureAction != "" {
		usual = enforces(rule.Validate.FailureAction)
	} else if old.readsUnloadedLabels() {
		b.differs("Whether Kyverno applies this policy's override by namespaceSelector depends on the other policies. The new policies always do.")
	}
	return overridden(rule.Validate.FailureActionOverrides, usual)
}

// enforcedByCache goes by the request's Namespace, once that exists.
func (b builder) enforcedByCache(old *oldPolicy, rule oldRule) *c.Expr {
	overrides := rule.Validate.FailureActionOverrides
	if len(overrides) == 0 {
		overrides = old.Spec.ValidationFailureActionOverrides
	}
	exists := c.And(b.namespace().present, c.Not(c.And(b.isNamespace(), b.operationIn(match.Create))))
	enforced := enforces(cmp.Or(rule.Validate.FailureAction, old.Spec.ValidationFailureAction))
	for _, entry := range slices.Backward(overrides) {
		selected := c.And(c.Bool(entry.NamespaceSelector != nil), b.labelled(entry.NamespaceSelector, namespaceLabels()))
		applies := c.And(exists, c.Or(anyWildcard(entry.Namespaces, b.namespace().assumingPresent()), selected))
		enforced = c.If(c.Or(c.Bool(len(entry.Namespaces) == 0 && entry.NamespaceSelector == nil), applies), enforces(entry.Action), enforced)
	}
	return enforced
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
