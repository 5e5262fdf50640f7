package views

import (
	"fmt"
	"slices"

	"github.com/kytop/kytop/kube"
)

// Mistyped lists the namespaces and policies that a query asks for and the cluster does not have.
// Such a query finds nothing, which looks just like a clean result.
func (p *Pane) Mistyped(in Input) []string {
	var mistakes []string
	namespaces := field[string]{whole: true}
	if in.Namespace != "" && !p.Global && len(in.Problems(kube.Namespaces, in.Namespace)) == 0 &&
		!slices.Contains(in.NamespaceNames(), in.Namespace) {
		mistakes = append(mistakes, fmt.Sprintf("there is no namespace %q", in.Namespace))
	}
	for _, t := range parseFilter(in.Filter) {
		for _, value := range t.values {
			one := term{field: t.field, values: []string{value}}
			switch {
			case t.negated:
			case t.field == "ns" && in.Live(kube.Namespaces) && !matchesAny(namespaces, one, in.NamespaceNames()):
				mistakes = append(mistakes, fmt.Sprintf("there is no namespace %q", value))
			case t.field == "policy" && p != webhooks && in.Live(kube.Policies) && !matchesAny(field[string]{}, one, policyNames(in)):
				mistakes = append(mistakes, fmt.Sprintf("there is no policy %q", value))
			}
		}
	}
	if p == violations && in.NeedsLabels() {
		mistakes = append(mistakes, mistypedLabels(in)...)
	}
	return mistakes
}

func matchesAny(f field[string], t term, names []string) bool {
	return slices.ContainsFunc(names, func(name string) bool { return f.compare(&t, name) != missed })
}

// policyNames includes those that only reports or Events know, such as another scanner's.
func policyNames(in Input) []string {
	var names []string
	for _, p := range in.Policies {
		names = append(names, p.Key())
		if p.Native {
			names = append(names, p.NativeName())
		}
	}
	for key := range in.Reports.Policies {
		names = append(names, key.Policy)
	}
	for _, denial := range in.Denials {
		names = append(names, denial.Policy.Key())
	}
	return names
}
