package reach

import (
	"strings"
	"testing"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"sigs.k8s.io/yaml"

	"github.com/kytop/kytop/kube/internal/expr"
	"github.com/kytop/kytop/kube/internal/match"
	"github.com/kytop/kytop/kube/internal/release"
	"github.com/kytop/kytop/kube/plan"
)

func decoded[T any](t *testing.T, text string) T {
	t.Helper()
	var value T
	if err := yaml.Unmarshal([]byte(text), &value); err != nil {
		t.Fatal(err)
	}
	return value
}

// unread is a request of which the object and the user are not known, and known the same one with both.
func requests() (unread, known Request) {
	unread = About(plan.Ref{APIVersion: "v1", Kind: "Pod", Resource: "pods", Namespace: "shop", Name: "web"}).With(match.Create)
	unread.NamespaceLabels = map[string]string{"tier": "prod"}
	known = unread.WithObject(&metav1.ObjectMeta{Labels: map[string]string{"app": "web"}}, []byte("{}"))
	known.User = &expr.User{Name: "ana", Groups: []string{"dev"}, ClusterRoles: []string{"view"}}
	return unread, known
}

func TestWhatARuleOfTheOldKindsSelects(t *testing.T) {
	const pods = `{any: [{resources: {kinds: [Pod]}}]}`
	unread, known := requests()
	for _, each := range []struct {
		match, exclude string
		unread, known  Answer
		reason         string
	}{
		{match: pods, unread: Yes, known: Yes},
		{match: `{any: [{resources: {kinds: [Service]}}]}`, reason: "it is for Service, not Pod"},
		{match: `{all: [{resources: {kinds: [Pod]}}, {resources: {namespaces: [bank]}}]}`, reason: "only for the namespaces bank"},
		{match: `{resources: {kinds: [Pod], namespaces: ["sh*"]}}`, unread: Yes, known: Yes},
		{match: `{resources: {kinds: [Pod], operations: [UPDATE]}}`, reason: "it is for UPDATE, not CREATE"},
		{match: `{resources: {namespaceSelector: {matchLabels: {tier: test}}}}`, reason: "namespace shop lacks the label tier=test"},
		{match: `{resources: {selector: {matchLabels: {app: "w*"}}}}`, unread: Maybe, known: Yes},
		{match: `{resources: {annotations: {a: b}}}`, unread: Maybe, reason: "lacks the annotation a=b"},
		{match: `{resources: {names: ["api-*"]}}`, reason: "only for objects named api-*"},
		{match: `{subjects: [{kind: Group, name: "d*"}], clusterRoles: [admin]}`, unread: Maybe, reason: "not by ana"},
		{match: `{any: [{resources: {kinds: [Pod]}}], all: [{resources: {kinds: [Service]}}]}`, unread: Yes, known: Yes},
		{match: pods, exclude: `{any: [{resources: {namespaces: [shop]}}]}`, reason: "it excludes everything in shop"},
		{match: pods, exclude: `{any: [{clusterRoles: [admin]}]}`, unread: Maybe, known: Yes},
		{match: pods, exclude: `{any: [{resources: {}}]}`, unread: Yes, known: Yes},
	} {
		scope := match.Scope{Match: decoded[match.Block](t, each.match), Exclude: decoded[match.Block](t, each.exclude)}
		vague, exact := matchesAndIsNotExcluded(scope, unread, asRule), matchesAndIsNotExcluded(scope, known, asRule)
		if vague.Answer != each.unread || exact.Answer != each.known || !strings.Contains(exact.Reason, each.reason) {
			t.Errorf("%+v gives %+v, and with the object %+v", each, vague, exact)
		}
	}
}

func TestAnExceptionByOperationsAloneExemptsAllOrNothing(t *testing.T) {
	_, request := requests()
	block := decoded[match.Block](t, `{any: [{resources: {operations: [DELETE]}}]}`)
	for tag, want := range map[string]Answer{"v1.16.4": No, "v1.19.0": Yes, "": Maybe} {
		request.Release = release.Parse(tag)
		if got := blockSelects(block, request, asException); got.Answer != want {
			t.Errorf("%q gives %+v", tag, got)
		}
	}
}

func TestAFuturePodIsKnownByTheStartOfItsName(t *testing.T) {
	workload, _ := requests()
	for pattern, want := range map[string]Answer{"web-*": Maybe, "*": Yes, "api-*": No} {
		if got := workload.AsPod().nameIn([]string{pattern}); got.Answer != want {
			t.Errorf("%s gives %+v", pattern, got)
		}
	}
}

func TestWhatMatchConstraintsSelect(t *testing.T) {
	const (
		rules = `resourceRules: [{apiGroups: [""], operations: [CREATE], resources: [pods]}]`
		every = `apiGroups: ["*"], operations: ["*"], resources: ["*"]`
	)
	unread, _ := requests()
	for text, want := range map[string]Answer{
		rules: Yes,
		`resourceRules: [{apiGroups: [apps], operations: ["*"], resources: ["*"]}]`:   No,
		`resourceRules: [{apiGroups: ["*"], operations: [DELETE], resources: ["*"]}]`: No,
		`resourceRules: [{` + every + `, scope: Cluster}]`:                            No,
		rules + `, namespaceSelector: {matchLabels: {tier: test}}`:                    No,
		rules + `, objectSelector: {matchLabels: {app: web}}`:                         Maybe,
		rules + `, excludeResourceRules: [{` + every + `, resourceNames: [web]}]`:     No,
		rules + `, excludeResourceRules: [{` + every + `, resourceNames: ["w*"]}]`:    Yes,
	} {
		if got := constrained(decoded[*match.Constraints](t, "{"+text+"}"), unread); got.Answer != want {
			t.Errorf("%s gives %+v, want %v", text, got, want)
		}
	}
}
