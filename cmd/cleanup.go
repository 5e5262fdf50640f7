package cmd

import (
	"context"

	"github.com/spf13/cobra"

	"github.com/kytop/kytop/kube"
	"github.com/kytop/kytop/kube/plan"
)

func (a *app) cleanupCommand() *cobra.Command {
	return group("cleanup", "Preview, pause and resume cleanup policies",
		a.previewCommand(),
		a.editCleaner(&cobra.Command{
			Use: "pause NAME", Short: "Make a cleanup policy delete nothing until it is resumed",
			Example: examples("kytop cleanup pause completed-pods"),
		}, (*kube.Session).PlanPause),
		a.editCleaner(&cobra.Command{
			Use: "resume NAME", Short: "End a pause, after showing what the next run will delete",
			Example: examples("kytop cleanup resume completed-pods", "kytop cleanup resume team-a/old-jobs --dry-run"),
		}, (*kube.Session).PlanResume))
}

func (a *app) editCleaner(command *cobra.Command, build func(*kube.Session, context.Context, plan.Ref) (*plan.Plan, error)) *cobra.Command {
	command.Args = cobra.ExactArgs(1)
	return a.writeCommand(command, &writing{
		feeds: kube.PreviewFeeds,
		plan: func(ctx context.Context, session *kube.Session, snapshot *kube.Snapshot, args []string) (*plan.Plan, error) {
			cleaner, err := snapshot.FindCleaner(snapshot.Cleaners, args[0], a.scope())
			if err != nil {
				return nil, err
			}
			return build(session, ctx, cleaner.Ref)
		},
	})
}
