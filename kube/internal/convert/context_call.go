package convert

import (
	"cmp"
	"fmt"
	"slices"
	"strings"

	c "github.com/kytop/kytop/kube/internal/celtree"
	"github.com/kytop/kytop/kube/internal/lists"
	"github.com/kytop/kytop/kube/internal/match"
	"github.com/kytop/kytop/kube/internal/release"
	"github.com/kytop/kytop/kube/internal/shape"
	"github.com/kytop/kytop/kube/policy"
)

var outsideCalls = strings.Fields("resource.Get resource.List resource.Post globalContext.Get " +
	"image.GetMetadata http.Get http.Post http.Client")

// callsOut reports whether an expression makes a request, which no match condition may do. It does not look into variables.
func callsOut(expression *c.Expr) bool { return expression.Calls(outsideCalls...) != nil }

// readsLoop reports whether an expression reads the variable of an enclosing loop.
func (b builder) readsLoop(expression *c.Expr) bool {
	return slices.ContainsFunc(*b.loops, func(name string) bool { return expression.Count(c.Name(name)) > 0 })
}

// namedOnce makes a variable of what is costly, unless it differs from item to item.
func (b builder) namedOnce(name string, expression *c.Expr) *c.Expr {
	if b.readsLoop(expression) {
		return expression
	}
	return b.outsideLoops().named(name, expression)
}

// callingOnce keeps a condition from making one call several times, where that could not become a variable.
func (b builder) callingOnce(condition *c.Expr) *c.Expr {
	for i, call := range condition.Calls(outsideCalls...) {
		if condition.Count(call) > 1 && !call.IsCall("http.Client") {
			if call = loose(call); condition.Count(call) > 1 {
				condition = c.Bind(fmt.Sprint("answer", i+1), call, condition)
			}
		}
	}
	return condition
}

// onlyCallsFail reports whether a value is an error only where a call fails or finds nothing.
func (b builder) onlyCallsFail(errorFree *c.Expr) bool {
	return b.answered != nil && lists.All(errorFree.Conjuncts(), func(test *c.Expr) bool {
		return slices.ContainsFunc(*b.answered, func(other *c.Expr) bool { return c.Same(test, other) })
	})
}

// answer is what a call gives. It is an error unless a test of it holds.
func (b builder) answer(name string, call *c.Expr, of shape.Shape, arrived func(answer *c.Expr) *c.Expr) value {
	if b.errorsPass && !b.asOld && b.job == policy.Validates {
		b.differsInUse("Where a call fails, as for lack of a right, failurePolicy Ignore admits the request. Under Deny the new policy refuses it.")
	}
	if b.mayLack(release.MissingObjectFailsGet) {
		b.differs("A call that finds nothing may end otherwise than in the old rule: %s.", b.release.Says(release.MissingObjectFailsGet))
	}
	v := nonNull(of, b.namedOnce(name, loose(call)))
	if v.errorFree, v.name = arrived(v.cel), name; b.answered != nil {
		*b.answered = append(*b.answered, v.errorFree)
	}
	return v
}

func isNotNull(answer *c.Expr) *c.Expr { return c.Compare(answer, "!=", c.Null) }

// resourceCall leaves out the namespace in a namespaced policy, which can reach only its own.
func (b builder) resourceCall(function string, apiVersion, resource, namespace *c.Expr, more ...*c.Expr) *c.Expr {
	args := []*c.Expr{apiVersion, resource}
	if !b.confined && (function != "Post" || !c.Same(namespace, c.Text(""))) {
		args = append(args, namespace)
	}
	return c.Call("resource."+function, append(args, more...)...)
}

// plainNamespace reads the object's namespace from the request, where a reader and kytop rbac can tell what it is.
func (b builder) plainNamespace(namespace value) value {
	if b.allNamespaced() && c.Same(namespace.cel, b.resource().field("metadata").field("namespace").cel) {
		namespace.cel = b.namespace().cel
	}
	return namespace
}

// isHome holds unless a namespaced policy names another namespace, which Kyverno takes for an error.
func (b builder) isHome(namespace value) *c.Expr {
	written, isWritten := namespace.text()
	own := b.namespace().assumingPresent().cel
	switch {
	case !b.confined, c.Same(namespace.cel, own), isWritten && written == b.home && written != "":
		return c.True
	case isWritten && (written == "" || b.home != ""):
		return b.unsupported("a call outside the policy's namespace, which a namespaced policy cannot make")
	}
	return c.Equal(namespace.cel, own)
}

