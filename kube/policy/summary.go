package policy

import (
	"cmp"
	"fmt"
	"maps"
	"slices"
	"strings"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/labels"

	"github.com/kytop/kytop/kube/internal/lists"
	"github.com/kytop/kytop/kube/internal/match"
	"github.com/kytop/kytop/kube/words"
)

// Departure is a set of namespaces in which overrides change the policy's mode.
type Departure struct {
	Mode  Mode
	Where string
}

func (d Departure) String() string { return fmt.Sprintf("%s in %s", d.Mode, d.Where) }

// Departures tries a namespace made to fit each override, so an override
// without effect is not listed and one with a surprising effect is.
func (p *Policy) Departures() []Departure {
	var found []Departure
	base := p.Mode()
	try := func(name string, set map[string]string, where string) {
		departure := Departure{Mode: p.ModeIn(Namespace{Name: name, Labels: set}), Where: where}
		if departure.Mode != base && departure.Mode != None && !slices.Contains(found, departure) {
			found = append(found, departure)
		}
	}
	for _, entry := range p.allOverrides() {
		selector := entry.NamespaceSelector
		// A pattern matches its own text, so it serves as the name.
		for _, pattern := range entry.Namespaces {
			try(pattern, nil, pattern)
			if selector != nil && p.ModeIn(Namespace{Name: pattern, Labels: fitting(selector)}) != p.ModeIn(Namespace{Name: pattern}) {
				try(pattern, fitting(selector), pattern+" when "+formatSelector(selector))
			}
		}
		switch {
		case selector == nil:
		case match.WildLabels(selector, nil):
			try(p.home().Name, breaking(selector), "namespaces that fail "+formatSelector(selector))
		default:
			try(p.home().Name, fitting(selector), "namespaces with "+formatSelector(selector))
		}
	}
	return found
}

// Dormant lists the overrides that change nothing as the policy stands. They may wake at the next switch.
func (p *Policy) Dormant() []Departure {
	var dormant []Departure
	for _, entry := range p.allOverrides() {
		where := slices.Clone(entry.Namespaces)
		if entry.NamespaceSelector != nil {
			where = append(where, "namespaces with "+formatSelector(entry.NamespaceSelector))
		}
		next := Departure{Mode: modeOf(enforces(entry.Action)), Where: cmp.Or(strings.Join(where, ", "), "every namespace")}
		listed := slices.ContainsFunc(p.Departures(), func(d Departure) bool { return slices.Contains(where, d.Where) })
		if !listed && !slices.Contains(dormant, next) {
			dormant = append(dormant, next)
		}
	}
	return dormant
}

func (p *Policy) allOverrides() []override {
	all := slices.Clone(p.overrides)
	for _, rule := range p.Rules {
		all = append(all, rule.overrides...)
	}
	return all
}

func fitting(selector *metav1.LabelSelector) map[string]string {
	set := labelsFor(selector, metav1.LabelSelectorOpIn, metav1.LabelSelectorOpExists)
	maps.Copy(set, selector.MatchLabels)
	return set
}

func breaking(selector *metav1.LabelSelector) map[string]string {
	return labelsFor(selector, metav1.LabelSelectorOpNotIn, metav1.LabelSelectorOpDoesNotExist)
}

func labelsFor(selector *metav1.LabelSelector, operators ...metav1.LabelSelectorOperator) map[string]string {
	set := map[string]string{}
	for _, expression := range selector.MatchExpressions {
		if slices.Contains(operators, expression.Operator) {
			set[expression.Key] = lists.First(expression.Values)
		}
	}
	return set
}

// formatSelector also copes with wildcards in matchLabels, which the library's formatter rejects.
func formatSelector(selector *metav1.LabelSelector) string {
	text := labels.Set(selector.MatchLabels).String()
	if len(selector.MatchExpressions) > 0 {
		text += "," + metav1.FormatLabelSelector(&metav1.LabelSelector{MatchExpressions: selector.MatchExpressions})
	}
	return strings.TrimPrefix(text, ",")
}

// Summary says the mode in words, such as "Enforce, except Audit in sandbox-*".
func (p *Policy) Summary() string {
	if p.Mode() == None {
		return p.Qualifier()
	}
	return words.Join(", ", string(p.Mode()), p.Qualifier())
}

// Qualifier is what Summary says beside the mode's name, or is empty.
func (p *Policy) Qualifier() string {
	var share, except string
	switch p.Mode() {
	case None:
		if len(p.Rules) == 0 {
			return "has no rules"
		}
		return "only " + strings.Join(p.jobs(), " and ")
	case Mixed:
		counts := map[Mode]int{}
		for _, rule := range p.Rules {
			counts[p.RuleMode(rule)]++
		}
		share = fmt.Sprintf("%d of %d rules enforce", counts[Enforce], counts[Enforce]+counts[Audit])
	}
	var departures []string
	for _, departure := range p.Departures() {
		departures = append(departures, departure.String())
	}
	if len(departures) > 0 {
		except = "except " + strings.Join(departures, "; ")
	}
	return words.Join(", ", share, except)
}

// Blocks reports whether the policy refuses violating requests anywhere.
func (p *Policy) Blocks() bool {
	blocking := func(mode Mode) bool { return mode == Enforce || mode == Mixed }
	return p.Inert() == "" &&
		(blocking(p.Mode()) || slices.ContainsFunc(p.Departures(), func(d Departure) bool { return blocking(d.Mode) }))
}
