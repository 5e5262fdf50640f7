package convert

import (
	"encoding/json"
	"fmt"
	"math/rand/v2"
	"slices"
	"strings"
	"testing"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"sigs.k8s.io/yaml"

	"github.com/kytop/kytop/kube/admission"
	"github.com/kytop/kytop/kube/internal/expr"
	"github.com/kytop/kytop/kube/internal/lists"
	"github.com/kytop/kytop/kube/internal/match"
	matcher "github.com/kytop/kytop/kube/internal/reach"
	"github.com/kytop/kytop/kube/internal/release"
	"github.com/kytop/kytop/kube/internal/shape"
	"github.com/kytop/kytop/kube/plan"
	"github.com/kytop/kytop/kube/policy"
)

type dice struct{ *rand.Rand }

func (d dice) one(choices ...string) string { return choices[d.IntN(len(choices))] }

// some takes each field once in so many times.
func (d dice) some(oneIn int, fields ...string) []string {
	return lists.Filter(fields, func(string) bool { return d.IntN(oneIn) == 0 })
}

func (d dice) entry(kinds string) string {
	resources := append(d.some(5,
		"names: "+d.one(`[web]`, `["w*", db]`, `["?b"]`),
		"namespaces: "+d.one(`[prod]`, `["p*", test]`, `["*"]`),
		"operations: "+d.one(`[CREATE]`, `[UPDATE, DELETE]`, `[CREATE, DELETE]`),
		"annotations: "+d.one(`{note: a}`, `{"n*": "?*"}`),
		"selector: "+d.one(`{matchLabels: {team: a}}`, `{matchLabels: {team: "*"}}`, `{matchExpressions: [{key: team, operator: NotIn, values: [a]}]}`),
		"namespaceSelector: "+d.one(`{matchLabels: {tier: prod}}`, `{matchExpressions: [{key: tier, operator: NotIn, values: [prod]}]}`),
	), "kinds: "+kinds)
	subjects := d.some(5, "subjects: "+d.one(`[{kind: User, name: "a*"}]`, `[{kind: Group, name: ops}]`, `[{kind: Group, name: devs}]`))
	return "{" + strings.Join(append(subjects, "resources: {"+strings.Join(resources, ", ")+"}"), ", ") + "}"
}

func (d dice) block(kinds string) string {
	entries := append(d.some(2, d.entry(kinds)), d.entry(kinds))
	return "{" + d.one("any", "any", "all") + ": [" + strings.Join(entries, ", ") + "]}"
}

func (d dice) comparison() string {
	key := d.one("request.object.metadata.labels.team || ''", "request.object.metadata.name", "request.operation", "request.namespace || ''")
	operand := d.one("Equals, value: a", `NotEquals, value: "w*"`, "AnyIn, value: [a, prod, DELETE]", "AllNotIn, value: [web, CREATE]")
	return fmt.Sprintf(`{key: "{{ %s }}", operator: %s}`, key, operand)
}

// denyingWhatItReaches is a policy whose answer to a request tells whether its rule applies.
func (d dice) denyingWhatItReaches() string {
	kinds := d.one("[Pod]", "[Pod]", "[Secret]", "[Secret, Deployment]", "[Node, Secret]", "[apps/v1/Deployment]")
	fields := slices.Concat(
		[]string{"name: r", "match: " + d.block(kinds), "validate: {allowExistingViolations: false, deny: {}}"},
		d.some(2, "exclude: "+d.block(kinds)),
		d.some(2, fmt.Sprintf("preconditions: {%s: [%s, %s]}", d.one("any", "all"), d.comparison(), d.comparison())),
	)
	return "apiVersion: kyverno.io/v1\nkind: ClusterPolicy\nmetadata: {name: p}\n" +
		"spec: {background: false, validationFailureAction: Enforce, rules: [{" + strings.Join(fields, ", ") + "}]}"
}

// request is a line for requestIn. A controller and its template have labels of their own.
func (d dice) request() string {
	labels := func() string { return d.one("{}", "{team: a}", "{team: b}") }
	kind, namespace := d.one("Pod", "Pod", "Secret", "Secret", "Deployment", "CronJob", "Node"), d.one("prod", "test", "dev")
	template := "{template: {metadata: {name: web, labels: " + labels() + "}}}"
	spec := map[string]string{"Deployment": ", spec: " + template, "CronJob": ", spec: {jobTemplate: {spec: " + template + "}}"}[kind]
	if kind == "Node" {
		namespace = "-"
	}
	return fmt.Sprintf("%s %s %s {metadata: {name: %s, labels: %s, annotations: %s}%s}",
		d.one(match.Create, match.Update, match.Delete), kind, namespace, d.one("web", "db"), labels(), d.one("{}", "{note: a}"), spec)
}

func forMatcher(t *testing.T, line string) matcher.Request {
	t.Helper()
	r := requestIn(t, line)
	object := r.object
	if object == nil {
		object = r.oldObject
	}
	var read metav1.PartialObjectMetadata
	raw, err := json.Marshal(object)
	if err != nil || json.Unmarshal(raw, &read) != nil {
		t.Fatalf("%s: %v", line, err)
	}
	kind := lists.Find(testKinds, func(kind shape.Kind) bool { return kind.Name == read.Kind })
	request := matcher.About(plan.Ref{
		APIVersion: strings.TrimPrefix(kind.Group+"/v1", "/"), Kind: kind.Name, Resource: kind.Resource, Namespace: r.namespace, Name: read.Name,
	}).With(r.operation).WithObject(&read.ObjectMeta, raw)
	request.User, request.Release = &expr.User{Name: "ana", Groups: []string{"devs"}}, release.Newest()
	request.NamespaceLabels = map[string]string{"tier": r.namespace}
	return request
}

// The matcher judges one request, and the converter writes CEL for all of them. They share no logic.
func TestTheMatcherAndAnExactConversionSelectTheSameRequests(t *testing.T) {
	const policies, requestsEach = 150, 12
	d := dice{rand.New(rand.NewPCG(20, 21))}
	gates := matcher.Admission{Config: &admission.Config{}}
	route := matcher.Route{Assumed: true, Carriers: func() []admission.Webhook { return nil }}
	compared := map[matcher.Answer]int{}
	for range policies {
		document := d.denyingWhatItReaches()
		raw, err := yaml.YAMLToJSON([]byte(document))
		if err != nil {
			t.Fatal(err)
		}
		old, err := policy.Decode(plan.Ref{APIVersion: "kyverno.io/v1", Kind: "ClusterPolicy"}, raw)
		if err != nil {
			t.Fatal(err)
		}
		item := convertedOn(t, Cluster{}, document)[0]
		if item.Status != Exact {
			continue
		}
		for range requestsEach {
			line := d.request()
			verdict := gates.Reaches(old, old.Rules[0], route, forMatcher(t, line))
			compared[verdict.Answer]++
			if outcome := outcomeOf(t, item.Objects, line); verdict.Answer != matcher.Maybe && (verdict.Answer == matcher.Yes) != (outcome == "Deny") {
				t.Errorf("%s: the matcher says %+v of\n%s\nand the answer is %s under\n%s", line, verdict, document, outcome, Conversion{Items: []Item{item}}.YAML())
			}
		}
	}
	t.Log(compared)
	if compared[matcher.Yes] < 100 || compared[matcher.No] < 100 {
		t.Errorf("too few requests were compared: %v", compared)
	}
}
