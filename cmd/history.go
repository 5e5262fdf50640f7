package cmd

import (
	"context"
	"path/filepath"
	"strings"
	"time"

	"github.com/adrg/xdg"
	"github.com/spf13/cobra"

	"github.com/kytop/kytop/kube"
	"github.com/kytop/kytop/kube/plan"
	"github.com/kytop/kytop/views"
)

// journalPath is empty for the demo, whose journal lives in memory.
func (a *app) journalPath() string {
	if a.demo != "" {
		return ""
	}
	return filepath.Join(xdg.StateHome, "kytop", "journal.jsonl")
}

func (a *app) historyCommand() *cobra.Command {
	l := &listing{}
	command := &cobra.Command{
		Use: "history", Short: "List the changes that kytop has made, on every cluster", Args: cobra.NoArgs,
		Example: examples("kytop history", "kytop history --filter context:prod -o wide"),
		RunE: func(*cobra.Command, []string) error {
			in := views.Input{Snapshot: kube.ReadHistory(a.journalPath()), Query: l.query, Now: time.Now(), Printed: true}
			in.Namespace = a.scope()
			return a.print(views.Find("history").Build(in), in, l)
		},
	}
	l.addFlags(command)
	return command
}

func (a *app) undoCommand() *cobra.Command {
	command := &cobra.Command{
		Use:     "undo [ID]",
		Short:   "Reverse the last change to this cluster, or the one with an id from the history",
		Args:    cobra.MaximumNArgs(1),
		Example: examples("kytop undo --dry-run", "kytop undo k3mzq7ab --yes"),
	}
	acceptForce(command)
	return a.writeCommand(command, &writing{
		feeds: kube.ImpactFeeds,
		plan: func(ctx context.Context, session *kube.Session, _ *kube.Snapshot, args []string) (*plan.Plan, error) {
			return session.PlanUndo(ctx, strings.TrimSpace(strings.Join(args, "")))
		},
	})
}
