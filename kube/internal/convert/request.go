package convert

import (
	"slices"
	"strings"

	c "github.com/kytop/kytop/kube/internal/celtree"
	"github.com/kytop/kytop/kube/internal/lists"
	"github.com/kytop/kytop/kube/internal/match"
	"github.com/kytop/kytop/kube/internal/notation"
	"github.com/kytop/kytop/kube/internal/shape"
)

var (
	celRequest   = c.Name("request")
	celObject    = c.Name("object")
	celOldObject = c.Name("oldObject")
	celNamespace = c.Name("namespaceObject")
)

// operationIn folds to a constant where the rule's operations decide it.
func (b builder) operationIn(wanted ...string) *c.Expr {
	return among(b.operation(), func(operation string) bool { return slices.Contains(wanted, operation) })
}

// among tests a value that has choices.
func among(v value, wanted func(string) bool) *c.Expr {
	yes, no := lists.Filter(v.choices, wanted), lists.Without(v.choices, wanted)
	switch {
	case len(yes) == 0 || len(no) == 0:
		return c.Bool(len(yes) > 0)
	case len(no) < len(yes):
		return c.Not(c.In(v.cel, c.Texts(no)))
	}
	return c.In(v.cel, c.Texts(yes))
}

func (b builder) operation() value {
	operation := nonNull(wildcardFreeText, c.Field(celRequest, "operation"))
	operation.choices = b.operations
	if b.asOld {
		operation.cel, operation.choices = c.Text(match.Create), []string{match.Create}
	}
	return operation
}

func (b builder) kind() *c.Expr {
	if b.owner == ofCleaner {
		return c.Field(celObject, "kind")
	}
	return c.Field(c.Field(celRequest, "kind"), "kind")
}

func (b builder) objectShape() shape.Shape {
	var kinds []shape.Kind
	for _, t := range b.targets {
		kinds = append(kinds, t.objectKind())
	}
	return shape.Object(kinds)
}

// resource is the object that a rule judges, which on a DELETE is the old one.
func (b builder) resource() value {
	deletes := b.operationIn(match.Delete)
	switch {
	case b.asOld && !b.unchanged:
		return nonNull(b.objectShape(), celOldObject)
	case b.expectsDelete && deletes == c.False:
		deletes = c.Equal(b.operation().cel, c.Text(match.Delete))
	case deletes.Constant():
		return nonNull(b.objectShape(), c.If(deletes, celOldObject, celObject))
	}
	return nonNull(b.objectShape(), b.outsideLoops().named("resource", c.If(deletes, celOldObject, celObject)))
}

// requestObject is request.object. Only between braces does Kyverno read that as the old object on a DELETE.
func (b builder) requestObject() value {
	if !b.inBareQuery || b.operationIn(match.Delete) == c.False {
		return b.resource()
	}
	object := nonNull(b.objectShape(), celObject)
	object.present = c.Not(b.operationIn(match.Delete))
	return object
}

// outsideLoops is for naming an expression that reads no loop's variable.
func (b builder) outsideLoops() builder {
	b.loops = new([]string)
	return b
}

// oldResource is null where a request has none. While the old object is judged, it is a map without keys.
func (b builder) oldResource() value {
	if b.asOld {
		return constant(map[string]any{})
	}
	old := nonNull(b.objectShape(), celOldObject)
	old.present = b.operationIn(match.Update, match.Delete)
	return old
}

// pod is an object as autogen has a rule see it: a Pod itself, or a controller's template.
func (b builder) pod(of value, name string) value {
	if len(b.controllers) == 0 || of.written != nil {
		return of
	}
	templateOf := func(kind string) *c.Expr {
		template := of.cel
		for _, field := range notation.TemplatePath(kind) {
			template = c.Field(template, field)
		}
		return template
	}
	template := templateOf("Deployment")
	if slices.Contains(b.controllers, "CronJob") {
		ofCronJob := templateOf("CronJob")
		if len(b.controllers) == 1 {
			template = ofCronJob
		}
		template = c.If(c.Equal(b.kind(), c.Text("CronJob")), ofCronJob, template)
	}
	of.Shape = shape.PodOrTemplate()
	of.cel = b.outsideLoops().named(name, c.If(c.Equal(b.kind(), c.Text("Pod")), of.cel, template))
	return of
}

