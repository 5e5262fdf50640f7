package cmd

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"slices"
	"strings"

	"github.com/spf13/cobra"

	"github.com/kytop/kytop/cmd/internal/printer"
	"github.com/kytop/kytop/kube"
	"github.com/kytop/kytop/kube/backup"
	"github.com/kytop/kytop/kube/ttl"
	"github.com/kytop/kytop/kube/unstable"
	"github.com/kytop/kytop/views"
)

// previewing is what cleanup preview was asked.
type previewing struct {
	listing
	paths   []string
	entries []backup.Entry
	at      string
	when    ttl.When
	all     bool
	gate    gate
}

func (a *app) previewCommand() *cobra.Command {
	p := &previewing{listing: listing{format: "table"}}
	command := &cobra.Command{
		Use: "preview [NAME]", Short: "List what the next run of each cleanup policy would delete", Args: cobra.MaximumNArgs(1),
		Long: "List what the next run of each cleanup policy would delete, changing nothing. With -f it takes policies that are not applied yet.\n" +
			"With --fail-on or --max it exits 2 if the gate is crossed, and 3 if an unknown outcome could cross it.",
		Example: examples("kytop cleanup preview", "kytop cleanup preview completed-pods --all --at 3d",
			"kytop cleanup preview -f policy.yaml --max 20"),
		PreRunE: func(command *cobra.Command, _ []string) (err error) {
			p.gate.bounded = command.Flags().Changed("max")
			if p.gate.most < 0 {
				return errors.New("--max takes a number of objects, 0 or more")
			}
			if command.Flags().Changed("at") && !strings.EqualFold(strings.TrimSpace(p.at), "now") {
				p.when, err = ttl.ParseWhen(p.at)
			}
			if err == nil && len(p.paths) > 0 {
				p.entries, err = a.noting(unstable.ReadCleaners(p.paths, a.stdin))
			}
			return err
		},
		RunE: func(command *cobra.Command, args []string) error {
			return a.once(command.Context(), kube.Options{Feeds: kube.PreviewFeeds}, func(session *kube.Session, _ *kube.Snapshot) error {
				return a.preview(command.Context(), session, p, args)
			})
		},
	}
	flags := command.Flags()
	flags.StringArrayVarP(&p.paths, "filename", "f", nil, filesUsage)
	flags.StringVar(&p.at, "at", "", "judge at this time, or this long from now, and not at the next run")
	flags.BoolVar(&p.all, "all", false, "also list the objects that are kept, as JSON, YAML and CSV always do")
	flags.IntVar(&p.gate.most, "max", 0, "exit 2 if more than this many objects would be deleted")
	choicesFlag(command, &p.gate.outcomes, "fail-on", "exit 2 on an object with any of these outcomes",
		string(kube.CleanupDeletes), string(kube.CleanupErrors), string(kube.CleanupUnknown))
	choiceFlag(command, &p.format, "output", "o", "the format", printer.Formats()...)
	return command
}

func (a *app) preview(ctx context.Context, session *kube.Session, p *previewing, args []string) error {
	in := views.Input{Snapshot: session.Snapshot(), Query: views.Query{Namespace: a.scope()}, Now: session.Now(), Printed: true}
	if _, found := in.Exclusion(in.Namespace); in.Namespace != "" && !found && in.Live(kube.Namespaces) {
		return fmt.Errorf("there is no namespace %q", in.Namespace)
	}
	question, err := p.question(in, args)
	if err != nil {
		return err
	}
	answer, err := session.PreviewCleanup(ctx, question)
	if err != nil {
		return err
	}
	sheet := views.Preview(in, answer)
	needed := kube.Config
	if len(p.paths)+len(args) == 0 {
		needed |= kube.Cleaners
	}
	sheet.Problems = append(in.Problems(needed, in.Namespace), sheet.Problems...)
	if len(sheet.Problems) > 0 {
		sheet.Empty = ""
	}
	if err := a.print(sheet, in, &p.listing); err != nil {
		return err
	}
	status, why := p.gate.judge(answer)
	if status == 0 {
		return nil
	}
	a.printNote(why)
	return status
}

func (p *previewing) question(in views.Input, args []string) (question kube.PreviewQuestion, err error) {
	question = kube.PreviewQuestion{
		Cleaners:  in.Cleaners,
		Namespace: in.Namespace,
		Kept:      p.all || !p.tabular() && p.format != "markdown",
	}
	if p.at != "" || len(p.paths) > 0 {
		question.At = cmp.Or(p.when.At, in.Now.Add(p.when.By))
	}
	if len(p.paths) > 0 {
		if question.Cleaners, err = kube.DraftCleaners(p.entries, in.Cluster.Home); err != nil {
			return question, err
		}
	}
	if len(args) > 0 {
		cleaner, err := in.FindCleaner(question.Cleaners, args[0], in.Namespace)
		question.Cleaners = []*ttl.Cleaner{cleaner}
		return question, err
	}
	elsewhere := func(c *ttl.Cleaner) bool {
		return in.Namespace != "" && c.Namespace != "" && c.Namespace != in.Namespace
	}
	if i := slices.IndexFunc(question.Cleaners, elsewhere); i >= 0 && len(p.paths) > 0 {
		return question, fmt.Errorf("%s is not in the namespace %s that -n names", question.Cleaners[i].Ref, in.Namespace)
	}
	question.Cleaners = slices.DeleteFunc(slices.Clone(question.Cleaners), elsewhere)
	return question, nil
}
