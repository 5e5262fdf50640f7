package planner

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"slices"

	"github.com/kytop/kytop/kube/internal/api"
	"github.com/kytop/kytop/kube/internal/convert"
	"github.com/kytop/kytop/kube/internal/forecast"
	"github.com/kytop/kytop/kube/internal/lists"
	"github.com/kytop/kytop/kube/internal/state"
	"github.com/kytop/kytop/kube/plan"
	"github.com/kytop/kytop/kube/policy"
)

// CutoverFeeds are what a comparison and a cutover are worked out from.
const CutoverFeeds = ConvertFeeds | state.ImpactFeeds | state.Verdict | forecast.Feeds

// Cutover asks for an old policy or cleanup policy to be replaced by its successors.
type Cutover struct {
	// Old has no UID if it is gone already.
	Old plan.Ref
	// Force accepts changed answers to the requests that the old policy judged.
	Force bool
	// Bulk is for one cutover of many, where nobody weighs each. A risk is then an error without Force, and a rule left behind always is.
	Bulk bool
	// After are the policies whose cutovers are applied first. An exception that they share goes with the last.
	After []plan.Ref
}

// unready is the first risk of a plan, where that keeps it from being made.
func (ask Cutover) unready(p *plan.Plan) error {
	if !ask.Bulk || ask.Force || len(p.Risks) == 0 {
		return nil
	}
	return errors.New(p.Risks[0])
}

// cutover is one plan in the making.
type cutover struct {
	*Planner
	*plan.Plan
	*succession
	Cutover
	snapshot *state.Snapshot
}

// CutOver gives an old policy's successors its mode and failure policy, and removes it once they are in force.
// The plan proves itself by dry runs as it is applied.
func (pl *Planner) CutOver(ctx context.Context, ask Cutover) (*plan.Plan, error) {
	p := &plan.Plan{Title: "Cut over from " + ask.Old.String(), Again: "kytop policy cutover " + argumentOf(ask.Old)}
	old := lists.Find(pl.Snapshot().Policies, func(p *policy.Policy) bool { return p.UID == ask.Old.UID })
	var err error
	switch {
	case ask.Old.UID == "":
		err = pl.finishCutover(ctx, p, ask.Old)
	case api.IsCleaner(ask.Old):
		err = pl.cutOverCleaner(ctx, p, ask)
	case old == nil:
		err = fmt.Errorf("%s no longer exists", ask.Old)
	default:
		err = (&cutover{Planner: pl, Plan: p, Cutover: ask}).plan(ctx, old)
	}
	if err != nil {
		return nil, err
	}
	return p, ctx.Err()
}

func (c *cutover) plan(ctx context.Context, old *policy.Policy) (err error) {
	if len(state.Successors(c.Snapshot(), old)) == 0 {
		return fmt.Errorf("%s has no successor in the cluster: %s", old, c.withoutSuccessor(ctx, old))
	}
	if reason := state.PolicyEditsBlocked(c.Snapshot(), old.Ref, c.now()); reason != "" {
		return errors.New(reason)
	}
	c.snapshot = c.withInventory(ctx, old)
	if c.succession, err = c.reconcile(ctx, old); err != nil {
		return err
	}
	if c.Steps, err = c.steps(ctx, c.succession, asConverted); err != nil {
		return err
	}
	warnOfManagers(c.Plan, c.Steps)
	if err := cmp.Or(c.nameRisks(ctx), c.unready(c.Plan)); err != nil {
		return err
	}
	promotions := len(c.Steps)
	if err := c.retire(ctx); err != nil {
		return err
	}
	c.Steps[promotions].Awaits = c.awaited()
	c.Say("kytop removes the old policy only once Kyverno applies the new, and leaves it if that takes more than a minute.")
	c.addReloads(ctx, c.Plan)
	c.Guard = c.prove(ctx, promotions).rule
	warnOfRemoval(c.Plan, c.snapshot, old.Meta)
	return nil
}

// withoutSuccessor says how a policy gets one.
func (pl *Planner) withoutSuccessor(ctx context.Context, old *policy.Policy) string {
	conversion, err := pl.Convert(ctx, []plan.Ref{old.Ref})
	manual := func(item convert.Item) bool { return item.Status == convert.Manual }
	if err == nil && len(conversion.Items) > 0 && lists.All(conversion.Items, manual) {
		return conversion.Items[0].Reason + " Write one by hand."
	}
	return "first run kytop policy convert " + argumentOf(old.Ref) + " --shadow"
}

func warnOfRemoval(p *plan.Plan, snapshot *state.Snapshot, old plan.Meta) {
	if state.Frozen(snapshot, old.Ref) != "" {
		p.Warn("Undo cannot bring %s back: Kyverno %s refuses to create the old kinds.", old.Ref, snapshot.Version())
	}
	if old.Manager != "" {
		p.Warn("%s manages %s and may create it again: replace it at its source with the output of kytop policy convert.", old.Manager, old.Ref)
	}
}

func (c *cutover) awaited() (awaited []plan.Awaited) {
	for _, w := range c.wanted {
		if api.IsPolicy(w.Ref) {
			awaited = append(awaited, plan.Awaited{Policy: w.Ref, Mode: string(modeOf(w.Object))})
		}
	}
	for _, successor := range c.handwritten {
		awaited = append(awaited, plan.Awaited{Policy: successor.Ref})
	}
	return awaited
}

// retire removes the old policy, and then the exceptions that are carried over and that no other policy needs.
func (c *cutover) retire(ctx context.Context) error {
	removed := []plan.Meta{c.old.Meta}
	for _, e := range c.snapshot.Exceptions {
		if c.carries(e.Ref) && state.Outlived(c.snapshot, e, append(slices.Clone(c.After), c.old.Ref)) {
			removed = append(removed, e.Meta)
			warnIfManaged(c.Plan, e.Meta)
		}
	}
	for _, object := range removed {
		step, err := c.savedRemoval(ctx, object, "removed")
		if err != nil {
			return err
		}
		c.Steps = append(c.Steps, link([]plan.Step{step}, c.old.String())...)
	}
	return c.keepGenerated(ctx, c.Plan)
}

// carries reports whether an old exception has a twin for each rule that it names.
func (s *succession) carries(e plan.Ref) bool {
	items := s.conversion.Items
	carried := func(item convert.Item) bool { return slices.Contains(item.Carried, e) }
	lost := func(item convert.Item) bool {
		return slices.Contains(item.Stranded, e) || carried(item) && !s.converts(item.Rule)
	}
	return slices.ContainsFunc(items, carried) && !slices.ContainsFunc(items, lost)
}

func (s *succession) converts(rule string) bool {
	return slices.Contains(s.convertedRules, rule)
}

// finishCutover removes what an interrupted cutover has left of a policy that is gone.
func (pl *Planner) finishCutover(ctx context.Context, p *plan.Plan, gone plan.Ref) error {
	p.Say("%s is gone already, and its successors stand.", gone)
	for _, e := range state.LeftoverExceptions(pl.Snapshot(), gone) {
		step, err := pl.savedRemoval(ctx, e.Meta, "removed, as it is carried over and its policy is gone")
		if err != nil {
			return err
		}
		p.Steps = append(p.Steps, step)
	}
	warnOfManagers(p, p.Steps)
	return nil
}
