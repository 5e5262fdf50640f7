package cmd

import (
	"cmp"
	"context"
	"errors"
	"slices"

	"github.com/spf13/cobra"

	"github.com/kytop/kytop/cmd/internal/printer"
	"github.com/kytop/kytop/kube"
	"github.com/kytop/kytop/kube/backup"
	"github.com/kytop/kytop/kube/unstable"
	"github.com/kytop/kytop/views"
)

const filesUsage = "a file, a folder with its subfolders, or - for the standard input; up to 32 MiB in all"

// noting says what was passed over in reading some files.
func (a *app) noting(read unstable.Files, err error) ([]backup.Entry, error) {
	for _, note := range read.Notes {
		a.printNote("note: " + note)
	}
	return read.Entries, err
}

func (a *app) tryCommand() *cobra.Command {
	var paths []string
	var failOn string
	var entries []backup.Entry
	l := &listing{format: "table"}
	command := &cobra.Command{
		Use: "try -f FILE | KIND/NAME", Short: "Ask the cluster whether it would admit some objects, changing nothing", Args: cobra.MaximumNArgs(1),
		Long: "Send each object, and each workload's Pod, to the cluster as a dry run. An object that exists is sent as an update.\n" +
			"For each that is admitted, it lists the policies that the stored object would violate, with the fields at fault.\n" +
			"KIND/NAME asks whether an existing object would be admitted if it were made anew.\n" +
			"It exits 2 on a denial, 1 on another error, and 3 if missing rights or an outage leave the answer open.",
		Example: examples("kytop try -f deploy.yaml", "helm template shop ./chart | kytop try -n shop -f -", "kytop try deploy/web -n storefront",
			"kytop try -f manifests --fail-on audit"),
		PreRunE: func(_ *cobra.Command, args []string) (err error) {
			if len(paths) > 0 == (len(args) > 0) {
				return errors.New("give either -f FILE or KIND/NAME")
			}
			if len(paths) > 0 {
				entries, err = a.noting(unstable.ReadObjects(paths, a.stdin))
			}
			return err
		},
		RunE: func(command *cobra.Command, args []string) error {
			return a.once(command.Context(), kube.Options{Feeds: kube.TryFeeds | kube.Exceptions}, func(session *kube.Session, snapshot *kube.Snapshot) error {
				trial, err := try(command.Context(), session, entries, args)
				if err != nil {
					return err
				}
				in := views.Input{Snapshot: snapshot, Now: session.Now(), Printed: true}
				sheet := views.Trial(in, trial)
				// With a policy or an exception unread, a violation could go unseen.
				if failOn != "" {
					sheet.Problems = append(sheet.Problems, snapshot.Problems(unstable.GateFeeds, "")...)
				}
				return cmp.Or(a.print(sheet, in, l), statusOfTrial(trial, failOn != ""))
			})
		},
	}
	command.Flags().StringArrayVarP(&paths, "filename", "f", nil, filesUsage)
	choiceFlag(command, &failOn, "fail-on", "", "also exit 2 if an admitted object violates a policy, and 3 if that is unknown", "audit")
	choiceFlag(command, &l.format, "output", "o", "the format", printer.Formats()...)
	return command
}

func try(ctx context.Context, session *kube.Session, entries []backup.Entry, args []string) (kube.Trial, error) {
	if len(args) == 0 {
		return session.Try(ctx, entries)
	}
	object, err := session.Snapshot().Resolve(args[0], session.Snapshot().Cluster.Home)
	if err != nil {
		return kube.Trial{}, err
	}
	return session.TryAgain(ctx, object)
}

func statusOfTrial(trial kube.Trial, failsOnAudit bool) error {
	some := func(is func(kube.Attempt) bool) bool { return slices.ContainsFunc(trial.Attempts, is) }
	switch {
	case failsOnAudit && some(func(a kube.Attempt) bool { return len(a.Unjudged) > 0 }):
		return incomplete
	case some(func(a kube.Attempt) bool { return a.Outcome() == kube.Denied || failsOnAudit && len(a.Violations) > 0 }):
		return findings
	case some(func(a kube.Attempt) bool { return a.Outcome() == kube.Errored }):
		return failed
	}
	return nil
}
