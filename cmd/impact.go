package cmd

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"slices"
	"time"

	"github.com/spf13/cobra"

	"github.com/kytop/kytop/cmd/internal/printer"
	"github.com/kytop/kytop/kube"
	"github.com/kytop/kytop/kube/backup"
	"github.com/kytop/kytop/kube/unstable"
	"github.com/kytop/kytop/views"
)

const failOnAny, failOnNew = "any", "new"

func (a *app) impactCommand() *cobra.Command {
	var change kube.Switch
	var failOn string
	var paths []string
	l := &listing{format: "table"}
	command := &cobra.Command{
		Use:   "impact [KIND/]NAME | -f FILE",
		Short: "List the workloads that Enforce would refuse, or that a new or edited policy would fail", Args: cobra.MaximumNArgs(1),
		Long: "With a name, list the workloads that the policy would refuse in Enforce.\n" +
			"With -f, judge the cluster's objects by the policies and exceptions in some files, and compare with what is installed. It installs nothing.",
		Example: examples("kytop policy impact require-owner", "kytop policy impact require-owner --in payments -o json",
			"kytop policy impact -f policies --fail-on new -o markdown"),
		RunE: func(command *cobra.Command, args []string) error {
			switch {
			case len(paths) > 0 == (len(args) > 0):
				return errors.New("give either [KIND/]NAME or -f FILE")
			case len(args) > 0 && failOn == failOnNew:
				return errors.New("--fail-on new compares a file with what is installed: give -f FILE, or use --fail-on any")
			case len(args) > 0:
				return a.impactOfEnforcing(command.Context(), args[0], change, l, failOn)
			case change != kube.Switch{}:
				return errors.New("--rule and --in narrow a switch to Enforce, so they do not go with -f")
			}
			entries, err := a.noting(unstable.ReadPolicies(paths, a.stdin))
			if err != nil {
				return err
			}
			return a.impactOfFiles(command.Context(), entries, l, failOn)
		},
	}
	addSwitchFlags(command, &change)
	command.Flags().StringArrayVarP(&paths, "filename", "f", nil, filesUsage)
	choiceFlag(command, &l.format, "output", "o", "the format", printer.Formats()...)
	choiceFlag(command, &failOn, "fail-on", "", "exit 2 if any workload fails or, with -f, if one newly does; and 3 if that is unknown", failOnAny, failOnNew)
	return command
}

// gated is the exit status of a gate, which must not pass on an answer that is not known.
func gated(printed error, failOn string, unknown, found bool) error {
	switch {
	case printed != nil, failOn == "":
		return printed
	case unknown:
		return incomplete
	case found:
		return findings
	}
	return nil
}

func (a *app) impactOfEnforcing(ctx context.Context, name string, change kube.Switch, l *listing, failOn string) error {
	return a.once(ctx, kube.Options{Feeds: kube.ImpactFeeds}, func(session *kube.Session, snapshot *kube.Snapshot) error {
		p, err := snapshot.FindPolicy(name, snapshot.Cluster.Home)
		if err != nil {
			return err
		}
		in := views.Input{Snapshot: session.WithObjects(ctx, p), Now: session.Now(), Printed: true}
		impact, err := in.Impact(p, change, in.Now)
		if err = cmp.Or(err, ctx.Err()); err != nil {
			return err
		}
		err = a.print(views.Impact(in, "Impact of enforcing "+p.String(), impact), in, l)
		return gated(err, failOn, impact.Unknown != "", len(impact.Refused) > 0)
	})
}

func (a *app) impactOfFiles(ctx context.Context, entries []backup.Entry, l *listing, failOn string) error {
	return a.once(ctx, kube.Options{Feeds: unstable.GateFeeds | kube.Reports}, func(session *kube.Session, snapshot *kube.Snapshot) error {
		progress, erase := a.judging()
		outlook, err := session.Propose(ctx, entries, progress)
		if erase(); err != nil {
			return err
		}
		in := views.Input{Snapshot: snapshot, Now: session.Now(), Printed: true}
		err = a.print(views.Outlook(in, outlook, l.format == "markdown"), in, l)
		unknown := slices.ContainsFunc(outlook.Prospects, func(p unstable.Prospect) bool { return p.Unknown != "" })
		return gated(err, failOn, unknown, slices.ContainsFunc(outlook.Prospects, func(p unstable.Prospect) bool {
			return p.Count(unstable.NewlyFails) > 0 || failOn == failOnAny && p.Count(unstable.StillFails) > 0
		}))
	})
}

// judging shows a scan's progress on one line of a terminal, and nowhere else.
func (a *app) judging() (progress func(judged int, resource string), erase func()) {
	if !isTerminal(a.stderr) {
		return nil, func() {}
	}
	const clearLine, every = "\r\x1b[K", 100 * time.Millisecond
	var shown time.Time
	return func(judged int, resource string) {
		if time.Since(shown) >= every {
			shown = time.Now()
			fmt.Fprintf(a.stderr, "%sJudging %s: %d objects so far.", clearLine, views.Clean(resource), judged)
		}
	}, func() { fmt.Fprint(a.stderr, clearLine) }
}
