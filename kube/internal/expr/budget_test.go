package expr

import (
	"encoding/json"
	"fmt"
	"strings"
	"testing"
	"time"

	"github.com/kytop/kytop/kube/internal/match"
	"github.com/kytop/kytop/kube/plan"
)

// refill keeps one case from using up the reserve of the next.
func refill(t *testing.T) {
	before := sharedReserve
	sharedReserve = newReserve(func() time.Time { return time.Time{} })
	t.Cleanup(func() { sharedReserve = before })
}

func comparing(key any, operator string, value any) match.Comparisons {
	return match.Comparisons{All: []match.Comparison{{Key: plan.Value(key), Operator: operator, Value: plan.Value(value)}}}
}

// chain makes the variables v0 to vN. In each step, PREVIOUS stands for the one before.
func chain(length int, first string, step match.Variable) []match.ContextEntry {
	entries := []match.ContextEntry{{Name: "v0", Variable: &match.Variable{Value: json.RawMessage(first)}}}
	for i := 1; i <= length; i++ {
		previous := strings.NewReplacer("PREVIOUS", fmt.Sprint("v", i-1))
		next := &match.Variable{JMESPath: previous.Replace(step.JMESPath), Value: json.RawMessage(previous.Replace(string(step.Value)))}
		entries = append(entries, match.ContextEntry{Name: fmt.Sprint("v", i), Variable: next})
	}
	return entries
}

var tooCostly = expectation{truth: Unknown, cause: "cost limit"}

func TestVariablesThatDouble(t *testing.T) {
	for name, step := range map[string]match.Variable{
		"a text":        {Value: json.RawMessage(`"{{ PREVIOUS }}{{ PREVIOUS }}"`)},
		"a list":        {Value: json.RawMessage(`["{{ PREVIOUS }}", "{{ PREVIOUS }}"]`)},
		"a map":         {Value: json.RawMessage(`{"a": "{{ PREVIOUS }}", "b": "{{ PREVIOUS }}"}`)},
		"a multiselect": {JMESPath: "[PREVIOUS, PREVIOUS]"},
		"a hash":        {JMESPath: "{a: PREVIOUS, b: PREVIOUS}"},
		"a join":        {JMESPath: "join('', [PREVIOUS, PREVIOUS])"},
		"a replacement": {JMESPath: "replace_all(PREVIOUS, 'a', 'aa')"},
		"an escape":     {JMESPath: "to_string([PREVIOUS])"},
	} {
		refill(t)
		tooCostly.check(t, name, Preconditions(comparing("{{ length(v30) }}", "GreaterThan", 0), chain(30, `"ab"`, step), pod()))
		expectation{truth: True}.check(t, name, Preconditions(comparing("{{ length(v5) }}", "GreaterThan", 0), chain(5, `"ab"`, step), pod()))
	}
}

func TestJMESPathThatMultiplies(t *testing.T) {
	const long = "replace_all('aaaaaaaaaaaaaaaaaaaa', 'a', 'aaaaaaaaaaaaaaaaaaaa')"
	longer := "replace_all(" + long + ", 'a', " + long + ")"
	for name, query := range map[string]string{
		"pipes":                     "'a'" + strings.Repeat(" | [@, @]", 40),
		"flattening":                "['a']" + strings.Repeat(" | [@, @][]", 40),
		"projections":               "'a'" + strings.Repeat(" | [@, @]", 40) + " | " + strings.Repeat("[*]", 40) + " | [0] && 'a'",
		"a comparison":              "'a'" + strings.Repeat(" | [@, @]", 40) + " | @ == @",
		"map":                       strings.Repeat("map(&", 30) + "'a'" + strings.Repeat(", ['a', 'b'])", 30),
		"a long separator":          longer + " | join(@, split(@, ''))",
		"inside a filter":           "(" + longer + " | replace_all(@, 'a', @))[?@] || 'a'",
		"a counted repeat":          "regex_match('" + strings.Repeat("[ab]{900}", 20) + "c', " + longer + ")",
		"a function that is nested": strings.Repeat("base64_encode(", 100) + "'a'" + strings.Repeat(")", 100),
	} {
		refill(t)
		context := []match.ContextEntry{{Name: "v", Variable: &match.Variable{JMESPath: query}}}
		tooCostly.check(t, name, Preconditions(comparing("{{ v }}", "Equals", "a"), context, pod()))
	}
}

func TestOperatorsThatWouldNotFinish(t *testing.T) {
	stars, letters := strings.Repeat("*a", 25), strings.Repeat("a", 59)+"b"
	stalls := expectation{truth: Unknown, cause: "Kyverno may never finish"}
	var some, others []string
	for i := range 20_000 {
		some, others = append(some, fmt.Sprint("a", i)), append(others, fmt.Sprint("b", i))
	}
	for name, each := range map[string]struct {
		conditions match.Comparisons
		want       expectation
	}{
		"Equals":         {conditions: comparing(letters, "Equals", stars), want: stalls},
		"NotEquals":      {conditions: comparing(letters, "NotEquals", stars), want: stalls},
		"AnyIn":          {conditions: comparing([]string{stars}, "AnyIn", []string{letters}), want: stalls},
		"NotIn":          {conditions: comparing(letters, "NotIn", []string{stars}), want: stalls},
		"pattern_match":  {conditions: comparing("{{ pattern_match('"+stars+"', '"+letters+"') }}", "Equals", true), want: stalls},
		"a match":        {conditions: comparing(letters+"a", "Equals", stars), want: expectation{truth: True}},
		"a vast number":  {conditions: comparing("1e999999999", "GreaterThan", "1Gi"), want: tooCostly},
		"a tiny number":  {conditions: comparing("1e-999999999", "AnyIn", "1Mi-1Gi"), want: tooCostly},
		"two long lists": {conditions: comparing(some, "AnyIn", others), want: tooCostly},
	} {
		refill(t)
		each.want.check(t, name, Preconditions(each.conditions, nil, pod()))
	}
}

