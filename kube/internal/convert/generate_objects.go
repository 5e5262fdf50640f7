package convert

import (
	"cmp"
	"maps"
	"slices"
	"strings"

	c "github.com/kytop/kytop/kube/internal/celtree"
	"github.com/kytop/kytop/kube/internal/lists"
	"github.com/kytop/kytop/kube/internal/match"
	"github.com/kytop/kytop/kube/internal/release"
	"github.com/kytop/kytop/kube/internal/shape"
	"github.com/kytop/kytop/kube/plan"
)

// making writes the expressions that generate one rule's objects. It mirrors generator.generate in pkg/background/generate.
type making struct {
	builder
	generator generator
	// mixed lets a literal hold values of several types.
	mixed bool
}

func (m making) rule(rule oldGenerate) []*c.Expr {
	if len(rule.Foreach) == 0 {
		return m.pattern(rule.oldPattern)
	}
	var bodies []*c.Expr
	for _, entry := range rule.Foreach {
		bodies = append(bodies, m.all(m.elementsOf(oldForeach{List: entry.List}), func(item value) *c.Expr {
			each := m
			each.elements = append(slices.Clone(m.elements), item.assumingPresent())
			each.context = slices.Concat(m.context, entry.Context)
			applies := c.And(item.present, each.conditions(entry.Preconditions).yes)
			return c.StrictlyImplies(applies, c.And(each.pattern(entry.oldPattern)...))
		}))
	}
	return bodies
}

func (m making) pattern(p oldPattern) (bodies []*c.Expr) {
	switch {
	case p.Clone.Name != "":
		return []*c.Expr{m.clone(p)}
	case len(p.CloneList.Kinds) > 0:
		return lists.Map(p.CloneList.Kinds, func(kind string) *c.Expr { return m.cloneList(p, kind) })
	case p.Data != nil:
		return []*c.Expr{m.data(p)}
	}
	return nil
}

// objectType is how CEL's resource library names a kind.
type objectType struct{ apiVersion, kind, resource string }

func (m making) typeOf(apiVersion, kind string) objectType {
	if hasVariable(apiVersion+kind) || kind == "" {
		m.unsupported("a generated kind that is missing, or that a variable decides")
		return objectType{}
	}
	found := m.resolveOne(strings.TrimPrefix(apiVersion+"/"+kind, "/"), m.generator.cluster.Kinds)
	if apiVersion == "" && (len(found) != 1 || found[0].guessed) {
		m.unsupported("a generated %s without an apiVersion", kind)
	}
	if len(found) == 0 {
		return objectType{}
	}
	return objectType{
		apiVersion: cmp.Or(apiVersion, strings.TrimPrefix(found[0].Group+"/"+found[0].Versions[0], "/")),
		kind:       kind, resource: found[0].Resource,
	}
}

func (m making) text(name, written string) value {
	text := m.asText(m.paid(func() value { return m.template(written) }))
	text.cel = m.shortened(name, text.cel)
	return text
}

// namespace is one that a rule names. A Policy may name only its own.
func (m making) namespace(name, written string) value {
	namespace := m.text(name, written)
	namespace.errorFree = c.And(namespace.errorFree, m.isHome(namespace))
	return namespace
}

func (m making) read(function string, of objectType, namespace value, more ...*c.Expr) *c.Expr {
	return m.resourceCall(function, c.Text(of.apiVersion), c.Text(of.resource), namespace.cel, more...)
}

// missing holds unless an object exists that must stay as it is. Without synchronize, the new kind would undo every edit of it.
func (m making) missing(of objectType, namespace value, name *c.Expr) *c.Expr {
	comesAgain := m.operationIn(match.Update) != c.False || m.generator.rules[0].generatesExisting()
	if m.generator.synchronizes || !comesAgain || m.release.Does(release.GeneratesOnlyAnew) {
		return c.True
	}
	return c.Equal(loose(m.read("Get", of, namespace, name)), c.Null)
}

func (m making) apply(namespace value, objects *c.Expr) *c.Expr {
	if m.mixed {
		objects = c.Mixed(objects)
	}
	if m.confined {
		return c.Method(c.Name("generator"), "Apply", objects)
	}
	return c.Method(c.Name("generator"), "Apply", namespace.cel, objects)
}

