package cmd

import (
	"context"
	"errors"
	"fmt"
	"slices"
	"strings"

	"github.com/spf13/cobra"

	"github.com/kytop/kytop/cmd/internal/printer"
	"github.com/kytop/kytop/kube"
	"github.com/kytop/kytop/kube/doctor"
	"github.com/kytop/kytop/kube/report"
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
}

var verdicts = []string{"blocking", "unknown", "absent", "bypassed", "enforcing", "auditing"}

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

func (a *app) getCommand() *cobra.Command {
	var commands []*cobra.Command
	for _, pane := range views.Panes() {
		if len(pane.Cards) > 0 || pane.Name == "doctor" || pane.Name == "history" {
			continue
		}
		l := &listing{}
		command := a.listCommand(pane, l)
		command.Example = examples("kytop get "+pane.Name, "kytop get "+pane.Name+" -o json")
		switch pane.Name {
		case "health":
			l.allowProbe(command)
			choicesFlag(command, &l.failOnVerdicts, "fail-on", "exit 2 on any of these verdicts", verdicts...)
			command.Example += "\n" + examples("kytop get health --probe --fail-on blocking,bypassed")
		case "webhooks":
			l.allowProbe(command)
		case "policies":
			command.Flags().StringVar(&l.query.EffectiveIn, "effective-in", "", "give each policy's mode in this namespace")
			command.Example += "\n" + examples("kytop get policies --effective-in team-a")
		case "violations":
			l.severities = report.Severities()
			choiceFlag(command, &l.query.By, "by", "", "roll results up to workloads and group them", views.Groupings()...)
			command.Example += "\n" + examples("kytop get violations --by workload -n team-a -o markdown", "kytop get violations --filter '!kind:Job' --fail-on high")
		}
		l.addFlags(command)
		commands = append(commands, command)
	}
	return group("get", "Print what a pane shows", commands...)
}

func (a *app) listCommand(pane *views.Pane, l *listing) *cobra.Command {
	return &cobra.Command{
		Use: pane.Name, Short: "Print " + pane.Help, Args: cobra.NoArgs,
		RunE: func(command *cobra.Command, _ []string) error { return a.list(command.Context(), pane, l) },
	}
}

func (a *app) list(ctx context.Context, pane *views.Pane, l *listing) error {
	options := kube.Options{Feeds: pane.Needs | pane.Uses | kube.Namespaces}
	if l.probe {
		options.Probing = kube.ProbeAlways
	}
	if l.query.Uninstalled {
		options.Feeds = doctor.RemovalFeeds
	}
	if !pane.Global && pane.Name != "policies" {
		options.Only = a.scope()
	}
	return a.once(ctx, options, func(session *kube.Session, snapshot *kube.Snapshot) error {
		in := views.Input{Snapshot: snapshot, Query: l.query, Now: session.Now(), Printed: true}
		in.Namespace, in.Raw, in.EffectiveIn = a.scope(), l.query.By == "", cleanName(in.EffectiveIn)
		for _, mistake := range a.mistyped(pane, in) {
			if l.gates() {
				return errors.New(mistake + ", so --fail-on would pass whatever the cluster holds")
			}
			a.tell("warning: " + mistake)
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
		a.tell("incomplete: " + problem.String())
	}
	if len(problems) > 0 {
		return incomplete
	}
	return nil
}

// print writes the data to stdout and everything else to stderr, and works out the exit status.
func (a *app) print(sheet *views.Sheet, in views.Input, l *listing) error {
	if sheet.Err != nil {
		return sheet.Err
	}
	tabular := l.format == "table" || l.format == "wide"
	if tabular && sheet.Headline != "" {
		fmt.Fprintf(a.stdout, "%s\n\n", views.Clean(sheet.Headline))
	}
	if err := printer.Print(a.stdout, l.format, sheet, in); err != nil {
		return err
	}
	for _, note := range sheet.Notes {
		if text := note.String(); tabular && text != sheet.Headline && !slices.Contains(sheet.Caveats, strings.TrimPrefix(text, "! ")) {
			a.tell(text)
		}
	}
	if tabular && sheet.Len == 0 && sheet.Empty != "" {
		a.tell(sheet.Empty)
	}
	for _, caveat := range sheet.Caveats {
		a.tell("note: " + caveat)
	}
	if err := a.reportProblems(sheet.Problems); err != nil {
		return err
	}
	for row := 0; row < sheet.Len && l.failOn != ""; row++ {
		// A severity that kytop does not know ranks as a missing one does.
		severity := sheet.Severity(row)
		if !slices.Contains(l.severities, severity) {
			severity = "medium"
		}
		if slices.Index(l.severities, severity) <= slices.Index(l.severities, l.failOn) {
			return findings
		}
	}
	return nil
}