func TestAFalseConditionAfterOneThatStallsDecidesNothing(t *testing.T) {
	refill(t)
	stalling, never := comparing(strings.Repeat("a", 59)+"b", "Equals", strings.Repeat("*a", 25)).All, comparing("a", "Equals", "b").All
	expectation{truth: Unknown}.check(t, "after", Preconditions(match.Comparisons{All: append(stalling, never...)}, nil, pod()))
	expectation{truth: False}.check(t, "before", Preconditions(match.Comparisons{All: append(never, stalling...)}, nil, pod()))
}

func TestAFilterDoesNotTakeWhatIsUnknownForNull(t *testing.T) {
	got := Preconditions(comparing("{{ [add('1Gi', '1Gi')][?@] || 'none' }}", "Equals", "none"), nil, pod())
	expectation{truth: Unknown, cause: "arithmetic"}.check(t, "the filter", got)
}

func TestCELVariablesThatDouble(t *testing.T) {
	for step, first := range map[string]string{
		"V + V": "'ab'", "(V) + (V)": "[1]", "[V, V]": "1", "{'a': V, 'b': V}": "1", "V.replace('a', 'aa')": "'a'", "'%s%s'.format([V, V])": "'a'",
	} {
		variables := []match.Expression{{Name: "v0", Expression: first}}
		for i := 1; i <= 40; i++ {
			expression := strings.ReplaceAll(step, "V", fmt.Sprint("variables.v", i-1))
			variables = append(variables, match.Expression{Name: fmt.Sprint("v", i), Expression: expression})
		}
		refill(t)
		tooCostly.check(t, step, AllTrue([]match.Expression{{Expression: "variables.v40 == variables.v40"}}, variables, pod(), CELPolicy))
		few := AllTrue([]match.Expression{{Expression: "variables.v5 == variables.v5"}}, variables[:6], pod(), CELPolicy)
		expectation{truth: True}.check(t, step, few)
	}
}

func TestCELThatMultiplies(t *testing.T) {
	long := "['a']" + strings.Repeat(".map(s, s.replace('a', '"+strings.Repeat("a", 50)+"'))", 3)
	for name, expression := range map[string]string{
		"untyped texts":     "[dyn('a')]" + strings.Repeat(".map(s, dyn(s + s))", 40) + " == []",
		"types that double": "[1]" + strings.Repeat(".map(a, {a: a})", 40) + ".size() == 1",
		"generic calls":     strings.Repeat("[]==[]||", 4000) + "true",
		"deep types":        "[1]" + strings.Repeat(".map(a, [[[[[[[[a]]]]]]]])", 100) + ".size() == 1",
		"a range":           "lists.range(900000).size() > 0",
		"empty loops":       "cel.bind(l, lists.range(50000), l.all(a, l.filter(b, false) == []))",
		"replace":           long + ".all(s, s.replace('a', s) != '')",
		"join":              long + ".all(s, s.split('').join(s) != '')",
		"indexOf":           long + ".all(s, (s + s).indexOf(s + 'b') < 0)",
		"distinct":          "lists.range(90000).distinct().size() > 0",
		"a counted repeat":  long + ".all(s, s.matches('" + strings.Repeat("[ab]{900}", 20) + "c'))",
		"regex.replace":     long + ".all(s, regex.replace(s, 'a', s) != '')",
		"a vast quantity":   "quantity('1e999999999').isGreaterThan(quantity('1'))",
		"behind an or":      long + ".all(s, s.replace('a', s) != '') || true",
	} {
		refill(t)
		tooCostly.check(t, name, AllTrue([]match.Expression{{Expression: expression}}, nil, pod(), CELPolicy))
	}
}

func TestTheReserveRationsCostlyWork(t *testing.T) {
	now := time.Unix(0, 0)
	r := newReserve(func() time.Time { return now })
	run := func(j job, work int) (granted int) {
		b := r.open(j)
		b.spent = min(work, b.limit+1)
		r.settle(j, b)
		return b.limit
	}
	endless, costly, plain := job{sum: 1}, job{sum: 2}, job{sum: 3}
	total := 0
	for range 1000 {
		total += run(endless, 2*mostWork)
	}
	if total > fullReserve || run(costly, mostWork) != mostWork {
		t.Errorf("conditions that never finish were given %d, or left nothing for others", total)
	}
	for range 1000 {
		run(costly, mostWork)
	}
	if got := run(plain, 100); got != ordinaryWork {
		t.Errorf("with the reserve used up, plain conditions get %d", got)
	}
	now = now.Add(time.Minute)
	if got := run(endless, 100); got != mostWork {
		t.Errorf("a minute later, conditions that overran get %d", got)
	}
}
