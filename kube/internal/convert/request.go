package convert

import (
	"slices"

	c "github.com/kytop/kytop/kube/internal/celtree"
	"github.com/kytop/kytop/kube/internal/lists"
	"github.com/kytop/kytop/kube/internal/match"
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
		if t.subresource != "" && t.subresource != "status" {
			return shape.Shape{Type: shape.Map}
		}
		kinds = append(kinds, t.Kind)
	}
	return shape.Object(kinds)
}

// resource is the object that a rule judges, which on a DELETE is the old one.
func (b builder) resource() value {
	switch deletes := b.operationIn(match.Delete); {
	case b.asOld:
		return nonNull(b.objectShape(), celOldObject)
	case deletes.Constant():
		return nonNull(b.objectShape(), c.If(deletes, celOldObject, celObject))
	default:
		return nonNull(b.objectShape(), b.outsideLoops().named("resource", c.If(deletes, celOldObject, celObject)))
	}
}

// outsideLoops is for naming an expression that reads no loop's variable.
func (b builder) outsideLoops() builder {
	b.loops = new([]string)
	return b
}

// oldResource is null where a request has none.
func (b builder) oldResource() value {
	old := nonNull(b.objectShape(), celOldObject)
	old.present = b.operationIn(match.Update, match.Delete)
	return old
}

// pod is an object as autogen has a rule see it: a Pod itself, or a controller's template.
func (b builder) pod(of value, name string) value {
	if len(b.controllers) == 0 {
		return of
	}
	template := c.Field(c.Field(of.cel, "spec"), "template")
	if slices.Contains(b.controllers, "CronJob") {
		ofCronJob := c.Field(c.Field(c.Field(c.Field(of.cel, "spec"), "jobTemplate"), "spec"), "template")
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
	holder := nonNull(shape.Shape{Type: shape.Map}, celRequest)
	if b.owner == ofCleaner {
		holder.cel = c.Field(celObject, "metadata")
	}
	namespace := holder.field("namespace")
	namespace.Shape = wildcardFreeText
	if b.allNamespaced() {
		return namespace.assumingPresent()
	}
	return namespace
}

// user has the request's username or groups. A scan has neither.
func (b builder) user(field string) value {
	user := nonNull(shape.Shape{Type: shape.Map}, c.Field(celRequest, "userInfo")).field(field)
	user.Shape = textShape
	if field == "groups" {
		user.Shape = shape.ListOf(textShape)
	}
	return user
}

// The names that stand in a query for the parts which autogen moves into a template.
const (
	podRoot    = "autogenPod"
	oldPodRoot = "autogenOldPod"
)

// requestField reads the part of the admission request that a path starts with, and returns the rest of the path.
func (b builder) requestField(path []string) (value, []string) {
	switch first := lists.First(path); {
	case first == "namespace":
		return b.namespace(), path[1:]
	case b.owner == ofCleaner:
	case first == "object":
		return b.resource(), path[1:]
	case first == podRoot:
		return b.subject(), path[1:]
	case first == "oldObject":
		return b.oldResource(), path[1:]
	case first == oldPodRoot:
		return b.pod(b.oldResource(), "oldPod"), path[1:]
	case first == "operation":
		return b.operation(), path[1:]
	case first == "name":
		name := nonNull(shape.Shape{Type: shape.Map}, celRequest).field("name")
		name.Shape = wildcardFreeText
		return name, path[1:]
	case slices.Equal(path, []string{"kind", "kind"}):
		return nonNull(wildcardFreeText, b.kind()), nil
	case slices.Equal(path, []string{"userInfo", "username"}), slices.Equal(path, []string{"userInfo", "groups"}):
		return b.user(path[1]), nil
	}
	return b.unknown("the variable %s", dotted("request", path)), nil
}

// serviceAccount is a part of the username, counted from 0, or empty for a user who is no service account.
func (b builder) serviceAccount(part float64) value {
	username := c.Method(b.user("username").optional, "orValue", c.Text(""))
	isAccount := c.Method(username, "startsWith", c.Text(serviceAccountPrefix))
	return nonNull(wildcardFreeText, c.If(isAccount, c.Index(c.Method(username, "split", c.Text(":")), c.Number(part)), c.Text("")))
}

const serviceAccountPrefix = "system:serviceaccount:"
