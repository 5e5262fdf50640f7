package cmd

import (
	"bufio"
	"cmp"
	"context"
	"errors"
	"fmt"
	"slices"
	"strings"

	"github.com/spf13/cobra"

	"github.com/kytop/kytop/kube"
	"github.com/kytop/kytop/kube/plan"
	"github.com/kytop/kytop/views"
)

// writing is a command that makes a plan and takes it down the one path: dry run, confirm, apply.
type writing struct {
	feeds kube.Feed
	// narrowed means that -n limits what is read.
	narrowed bool
	plan     func(ctx context.Context, session *kube.Session, snapshot *kube.Snapshot, args []string) (*plan.Plan, error)
	// after, if set, runs once the plan has been applied.
	after func(ctx context.Context, session *kube.Session, outcomes []plan.Outcome) error
	// problems are the unreadable sources that may have kept targets out of the plan.
	problems []kube.Problem

	dryRun, yes, force bool
	// wantsForce means that --yes alone does not accept a risk.
	wantsForce bool
	// insistsOnForce means that a yes on the terminal does not either.
	insistsOnForce bool
	// format, if set, asks for the plan's manifest on stdout and nothing else there.
	format string
}

// allowForce is for commands whose plans can have risks.
func (w *writing) allowForce(command *cobra.Command) {
	w.wantsForce = true
	command.Flags().BoolVar(&w.force, "force", false, "with --yes, accept the risks that the plan names")
}

// acceptForce is for undo and restore. Scripts run them with --yes alone, so that accepts their risks.
func acceptForce(command *cobra.Command) {
	command.Flags().Bool("force", false, "has no effect, as --yes accepts the risks that the plan names")
}

func (a *app) writeCommand(command *cobra.Command, w *writing) *cobra.Command {
	command.Flags().BoolVar(&w.dryRun, "dry-run", false, "show the plan and try it on the server, changing nothing")
	command.Flags().BoolVarP(&w.yes, "yes", "y", false, "apply without asking")
	command.RunE = func(command *cobra.Command, args []string) error {
		ctx, options := command.Context(), kube.Options{Feeds: w.feeds}
		if w.narrowed {
			options.Only = a.scope()
		}
		return a.once(ctx, options, func(session *kube.Session, snapshot *kube.Snapshot) error {
			if err := w.mayWrite(snapshot); err != nil {
				return err
			}
			p, err := w.plan(ctx, session, snapshot, args)
			if err != nil {
				return err
			}
			return cmp.Or(a.carryOut(ctx, session, p, w), a.reportProblems(w.problems))
		})
	}
	return command
}

func (w *writing) mayWrite(snapshot *kube.Snapshot) error {
	if reason := snapshot.Cluster.ReadOnly; reason != "" && !w.dryRun {
		return fmt.Errorf("read-only (%s): only --dry-run is possible", reason)
	}
	return nil
}

func (a *app) carryOut(ctx context.Context, session *kube.Session, p *plan.Plan, w *writing) error {
	review, err := session.Rehearse(ctx, p, a.progress("Dry run"))
	if err != nil {
		return err
	}
	if len(p.Steps) == 0 {
		p.Title = "Nothing to do"
	}
	if len(p.Steps) == 0 && len(w.problems) > 0 {
		p.Title += " for what could be read"
	}
	shown := review
	if w.format != "" {
		shown = withoutDiffs(*review)
	}
	a.showPlan(w, p.Title, views.Review(shown, session.Snapshot().Cluster))
	if err := a.printManifest(p, w.format); err != nil {
		return err
	}
	short := slices.ContainsFunc(p.Skipped, func(skip plan.Skip) bool { return skip.Failed })
	if w.dryRun || review.Passed() == 0 {
		a.printNote("Nothing was changed.")
		return failedIf(short || !passes(review))
	}
	if err := a.consent(ctx, p, w); err != nil {
		return err
	}
	outcomes, failures, err := a.apply(ctx, review, w)
	if err == nil && w.after != nil {
		err = w.after(ctx, session, outcomes)
	}
	return cmp.Or(err, failedIf(failures > 0 || short))
}

