package convert

import (
	"fmt"
	"strings"
	"testing"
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
	const name = "{jmesPath: request.object.metadata.name}"
	querying := func(query string) string { return denying(`{key: "{{ ` + query + ` }}", operator: Equals, value: a}`) }
	declaring := func(variables, expression string) string {
		return "validate: {cel: {variables: [" + variables + `], expressions: [{expression: "` + expression + `"}]}}`
	}
	for what, rule := range map[string]string{
		"texts that double":     doubling("{value: ab}", `{value: "{{ vLAST }}{{ vLAST }}"}`),
		"fields that double":    doubling(name, `{value: "{{ vLAST }}{{ vLAST }}"}`),
		"lists that double":     doubling(name, `{jmesPath: "[vLAST, vLAST]"}`),
		"choices that double":   doubling(name, `{jmesPath: "vLAST || vLAST"}`),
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

func TestPlainRulesAreConvertedAfterCostlyOnes(t *testing.T) {
	costly := policyOf("Pod", doubling("{value: ab}", `{value: "{{ vLAST }}{{ vLAST }}"}`), "")
	var documents []string
	for i := range 20 {
		documents = append(documents, strings.Replace(costly, "{name: p}", fmt.Sprintf("{name: p%d}", i), 1))
	}
	plain := policyOf("Pod", `validate: {pattern: {spec: {containers: [{image: "!*:latest"}]}}}`, "")
	if got := converted(t, append(documents, plain)...).Summary(); got != "21 rules: 1 exact, 0 differs, 20 manual" {
		t.Error(got)
	}
}
