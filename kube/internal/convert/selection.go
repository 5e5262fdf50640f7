package convert

import (
	rbacv1 "k8s.io/api/rbac/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	c "github.com/kytop/kytop/kube/internal/celtree"
	"github.com/kytop/kytop/kube/internal/lists"
	"github.com/kytop/kytop/kube/internal/match"
	"github.com/kytop/kytop/kube/internal/shape"
)

// selected mirrors utils.MatchesResourceDescription. It is what a match takes and an exclude does not, for the builder's one target.
func (b builder) selected(taken, excluded match.Block) *c.Expr {
	return c.And(b.block(taken, true), c.Not(b.block(excluded, false)))
}

func (b builder) block(block match.Block, isMatch bool) *c.Expr {
	var terms []*c.Expr
	for _, term := range block.Read() {
		// Autogen puts the kind CronJob into every entry of a list, and so makes an empty one take them all.
		takesAll := term.Empty() && len(block.Any)+len(block.All) > 0 && b.owner == ofRule && b.targets[0].controller && b.targets[0].Name == "CronJob"
		terms = append(terms, c.Or(c.Bool(takesAll), b.termSelects(term, isMatch)))
	}
	if len(block.Any) > 0 {
		return c.Or(terms...)
	}
	return c.And(terms...)
}

// termSelects mirrors utils.doesResourceMatchConditionBlock, and for an exception utils.checkResourceFilter.
func (b builder) termSelects(term match.Term, isMatch bool) *c.Expr {
	wanted := term.Resources
	kind := b.kindIn(wanted.Kinds)
	if term.Empty() || kind == c.False || b.overlooks(term) {
		return c.False
	}
	conditions := []*c.Expr{kind}
	if len(wanted.Operations) > 0 && b.owner == ofRule {
		conditions = append(conditions, b.operationIn(wanted.Operations...))
	}
	if len(wanted.Namespaces) > 0 {
		conditions = append(conditions, b.namespaceIn(wanted.Namespaces))
	}
	for _, names := range [][]string{wanted.Names, lists.Without([]string{wanted.Name}, func(name string) bool { return name == "" })} {
		if len(names) > 0 {
			conditions = append(conditions, anyWildcard(names, b.ownName()))
		}
	}
	if len(wanted.Annotations) > 0 || wanted.Selector != nil {
		metadata := b.metadata()
		conditions = append(conditions, b.labelled(wanted.Selector, metadata.field("labels")),
			b.labelled(&metav1.LabelSelector{MatchLabels: wanted.Annotations}, metadata.field("annotations")))
	}
	if wanted.NamespaceSelector != nil {
		conditions = append(conditions, c.If(b.isNamespace(), c.Bool(b.owner != ofRule), b.labelled(wanted.NamespaceSelector, namespaceLabels())))
	}
	return c.And(append(conditions, b.sentBy(term, isMatch), b.boundTo(term, isMatch))...)
}

// metadata is that of the object, if it has any. The options of an exec have none.
func (b builder) metadata() value {
	if metadata := b.resource().field("metadata"); metadata.Type == shape.Map {
		return metadata
	}
	return optionalField(b.resource().cel, "metadata", shape.Metadata())
}

// ownName falls back to generateName, and then to nothing. The API server has named what it stores before it asks.
func (b builder) ownName() value {
	name := b.metadata().field("name")
	// No wildcard is read from the name here, and it holds no line break.
	return nonNull(wildcardFreeText, c.If(name.present, name.cel, b.metadata().field("generateName").orZero()))
}

// namespaceIn tests a Namespace by its own name.
func (b builder) namespaceIn(patterns []string) *c.Expr {
	inside := anyWildcard(patterns, nonNull(wildcardFreeText, b.namespace().orZero()))
	if b.isNamespace() == c.False {
		return inside
	}
	return c.If(b.isNamespace(), anyWildcard(patterns, b.ownName()), inside)
}

// namespaceLabels are missing for what belongs to no namespace.
func namespaceLabels() value {
	return optionalField(celNamespace, "metadata", shape.Metadata()).field("labels")
}

// labelled mirrors match.CheckSelector, with Kyverno's wildcards in matchLabels.
func (b builder) labelled(selector *metav1.LabelSelector, labels value) *c.Expr {
	if selector == nil {
		return c.True
	}
	has := func(key string, holds func(value) *c.Expr) *c.Expr {
		return labels.field(key).test(func(v value) *c.Expr {
			if v.present == c.False {
				return c.False
			}
			return holds(v)
		})
	}
	var conditions []*c.Expr
	for _, key := range sortedKeys(selector.MatchLabels) {
		matches := func(v value) *c.Expr { return wildcard(selector.MatchLabels[key], v) }
		if !match.IsPattern(key) {
			conditions = append(conditions, has(key, matches))
			continue
		}
		if labels.present == c.False {
			return c.False
		}
		keys := labels
		keys.name = "names"
		conditions = append(conditions, b.exists(keys, func(name value) *c.Expr {
			return c.And(wildcard(key, nonNull(wildcardFreeText, name.cel)), matches(nonNull(labels.Item(), c.Index(labels.cel, name.cel))))
		}))
	}
	for _, requirement := range selector.MatchExpressions {
		listed := has(requirement.Key, func(v value) *c.Expr { return c.In(v.cel, c.Texts(requirement.Values)) })
		present := labels.field(requirement.Key).present
		condition := map[metav1.LabelSelectorOperator]*c.Expr{
			metav1.LabelSelectorOpIn: listed, metav1.LabelSelectorOpNotIn: c.Not(listed),
			metav1.LabelSelectorOpExists: present, metav1.LabelSelectorOpDoesNotExist: c.Not(present),
		}[requirement.Operator]
		if condition == nil {
			return b.unsupported("the selector operator %s", requirement.Operator)
		}
		conditions = append(conditions, condition)
	}
	return c.And(conditions...)
}

// sentBy mirrors match.CheckSubjects. A scan has no user, and a rule's match then takes everyone.
func (b builder) sentBy(term match.Term, isMatch bool) *c.Expr {
	switch {
	case len(term.Subjects) == 0:
		return c.True
	case b.owner == ofCleaner:
		return b.unsupported("subjects in a cleanup policy")
	}
	var users, groupNames []string
	for _, subject := range term.Subjects {
		switch subject.Kind {
		case rbacv1.ServiceAccountKind:
			users = append(users, serviceAccountPrefix+subject.Namespace+":"+subject.Name)
		case rbacv1.UserKind:
			users = append(users, subject.Name)
		case rbacv1.GroupKind:
			groupNames = append(groupNames, subject.Name)
		}
	}
	if b.asOld {
		return c.Bool(match.AnyName(users, oldObjectUser) || match.AnyName(groupNames, oldObjectGroup))
	}
	byName := anyWildcard(users, nonNull(wildcardFreeText, username().orZero()))
	byGroup := b.exists(groups(), func(group value) *c.Expr { return anyWildcard(groupNames, nonNull(wildcardFreeText, group.cel)) })
	nobody := c.And(c.Bool(isMatch && b.owner == ofRule), c.Not(username().present))
	return c.Or(byName, byGroup, nobody)
}
