package policy

import (
	"encoding/json"
	"slices"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	"github.com/kytop/kytop/kube/internal/match"
	"github.com/kytop/kytop/kube/plan"
)

// mostQuestions bounds the search, which doubles with each distinct pattern or selector.
const mostQuestions = 12

// imagined is a namespace defined only by its answers: bit i answers question i.
// With a name, patterns are matched for real.
type imagined struct {
	name      string
	questions []string
	answers   int
}

func (n imagined) answer(question string) bool {
	i := slices.Index(n.questions, question)
	return i >= 0 && n.answers&(1<<i) != 0
}

func (n imagined) clusterScoped() bool { return false }

func (n imagined) named(pattern string) bool {
	if n.name != "" || pattern == "*" {
		return match.Name(pattern, n.name)
	}
	return n.answer(pattern)
}

func (n imagined) selected(selector *metav1.LabelSelector, wildcards bool) bool {
	// The cache cannot compile a selector that holds wildcards.
	if _, err := metav1.LabelSelectorAsSelector(selector); err != nil && !wildcards {
		return false
	}
	return n.answer(selector.String())
}

// actsLike reports whether every rule has the same mode as in other, in any namespace
// that could ever exist but the named one. It says no where it cannot prove yes.
func (p *Policy) actsLike(other *Policy, except string) bool {
	names := []string{""}
	var questions []string
	for _, entry := range slices.Concat(p.allOverrides(), other.allOverrides()) {
		for _, pattern := range entry.Namespaces {
			if match.IsPattern(pattern) {
				questions = append(questions, pattern)
			} else if pattern != except {
				names = append(names, pattern)
			}
		}
		if entry.NamespaceSelector != nil {
			questions = append(questions, entry.NamespaceSelector.String())
		}
	}
	slices.Sort(questions)
	slices.Sort(names)
	questions = slices.Compact(questions)
	if len(questions) > mostQuestions {
		return false
	}
	places := []place{Namespace{}}
	for _, name := range slices.Compact(names) {
		for answers := range 1 << len(questions) {
			places = append(places, imagined{name: name, questions: questions, answers: answers})
		}
	}
	for i, rule := range p.Rules {
		if slices.ContainsFunc(places, func(where place) bool { return p.ruleMode(rule, where) != other.ruleMode(other.Rules[i], where) }) {
			return false
		}
	}
	return true
}

// modeFields are the parts of a spec that say what happens to a violation, and not what is one.
var modeFields = []string{
	"validationFailureAction", "validationFailureActionOverrides", "validationActions",
	"failureAction", "failureActionOverrides", "mutateDigest",
}

// ChecksLike reports whether two specs differ in nothing but their modes, so that reports about one hold for the other.
func (p *Policy) ChecksLike(other *Policy) bool {
	return len(p.Rules) == len(other.Rules) && plan.Same(withoutModes(p.document), withoutModes(other.document))
}

func withoutModes(value json.RawMessage) json.RawMessage {
	var fields map[string]json.RawMessage
	var items []json.RawMessage
	switch {
	case json.Unmarshal(value, &fields) == nil:
		for name, field := range fields {
			fields[name] = withoutModes(field)
			if slices.Contains(modeFields, name) {
				delete(fields, name)
			}
		}
		return plan.Value(fields)
	case json.Unmarshal(value, &items) == nil:
		for i, item := range items {
			items[i] = withoutModes(item)
		}
		return plan.Value(items)
	}
	return value
}
