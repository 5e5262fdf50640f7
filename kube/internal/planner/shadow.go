package planner

import (
	"context"
	"errors"
	"fmt"
	"slices"
	"strings"

	"github.com/kytop/kytop/kube/internal/api"
	"github.com/kytop/kytop/kube/internal/convert"
	"github.com/kytop/kytop/kube/internal/lists"
	"github.com/kytop/kytop/kube/internal/notation"
	"github.com/kytop/kytop/kube/internal/state"
	"github.com/kytop/kytop/kube/plan"
	"github.com/kytop/kytop/kube/policy"
	"github.com/kytop/kytop/kube/words"
)

// Shadow installs the conversions of old policies beside them, in Audit and with failurePolicy Ignore, so that they can block nothing.
// It brings earlier ones up to date. Among several policies, one that cannot have a shadow does not hold back the others.
func (pl *Planner) Shadow(ctx context.Context, olds []*policy.Policy) (*plan.Plan, convert.Conversion, error) {
	snapshot := new(*pl.Snapshot())
	if _, served := state.CatalogOf(snapshot).Find(api.CELGroup, "validatingpolicies"); !served {
		return nil, convert.Conversion{}, errors.New("this cluster does not serve ValidatingPolicies: upgrade Kyverno first")
	}
	result := &plan.Plan{Title: "Shadow " + words.Count(len(olds), "policy"), Again: "the same command again"}
	if len(olds) == 1 {
		result.Title = "Shadow " + olds[0].String()
	}
	var all convert.Conversion
	for _, old := range olds {
		s, err := pl.on(snapshot).reconcile(ctx, old)
		if err == nil {
			all.Items, all.Notes = append(all.Items, s.conversion.Items...), s.conversion.Notes
			all.LeftOut = append(all.LeftOut, s.conversion.LeftOut...)
			err = pl.shadow(ctx, result, s)
		}
		switch {
		case err == nil:
			// The next policy must find these names taken.
			snapshot.Policies = slices.Concat(snapshot.Policies, s.newPolicies())
		case len(olds) == 1, ctx.Err() != nil:
			return nil, all, err
		default:
			result.Fail(old.Ref, err.Error())
		}
	}
	for _, note := range notesOf(all.Items) {
		result.Say("%s", note)
	}
	if len(result.Steps) > 0 {
		explainShadows(result, olds)
		warnOfSuccession(result, snapshot, olds)
	}
	pl.addReloads(ctx, result)
	return result, all, nil
}

// notesOf says each note once, with the rules that have it.
func notesOf(items []convert.Item) []string {
	var notes []string
	rules := map[string][]string{}
	for _, item := range items {
		for _, note := range item.Notes {
			if rules[note] == nil {
				notes = append(notes, note)
			}
			rules[note] = append(rules[note], item.Rule)
		}
	}
	return lists.Map(notes, func(note string) string {
		if len(rules[note]) == 1 {
			return "Rule " + rules[note][0] + ": " + note
		}
		return "Rules " + strings.Join(rules[note], ", ") + ": " + note
	})
}

func explainShadows(result *plan.Plan, olds []*policy.Policy) {
	if slices.ContainsFunc(olds, func(p *policy.Policy) bool { return !lists.All(p.Rules, policy.Rule.Judges) }) {
		result.Say("A new policy that mutates or generates does nothing yet, as its match condition %s is false.", notation.ShadowCondition)
	}
	if !slices.ContainsFunc(olds, func(p *policy.Policy) bool { return slices.ContainsFunc(p.Rules, policy.Rule.Judges) }) {
		result.Say("The old ones go on as they are. Next, run kytop policy compare, and then kytop policy cutover.")
		return
	}
	result.Say("The new policies only report: they are in Audit with failurePolicy Ignore. The old ones go on as they are.")
	result.Say("Kyverno scans them within about a minute. Then run kytop policy compare, and kytop policy cutover when they agree.")
}

func (pl *Planner) shadow(ctx context.Context, result *plan.Plan, s *succession) error {
	s.explain(result)
	steps, err := pl.steps(ctx, s, convert.AsShadow)
	if err != nil {
		return err
	}
	// A successor that has been promoted is no shadow any more, and may be relied on.
	promoted := lists.Filter(state.Successors(pl.Snapshot(), s.old), func(p *policy.Policy) bool {
		acts := !p.Rules[0].Judges() && !state.Dormant(p)
		return (p.Blocks() || acts) && !slices.Contains(s.handwritten, p)
	})
	if len(promoted) > 0 {
		reason := fmt.Sprintf("%s is in force already, so it is no shadow: kytop policy cutover %s goes on from there", promoted[0], argumentOf(s.old.Ref))
		if slices.ContainsFunc(steps, changesChecks) {
			result.Fail(s.old.Ref, reason)
		} else {
			result.Skip(s.old.Ref, reason)
		}
		return nil
	}
	result.Steps = append(result.Steps, steps...)
	for _, w := range s.wanted {
		if !slices.ContainsFunc(steps, func(step plan.Step) bool { return step.Object.String() == w.String() }) {
			result.Skip(w.Ref, "it is installed already")
		}
	}
	for _, successor := range s.handwritten {
		result.Skip(successor.Ref, "it was written by hand for rule "+successor.Origin.Rule)
	}
	warnOfManagers(result, steps)
	return nil
}

// changesChecks is false for a step that changes only a mode or metadata.
func changesChecks(step plan.Step) bool {
	return step.Verb != plan.Patch || step.Changes[0].Path == specPath
}

// argumentOf is how a command names an object of the old kinds.
func argumentOf(old plan.Ref) string { return words.Join(" -n ", old.Name, old.Namespace) }

func (s *succession) explain(result *plan.Plan) {
	for _, item := range s.conversion.Items {
		if item.Status != convert.Exact && !s.byHand(item.Rule) {
			result.Warn("Rule %s of %s is marked %s. %s", item.Rule, item.Source, item.Status, item.Reason)
		}
	}
	for _, passedOver := range s.conversion.LeftOut {
		result.Say("%s", passedOver)
	}
}

func (s *succession) byHand(rule string) bool {
	return slices.ContainsFunc(s.handwritten, func(p *policy.Policy) bool { return notation.NamesRule(p.Origin.Rule, rule) })
}

// newPolicies are the successors that are yet to be created.
func (s *succession) newPolicies() (policies []*policy.Policy) {
	for _, w := range s.wanted {
		if p, err := policy.Decode(w.Ref, w.Manifest); err == nil && w.current == nil && api.IsPolicy(w.Ref) {
			policies = append(policies, p)
		}
	}
	return policies
}

func warnOfManagers(result *plan.Plan, steps []plan.Step) {
	for _, step := range steps {
		warnIfManaged(result, plan.Meta{Ref: step.Object, Manager: step.Manager})
	}
}

func warnOfSuccession(result *plan.Plan, snapshot *state.Snapshot, olds []*policy.Policy) {
	if problems := snapshot.Problems(state.Exceptions, ""); len(problems) > 0 {
		result.Warn("Some exceptions may not be carried over, as they cannot all be read: %s.", problems[0])
	}
	for _, old := range olds {
		if old.Manager != "" {
			result.Warn("%s manages %s and knows nothing of its successors: before the cutover, put the output of kytop policy convert at its source.",
				old.Manager, old)
		}
	}
}
