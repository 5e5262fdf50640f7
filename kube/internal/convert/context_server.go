package convert

import (
	"encoding/json"
	"regexp"
	"slices"
	"strings"

	c "github.com/kytop/kytop/kube/internal/celtree"
	"github.com/kytop/kytop/kube/internal/lists"
	"github.com/kytop/kytop/kube/internal/match"
	"github.com/kytop/kytop/kube/internal/shape"
	"github.com/kytop/kytop/kube/plan"
)

// address is a urlPath taken apart. Each part may have holes.
type address struct{ apiVersion, namespace, resource, name, query string }

var versionForm = regexp.MustCompile(`^v\d`)

// addressOf reads a path as the API server does. It reports false for one that names no resource.
func addressOf(path string) (to address, known bool) {
	path, to.query, _ = strings.Cut(path, "?")
	parts := strings.FieldsFunc(path, func(r rune) bool { return r == '/' })
	switch {
	case len(parts) > 3 && parts[0] == "apis" &&
		(versionForm.MatchString(parts[2]) || holeForm.MatchString(parts[2]) || !holeForm.MatchString(parts[1])):
		to.apiVersion, parts = parts[1]+"/"+parts[2], parts[3:]
	// A variable may hold both the group and the version.
	case len(parts) > 2 && (parts[0] == "api" || parts[0] == "apis" && holeForm.MatchString(parts[1])):
		to.apiVersion, parts = parts[1], parts[2:]
	default:
		return to, false
	}
	if parts[0] == "namespaces" && len(parts) > 2 {
		to.namespace, parts = parts[1], parts[2:]
	}
	if to.resource = parts[0]; len(parts) > 1 {
		to.name = parts[1]
	}
	if len(parts) > 2 {
		to.resource += "/" + parts[2]
	}
	return to, len(parts) <= 2 || len(parts) == 3 && slices.Contains([]string{"status", "scale"}, parts[2])
}

// kindServedAs is a kind of Kubernetes itself, or else one of which only the metadata is known.
func kindServedAs(apiVersion, resource string) shape.Kind {
	group, version := plan.Ref{APIVersion: apiVersion}.Group(), apiVersion[strings.LastIndex(apiVersion, "/")+1:]
	kind := lists.Find(shape.Builtin(), func(kind shape.Kind) bool { return kind.Group == group && kind.Resource == resource })
	kind.Versions = []string{version}
	return kind
}

func decoded(raw json.RawMessage) (document any) {
	// It is a part of a policy that has been decoded already.
	_ = json.Unmarshal(raw, &document)
	return document
}

// serverCall is what the API server answers, which is an error where the call fails. It is made only where ready holds.
func (b builder) serverCall(variable string, call match.APICall) (fetched value, ready *c.Expr) {
	q := &query{builder: b}
	path, ready := q.withHoles(call.URLPath)
	to, known := addressOf(q.withWrittenHoles(path))
	if !known {
		return b.unknown("a call of %s, as CEL can ask the API server only for resources", call.URLPath), ready
	}
	if holeForm.MatchString(to.apiVersion) {
		b.differs("A variable gives the API group of a call. The new policy also finds what is in the core group, where the old path did not.")
	}
	namespace, resource, kind := b.plainNamespace(q.filled(to.namespace)), q.filled(to.resource), kindServedAs(to.apiVersion, to.resource)
	ready = c.And(ready, b.isHome(namespace))
	calling := func(function string, more ...*c.Expr) *c.Expr {
		return b.resourceCall(function, q.filled(to.apiVersion).cel, resource.cel, namespace.cel, more...)
	}
	switch {
	case call.Method == "POST":
		if !strings.HasSuffix(to.resource, "reviews") {
			return b.unknown("a POST that creates an object"), ready
		}
		body := b.requestBody(call)
		b.noteRight("create", resource)
		fetched, ready = b.answer(variable, calling("Post", body.cel), reviewShape(to), isNotNull), c.And(ready, body.errorFree)
	case to.name != "":
		b.noteRight("get", resource)
		fetched = b.oneObject(variable, kind, q.filled(to.name), func(name *c.Expr) *c.Expr { return calling("Get", name) })
	default:
		b.noteRight("list", resource)
		fetched = q.objects(variable, kind, to.query, func(labels ...*c.Expr) *c.Expr { return calling("List", labels...) })
	}
	// Without a namespace the old path leads nowhere, and the new call everywhere.
	if to.namespace != "" {
		fetched.errorFree = c.And(isNotEmpty(namespace), fetched.errorFree)
	}
	return fetched, ready
}

func reviewShape(to address) shape.Shape {
	kinds := map[string]string{"subjectaccessreviews": "SubjectAccessReview", "localsubjectaccessreviews": "LocalSubjectAccessReview"}
	if name := kinds[to.resource]; name != "" && to.apiVersion == "authorization.k8s.io/v1" {
		return shape.Object([]shape.Kind{{Group: "authorization.k8s.io", Name: name, Versions: []string{"v1"}}})
	}
	return shape.Shape{Type: shape.Map}
}

func (b builder) requestBody(call match.APICall) value {
	body := map[string]any{}
	for _, each := range call.Data {
		body[each.Key] = decoded(each.Value)
	}
	return b.document(body)
}

func (b builder) oneObject(variable string, kind shape.Kind, name value, get func(name *c.Expr) *c.Expr) value {
	if name.NeverEmpty {
		return b.answer(variable, get(name.cel), shape.Object([]shape.Kind{kind}), isNotNull)
	}
	b.differs("Where the name in the path of a call is empty, Kyverno gets a list of all the objects. The new policy gets an empty map.")
	return b.answer(variable, c.If(isNotEmpty(name), loose(get(name.cel)), c.EmptyMap), shape.Shape{Type: shape.Map}, isNotNull)
}
