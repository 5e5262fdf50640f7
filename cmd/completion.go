package cmd

import (
	"context"
	"strings"
	"time"

	"github.com/spf13/cobra"

	"github.com/kytop/kytop/kube"
)

// fromCluster completes with names from the cluster, or with nothing if it is slow: a shell must not hang.
func (a *app) fromCluster(feeds kube.Feed, names func(*kube.Snapshot) []string) func(*cobra.Command) []string {
	return func(command *cobra.Command) (found []string) {
		ctx, cancel := context.WithTimeout(command.Context(), 4*time.Second)
		defer cancel()
		_ = a.once(ctx, kube.Options{Feeds: feeds}, func(_ *kube.Session, snapshot *kube.Snapshot) error {
			found = names(snapshot)
			return nil
		})
		return found
	}
}

func policyNames(snapshot *kube.Snapshot) []string {
	var names []string
	for _, p := range snapshot.Policies {
		names = append(names, p.Key())
	}
	return names
}

func cleanerNames(snapshot *kube.Snapshot) []string {
	var names []string
	for _, cleaner := range snapshot.Cleaners {
		names = append(names, cleaner.Key())
	}
	return names
}

// addCompletions goes by flag names and usage, so that a new command gets them by itself.
func (a *app) addCompletions(root *cobra.Command) {
	namespaces, policies := a.fromCluster(kube.Namespaces, (*kube.Snapshot).NamespaceNames), a.fromCluster(kube.Policies, policyNames)
	byFlag := map[string]func(*cobra.Command) []string{
		"context":   func(*cobra.Command) []string { return a.contexts() },
		"namespace": namespaces, "kyverno-namespace": namespaces, "in": namespaces, "effective-in": namespaces, "policy": policies,
	}
	var visit func(command *cobra.Command)
	visit = func(command *cobra.Command) {
		for flag, names := range byFlag {
			if command.LocalFlags().Lookup(flag) != nil {
				completeFlag(command, flag, names)
			}
		}
		names := policies
		ofCleanup := command.HasParent() && command.Parent().Name() == "cleanup"
		if ofCleanup {
			names = a.fromCluster(kube.Cleaners, cleanerNames)
		}
		if ofCleanup || strings.HasSuffix(command.Use, "[KIND/]NAME") {
			command.ValidArgsFunction = func(command *cobra.Command, args []string, _ string) ([]string, cobra.ShellCompDirective) {
				if len(args) > 0 {
					return nil, cobra.ShellCompDirectiveNoFileComp
				}
				return names(command), cobra.ShellCompDirectiveNoFileComp
			}
		}
		for _, child := range command.Commands() {
			visit(child)
		}
	}
	visit(root)
}
