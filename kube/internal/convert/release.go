package convert

import (
	"cmp"
	"slices"
	"strings"

	c "github.com/kytop/kytop/kube/internal/celtree"
	"github.com/kytop/kytop/kube/internal/lists"
	"github.com/kytop/kytop/kube/internal/match"
	"github.com/kytop/kytop/kube/internal/release"
	"github.com/kytop/kytop/kube/internal/shape"
	"github.com/kytop/kytop/kube/plan"
)

// needs makes an obstacle of something that the release lacks. Where that cannot be told, it is a difference.
func (r *remarks) needs(lack release.Behaviour, running release.Release) {
	switch {
	case r.obstacle != "":
	case running.Does(lack):
		r.obstacle, r.tooOld = lack.String(), running.Says(lack)+", so it cannot take this until it is upgraded"
	case running.May(lack):
		r.differs("The cluster may refuse the new policy: %s.", running.Says(lack))
	}
}

func (b builder) needsKind(lack release.Behaviour, old plan.Ref) {
	b.needs(lack, b.release)
	if !strings.HasPrefix(old.Kind, "Cluster") {
		b.needs(release.LacksNamespacedCEL, b.release)
	}
}

// defaultTimeout is what a webhook has without one. Naming it gives a policy a webhook of its own.
const defaultTimeout int32 = 10

// chooseWebhook keeps a policy off the webhook that would do harm: the shared one on some releases, and one of its own on others.
func (r *ruleConversion) chooseWebhook(conditions []match.Expression) webhookSettings {
	timeout := cmp.Or(r.old.Spec.WebhookConfiguration.TimeoutSeconds, r.old.Spec.WebhookTimeoutSeconds)
	switch {
	case r.release.May(release.OwnWebhookLacksSelectors):
		if len(conditions) > 0 || timeout != nil {
			r.needs(release.OwnWebhookLacksSelectors, r.release)
		}
	// A file may be applied to an older cluster than it was written for, and a selector there switches other policies off.
	case r.release.May(release.SharesSelectors), r.selector != nil:
		timeout = cmp.Or(timeout, new(defaultTimeout))
	}
	return webhookSettings{TimeoutSeconds: timeout}
}

// mindRelease says where the old rule, on this release, does not do what it is converted for.
func (r *ruleConversion) mindRelease() {
	if r.release.May(release.EmptyListExcludes) && r.rule.Exclude.HasEmptyLists() {
		r.differs("The old rule judges nothing itself, and the new policy does: %s.", r.release.Says(release.EmptyListExcludes))
	}
	for _, kind := range r.cluster.Kinds {
		isNamesake := func(t target) bool { return t.controller && t.Name == kind.Name && t.Group != kind.Group }
		if r.release.May(release.AutogenIgnoresGroups) && slices.ContainsFunc(r.targets, isNamesake) {
			r.differs("The new policy leaves out the %s of %s, and %s.", kind.Name, kind.Group, r.release.Says(release.AutogenIgnoresGroups))
		}
	}
	for _, drift := range r.old.Under(r.release).Drift(r.release.Minor()) {
		r.differs("The new policy has the mode that the old one has on the newest Kyverno, and %s.", drift)
	}
	if r.old.Namespace != "" && r.old.Background && r.release.May(release.ScansSkipNamespacedCEL) {
		r.note("It will have no reports to compare: %s.", r.release.Says(release.ScansSkipNamespacedCEL))
	}
}

// stopsNotEquals holds where the release takes NotEquals to be false although the two differ.
func (b builder) stopsNotEquals(key, other value) *c.Expr {
	const stops = release.NotEqualsStopsAtQuantity
	if !b.release.May(stops) {
		return c.False
	}
	unlike := key.byType(func(key value) *c.Expr {
		return other.byType(func(other value) *c.Expr {
			if key.Type != shape.Text || other.Type != shape.Text {
				return c.False
			}
			bothLengths := c.And(looksLikeDuration(key.cel), looksLikeDuration(other.cel))
			return c.And(quantityIn(key), c.Not(quantityIn(other)), c.Not(c.Equal(other.cel, c.Text(""))), c.Not(bothLengths))
		})
	})
	if unlike != c.False && (b.release.Unsure(stops) || b.mayLack(release.LacksQuantities)) {
		b.differs("Where %s is a number or a quantity, the new policy finds it unequal and the old one may not: %s.", key.name, b.release.Says(stops))
		return c.False
	}
	return unlike
}

func quantityIn(v value) *c.Expr {
	if text, isWritten := v.text(); isWritten {
		return c.Bool(isQuantity(text))
	}
	return c.Call("isQuantity", v.cel)
}

// mindExceptions is for the releases that pass over an old exception where the new one applies.
func (r *ruleConversion) mindExceptions(exceptions []*oldException) {
	named := lists.Filter(exceptions, func(e *oldException) bool {
		return slices.ContainsFunc(r.targets, func(t target) bool { return e.names(r.old.Key(), r.rule.Name, t) })
	})
	mayErr := func(e *oldException) bool {
		b := r.scratch()
		b.owner, b.controllers = ofException, nil
		return !b.conditions(e.Spec.Conditions).total()
	}
	readsLabels := func(e *oldException) bool {
		return slices.ContainsFunc(e.Spec.Match.Terms(), func(term match.Term) bool { return term.Resources.NamespaceSelector != nil })
	}
	mind := func(behaviour release.Behaviour, matters bool) {
		if matters && r.release.May(behaviour) {
			r.differs("The new exceptions apply as they are written, and %s.", r.release.Says(behaviour))
		}
	}
	mind(release.ExceptionErrorCancelsAll, len(named) > 1 && slices.ContainsFunc(named, mayErr))
	mind(release.ExceptionMissesLabels, slices.ContainsFunc(named, readsLabels))
	mind(release.ExceptionsSkipClusterScope, len(named) > 0 && !r.allNamespaced())
}

// overlooks holds where the release takes an exception's entry for an empty one. Later ones exempt everything by it.
func (b builder) overlooks(term match.Term) bool {
	const overlooked = release.OperationsAloneExemptNothing
	if b.owner != ofException || !term.OnlyOperations() {
		return false
	}
	if b.release.Unsure(overlooked) {
		b.differs("An exception has an entry with nothing but operations, which the new one takes to match everything: %s.", b.release.Says(overlooked))
	}
	return b.release.Does(overlooked)
}
