package cmd

import (
	"cmp"
	"context"
	"errors"
	"slices"

	"github.com/spf13/cobra"

	"github.com/kytop/kytop/cmd/internal/printer"
	"github.com/kytop/kytop/kube"
	"github.com/kytop/kytop/kube/unstable"
	"github.com/kytop/kytop/views"
)

func (a *app) compareCommand() *cobra.Command {
	l, all := &listing{format: "table"}, false
	command := &cobra.Command{
		Use: "compare [KIND/]NAME | --all", Short: "Compare an old policy and its shadow, object by object", Args: nameOrAll(&all),
		Long: "List the objects that only one of them fails, that they mutate differently or, for a cleanup policy, that only one deletes.\n" +
			"It exits 2 if there are any, and 3 until both scans are whole.",
		Example: examples("kytop policy compare require-owner", "kytop policy compare --all -o json"),
		RunE: func(command *cobra.Command, args []string) error {
			ctx := command.Context()
			return a.once(ctx, kube.Options{Feeds: kube.CutoverFeeds}, func(session *kube.Session, snapshot *kube.Snapshot) error {
				in := views.Input{Snapshot: snapshot, Now: session.Now(), Printed: true}
				if all {
					return a.compareAll(ctx, session, in, l)
				}
				old, err := unstable.FindOriginal(snapshot, args[0], a.scope())
				if err != nil {
					return err
				}
				comparison, err := session.Compare(ctx, old)
				if err != nil {
					return err
				}
				return cmp.Or(a.print(views.Comparison(in, old, comparison), in, l), findingsUnless(comparison.Differ == 0))
			})
		},
	}
	command.Flags().BoolVar(&all, "all", false, allOriginals+", a row for each")
	choiceFlag(command, &l.format, "output", "o", "the format", printer.Formats()...)
	return command
}

const allOriginals = "every policy of the old kinds in the cluster, or with -n in one namespace"

func nameOrAll(all *bool) cobra.PositionalArgs {
	return func(_ *cobra.Command, args []string) error {
		if *all && len(args) > 0 || !*all && len(args) != 1 {
			return errors.New("give either one NAME or --all")
		}
		return nil
	}
}

func (a *app) compareAll(ctx context.Context, session *kube.Session, in views.Input, l *listing) error {
	var rows []views.Compared
	for _, old := range unstable.Originals(in.Snapshot, a.scope()) {
		comparison, err := session.Compare(ctx, old)
		if ctx.Err() != nil {
			return ctx.Err()
		}
		rows = append(rows, views.Compared{Old: old, Comparison: comparison, Err: err})
	}
	sheet := views.Comparisons(in, rows)
	sheet.Problems = append(in.Problems(kube.Policies|kube.Cleaners, a.scope()), sheet.Problems...)
	differs := slices.ContainsFunc(rows, func(row views.Compared) bool { return row.Differ > 0 })
	return cmp.Or(a.print(sheet, in, l), findingsUnless(!differs))
}
