package match

import (
	"testing"

	"sigs.k8s.io/yaml"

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

var web = Request{
	Ref:             plan.Ref{APIVersion: "apps/v1", Kind: "Deployment", Resource: "deployments", Namespace: "shop", Name: "web"},
	Operation:       Create,
	NamespaceLabels: map[string]string{"tier": "prod"},
}

func TestWhatARuleOfTheOldKindsSelects(t *testing.T) {
	const pods = `{any: [{resources: {kinds: [Pod]}}]}`
	for _, each := range []struct {
		match, exclude string
		want           Answer
	}{
		{match: pods, want: Yes},
		{match: `{any: [{resources: {kinds: [Service]}}]}`, want: No},
		{match: `{all: [{resources: {kinds: [Pod]}}, {resources: {namespaces: [bank]}}]}`, want: No},
		{match: `{resources: {kinds: [Pod], namespaces: ["sh*"]}}`, want: Yes},
		{match: `{resources: {kinds: [Pod], operations: [UPDATE]}}`, want: No},
		{match: `{resources: {kinds: [Pod], namespaceSelector: {matchLabels: {tier: test}}}}`, want: No},
		{match: `{resources: {kinds: [Pod], selector: {matchLabels: {app: web}}}}`, want: Maybe},
		{match: `{resources: {kinds: [Pod], names: ["web-*"]}}`, want: Maybe},
		{match: `{resources: {kinds: [Pod], names: ["api-*"]}}`, want: No},
		{match: pods, exclude: `{any: [{resources: {namespaces: [shop]}}]}`, want: No},
		{match: pods, exclude: `{any: [{clusterRoles: [admin]}]}`, want: Maybe},
	} {
		scope := Scope{Match: decoded[Block](t, each.match), Exclude: decoded[Block](t, each.exclude), Controllers: []string{"Deployment"}}
		if got := scope.Selects(web); got != each.want {
			t.Errorf("%+v gives %v", each, got)
		}
	}
}

func TestWhatMatchConstraintsSelect(t *testing.T) {
	const rules = `resourceRules: [{apiGroups: [apps], operations: [CREATE], resources: [deployments]}]`
	for text, want := range map[string]Answer{
		rules: Yes,
		`resourceRules: [{apiGroups: [""], operations: ["*"], resources: ["*"]}]`:                                         No,
		`resourceRules: [{apiGroups: ["*"], operations: [DELETE], resources: ["*"]}]`:                                     No,
		rules + `, namespaceSelector: {matchLabels: {tier: test}}`:                                                        No,
		rules + `, objectSelector: {matchLabels: {app: web}}`:                                                             Maybe,
		rules + `, excludeResourceRules: [{apiGroups: ["*"], operations: ["*"], resources: ["*"], resourceNames: [web]}]`: No,
	} {
		if got := decoded[Constraints](t, "{"+text+"}").Selects(web); got != want {
			t.Errorf("%s gives %v, want %v", text, got, want)
		}
	}
}
