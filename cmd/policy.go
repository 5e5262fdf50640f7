package cmd

import (
	"context"
	"fmt"
	"strings"

	"github.com/spf13/cobra"

	"github.com/kytop/kytop/kube"
	"github.com/kytop/kytop/kube/plan"
	"github.com/kytop/kytop/kube/policy"
)

func (a *app) policyCommand() *cobra.Command {
	return group("policy", "Switch policies between Audit and Enforce",
		a.switchCommand(policy.Enforce, "Make a policy refuse what violates it"),
		a.switchCommand(policy.Audit, "Make a policy only report what violates it"))
}

func (a *app) switchCommand(to policy.Mode, short string) *cobra.Command {
	change, verb := kube.Switch{To: to}, strings.ToLower(string(to))
	command := &cobra.Command{
		Use: verb + " [KIND/]NAME", Short: short, Args: cobra.ExactArgs(1),
		Example: examples("kytop policy "+verb+" require-owner --dry-run", "kytop policy "+verb+" cpol/pinned-images --rule forbid-latest --in payments"),
	}
	w := &writing{feeds: kube.Verdict | kube.Exclusions}
	w.plan = func(_ context.Context, session *kube.Session, snapshot *kube.Snapshot, args []string) (*plan.Plan, error) {
		// An unset shell variable must not turn a narrow switch into a wide one.
		for name, value := range map[string]string{"in": change.In, "rule": change.Rule} {
			if command.Flags().Changed(name) && strings.TrimSpace(value) == "" {
				return nil, fmt.Errorf("--%s is empty: leave it out to switch the whole policy", name)
			}
		}
		p, err := snapshot.FindPolicy(args[0], snapshot.Cluster.Home)
		if err != nil {
			return nil, err
		}
		change.In = strings.ToLower(strings.TrimSpace(change.In))
		return snapshot.PlanSwitch(p, change, session.Now())
	}
	command.Flags().StringVar(&change.Rule, "rule", "", "switch only this rule")
	command.Flags().StringVar(&change.In, "in", "", "switch only in this namespace, with an override")
	command.Flags().BoolVar(&w.force, "force", false, "with --yes, accept the risks that the plan names")
	return a.writeCommand(command, w)
}
