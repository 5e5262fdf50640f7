package cmd

import (
	"cmp"
	"context"
	"fmt"
	"slices"

	"github.com/spf13/cobra"

	"github.com/kytop/kytop/kube"
	"github.com/kytop/kytop/kube/plan"
	"github.com/kytop/kytop/kube/unstable"
	"github.com/kytop/kytop/kube/words"
	"github.com/kytop/kytop/views"
)

func (a *app) cutoverCommand() *cobra.Command {
	var all bool
	command := &cobra.Command{
		Use: "cutover [KIND/]NAME | --all", Short: "Let an old policy's shadow take over, and then remove the old one", Args: nameOrAll(&all),
		Long: "Give the new policies the old one's mode and failure policy, wait until Kyverno applies them, and only then remove the old one.\n" +
			"It sends the same dry runs before and after, and puts everything back if an answer changes.\n" +
			"It needs --force unless their reports agree, every rule has a successor and every exception is carried over.",
		Example: examples("kytop policy cutover require-owner --dry-run", "kytop policy cutover --all"),
	}
	w := &writing{feeds: kube.CutoverFeeds, insistsOnForce: true}
	w.plan = func(ctx context.Context, session *kube.Session, snapshot *kube.Snapshot, args []string) (*plan.Plan, error) {
		old, err := unstable.FindOriginal(snapshot, args[0], a.scope())
		if err != nil {
			return nil, err
		}
		return session.PlanCutoverOf(ctx, kube.Cutover{Old: old, Force: w.force})
	}
	command.Flags().BoolVar(&w.force, "force", false, "accept the risks that the plan names, and changed answers to requests that the old policy judged")
	command.Flags().BoolVar(&all, "all", false, allOriginals+", as far as they are ready")
	one := a.writeCommand(command, w).RunE
	command.RunE = func(command *cobra.Command, args []string) error {
		if !all {
			return one(command, args)
		}
		ctx := command.Context()
		return a.once(ctx, kube.Options{Feeds: w.feeds}, func(session *kube.Session, snapshot *kube.Snapshot) error {
			if err := w.mayWrite(snapshot); err != nil {
				return err
			}
			c := &cuttingAll{app: a, session: session, writing: w}
			return cmp.Or(c.run(ctx), a.reportProblems(snapshot.Problems(kube.Policies|kube.Cleaners, a.scope())))
		})
	}
	return command
}

// cuttingAll is cutover --all. Each policy has a plan of its own, so that it is proved, taken back and undone alone.
type cuttingAll struct {
	*app
	session *kube.Session
	writing *writing
	ready   []*kube.Review
	// left has a line for each policy that is not cut over. Failures counts those among them that should have been.
	left     []string
	failures int
}

func (c *cuttingAll) run(ctx context.Context) error {
	if err := c.planEach(ctx); err != nil {
		return err
	}
	c.showEach()
	if c.writing.dryRun || len(c.ready) == 0 {
		c.summarize(fmt.Sprintf("Ready: %s.", words.Count(len(c.ready), "policy")))
		c.printNote("Nothing was changed.")
		return failedIf(c.failures > 0)
	}
	c.printNote("")
	c.printNote(fmt.Sprintf("Ready: %s. Left as they are: %d.", words.Count(len(c.ready), "policy"), len(c.left)))
	if err := c.consent(ctx, &plan.Plan{}, c.writing); err != nil {
		return err
	}
	done := 0
	for _, review := range c.ready {
		if c.applyOne(ctx, review) {
			done++
		}
	}
	c.summarize(fmt.Sprintf("Cut over: %s.", words.Count(done, "policy")))
	return failedIf(c.failures > 0)
}

func (c *cuttingAll) planEach(ctx context.Context) error {
	snapshot := c.session.Snapshot()
	ask := kube.Cutover{Force: c.writing.force, Bulk: true}
	olds := slices.Concat(unstable.Originals(snapshot, c.scope()), unstable.Unfinished(snapshot, c.scope()))
	for _, ask.Old = range olds {
		p, unready := c.session.PlanCutoverOf(ctx, ask)
		if ctx.Err() != nil {
			return ctx.Err()
		}
		if unready != nil {
			c.left = append(c.left, fmt.Sprintf("%s: %s", ask.Old.Key(), unready))
			continue
		}
		review, err := c.session.Rehearse(ctx, p, nil)
		if err != nil {
			return err
		}
		refused := slices.IndexFunc(review.Rehearsal, func(outcome plan.Outcome) bool { return !outcome.OK() && outcome.Status != plan.Cancelled })
		if refused >= 0 {
			c.fail(fmt.Sprintf("%s: the dry run fails: %s", ask.Old.Key(), review.Rehearsal[refused].Detail))
			continue
		}
		c.ready, ask.After = append(c.ready, review), append(ask.After, ask.Old)
	}
	return nil
}

func (c *cuttingAll) fail(line string) { c.left, c.failures = append(c.left, line), c.failures+1 }

func (c *cuttingAll) showEach() {
	for i, review := range c.ready {
		title, lines := review.Title, views.Review(review, c.session.Snapshot().Cluster)
		// The lines before the first empty one name the cluster.
		if i > 0 {
			c.showPlan(c.writing, "", nil)
			lines = lines[slices.IndexFunc(lines, func(line views.Line) bool { return len(line) == 0 }):]
		}
		c.showPlan(c.writing, title, lines)
	}
}

func (c *cuttingAll) applyOne(ctx context.Context, review *kube.Review) (done bool) {
	if ctx.Err() != nil {
		c.fail(review.Title + " was not started: run the command again")
		return false
	}
	c.printData("")
	c.printData(review.Title)
	_, failures, err := c.apply(ctx, review, c.writing)
	switch {
	case err != nil:
		c.fail(review.Title + " has failed: " + err.Error())
	case failures > 0:
		c.fail(review.Title + " has failed: see above")
	}
	return err == nil && failures == 0
}

func (c *cuttingAll) summarize(headline string) {
	c.printData("")
	c.printData(fmt.Sprintf("%s Left as they are: %d.", headline, len(c.left)))
	for _, line := range c.left {
		c.printData("  " + line)
	}
}