// noteRight says who makes a call. Those are the ServiceAccounts that made it for the old rule.
func (b builder) noteRight(verb string, resource value) {
	who := "admission controller"
	switch {
	case b.owner == ofCleaner:
		who = "cleanup controller"
	case b.job == policy.Generates || b.job == policy.Mutates && strings.Contains(b.source, `"targets"`):
		who = "background controller, and for preconditions its admission controller,"
	case b.scanned:
		who = "admission controller, and for scans its reports controller,"
	}
	written, _ := resource.text()
	b.note("Kyverno's %s needs the right to %s %s, as for the old rule. kytop rbac shows what it lacks.",
		who, verb, cmp.Or(written, "what it reads"))
}

// requiredText is a field of an entry, which is an error unless its variables give a string.
func (b builder) requiredText(written string) value {
	v := b.template(written).collapsed()
	text := v.assumingPresent().assumingType(shape.Text)
	text.errorFree = c.And(v.errorFree, v.present, v.hasType(shape.Text))
	return text
}

func isNotEmpty(text value) *c.Expr {
	return c.Or(c.Bool(text.NeverEmpty), c.Compare(text.cel, "!=", c.Text("")))
}

// configMap mirrors loaders.configMapLoader. Its data is null if it is empty, and so reading a key of that is no error.
func (b builder) configMap(variable, writtenNamespace, writtenName string) value {
	name, namespace := b.requiredText(writtenName), b.plainNamespace(b.requiredText(writtenNamespace))
	errorFree, otherwise := c.And(name.errorFree, namespace.errorFree, isNotEmpty(name)), constant("default")
	if b.confined {
		otherwise = b.namespace().assumingPresent()
	}
	namespace = either(isNotEmpty(namespace), namespace, otherwise)
	b.noteRight("get", constant("configmaps"))
	b.note("The new policy asks the API server for the ConfigMap each time, even for one that is labelled cache.kyverno.io/enabled.")
	call := b.resourceCall("Get", c.Text("v1"), c.Text("configmaps"), namespace.cel, name.cel)
	found := b.answer(variable, call, shape.Object([]shape.Kind{kindServedAs("v1", "configmaps")}), isNotNull)
	// Its data is the operator's own, and so is not taken to be long.
	data := optionalField(found.cel, "data", shape.MapOf(textShape)).missingKeyAsNull()
	entry := recordOf(map[string]value{"data": data, "metadata": found.assumingNoError().field("metadata")})
	return entry.failingUnless(c.And(errorFree, b.isHome(namespace), found.errorFree))
}

// apiCall mirrors apicall.Fetch and Store. The default stands in for a call that fails, and jmesPath is not applied to it.
func (b builder) apiCall(variable string, call match.APICall) value {
	var fetched value
	var ready *c.Expr
	answer := variable
	if call.JMESPath != "" {
		answer += "Answer"
	}
	if call.URLPath == "" && call.Service != nil {
		fetched, ready = b.serviceCall(answer, call)
	} else {
		fetched, ready = b.serverCall(answer, call)
	}
	result := b.applied(call.JMESPath, fetched.assumingNoError()).missingKeyAsError()
	errorFree := c.And(fetched.errorFree, result.errorFree)
	if isSet(call.Default) {
		b.differsInUse("Its default stands in for any call that fails. In the new policy it stands in only for what is not found, " +
			"and a call that is forbidden or gets no answer is an error.")
		errorFree = c.Implies(fetched.errorFree, result.errorFree)
		result = either(fetched.errorFree, result, constant(decoded(call.Default)))
	}
	result.errorFree = c.And(ready, errorFree)
	return b.namedIfLong(variable, result)
}

// namedIfLong makes variables of what an entry comes to, and of whether it can be loaded.
func (b builder) namedIfLong(name string, v value) value {
	const longEnough = 100
	if c.Length(v.errorFree) > longEnough && !b.onlyCallsFail(v.errorFree) {
		v.errorFree = b.namedOnce(b.aboutObject(name+"Loads"), v.errorFree)
	}
	if c.Length(v.cel) > longEnough && v.fields == nil && v.members == nil {
		if named := b.namedOnce(b.aboutObject(name), v.cel); named != v.cel {
			v.cel, v.shortForms = named, shortForms{}
		}
	}
	return v
}
