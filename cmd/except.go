package cmd

import (
	"context"
	"errors"

	"github.com/spf13/cobra"

	"github.com/kytop/kytop/kube"
	"github.com/kytop/kytop/kube/exception"
	"github.com/kytop/kytop/kube/plan"
	"github.com/kytop/kytop/kube/ttl"
)

func (a *app) exceptCommand() *cobra.Command {
	var ask kube.Except
	var policyName, length string
	command := &cobra.Command{
		Use:   "except KIND/NAME --policy NAME --for DURATION --reason TEXT",
		Short: "Let one workload past a policy for a while",
		Args:  cobra.ExactArgs(1),
		Example: examples(
			"kytop except deploy/web -n storefront --policy require-owner --for 7d --reason 'OPS-142: owner agreed for Friday'",
			"kytop except cronjob/export -n data --policy require-owner --for 2d --reason migrating --dry-run -o yaml > exception.yaml"),
		PreRunE: func(*cobra.Command, []string) (err error) {
			if policyName == "" || length == "" {
				return errors.New("an exception needs --policy, --for and --reason")
			}
			ask.For, err = ttl.ParseWhen(length)
			return errors.Join(err, kube.CheckReason(ask.Reason))
		},
	}
	w := &writing{feeds: kube.Policies | kube.Reports | kube.Owners | kube.Exceptions | kube.Denials, narrowed: true}
	w.plan = func(ctx context.Context, session *kube.Session, snapshot *kube.Snapshot, args []string) (_ *plan.Plan, err error) {
		if ask.Object, err = snapshot.Resolve(args[0], snapshot.Cluster.Home); err != nil {
			return nil, err
		}
		if ask.Policy, err = snapshot.FindPolicy(policyName, snapshot.Cluster.Home); err != nil {
			return nil, err
		}
		return session.PlanExcept(ctx, ask)
	}
	command.Flags().StringVar(&policyName, "policy", "", "the policy, as NAME or KIND/NAME")
	command.Flags().StringSliceVar(&ask.Rules, "rule", nil, "the rules, if not those that the workload is reported to fail")
	command.Flags().StringVar(&length, "for", "", "how long it lasts, or until when")
	command.Flags().StringVar(&ask.Reason, "reason", "", "why; kept on the exception")
	choiceFlag(command, &w.format, "output", "o", "print only the manifest on stdout", "yaml", "json")
	command.AddCommand(a.renewCommand(), a.revokeCommand())
	return a.writeCommand(command, w)
}

// onException makes a command that changes the exception which its argument names.
func (a *app) onException(
	command *cobra.Command, build func(context.Context, *kube.Session, []*exception.Exception) (*plan.Plan, error),
) *cobra.Command {
	command.Args = cobra.ExactArgs(1)
	return a.writeCommand(command, &writing{
		feeds: kube.Policies | kube.Exceptions,
		plan: func(ctx context.Context, session *kube.Session, snapshot *kube.Snapshot, args []string) (*plan.Plan, error) {
			found, err := snapshot.FindException(args[0], a.scope())
			if err != nil {
				return nil, err
			}
			return build(ctx, session, []*exception.Exception{found})
		},
	})
}

func (a *app) renewCommand() *cobra.Command {
	var length string
	var when ttl.When
	command := &cobra.Command{
		Use: "renew [NAMESPACE/]NAME --for DURATION", Short: "Give an exception a later end, counted from now",
		Example: examples("kytop except renew node-probe-owner --for 7d"),
		PreRunE: func(*cobra.Command, []string) (err error) {
			if length == "" {
				return errors.New("say for how long with --for")
			}
			when, err = ttl.ParseWhen(length)
			return err
		},
	}
	command.Flags().StringVar(&length, "for", "", "how long it lasts from now, or until when")
	return a.onException(command, func(ctx context.Context, session *kube.Session, found []*exception.Exception) (*plan.Plan, error) {
		return session.PlanRenew(ctx, found, when)
	})
}

func (a *app) revokeCommand() *cobra.Command {
	command := &cobra.Command{
		Use: "revoke [NAMESPACE/]NAME", Short: "Delete an exception, so that its policy applies again",
		Example: examples("kytop except revoke node-probe-owner --dry-run"),
	}
	return a.onException(command, func(ctx context.Context, session *kube.Session, found []*exception.Exception) (*plan.Plan, error) {
		return session.PlanRevoke(ctx, found)
	})
}
