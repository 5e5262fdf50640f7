package cmd

import (
	"context"
	"errors"
	"fmt"
	"strings"

	"github.com/spf13/cobra"

	"github.com/kytop/kytop/kube"
	"github.com/kytop/kytop/kube/plan"
	"github.com/kytop/kytop/kube/policy"
	"github.com/kytop/kytop/kube/ttl"
)

func (a *app) policyCommand() *cobra.Command {
	return group("policy", "Switch policies between Audit and Enforce, and move them to the CEL kinds",
		a.switchCommand(policy.Enforce, "Make a policy refuse what violates it"),
		a.switchCommand(policy.Audit, "Make a policy only report what violates it"),
		a.impactCommand(), a.migrateCommand(), a.convertCommand(), a.compareCommand(), a.cutoverCommand())
}

func (a *app) migrateCommand() *cobra.Command {
	command := &cobra.Command{
		Use:     "migrate [KIND/]NAME",
		Short:   "Move the deprecated spec.validationFailureAction into the rules, keeping every mode",
		Args:    cobra.ExactArgs(1),
		Example: examples("kytop policy migrate memory-limits --dry-run"),
	}
	w := &writing{
		feeds: kube.Verdict,
		plan: func(_ context.Context, session *kube.Session, snapshot *kube.Snapshot, args []string) (*plan.Plan, error) {
			p, err := snapshot.FindPolicy(args[0], snapshot.Cluster.Home)
			if err != nil {
				return nil, err
			}
			return session.PlanMigrate(p)
		},
	}
	w.allowForce(command)
	return a.writeCommand(command, w)
}

func addSwitchFlags(command *cobra.Command, change *kube.Switch) {
	command.Flags().StringVar(&change.Rule, "rule", "", "only this rule")
	command.Flags().StringVar(&change.In, "in", "", "only in this namespace, with an override")
	command.PreRunE = func(*cobra.Command, []string) error {
		change.In, change.Rule = cleanName(change.In), strings.TrimSpace(change.Rule)
		// An unset shell variable must not turn a narrow switch into a wide one.
		for name, value := range map[string]string{"in": change.In, "rule": change.Rule} {
			if command.Flags().Changed(name) && value == "" {
				return fmt.Errorf("--%s is empty: leave it out to mean the whole policy", name)
			}
		}
		return nil
	}
}

func (a *app) switchCommand(to policy.Mode, short string) *cobra.Command {
	change, verb := kube.Switch{To: to}, strings.ToLower(string(to))
	command := &cobra.Command{
		Use: verb + " [KIND/]NAME", Short: short, Args: cobra.ExactArgs(1),
		Example: examples("kytop policy "+verb+" require-owner --dry-run",
			"kytop policy "+verb+" cpol/pinned-images --rule forbid-latest --in payments"),
	}
	w := &writing{feeds: kube.Verdict | kube.Exclusions}
	var terms kube.Except
	var length string
	if to == policy.Enforce {
		w.feeds |= kube.ImpactFeeds
		command.Flags().StringVar(&length, "except-for", "", "first except every workload that it would refuse, for this long")
		command.Flags().StringVar(&terms.Reason, "reason", "", "why, with --except-for; kept on each exception")
		command.MarkFlagsRequiredTogether("except-for", "reason")
		command.Example += "\n" + examples("kytop policy enforce require-owner --except-for 14d --reason 'OPS-150: owners by March'")
	}
	w.plan = func(ctx context.Context, session *kube.Session, snapshot *kube.Snapshot, args []string) (*plan.Plan, error) {
		p, err := snapshot.FindPolicy(args[0], snapshot.Cluster.Home)
		if err != nil {
			return nil, err
		}
		if command.Flags().Changed("except-for") {
			terms.Policy = p
			terms.For, err = ttl.ParseWhen(length)
			if err = errors.Join(err, kube.CheckReason(terms.Reason)); err != nil {
				return nil, err
			}
			return session.PlanEnforceExcepting(ctx, change, terms)
		}
		return session.PlanSwitch(ctx, p, change)
	}
	addSwitchFlags(command, &change)
	w.allowForce(command)
	return a.writeCommand(command, w)
}
