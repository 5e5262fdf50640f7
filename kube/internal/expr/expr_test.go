package expr

import (
	"strings"
	"testing"
	"time"

	"sigs.k8s.io/yaml"

	"github.com/kytop/kytop/kube/internal/match"
	"github.com/kytop/kytop/kube/plan"
)

func pod() Subject {
	return Subject{
		Ref:       plan.Ref{APIVersion: "v1", Kind: "Pod", Resource: "pods", Namespace: "shop", Name: "web"},
		Operation: match.Create,
		Object: NewDocument([]byte(`{"kind":"Pod","metadata":{"name":"web","labels":{"size":"3","token":"hunter2"}},` +
			`"spec":{"priority":3,"containers":[{"name":"app","image":"ghcr.io/shop/web:1.2"}]}}`)),
		User:     &User{Name: "system:serviceaccount:ci:deployer", Groups: []string{"dev"}},
		Now:      time.Date(2026, 1, 2, 0, 0, 0, 0, time.UTC),
		Registry: "docker.io",
	}
}

type expectation struct {
	truth Truth
	cause string
}

func (e expectation) check(t *testing.T, condition string, got Result) {
	t.Helper()
	if got.Truth != e.truth || !strings.Contains(got.Cause, e.cause) || strings.Contains(got.Cause, "hunter2") {
		t.Errorf("%s gives %+v, want %+v", condition, got, e)
	}
}

func TestCEL(t *testing.T) {
	const costly = "lists.range(200).all(a, lists.range(200).all(b, lists.range(200).size() > a - b))"
	for expression, want := range map[string]expectation{
		"object.spec.priority == 3 && 'dev' in request.userInfo.groups": {truth: True},
		"object.metadata.?labels.team.orValue('') != ''":                {truth: False},
		"object.metadata.name.orValue('') == 'web'":                     {truth: True},
		"oldObject == null": {truth: False},
		"image(object.spec.containers[0].image).registry() == 'ghcr.io'":    {truth: True},
		"parseServiceAccount(request.userInfo.username).Namespace == 'ci'":  {truth: True},
		"time.now() > timestamp('2026-01-01T00:00:00Z')":                    {truth: True},
		"object.metadata.labels.team == 'a'":                                {truth: Fails, cause: "there is no field team"},
		"int(object.metadata.labels.token) > 0":                             {truth: Fails, cause: "wrong form"},
		"object.metadata.labels[object.metadata.labels.token] == 'a'":       {truth: Fails, cause: "wrong form"},
		"resource.Get('v1', 'configmaps', 'a', 'b').data.c == 'd'":          {truth: Unknown, cause: "an API call"},
		"http.Get('https://example.invalid').ok":                            {truth: Unknown, cause: "an HTTP call"},
		"md5('a') == 'b'":                                                   {truth: Unknown, cause: "the function md5"},
		"namespaceObject.metadata.name == 'shop'":                           {truth: Unknown, cause: "the Namespace"},
		"namespaceObject.metadata.name == 'shop' && object.kind == 'Other'": {truth: False},
		"has(object.status)":                                                {truth: Unknown, cause: "the API server sets"},
		costly:                                                              {truth: Unknown, cause: "cost limit"},
	} {
		want.check(t, expression, AllTrue([]match.Expression{{Expression: expression}}, nil, pod(), CELPolicy))
	}
}

func TestAFalseCELConditionHidesTheErrorOfAnother(t *testing.T) {
	conditions := []match.Expression{{Name: "errs", Expression: "object.missing"}, {Name: "no", Expression: "false"}}
	if got := AllTrue(conditions, nil, pod(), CELPolicy); got != (Result{Truth: False, Condition: "no"}) {
		t.Errorf("got %+v", got)
	}
}

func TestPreconditions(t *testing.T) {
	context := `[{name: size, variable: {jmesPath: request.object.metadata.labels.size}}, {name: remote, apiCall: {}}]`
	for condition, want := range map[string]expectation{
		`key: "{{ request.object.spec.priority }}", operator: Equals, value: "3"`:                             {truth: True},
		`key: "{{ size }}", operator: Equals, value: 3`:                                                       {truth: False},
		`key: "{{ size }}", operator: GreaterThan, value: 2`:                                                  {truth: True},
		`key: "{{ request.name }}", operator: Equals, value: "w*"`:                                            {truth: True},
		`key: 1Gi, operator: GreaterThan, value: 900Mi`:                                                       {truth: True},
		`key: 200h, operator: GreaterThan, value: 7d`:                                                         {truth: False},
		`key: 15, operator: AnyIn, value: 10-100`:                                                             {truth: True},
		`key: [], operator: AllIn, value: [a]`:                                                                {truth: True},
		`key: "{{ serviceAccountNamespace }}", operator: AnyNotIn, value: [ci]`:                               {truth: False},
		`key: "{{ images.containers.app.registry }}", operator: Equals, value: ghcr.io`:                       {truth: True},
		`key: "{{ request.object.metadata.labels.team || '' }}", operator: Equals, value: ""`:                 {truth: True},
		`key: "{{ split(request.object.spec.containers[0].image, ':')[1] }}", operator: Equals, value: "1.2"`: {truth: True},
		`key: "{{ request.object.metadata.labels.team }}", operator: Equals, value: a`:                        {truth: Fails, cause: "no field team"},
		`key: "{{ remote.count }}", operator: Equals, value: 1`:                                               {truth: Unknown, cause: "an API call"},
		`key: "{{ x509_decode('a') }}", operator: Equals, value: 1`:                                           {truth: Unknown, cause: "x509_decode"},
	} {
		var scope struct {
			All     []match.Comparison
			Context []match.ContextEntry
		}
		if err := yaml.Unmarshal([]byte("{all: [{"+condition+"}], context: "+context+"}"), &scope); err != nil {
			t.Fatal(err)
		}
		want.check(t, condition, Preconditions(match.Comparisons{All: scope.All}, scope.Context, pod()))
	}
}

func TestAnEmptyAnyIsFalseInARuleAndTrueElsewhere(t *testing.T) {
	empty := match.Comparisons{Any: []match.Comparison{}}
	if inRule, elsewhere := Preconditions(empty, nil, pod()), Conditions(empty, nil, pod(), Rule); inRule.Truth != False ||
		elsewhere.Truth != True {
		t.Errorf("got %+v and %+v", inRule, elsewhere)
	}
}

func TestConditionsInWords(t *testing.T) {
	for expression, want := range map[string]string{
		"has(object.metadata) && object.metadata.name == 'web'":                "the name is web",
		"request.namespace in ['a', 'b'] || request.name.startsWith('debug-')": "the namespace is one of a, b or the name starts with debug-",
		"object.metadata.?labels['team'].orValue('') == 'data'":                "the label team is data",
		"object.metadata.name == 'web' && size(object.spec.containers) > 1":    "",
	} {
		if got, whole := Describe(expression); whole != (want != "") || whole && got != want {
			t.Errorf("%s reads %q, whole: %t", expression, got, whole)
		}
	}
}
