package cmd

import (
	"context"
	"errors"
	"fmt"
	"iter"
	"slices"
	"strings"
	"time"

	"github.com/spf13/cobra"

	"github.com/kytop/kytop/cmd/internal/printer"
	"github.com/kytop/kytop/kube"
	"github.com/kytop/kytop/kube/doctor"
	"github.com/kytop/kytop/kube/report"
	"github.com/kytop/kytop/kube/unstable"
	"github.com/kytop/kytop/views"
)

// listing is a command that prints a sheet.
type listing struct {
	format string
	query  views.Query
	// failOn is one of severities, which are listed worst first.
	failOn     string
	severities []string
	// failOnVerdicts are those that make get health exit 2.
	failOnVerdicts []string
	probe          bool
	// window is how long traffic is measured.
	window time.Duration
	// readsAll means that -n narrows the rows and not what is read.
	readsAll bool
	// perWorkload asks for the dashboard's rows, in place of one for each result or Event.
	perWorkload bool
	// tablesRollUp means that a table has those rows unasked. The formats that scripts read do not.
	tablesRollUp bool
	// since names an earlier export, which is read into earlier.
	since   string
	earlier *unstable.Export
}

func (l *listing) tabular() bool { return l.format == "table" || l.format == "wide" }

func (l *listing) raw() bool {
	return l.query.By == "" && !l.perWorkload && (!l.tablesRollUp || !l.tabular())
}

func (l *listing) gates() bool { return l.failOn != "" || len(l.failOnVerdicts) > 0 }

func (l *listing) allowProbe(command *cobra.Command) {
	command.Flags().BoolVar(&l.probe, "probe", false, "send a dry run through the webhooks, even if nothing puts them in doubt")
}

func (l *listing) addFlags(command *cobra.Command) {
	l.format = "table"
	choiceFlag(command, &l.format, "output", "o", "the format", printer.Formats()...)
	command.Flags().StringVar(&l.query.Filter, "filter", "", "fuzzy words and fields, as in the dashboard: 'ns:team-a !kind:Job'")
	command.Flags().StringVar(&l.query.Sort, "sort", "", "a field to sort by")
	if l.severities != nil {
		choiceFlag(command, &l.failOn, "fail-on", "", "exit 2 on a finding of this severity or worse", l.severities...)
	}
}

func (a *app) listCommand(pane *views.Pane, l *listing) *cobra.Command {
	return &cobra.Command{
		Use: pane.Name, Short: "Print " + pane.Help, Args: cobra.NoArgs,
		RunE: func(command *cobra.Command, _ []string) error { return a.list(command.Context(), pane, l) },
	}
}

func (a *app) list(ctx context.Context, pane *views.Pane, l *listing) error {
	options := kube.Options{Feeds: pane.Needs | pane.Uses | kube.Namespaces, Labels: l.query.NeedsLabels()}
	options.Measuring = kube.Measuring{Window: l.window, Progress: a.measuring()}
	if l.probe {
		options.Probing = kube.ProbeAlways
	}
	if l.query.Uninstalled {
		options.Feeds = doctor.RemovalFeeds
	}
	if !pane.Global && !l.readsAll {
		options.Only = a.scope()
	}
	return a.once(ctx, options, func(session *kube.Session, snapshot *kube.Snapshot) error {
		in := views.Input{Snapshot: snapshot, Query: l.query, Now: session.Now(), Printed: true, Since: l.earlier}
		in.Namespace = a.scope()
		in.Raw = l.raw()
		in.EffectiveIn = cleanName(in.EffectiveIn)
		for _, mistake := range a.mistyped(pane, in) {
			if l.gates() {
				return errors.New(mistake + ", so --fail-on would pass whatever the cluster holds")
			}
			a.printNote("warning: " + mistake)
		}
		if l.format == "markdown" {
			in.Diagnoser = new(func(faults []*report.Finding) []kube.Diagnosis { return session.Diagnose(ctx, faults) })
		}
		if err := a.print(pane.Build(in), in, l); err != nil {
			return err
		}
		if slices.Contains(l.failOnVerdicts, snapshot.Health(in.Now).Verdict) {
			return findings
		}
		return nil
	})
}

// mistyped lists the names on the command line that name nothing in the cluster.
func (a *app) mistyped(pane *views.Pane, in views.Input) []string {
	if in.Uninstalled {
		return nil
	}
	mistakes := pane.Mistyped(in)
	if _, found := in.Exclusion(a.kyvernoNamespace); a.kyvernoNamespace != "" && !found && in.Live(kube.Namespaces) {
		mistakes = append(mistakes, fmt.Sprintf("there is no namespace %q", a.kyvernoNamespace))
	}
	return mistakes
}

// reportProblems makes the answer count as incomplete if there are any.
func (a *app) reportProblems(problems []kube.Problem) error {
	for _, problem := range problems {
		a.printNote("incomplete: " + problem.String())
	}
	if len(problems) > 0 {
		return incomplete
	}
	return nil
}

func gatedSeverities(sheet *views.Sheet) iter.Seq[string] {
	if sheet.Counted != nil {
		return sheet.Counted
	}
	return func(yield func(string) bool) {
		for row := 0; row < sheet.Len && yield(sheet.Severity(row)); row++ {
		}
	}
}

// print writes the data to stdout and everything else to stderr, and works out the exit status.
func (a *app) print(sheet *views.Sheet, in views.Input, l *listing) error {
	if sheet.Err != nil {
		return sheet.Err
	}
	tabular := l.tabular()
	if tabular && sheet.Headline != "" {
		for line := range strings.SplitSeq(sheet.Headline, "\n") {
			fmt.Fprintln(a.stdout, views.Clean(line))
		}
		fmt.Fprintln(a.stdout)
	}
	if err := printer.Print(a.stdout, l.format, sheet, in); err != nil {
		return err
	}
	if tabular {
		for _, note := range sheet.Notes {
			a.printNote(note.String())
		}
	}
	if tabular && sheet.Len == 0 && sheet.Empty != "" {
		a.printNote(sheet.Empty)
	}
	for _, caveat := range sheet.Caveats {
		a.printNote("note: " + caveat)
	}
	if err := a.reportProblems(sheet.Problems); err != nil {
		return err
	}
	if l.failOn == "" {
		return nil
	}
	for severity := range gatedSeverities(sheet) {
		// A severity that kytop does not know ranks as a missing one does.
		if !slices.Contains(l.severities, severity) {
			severity = "medium"
		}
		if slices.Index(l.severities, severity) <= slices.Index(l.severities, l.failOn) {
			return findings
		}
	}
	return nil
}