func failedIf(fell bool) error {
	if fell {
		return failed
	}
	return nil
}

func passes(review *kube.Review) bool {
	return !slices.ContainsFunc(review.Rehearsal, func(outcome plan.Outcome) bool { return !outcome.OK() })
}

// showPlan prints a dry run's plan as what was asked for. Otherwise it is a question, and the outcomes are the data.
func (a *app) showPlan(w *writing, title string, lines []views.Line) {
	show := a.printNote
	if w.dryRun && w.format == "" {
		show = a.printData
	}
	show(title)
	for _, line := range lines {
		show(line.String())
	}
}

func (a *app) consent(ctx context.Context, p *plan.Plan, w *writing) error {
	if err := a.confirm(ctx, p, w); err != nil {
		return err
	}
	// From here on each step's outcome has to reach the journal and the user.
	return a.ending.insist()
}

func (a *app) apply(ctx context.Context, review *kube.Review, w *writing) (outcomes []plan.Outcome, failures int, err error) {
	if outcomes, err = review.Apply(ctx, a.progress("Applying")); err != nil {
		return nil, 0, err
	}
	lines, failures := views.Outcomes(review, outcomes)
	for _, line := range lines {
		if w.format == "" {
			a.printData(line.String())
		} else {
			a.printNote(line.String())
		}
	}
	return outcomes, failures, nil
}

// withoutDiffs is for when the manifest is printed as the data. The rehearsal still names each step.
func withoutDiffs(review kube.Review) *kube.Review {
	review.Plan = new(*review.Plan)
	review.Steps = nil
	return &review
}

func (a *app) printManifest(p *plan.Plan, format string) (err error) {
	switch {
	case format == "yaml":
		_, err = fmt.Fprint(a.stdout, p.ForGit())
	case format == "json" && len(p.Steps) > 0:
		_, err = fmt.Fprintf(a.stdout, "%s\n", p.Steps[0].Manifest)
	}
	return err
}

// printData writes a line of what was asked for, to stdout.
func (a *app) printData(text string) {
	fmt.Fprintln(a.stdout, strings.TrimRight(views.Clean(text), " "))
}

func (a *app) progress(what string) func(done, of int) {
	if !isTerminal(a.stderr) {
		return nil
	}
	return func(done, of int) {
		if of > 20 {
			fmt.Fprintf(a.stderr, "%s %d/%d, ctrl+c stops\r", what, done, of)
		}
		if of > 20 && done == of {
			fmt.Fprint(a.stderr, "\x1b[K")
		}
	}
}

func (a *app) confirm(ctx context.Context, p *plan.Plan, w *writing) error {
	switch {
	case len(p.Risks) > 0 && !w.force && (w.yes && w.wantsForce || w.insistsOnForce):
		return errors.New("refused: add --force to accept the risk above")
	case w.yes:
		return nil
	case !isTerminal(a.stdin):
		return errors.New("refused: there is no terminal to ask on, so add --yes to apply or --dry-run to look")
	case p.Phrase != "":
		fmt.Fprintf(a.stderr, "\nType %s to confirm: ", views.Clean(p.Phrase))
	default:
		fmt.Fprint(a.stderr, "\nApply? [y/N] ")
	}
	typed := make(chan string, 1)
	go func() {
		line, _ := bufio.NewReader(a.stdin).ReadString('\n')
		typed <- strings.TrimSpace(line)
	}()
	select {
	case <-ctx.Done():
	case answer := <-typed:
		if confirms(answer, p.Phrase) {
			return nil
		}
	}
	return errors.New("not confirmed, so nothing was changed")
}

// confirms takes the phrase that a plan wants typed, or an empty one if a plain yes will do.
func confirms(answer, phrase string) bool {
	if phrase != "" {
		return answer == phrase
	}
	return strings.EqualFold(answer, "y") || strings.EqualFold(answer, "yes")
}
