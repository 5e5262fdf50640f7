package planner

import (
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"slices"

	"github.com/kytop/kytop/kube/backup"
	"github.com/kytop/kytop/kube/exception"
	"github.com/kytop/kytop/kube/internal/api"
	"github.com/kytop/kytop/kube/internal/convert"
	"github.com/kytop/kytop/kube/internal/lists"
	"github.com/kytop/kytop/kube/internal/state"
	"github.com/kytop/kytop/kube/plan"
	"github.com/kytop/kytop/kube/policy"
	"github.com/kytop/kytop/kube/words"
)

// CutoverFeeds are what a comparison and a cutover are worked out from.
const CutoverFeeds = ConvertFeeds | state.ImpactFeeds | state.Verdict

// cutover is one plan in the making.
type cutover struct {
	*Planner
	*plan.Plan
	snapshot *state.Snapshot
	old      *policy.Policy
	awaited  []plan.Awaited
	// carried and stranded are the old exceptions.
	carried, stranded []plan.Ref
}

// Cutover gives an old policy's successors its mode and failure policy, and removes it once they are in force.
func (pl *Planner) Cutover(ctx context.Context, old *policy.Policy) (*plan.Plan, error) {
	c := &cutover{Planner: pl, Plan: &plan.Plan{Title: "Cut over from " + old.String()}, snapshot: pl.WithObjects(ctx, old), old: old}
	comparison := c.snapshot.Compare(old, pl.now())
	if len(comparison.Successors) == 0 {
		return nil, fmt.Errorf("%s has no successor in the cluster: first run kytop policy convert %s --shadow", old, old.Key())
	}
	if reason := c.snapshot.Unswitchable(comparison.Successors[0], pl.now()); reason != "" {
		return nil, errors.New(reason)
	}
	conversion, err := pl.Convert(ctx, []plan.Ref{old.Ref})
	if err != nil {
		return nil, err
	}
	if state.Frozen(c.snapshot, old.Ref) != "" {
		c.Warn("Undo cannot bring %s back: Kyverno %s refuses to create the old kinds.", old, c.snapshot.Version())
	}
	c.explain(comparison)
	for _, item := range conversion.Items {
		if err := c.promoteRule(ctx, item, comparison.Successors); err != nil {
			return nil, err
		}
	}
	if len(c.awaited) == 0 {
		return nil, fmt.Errorf("no policy in the cluster succeeds a rule that %s has now: run kytop policy convert %s --shadow again", old, old.Key())
	}
	if err := c.retire(ctx); err != nil {
		return nil, err
	}
	c.Say("kytop removes the old policy only once Kyverno applies the new, and leaves it if that takes more than a minute.")
	if old.Manager != "" {
		c.Warn("%s manages %s and may create it again: replace it at its source with the output of kytop policy convert.", old.Manager, old)
	}
	return c.Plan, nil
}

func (c *cutover) explain(comparison state.Comparison) {
	var differing []string
	for _, difference := range comparison.Differences {
		differing = append(differing, difference.Object.String())
	}
	switch {
	case comparison.Unknown != "":
		c.Risk("It is unknown whether they agree: " + comparison.Unknown + ".")
	case comparison.Differ > 0:
		c.Risk(fmt.Sprintf("Their reports %s: %s.", comparison.Headline(), words.List(slices.Compact(differing), 10)))
	default:
		c.Say("Their reports %s.", comparison.Headline())
	}
	if problems := c.snapshot.Problems(state.Exceptions, ""); len(problems) > 0 {
		c.Risk("It is unknown whether every exception is carried over: " + problems[0].String() + ".")
	}
}

// promoteRule finds the installed policy for each that the rule converts to now.
func (c *cutover) promoteRule(ctx context.Context, item convert.Item, successors []*policy.Policy) error {
	if item.Status == convert.Manual {
		c.awaitHandwritten(item, successors)
		return nil
	}
	if item.Status == convert.Differs {
		c.Warn("Rule %s is marked differs. %s", item.Rule, item.Reason)
	}
	c.carried, c.stranded = append(c.carried, item.Carried...), append(c.stranded, item.Stranded...)
	for _, wanted := range item.Objects {
		current, err := c.Env.Client.Get(ctx, wanted.Ref, "")
		if err != nil && !api.Gone(err) {
			return fmt.Errorf("cannot read %s: %w", wanted.Ref, err)
		}
		installed := err == nil && convert.SameOrigin(wanted, current)
		switch {
		case api.IsException(wanted.Ref):
			if !installed || !convert.SameChecks(wanted, current) {
				c.stranded = append(c.stranded, convert.OriginOf(wanted, item))
			}
			continue
		case !installed:
			c.Risk(fmt.Sprintf("Rule %s is left behind: %s is not installed. Running --shadow again adds it.", item.Rule, wanted.Ref))
			continue
		case !convert.SameChecks(wanted, current):
			c.Risk(fmt.Sprintf("%s is not what rule %s converts to now, so one of them has been edited since.", wanted.Ref, item.Rule))
		}
		successor, err := policy.Decode(wanted.Ref, current)
		if err != nil {
			return err
		}
		mode := convert.ModeOf(wanted)
		c.promote(successor, mode.ValidationActions, mode.FailurePolicy)
	}
	return nil
}

