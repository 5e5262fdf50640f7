// Package generated finds what generate rules have made, what they should have, and why they have not. It only reads.
package generated

import (
	"cmp"
	"encoding/json"
	"regexp"
	"slices"
	"strconv"

	"github.com/kytop/kytop/kube/internal/api"
	"github.com/kytop/kytop/kube/internal/expr"
	"github.com/kytop/kytop/kube/internal/lists"
	"github.com/kytop/kytop/kube/internal/match"
	"github.com/kytop/kytop/kube/internal/reach"
	"github.com/kytop/kytop/kube/internal/state"
	"github.com/kytop/kytop/kube/plan"
	"github.com/kytop/kytop/kube/policy"
)

// The labels by which Kyverno finds what a rule has generated.
const (
	PolicyLabel    = "generate.kyverno.io/policy-name"
	NamespaceLabel = "generate.kyverno.io/policy-namespace"
	RuleLabel      = "generate.kyverno.io/rule-name"

	triggerLabel = "generate.kyverno.io/trigger-"
)

// Rule is a generate rule, or a GeneratingPolicy.
type Rule struct {
	Policy *policy.Policy
	policy.Rule
}

// RulesOf leaves out the shadows, which take no request.
func RulesOf(policies []*policy.Policy) (rules []Rule) {
	for _, p := range policies {
		for _, rule := range p.Rules {
			if rule.Job == policy.Generates && !state.Dormant(p) {
				rules = append(rules, Rule{Policy: p, Rule: rule})
			}
		}
	}
	return rules
}

func (r Rule) String() string {
	if !r.Policy.Legacy() {
		return r.Policy.String()
	}
	return "rule " + r.Name + " of " + r.Policy.String()
}

// field reads a part of an old rule's generate.
func (r Rule) field(path string) json.RawMessage {
	index := slices.IndexFunc(r.Policy.Rules, func(each policy.Rule) bool { return each.Name == r.Name })
	return r.Policy.Field("/spec/rules/" + strconv.Itoa(index) + "/generate" + path)
}

func isOn(value json.RawMessage) bool { return plan.Same(value, plan.Value(true)) }

// Synchronizes reports whether Kyverno restores the rule's objects.
func (r Rule) Synchronizes() bool {
	return r.Generates.Synchronize || isOn(r.Policy.Field("/spec/evaluation/synchronize/enabled"))
}

// takesExisting reports whether the rule is also applied to the triggers that were there before it.
func (r Rule) takesExisting() bool {
	if !r.Policy.Legacy() {
		return isOn(r.Policy.Field("/spec/evaluation/generateExisting/enabled"))
	}
	if own := r.field("/generateExisting"); own != nil {
		return isOn(own)
	}
	return isOn(r.Policy.Field("/spec/generateExisting"))
}

// HasMade goes by an object's labels. Those of a GeneratingPolicy name no rule, and it may have adopted an old rule's.
func (r Rule) HasMade(labels map[string]string) bool {
	return labels[PolicyLabel] == r.Policy.Name &&
		(!r.Policy.Legacy() || labels[NamespaceLabel] == r.Policy.Namespace && cmp.Or(labels[RuleLabel], r.Name) == r.Name)
}

// expected names the objects that the rule makes for a trigger. It reports false if it cannot name them all.
func (r Rule) expected(trigger reach.Request, read expr.Reader) (objects []plan.Ref, known bool) {
	if trigger.Object == nil {
		return nil, false
	}
	if r.Policy.Legacy() {
		var written struct{ APIVersion, Kind, Namespace, Name string }
		if json.Unmarshal(r.field(""), &written) != nil || written.Kind == "" {
			return nil, false
		}
		parts, known := expr.FillTexts([]string{written.APIVersion, written.Kind, written.Namespace, written.Name}, r.Scope.Context, trigger.Subject)
		if !known || parts[3] == "" {
			return nil, false
		}
		return []plan.Ref{{APIVersion: parts[0], Kind: parts[1], Namespace: parts[2], Name: parts[3]}}, true
	}
	var spec struct {
		Variables []match.Expression
		Generate  []match.Expression
	}
	if json.Unmarshal(r.Policy.Field("/spec"), &spec) != nil {
		return nil, false
	}
	expressions := lists.Map(spec.Generate, func(each match.Expression) string { return each.Expression })
	return expr.Generated(spec.Variables, expressions, r.Policy.Namespace, expr.NewScene(expr.Admission{Subject: trigger.Subject}, read))
}

var word = regexp.MustCompile(`\w+`)

// types are those that the rule may make. For a GeneratingPolicy they are all that it mentions, and where none is named, all that there are.
func (r Rule) types(catalog *api.Catalog) []api.Resource {
	named := catalog.Selected(r.Generates.Targets)
	if !r.Policy.Legacy() {
		mentioned := word.FindAllString(string(slices.Concat(r.Policy.Field("/spec/variables"), r.Policy.Field("/spec/generate"))), -1)
		named = lists.Filter(catalog.Sweepable(), func(each api.Resource) bool {
			return slices.Contains(mentioned, each.Kind) || slices.Contains(mentioned, each.Resource)
		})
	}
	if len(named) == 0 {
		return catalog.Sweepable()
	}
	return named
}
