package convert

import (
	"fmt"
	"strings"
	"testing"

	"sigs.k8s.io/yaml"

	"github.com/kytop/kytop/kube/internal/release"
	"github.com/kytop/kytop/kube/plan"
)

// repeated joins a text for each number from 1 on. THIS and LAST stand for that number and the one before.
func repeated(count int, text string) string {
	parts := make([]string, count)
	for i := range parts {
		parts[i] = strings.NewReplacer("THIS", fmt.Sprint(i+1), "LAST", fmt.Sprint(i)).Replace(text)
	}
	return strings.Join(parts, ", ")
}

func denying(conditions string) string {
	return "validate: {deny: {conditions: {all: [" + conditions + "]}}}"
}

func doubling(first, next string) string {
	return "context: [{name: v0, variable: " + first + "}, " + repeated(30, "{name: vTHIS, variable: "+next+"}") + "], " +
		denying(`{key: "{{ v30 }}", operator: Equals, value: a}`)
}

func TestARuleThatWouldNotFinishIsManual(t *testing.T) {
	querying := func(query string) string { return denying(`{key: "{{ ` + query + ` }}", operator: Equals, value: a}`) }
	declaring := func(variables, expression string) string {
		return "validate: {cel: {variables: [" + variables + `], expressions: [{expression: "` + expression + `"}]}}`
	}
	for what, rule := range map[string]string{
		"texts that double":     doubling("{value: ab}", `{value: "{{ vLAST }}{{ vLAST }}"}`),
		"pipes":                 querying("request.object.spec" + strings.Repeat(" | [@, @]", 40) + " | length(@[])"),
		"replacements":          querying(strings.Repeat("replace_all(", 40) + "'a'" + strings.Repeat(", 'a', 'aa')", 40)),
		"a wildcard":            denying("{key: " + strings.Repeat("a", 59) + `b, operator: Equals, value: "` + strings.Repeat("*a", 25) + `"}`),
		"a vast quantity":       denying(`{key: "{{ request.object.metadata.name }}", operator: GreaterThan, value: "1e-999999999"}`),
		"one in a pattern":      `validate: {pattern: {spec: {priority: ">1e999999999"}}}`,
		"thousands of tests":    denying(repeated(3000, `{key: "{{ request.object.metadata.labels.aTHIS }}", operator: Equals, value: a}`)),
		"a deep and wide shape": "validate: {pattern: " + strings.Repeat("{a: ", 15) + "{" + repeated(200, "bTHIS: x") + "}" + strings.Repeat("}", 15) + "}",
		"types that double":     declaring("{name: v0, expression: '1'}, "+repeated(30, `{name: vTHIS, expression: "{variables.vLAST: variables.vLAST}"}`), "true"),
		"generic calls":         declaring("", strings.Repeat("[]==[]||", 4000)+"true"),
	} {
		t.Run(what, func(t *testing.T) {
			if item := converted(t, policyOf("Pod", rule, "")).Items[0]; item.Status != Manual {
				t.Errorf("it is %s: %s", item.Status, item.Reason)
			}
		})
	}
}

// convertedLate converts some rules in a conversion whose earlier ones have used up all but a little of the extra effort.
func convertedLate(t *testing.T, rules ...string) (items []Item, extra int) {
	t.Helper()
	extra = mostExtraEffort - stepEffort
	all := conversion{Cluster: Cluster{Release: new(release.Newest())}, names: map[plan.Ref]bool{}, extraEffort: &extra}
	for _, rule := range rules {
		raw, err := yaml.YAMLToJSON([]byte(policyOf("Pod", rule, "")))
		if err != nil {
			t.Fatal(err)
		}
		converted, err := all.one(Object{Ref: plan.Ref{APIVersion: "kyverno.io/v1", Kind: "ClusterPolicy", Name: "p"}, Manifest: raw})
		if err != nil {
			t.Fatal(err)
		}
		items = append(items, converted...)
	}
	return items, extra
}

func TestPlainRulesAreConvertedAfterCostlyOnes(t *testing.T) {
	const name = "{jmesPath: request.object.metadata.name}"
	items, extra := convertedLate(t,
		doubling(name, `{value: "{{ vLAST }}{{ vLAST }}"}`), doubling(name, `{jmesPath: "[vLAST, vLAST]"}`), doubling(name, `{jmesPath: "vLAST || vLAST"}`),
		`validate: {pattern: {spec: {containers: [{image: "!*:latest"}]}}}`, "validate: {podSecurity: {level: restricted}}")
	if got := (Conversion{Items: items}).Summary(); got != "5 rules: 2 exact, 0 differs, 3 manual" || items[0].Status != Manual {
		t.Error(got)
	}
	if beyond := extra - mostExtraEffort; beyond < 0 || beyond > ordinaryEffort {
		t.Errorf("the costly rules spent %d beyond the limit", beyond)
	}
}