func (m making) data(p oldPattern) *c.Expr {
	of, namespace, name := m.typeOf(p.APIVersion, p.Kind), m.namespace("targetNamespace", p.Namespace), m.text("name", p.Name)
	if p.Name == "" {
		return m.unsupported("a generate rule without a name for its object")
	}
	object, metadata := maps.Clone(p.Data), map[string]any{}
	if written, has := object["metadata"].(map[string]any); has {
		metadata = maps.Clone(written)
	}
	metadata["name"] = p.Name
	delete(metadata, "namespace")
	object["apiVersion"], object["kind"], object["metadata"] = of.apiVersion, cmp.Or(object["kind"], any(of.kind)), metadata
	document := m.document(object)
	return c.Implies(m.missing(of, namespace, name.cel), unlessErrors(m.apply(namespace, c.List(document.cel)), namespace, document))
}

func (m making) clone(p oldPattern) *c.Expr {
	of, namespace, name := m.typeOf(p.APIVersion, p.Kind), m.namespace("targetNamespace", p.Namespace), m.text("name", p.Name)
	from, sourceName := m.namespace("sourceNamespace", p.Clone.Namespace), m.text("sourceName", p.Clone.Name)
	m.mindClones()
	source := m.namedOnce("source", loose(m.read("Get", of, from, sourceName.cel)))
	if !c.Same(name.cel, sourceName.cel) {
		source = m.renamed(of, source, name.cel)
	}
	return c.Implies(m.missing(of, namespace, name.cel), unlessErrors(m.apply(namespace, c.List(source)), namespace, name, from, sourceName))
}

// contents are the fields of the kinds that can be cloned under another name. CEL has no way to change one entry of a map.
var contents = map[string][]string{"Secret": {"type", "data", "immutable"}, "ConfigMap": {"data", "binaryData", "immutable"}}

func (m making) renamed(of objectType, source, name *c.Expr) *c.Expr {
	if of.apiVersion != "v1" || contents[of.kind] == nil {
		return m.unsupported("a clone of a %s under another name", of.kind)
	}
	entry := func(key string, value *c.Expr) c.Entry { return c.Entry{Key: c.Text(key), Value: c.Call("dyn", value)} }
	copied := func(from *c.Expr, fields ...string) []c.Entry {
		return lists.Map(fields, func(field string) c.Entry {
			return entry(field, c.Method(c.OptionalField(from, field), "orValue", c.Null))
		})
	}
	// By the UID and the resourceVersion Kyverno knows the object for a clone, and follows its source.
	metadata := append([]c.Entry{entry("name", name)},
		copied(c.Field(source, "metadata"), "labels", "annotations", "finalizers", "uid", "resourceVersion")...)
	head := []c.Entry{entry("apiVersion", c.Text(of.apiVersion)), entry("kind", c.Text(of.kind)), entry("metadata", c.MapOf(metadata...))}
	return c.MapOf(append(head, copied(source, contents[of.kind]...)...)...)
}

func (m making) cloneList(p oldPattern, kind string) *c.Expr {
	last := strings.LastIndex(kind, "/")
	of := m.typeOf(kind[:max(last, 0)], kind[last+1:])
	namespace, from := m.namespace("targetNamespace", p.Namespace), m.namespace("sourceNamespace", p.CloneList.Namespace)
	m.mindClones()
	sources := nonNull(shape.ListOf(shape.MapOf(shape.Metadata())), c.Field(loose(m.read("List", of, from)), "items"))
	sources.name = "sources"
	if hasVariable(string(plan.Value(p.CloneList.Selector))) {
		m.unsupported("a variable in the selector of a cloneList")
	}
	var chosen *c.Expr
	m.within(sources, func(name string, source value) {
		metadata := nonNull(shape.Metadata(), c.Field(source.cel, "metadata"))
		wanted := c.And(m.labelled(p.CloneList.Selector, metadata.field("labels")), m.missing(of, namespace, c.Field(metadata.cel, "name")))
		chosen = c.Filter(sources.cel, name, wanted)
	})
	return unlessErrors(m.apply(namespace, chosen), namespace, from)
}

func (m making) mindClones() {
	if m.release.May(release.GeneratesOnlyAnew) {
		m.differs("A clone keeps the ownerReferences of its source, which the old rule dropped. Kubernetes deletes a clone that has any.")
	}
}

// unlessErrors ends in an error where a variable does, so that nothing is generated and nothing is taken for stale.
// It needs no test for a missing field that the body reads in any case.
func unlessErrors(body *c.Expr, read ...value) *c.Expr {
	var tests []*c.Expr
	for _, each := range read {
		tests = append(tests, lists.Without(each.errorFree.Conjuncts(), func(test *c.Expr) bool { return c.FailsWithout(body, test) })...)
	}
	fails := c.Index(c.MapOf(c.Entry{Key: c.Text(""), Value: c.True}), c.Text("a variable of this rule has no value"))
	return c.If(c.And(tests...), body, fails)
}
