package convert

import (
	"slices"

	rbacv1 "k8s.io/api/rbac/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	c "github.com/kytop/kytop/kube/internal/celtree"
	"github.com/kytop/kytop/kube/internal/lists"
	"github.com/kytop/kytop/kube/internal/match"
	"github.com/kytop/kytop/kube/internal/shape"
)

// reach is a target with the operations on it that matter.
type reach struct {
	target
	operations []string
}

// focused is the builder for some of its requests alone.
func (b builder) focused(on ...reach) builder {
	b.targets, b.operations = nil, nil
	for _, each := range on {
		b.targets = append(b.targets, each.target)
	}
	for _, operation := range []string{match.Create, match.Update, match.Delete, match.Connect} {
		if slices.ContainsFunc(on, func(each reach) bool { return slices.Contains(each.operations, operation) }) {
			b.operations = append(b.operations, operation)
		}
	}
	return b
}

// perTarget joins a condition that is worked out for each target by itself. It names kinds only where those differ.
func (b builder) perTarget(reached []reach, condition func(builder) *c.Expr) *c.Expr {
	type group struct {
		condition *c.Expr
		kinds     []string
	}
	var groups []group
	for _, each := range reached {
		own := condition(b.focused(each))
		i := slices.IndexFunc(groups, func(g group) bool { return c.Same(g.condition, own) })
		if i < 0 {
			i, groups = len(groups), append(groups, group{condition: own})
		}
		groups[i].kinds = appendNew(groups[i].kinds, each.Name)
	}
	if len(groups) == 0 {
		return c.False
	}
	named := 0
	for _, g := range groups {
		named += len(g.kinds)
	}
	distinct := map[string]bool{}
	for _, each := range reached {
		distinct[each.Name] = true
	}
	if len(groups) > 1 && (named > len(distinct) || slices.ContainsFunc(reached, func(r reach) bool { return r.subresource != "" })) {
		return b.unsupported("a match whose terms differ between subresources, or between kinds of one name")
	}
	// The largest group needs no list of kinds.
	slices.SortStableFunc(groups, func(a, b group) int { return len(b.kinds) - len(a.kinds) })
	joined := groups[0].condition
	for _, g := range groups[1:] {
		joined = c.If(c.In(b.kind(), c.Texts(g.kinds)), g.condition, joined)
	}
	return joined
}

// selected is what a match takes and an exclude does not, for the builder's one target.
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

func (b builder) termSelects(term match.Term, isMatch bool) *c.Expr {
	wanted, own := term.Resources, b.targets[0]
	kind := b.kindIn(wanted.Kinds)
	if term.Empty() || kind == c.False {
		return c.False
	}
	conditions := []*c.Expr{kind}
	if len(wanted.Operations) > 0 && b.owner == ofRule {
		conditions = append(conditions, b.operationIn(wanted.Operations...))
	}
	if len(wanted.Namespaces) > 0 {
		conditions = append(conditions, b.namespaceIn(wanted.Namespaces))
	}
	readsObject := wanted.Name != "" || len(wanted.Names)+len(wanted.Annotations) > 0 || wanted.Selector != nil
	if readsObject && own.subresource != "" && own.subresource != "status" {
		return b.unsupported("a match on the name, labels or annotations of a subresource")
	}
	for _, names := range [][]string{wanted.Names, lists.Without([]string{wanted.Name}, func(name string) bool { return name == "" })} {
		if len(names) > 0 {
			conditions = append(conditions, anyWildcard(names, b.ownName()))
		}
	}
	if readsObject {
		metadata := b.resource().field("metadata")
		conditions = append(conditions, b.labelled(wanted.Selector, metadata.field("labels")),
			b.labelled(&metav1.LabelSelector{MatchLabels: wanted.Annotations}, metadata.field("annotations")))
	}
	if wanted.NamespaceSelector != nil {
		conditions = append(conditions, c.If(b.isNamespace(), c.Bool(b.owner != ofRule), b.labelled(wanted.NamespaceSelector, namespaceLabels())))
	}
	return c.And(append(conditions, b.sentBy(term, isMatch))...)
}

func (b builder) ownName() value {
	name := b.resource().path("metadata", "name")
	// No wildcard is read from the name here, and it holds no line break.
	name.NoWildcards = true
	return name
}

func (b builder) kindIn(selectors []string) *c.Expr {
	own := b.targets[0]
	switch {
	case len(selectors) == 0:
		return c.True
	case own.controller && b.owner == ofRule:
		return c.Bool(slices.ContainsFunc(selectors, match.NamesPods))
	case own.Name != everything:
		return c.Bool(slices.ContainsFunc(selectors, own.selectedBy))
	}
	var each []*c.Expr
	for _, text := range selectors {
		selector := match.ParseKind(text)
		part := func(name, pattern string) *c.Expr {
			if pattern == everything {
				return c.True
			}
			if b.owner == ofCleaner {
				return b.unsupported("the kind * in a cleanup policy")
			}
			return wildcard(pattern, nonNull(wildcardFreeText, c.Field(c.Field(celRequest, "kind"), name)))
		}
		each = append(each, c.And(c.Bool(match.Name(selector.Subresource, own.subresource)),
			part("group", selector.Group), part("version", selector.Version), part("kind", selector.Kind)))
	}
	return c.Or(each...)
}

func (b builder) isNamespace() *c.Expr {
	if own := b.targets[0]; own.Name != everything {
		return c.Bool(own.isNamespace())
	}
	return c.Equal(b.kind(), c.Text("Namespace"))
}

// namespaceIn tests a Namespace by its own name.
func (b builder) namespaceIn(patterns []string) *c.Expr {
	inside := b.namespace().test(func(namespace value) *c.Expr {
		if namespace.present == c.False {
			return c.Bool(match.AnyName(patterns, ""))
		}
		return anyWildcard(patterns, namespace)
	})
	if b.isNamespace() == c.False {
		return inside
	}
	return c.If(b.isNamespace(), anyWildcard(patterns, b.ownName()), inside)
}

// namespaceLabels are missing for what belongs to no namespace.
func namespaceLabels() value {
	labels := nonNull(shape.Shape{Type: shape.Map}, celNamespace).path("metadata", "labels")
	labels.Shape = shape.Labels()
	return labels
}

// labelled tests a selector, with Kyverno's wildcards in matchLabels.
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

// sentBy tests the user. A scan has none, and a rule's match then takes everyone.
func (b builder) sentBy(term match.Term, isMatch bool) *c.Expr {
	switch {
	case len(term.Roles)+len(term.ClusterRoles) > 0:
		return b.unsupported("a match on roles or clusterRoles, which a request in CEL does not carry")
	case len(term.Subjects) == 0:
		return c.True
	case b.owner == ofCleaner:
		return b.unsupported("subjects in a cleanup policy")
	}
	var users, groups []string
	for _, subject := range term.Subjects {
		switch subject.Kind {
		case rbacv1.ServiceAccountKind:
			users = append(users, serviceAccountPrefix+subject.Namespace+":"+subject.Name)
		case rbacv1.UserKind:
			users = append(users, subject.Name)
		case rbacv1.GroupKind:
			groups = append(groups, subject.Name)
		}
	}
	username := b.user("username")
	byName := anyWildcard(users, nonNull(wildcardFreeText, c.Method(username.optional, "orValue", c.Text(""))))
	byGroup := b.exists(b.user("groups"), func(group value) *c.Expr { return anyWildcard(groups, nonNull(wildcardFreeText, group.cel)) })
	nobody := c.And(c.Bool(isMatch && b.owner == ofRule), c.Not(username.present))
	return c.Or(byName, byGroup, nobody)
}
