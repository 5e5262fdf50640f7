package convert

import (
	"testing"

	"github.com/kytop/kytop/kube/internal/lists"
	"github.com/kytop/kytop/kube/internal/match"
	"github.com/kytop/kytop/kube/internal/release"
	"github.com/kytop/kytop/kube/internal/shape"
)

func builderForPods(controllers ...string) builder {
	pods := target{Kind: lists.Find(shape.Builtin(), func(kind shape.Kind) bool { return kind.Name == "Pod" })}
	b := newBuilder(ofRule, &effort{extra: new(int)}, release.Newest()).focused(reach{target: pods, operations: pods.operations()})
	b.controllers, b.variables = controllers, &variables{}
	return b
}

func TestPortEditsOnlyWhatTheTreeNames(t *testing.T) {
	const deletes = "request.operation == 'DELETE'"
	for source, want := range map[string]string{
		"object == null":                              "(" + deletes + ")",
		"null != object && a":                         "(request.operation != 'DELETE') && a",
		"'é' == 'object == null' || object==null":     "'é' == 'object == null' || (" + deletes + ")",
		`"""object == null""" // object == null`:      `"""object == null""" // object == null`,
		"(object) == null":                            "((" + deletes + " ? null : object)) == null",
		"size(object) > 0":                            "size((" + deletes + " ? null : object)) > 0",
		"a.object == null":                            "a.object == null",
		"has(object.spec) &&\n  oldObject.metadata.a": "has(variables.pod.spec) &&\n  variables.oldPod.metadata.a",
		"object.?spec == object['spec']":              "object.?spec == object['spec']",
		"namespaceObject.metadata.name":               "request.namespace",
		"namespaceObject.metadata.namespace":          "namespaceObject.metadata.namespace",
	} {
		b := builderForPods("Deployment")
		if got := b.port(source); got.source != want || b.obstacle != "" {
			t.Errorf("%s becomes %s, want %s %s", source, got.source, want, b.obstacle)
		}
	}
	b := builderForPods()
	if b.port("[1].all(object, object == null)"); b.obstacle == "" {
		t.Error("a loop's variable was taken for the object")
	}
}

func TestWhichConditionsCanEndInAnError(t *testing.T) {
	const never, guardable, unknown = "never", "guardable", "unknown"
	for source, want := range map[string]string{
		"!('a' in request.userInfo.groups)":                                                                                          never,
		"request.userInfo.groups.exists(g, g.startsWith('system:'))":                                                                 never,
		"!(request.resource.group == 'a' && request.resource.resource == 'b')":                                                       never,
		"object.?metadata.?labels[?'a'].orValue('') == 'b'":                                                                          never,
		"request.operation in ['CREATE', 'UPDATE'] && object.metadata.name == ''":                                                    never,
		"has(object.metadata) && has(object.metadata.labels) && 'a' in object.metadata.labels && object.metadata.labels['a'] == 'b'": never,
		"object.metadata.name == 'a'":                                                                                                guardable,
		"has(object.metadata.labels)":                                                                                                guardable,
		"request.name.startsWith('a')":                                                                                               guardable,
		"request.subResource != 'status'":                                                                                            guardable,
		"int(request.userInfo.username) > 0":                                                                                         unknown,
		"object.spec.containers[0].name == 'a'":                                                                                      unknown,
		"request.userInfo.username.matches('(')":                                                                                     unknown,
		"object.spec.containers.all(c, c.tty)":                                                                                       unknown,
		"object.metadata.annotations.a.contains('b')":                                                                                unknown,
	} {
		b, got := builderForPods(), unknown
		condition, known := b.guarded(source)
		if known {
			got = map[bool]string{true: never, false: guardable}[b.neverErrs(source)]
			for _, request := range []string{"CREATE Pod prod {}", "DELETE Pod prod " + labelled, "UPDATE Pod prod " + labelled} {
				requestIn(t, request).matches(t, []match.Expression{{Expression: condition.yes.String()}, {Expression: condition.no.String()}}, true)
			}
		}
		if got != want {
			t.Errorf("%s: got %s, want %s", source, got, want)
		}
	}
}
