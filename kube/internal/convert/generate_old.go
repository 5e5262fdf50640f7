package convert

import (
	"encoding/json"
	"reflect"
	"regexp"
	"slices"
	"strings"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	"github.com/kytop/kytop/kube/internal/lists"
	"github.com/kytop/kytop/kube/internal/match"
	"github.com/kytop/kytop/kube/internal/notation"
	"github.com/kytop/kytop/kube/plan"
	"github.com/kytop/kytop/kube/policy"
)

var ownNamespace = regexp.MustCompile(`(\{\{\s*)request\.namespace(\s*\}\})`)

// oldGenerateSettings are those of a policy's spec.
type oldGenerateSettings struct {
	GenerateExisting, UseServerSideApply bool
	GenerateExistingOnPolicyUpdate       *bool
}

type oldGenerateRule struct {
	policy                 oldGenerateSettings
	Context                []match.ContextEntry
	SkipBackgroundRequests *bool
	Generate               oldGenerate
}

type oldGenerate struct {
	oldPattern
	GenerateExisting *bool
	Synchronize      bool
	Foreach          []struct {
		oldPattern
		List          string
		Context       []match.ContextEntry
		Preconditions match.Comparisons
	}
}

// oldPattern says what to generate.
type oldPattern struct {
	APIVersion, Kind, Namespace, Name string
	Data                              map[string]any
	Clone                             struct{ Namespace, Name string }
	CloneList                         struct {
		Namespace string
		Kinds     []string
		Selector  *metav1.LabelSelector
	}
}

func (g oldGenerate) patterns() []oldPattern {
	all := []oldPattern{g.oldPattern}
	for _, each := range g.Foreach {
		all = append(all, each.oldPattern)
	}
	return all
}

func (old *oldPolicy) generateRule(index int) oldGenerateRule {
	rule := oldGenerateRule{policy: old.Spec.oldGenerateSettings}
	written := string(old.writtenRules[index])
	// Only a real request for a Namespace has request.namespace. Kyverno makes up the others, when it generates again.
	kinds := old.Spec.Rules[index].Match.Kinds()
	if lists.All(kinds, func(kind string) bool { return match.ParseKind(kind).Kind == "Namespace" }) {
		written = ownNamespace.ReplaceAllString(written, "${1}request.object.metadata.name${2}")
	}
	// A field of the wrong type stays empty, and the rule is then manual for want of it.
	_ = json.Unmarshal([]byte(written), &rule)
	return rule
}

// fellowsOf lists the rules that get one successor together with a rule, in their order.
// Only a GeneratingPolicy with the old policy's name adopts its objects, so synchronized rules with the same triggers share one.
func (all conversion) fellowsOf(old *oldPolicy, index int) (fellows []int) {
	mayShare := func(i int) bool {
		return old.Rules[i].Generates.Synchronize && !strings.Contains(old.Rules[i].Name, notation.RuleSeparator)
	}
	if !mayShare(index) {
		return []int{index}
	}
	for i := range old.Rules {
		if mayShare(i) && reflect.DeepEqual(all.triggerOf(old, i), all.triggerOf(old, index)) {
			fellows = append(fellows, i)
		}
	}
	return fellows
}

// trigger is all that decides when a generate rule acts.
type trigger struct {
	match, exclude                     match.Block
	preconditions                      match.Comparisons
	context                            []match.ContextEntry
	generatesExisting, skipsBackground bool
	exceptions                         []*oldException
}

func (all conversion) triggerOf(old *oldPolicy, index int) trigger {
	rule, generate := old.Spec.Rules[index], old.generateRule(index)
	t := trigger{
		match: rule.Match, exclude: rule.Exclude, preconditions: rule.Preconditions,
		generatesExisting: generate.generatesExisting(), skipsBackground: generate.skipsBackground(),
		exceptions: lists.Filter(all.exceptions, func(e *oldException) bool { return e.names(old.Key(), rule.Name, target{}) }),
	}
	if plan.Lookup(old.writtenRules[index], "/preconditions") != nil {
		t.context = rule.Context
	}
	return t
}

// firstSynchronized is the rule whose successor takes the policy's name.
func (old *oldPolicy) firstSynchronized() int {
	return slices.IndexFunc(old.Rules, func(rule policy.Rule) bool { return rule.Generates.Synchronize })
}
