package uses

import (
	"encoding/json"
	"regexp"
	"slices"
	"strings"

	"github.com/kytop/kytop/kube/internal/match"
	"github.com/kytop/kytop/kube/internal/podspec"
)

type celExpression struct{ Expression string }

type celSpec struct {
	Variables, MatchConditions []match.Expression
	Validations, Generate      []celExpression
	Mutations                  []struct{ ApplyConfiguration, JSONPatch celExpression }

	MatchConstraints       match.Constraints
	TargetMatchConstraints struct {
		match.Constraints
		Expression string
	}
	Evaluation struct {
		MutateExisting     struct{ Enabled bool }
		UseServerSideApply bool
	}
}

// OfCELPolicy reads the spec of a policies.kyverno.io kind, which is in a namespace or in none.
func OfCELPolicy(raw json.RawMessage, namespace string) Rule {
	var spec celSpec
	// The CRD has checked the types, and a part that does not fit is only left out.
	_ = json.Unmarshal(raw, &spec)
	rule, stage := Rule{TellsOperations: tellsOperations.Match(raw)}, Judging
	hasTargets := len(spec.TargetMatchConstraints.ResourceRules) > 0 || spec.TargetMatchConstraints.Expression != ""
	if hasTargets || len(spec.Generate) > 0 {
		stage = InBackground
	}
	evaluated := spec.evaluated()
	for _, expression := range evaluated {
		rule.Registry = rule.Registry || strings.Contains(expression, "etMetadata(")
		for _, lookup := range lookupsIn(expression, namespace) {
			lookup.Stage = stage
			rule.Lookups = append(rule.Lookups, lookup)
		}
	}
	if spec.Evaluation.MutateExisting.Enabled {
		rule.addCELTargets(spec, namespace)
	}
	if hasTargets || slices.ContainsFunc(evaluated, tellsOperations.MatchString) {
		return rule
	}
	for _, mutation := range spec.Mutations {
		if tree := parse(mutation.ApplyConfiguration.Expression); tree != nil {
			rule.Immutable = append(rule.Immutable, podspec.OfApplyConfiguration(tree, spec.Evaluation.UseServerSideApply)...)
		}
		if tree := parse(mutation.JSONPatch.Expression); tree != nil {
			rule.Immutable = append(rule.Immutable, podspec.OfCELPatch(tree)...)
		}
	}
	return rule
}

var variableName = regexp.MustCompile(`\bvariables\.\??(\w+)`)

// evaluated lists the expressions that do the policy's work, and the variables that they lead to. The others are never evaluated.
func (s celSpec) evaluated() []string {
	var expressions []string
	read := map[string]bool{}
	add := func(expression string) {
		expressions = append(expressions, expression)
		for _, found := range variableName.FindAllStringSubmatch(expression, -1) {
			read[found[1]] = true
		}
	}
	for _, each := range slices.Concat(s.Validations, s.Generate) {
		add(each.Expression)
	}
	for _, mutation := range s.Mutations {
		add(mutation.ApplyConfiguration.Expression + mutation.JSONPatch.Expression)
	}
	for _, variable := range slices.Backward(s.Variables) {
		if read[variable.Name] {
			add(variable.Expression)
		}
	}
	return expressions
}

func (r *Rule) addCELTargets(spec celSpec, namespace string) {
	targets := spec.TargetMatchConstraints.Constraints
	if len(targets.ResourceRules) == 0 {
		targets = spec.MatchConstraints
	}
	// These decide where it lists and writes, and a Role may be enough there.
	if spec.TargetMatchConstraints.Expression != "" || targets.NamespaceSelector.Size() > 0 {
		return
	}
	for _, target := range targets.Targets() {
		patched := Objects{Type: target, Namespace: namespace}
		r.Patched = append(r.Patched, patched)
		r.Lookups = append(r.Lookups, Lookup{Objects: patched, Verbs: list, Stage: InBackground, For: "its targets"})
	}
}
