package policy

import (
	"cmp"
	"encoding/json"
	"fmt"
	"slices"
	"strings"

	"github.com/kytop/kytop/kube/plan"
)

const specAction = "/spec/validationFailureAction"

// Request asks for a mode: for the whole policy, or narrowed to one rule, one namespace or both.
type Request struct {
	To   Mode
	Rule string
	In   *Namespace
}

// Switch patches the fields that decide the mode, and nothing else. It also returns
// the policy as it would then be. A step without changes means there is nothing to do.
func (p *Policy) Switch(request Request) (plan.Step, *Policy, error) {
	step := plan.Edit(p.Meta)
	rules, err := p.chosenRules(request.Rule)
	switch {
	case err != nil:
	case request.In != nil && request.In.Name != p.Namespace:
		err = p.overrideIn(&step, rules, request)
	case !p.Legacy():
		p.switchActions(&step, request.To)
	default:
		p.switchRules(&step, rules, request)
	}
	if err != nil {
		return plan.Step{}, nil, err
	}
	after, err := p.patched(&step)
	return step, after, err
}

func (p *Policy) chosenRules(name string) ([]int, error) {
	var chosen []int
	var names []string
	for i, rule := range p.Rules {
		if rule.Judges() {
			names = append(names, rule.Name)
			if name == "" || name == rule.Name {
				chosen = append(chosen, i)
			}
		}
	}
	switch {
	case len(names) == 0:
		return nil, fmt.Errorf("%s has no mode: it %s", p, p.Summary())
	case name != "" && !p.Legacy():
		return nil, fmt.Errorf("a %s has no rules: switch the whole policy", p.Kind)
	case len(chosen) == 0:
		return nil, fmt.Errorf("%s has no validating rule %q: it has %s", p, name, strings.Join(names, ", "))
	}
	return chosen, nil
}

// switchActions never writes Deny beside Warn, which a generated binding would be refused for.
func (p *Policy) switchActions(step *plan.Step, to Mode) {
	if p.Mode() == to {
		return
	}
	actions := slices.DeleteFunc(slices.Clone(p.actions), func(action string) bool {
		return action == "Deny" || action == "Warn" && to == Enforce
	})
	switch {
	case to == Enforce:
		actions = append(actions, "Deny")
	case !slices.Contains(actions, "Audit"):
		actions = append(actions, "Audit")
	}
	step.Set(p.document, "/spec/validationActions", plan.Value(actions))
}

// switchRules adds a per-rule field only when one rule was asked for, since CRDs before 1.13 lack them.
func (p *Policy) switchRules(step *plan.Step, rules []int, request Request) {
	to := request.To
	decide := func(path, own string) {
		switch {
		case modeOf(enforces(cmp.Or(own, p.action))) == to:
		case own != "" || request.Rule != "":
			step.Set(p.document, path+"/failureAction", plan.Value(to))
		case !slices.ContainsFunc(step.Changes, func(c plan.Change) bool { return c.Path == specAction }):
			step.Set(p.document, specAction, plan.Value(to))
		}
	}
	for _, i := range rules {
		rule := p.Rules[i]
		if rule.Job == Validates {
			decide(rulePath(i)+"/validate", rule.action)
		}
		for j, image := range rule.images {
			path := fmt.Sprintf("%s/verifyImages/%d", rulePath(i), j)
			decide(path, image.FailureAction)
			if to == Audit && onByDefault(image.MutateDigest) {
				step.Set(p.document, path+"/mutateDigest", plan.Value(false))
			}
		}
	}
}

func rulePath(index int) string { return fmt.Sprintf("/spec/rules/%d", index) }

// patched anchors the step to the names of the rules it touches, so that its undo
// notices reordered rules, and returns the policy that it leads to.
func (p *Policy) patched(step *plan.Step) (*Policy, error) {
	step.Anchors = nil
	for i, rule := range p.Rules {
		if slices.ContainsFunc(step.Changes, func(c plan.Change) bool { return strings.HasPrefix(c.Path, rulePath(i)+"/") }) {
			step.Anchors = append(step.Anchors, plan.Field{Path: rulePath(i) + "/name", Value: plan.Value(rule.Name)})
		}
	}
	return p.After(*step)
}

// Field is the value at a JSON pointer into the policy's spec, or nil.
func (p *Policy) Field(path string) json.RawMessage { return plan.Lookup(p.document, path) }

// After is the policy that a step's changes to its spec lead to.
func (p *Policy) After(step plan.Step) (*Policy, error) {
	step.Parents = nil
	step.Changes = slices.DeleteFunc(slices.Clone(step.Changes), func(c plan.Change) bool { return !strings.HasPrefix(c.Path, "/spec") })
	document, err := step.Preview(p.document)
	if err != nil {
		return nil, fmt.Errorf("%s cannot be patched: %w", p, err)
	}
	after, err := Decode(p.Ref, document)
	if err != nil {
		return nil, err
	}
	after.Meta = p.Meta
	after.Native = p.Native
	after.Ready = p.Ready
	after.Unreported = p.Unreported
	after.Writes = p.Writes
	after.Origin = p.Origin
	after.running, after.resolvers = p.running, p.resolvers
	// An annotation can narrow autogen, and only the spec was decoded again.
	if slices.EqualFunc(after.Rules, p.Rules, func(a, b Rule) bool { return slices.Equal(a.Targets, b.Targets) }) {
		for i, rule := range p.Rules {
			after.Rules[i].Scope.Controllers = rule.Scope.Controllers
		}
	}
	return after, nil
}
