package cmd

import (
	"bytes"
	"context"
	"encoding/json"
	"fmt"
	"os"
	"path/filepath"
	"strings"

	"github.com/google/renameio/v2/maybe"
	"github.com/spf13/cobra"

	"github.com/kytop/kytop/kube"
	"github.com/kytop/kytop/kube/backup"
	"github.com/kytop/kytop/kube/plan"
	"github.com/kytop/kytop/kube/unstable"
	"github.com/kytop/kytop/kube/words"
)

func (a *app) backupCommand() *cobra.Command {
	var overwrite bool
	command := &cobra.Command{
		Use:     "backup FILE",
		Short:   "Save every policy, exception and global context entry, and Kyverno's settings beside them",
		Args:    cobra.ExactArgs(1),
		Example: examples("kytop backup kyverno.yaml"),
		RunE: func(command *cobra.Command, args []string) error {
			file := args[0]
			beside := strings.TrimSuffix(file, filepath.Ext(file)) + ".configmap.yaml"
			for _, path := range []string{file, beside} {
				switch info, err := os.Lstat(path); {
				case err == nil && !info.Mode().IsRegular(), file == "-":
					return fmt.Errorf("%s is not a regular file", path)
				case err == nil && !overwrite:
					return fmt.Errorf("%s exists: add --overwrite to replace it", path)
				}
			}
			return a.once(command.Context(), kube.Options{Feeds: kube.Config}, func(session *kube.Session, _ *kube.Snapshot) error {
				return a.backUp(command.Context(), session, file, beside)
			})
		},
	}
	command.Flags().BoolVar(&overwrite, "overwrite", false, "replace the files if they exist")
	return command
}

func (a *app) backUp(ctx context.Context, session *kube.Session, file, beside string) error {
	saved, err := session.ReadBackup(ctx, a.scope())
	if err != nil {
		return err
	}
	if err := a.ending.insist(); err != nil {
		return err
	}
	write := func(path string, objects []json.RawMessage) error {
		text, err := backup.Encode(objects, session.Now())
		if err != nil {
			return err
		}
		if err := maybe.WriteFile(path, text, 0o600); err != nil {
			return fmt.Errorf("cannot write %s: %w", path, err)
		}
		a.printNote(fmt.Sprintf("Saved %s to %s", words.Count(len(objects), "object"), path))
		if _, err := backup.Parse(bytes.NewReader(text)); err != nil {
			a.printNote(fmt.Sprintf("restore will not read it (%s): use kubectl apply, or back up one namespace at a time.", err))
		}
		return nil
	}
	// An uninstall that has gone too far must not cost the backup made before it.
	if _, err := os.Lstat(file); err == nil && len(saved.Objects) == 0 {
		return fmt.Errorf("the cluster has nothing to back up, so %s was kept", file)
	}
	if err := write(file, saved.Objects); err != nil {
		return err
	}
	if saved.Settings != nil {
		err = write(beside, []json.RawMessage{saved.Settings})
	}
	for _, note := range saved.Notes {
		a.printNote(note)
	}
	return err
}

func (a *app) restoreCommand() *cobra.Command {
	var how kube.Restore
	var entries []backup.Entry
	var recursive bool
	command := &cobra.Command{
		Use:     "restore FILE|FOLDER",
		Short:   "Create the policies and exceptions in a backup or in other manifests, up to 32 MiB",
		Args:    cobra.ExactArgs(1),
		Example: examples("kytop restore kyverno.yaml --dry-run", "kytop restore kyverno.yaml --migrate --yes"),
		PreRunE: func(_ *cobra.Command, args []string) (err error) {
			if entries, err = a.noting(unstable.ReadBackup(args[0], recursive)); err != nil {
				return fmt.Errorf("%w; nothing was changed", err)
			}
			return nil
		},
	}
	command.Flags().BoolVar(&how.Overwrite, "overwrite", false, "replace the spec of objects that exist")
	command.Flags().BoolVar(&how.Migrate, "migrate", false, "move spec.validationFailureAction into the rules on the way")
	command.Flags().BoolVarP(&recursive, "recursive", "R", false, "also read the subfolders of a folder")
	acceptForce(command)
	return a.writeCommand(command, &writing{
		feeds: kube.ImpactFeeds,
		plan: func(ctx context.Context, session *kube.Session, _ *kube.Snapshot, _ []string) (*plan.Plan, error) {
			how.Namespace = a.scope()
			return session.PlanRestore(ctx, entries, how)
		},
	})
}
