package shape

import (
	"slices"
	"strings"
	"testing"
)

func kind(name string) Kind {
	return Builtin()[slices.IndexFunc(Builtin(), func(kind Kind) bool { return kind.Name == name })]
}

func TestFieldsHaveTheShapeOfTheirKind(t *testing.T) {
	custom := Kind{Group: "example.com", Name: "Widget", Versions: []string{"v1"}}
	type want struct {
		of                            Type
		always, nullable, noWildcards bool
	}
	for _, each := range []struct {
		kinds []Kind
		path  string
		want  want
	}{
		{[]Kind{kind("Pod")}, "spec containers", want{of: List, always: true}},
		{[]Kind{kind("Pod")}, "spec containers * resources limits memory", want{of: Quantity}},
		{[]Kind{kind("Pod")}, "spec containers * imagePullPolicy", want{of: Text, noWildcards: true}},
		{[]Kind{kind("Pod")}, "spec containers * securityContext capabilities add *", want{of: Text}},
		{[]Kind{kind("Pod")}, "metadata labels team", want{of: Text, noWildcards: true}},
		{[]Kind{kind("Pod")}, "metadata annotations note", want{of: Text}},
		{[]Kind{kind("Pod")}, "spec misspelt", want{}},
		{[]Kind{kind("Pod")}, "spec hostname *", want{}},
		{[]Kind{kind("ClusterRole")}, "rules", want{of: List, nullable: true}},
		{[]Kind{kind("ClusterRole")}, "metadata name", want{of: Text, always: true}},
		{[]Kind{kind("Service")}, "spec ports * targetPort", want{of: IntOrText}},
		{[]Kind{kind("Deployment"), kind("DaemonSet")}, "spec replicas", want{of: Number}},
		{[]Kind{kind("Deployment"), custom}, "spec replicas", want{}},
		{[]Kind{custom}, "metadata labels team", want{of: Text, noWildcards: true}},
	} {
		s := Object(each.kinds)
		for _, step := range strings.Fields(each.path) {
			if step == "*" {
				s = s.Item()
			} else {
				s = s.Field(step)
			}
		}
		if got := (want{of: s.Type, always: s.Always, nullable: s.Nullable, noWildcards: s.NoWildcards}); got != each.want {
			t.Errorf("%s of %s is %+v, want %+v", each.path, each.kinds[0].Name, got, each.want)
		}
	}
}

func TestBuiltinKindsHaveTheirResourceAndScope(t *testing.T) {
	for name, want := range map[string]string{"Ingress": "ingresses", "Endpoints": "endpoints", "NetworkPolicy": "networkpolicies"} {
		if found := kind(name); found.Resource != want || !found.Namespaced {
			t.Errorf("%+v", found)
		}
	}
	if autoscaler := kind("HorizontalPodAutoscaler"); kind("StorageClass").Namespaced || !slices.Equal(autoscaler.Versions, []string{"v1", "v2"}) {
		t.Errorf("%+v and %+v", kind("StorageClass"), autoscaler)
	}
}