// subject is what a pattern is matched against.
func (b builder) subject() value { return b.pod(b.resource(), b.aboutObject("pod")) }

func (b builder) allNamespaced() bool {
	return lists.All(b.targets, func(t target) bool { return t.Namespaced })
}

// namespace is the request's. It is missing for what belongs to none.
func (b builder) namespace() value {
	holder := celRequest
	if b.owner == ofCleaner {
		holder = c.Field(celObject, "metadata")
	}
	namespace := optionalField(holder, "namespace", wildcardFreeText)
	namespace.NeverEmpty = true
	if b.allNamespaced() {
		return namespace.assumingPresent()
	}
	return namespace
}

// subresource is the request's, or empty.
func subresource() value {
	return nonNull(wildcardFreeText, optionalField(celRequest, "subResource", wildcardFreeText).orZero())
}

// username and groups are missing in a scan.
func username() value { return optionalField(c.Field(celRequest, "userInfo"), "username", textShape) }

func groups() value {
	return optionalField(c.Field(celRequest, "userInfo"), "groups", shape.ListOf(textShape))
}

// The names that stand in a query for the parts which autogen moves into a template.
const (
	podRoot    = "autogenPod"
	oldPodRoot = "autogenOldPod"
)

// plainRequestFields are in CEL as they are in JMESPath.
var plainRequestFields = strings.Fields("uid kind resource subResource requestKind requestResource requestSubResource userInfo dryRun options")

// isImmutable reports whether a path leads to what an update cannot change.
func isImmutable(path []string) bool {
	immutable := []string{"object.kind", "object.metadata.name", "object.metadata.namespace", "object.metadata.uid"}
	return slices.Contains(immutable, strings.Join(path, "."))
}

// requestField reads the part of the admission request that a path starts with, and returns the rest of the path.
func (b builder) requestField(path []string) (value, []string) {
	first := lists.First(path)
	if b.asOld && b.inRuleContext && isImmutable(path) {
		b.asOld = false
	}
	if b.asOld && b.inRuleContext && slices.Contains([]string{"object", "oldObject", podRoot, oldPodRoot, "operation"}, first) {
		b.differs("When Kyverno asks whether an updated object failed already, it keeps the context variables of the new object, " +
			"and so lets through an update that starts to fail. The new policy works them out for each object, as the rule means.")
	}
	switch {
	case first == "namespace":
		return b.namespace(), path[1:]
	case b.owner == ofCleaner:
	case first == "object":
		return b.requestObject(), path[1:]
	case first == podRoot:
		return b.pod(b.requestObject(), b.aboutObject("pod")), path[1:]
	case first == "oldObject":
		return b.oldResource(), path[1:]
	case first == oldPodRoot:
		return b.pod(b.oldResource(), "oldPod"), path[1:]
	case first == "operation":
		return b.operation(), path[1:]
	case first == "name":
		return optionalField(celRequest, "name", shape.Shape{Type: shape.Text, NoWildcards: true, NeverEmpty: true}), path[1:]
	case slices.Equal(path, []string{"kind", "kind"}):
		return nonNull(wildcardFreeText, b.kind()), nil
	case slices.Equal(path, []string{"userInfo", "username"}):
		return username(), nil
	case slices.Equal(path, []string{"userInfo", "groups"}):
		return groups(), nil
	case slices.Contains(plainRequestFields, first):
		return nonNull(shape.Request(), loose(celRequest)), path
	}
	return b.unknown("the variable %s", dotted("request", path)), nil
}

// serviceAccount mirrors context.AddServiceAccount, which cuts as much as the prefix from any username, and splits the rest.
func serviceAccount(part float64) value {
	name, cut := username().orZero(), c.Number(float64(len(serviceAccountPrefix)))
	parts := c.Method(c.Method(name, "substring", cut), "split", c.Text(":"))
	hasBoth := c.And(c.Compare(c.Call("size", name), ">", cut), c.Compare(c.Call("size", parts), ">", c.Number(1)))
	return nonNull(wildcardFreeText, c.If(hasBoth, c.Index(parts, c.Number(part)), c.Text("")))
}

const serviceAccountPrefix = "system:serviceaccount:"