// awaitHandwritten takes a policy that someone wrote for the rule and annotated as its successor.
func (c *cutover) awaitHandwritten(item convert.Item, successors []*policy.Policy) {
	rule, _ := c.old.Rule(item.Rule)
	own := lists.Filter(successors, func(p *policy.Policy) bool { return p.Origin.Rule == item.Rule })
	if len(own) == 0 {
		c.Risk(fmt.Sprintf("Rule %s is left behind, and ends with the old policy. %s", item.Rule, item.Reason))
	}
	for _, successor := range own {
		c.Risk(fmt.Sprintf("%s was written by hand for rule %s. Its mode is left as it is, %s, and the rule's is %s. Its exceptions are not checked.",
			successor, item.Rule, successor.Mode(), c.old.RuleMode(rule)))
		c.awaited = append(c.awaited, plan.Awaited{Policy: successor.Ref})
	}
}

func (c *cutover) promote(successor *policy.Policy, actions []string, failurePolicy string) {
	step := plan.Edit(successor.Meta)
	document := plan.Value(map[string]json.RawMessage{"spec": successor.Field("/spec")})
	step.Set(document, "/spec/validationActions", plan.Value(actions))
	step.Set(document, "/spec/failurePolicy", plan.Value(failurePolicy))
	mode := policy.Audit
	if slices.Contains(actions, "Deny") {
		mode = policy.Enforce
	}
	c.awaited = append(c.awaited, plan.Awaited{Policy: successor.Ref, Mode: string(mode)})
	if len(step.Changes) > 0 {
		step.Summary, step.Linked = fmt.Sprintf("%s, with failurePolicy %s", mode, failurePolicy), true
		c.Steps = append(c.Steps, step)
		state.WarnIfManaged(c.Plan, successor.Meta)
	}
}

// retire removes the old policy, and then the exceptions that nothing else needs. Each keeps a copy for undo.
func (c *cutover) retire(ctx context.Context) error {
	removed := []plan.Meta{c.old.Meta}
	for _, e := range c.snapshot.Exceptions {
		switch {
		case slices.Contains(c.stranded, e.Ref):
			c.Risk(fmt.Sprintf("%s is not carried over, so what it exempts may be refused.", e.Ref))
		case slices.Contains(c.carried, e.Ref) && onlyFor(e, c.old):
			removed = append(removed, e.Meta)
		}
	}
	for i, object := range removed {
		step, err := c.removal(ctx, object)
		if err != nil {
			return err
		}
		if i == 0 {
			step.Awaits = c.awaited
		} else {
			state.WarnIfManaged(c.Plan, object)
		}
		c.Steps = append(c.Steps, step)
	}
	return nil
}

func onlyFor(e *exception.Exception, old *policy.Policy) bool {
	return lists.All(e.Policies(), func(name string) bool { return name == old.Key() })
}

func (c *cutover) removal(ctx context.Context, object plan.Meta) (plan.Step, error) {
	raw, err := c.Env.Client.Get(ctx, object.Ref, "")
	if err != nil {
		return plan.Step{}, fmt.Errorf("cannot read %s: %w", object.Ref, err)
	}
	if !plan.Same(plan.Lookup(raw, "/metadata/generation"), plan.Value(object.Generation)) {
		return plan.Step{}, fmt.Errorf("%s has just been edited: try again", object.Ref)
	}
	step := plan.Step{Verb: plan.Delete, Object: object.Ref, Manager: object.Manager, Summary: "removed", Linked: true}
	if err := json.Unmarshal(plan.Lookup(raw, "/metadata/resourceVersion"), &step.ResourceVersion); err != nil {
		return step, err
	}
	step.Manifest, err = backup.Authored(raw)
	return step, err
}
