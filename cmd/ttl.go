package cmd

import (
	"cmp"
	"context"
	"errors"
	"fmt"

	"github.com/spf13/cobra"

	"github.com/kytop/kytop/kube"
	"github.com/kytop/kytop/kube/plan"
	"github.com/kytop/kytop/kube/ttl"
)

func (a *app) ttlCommand() *cobra.Command {
	return group("ttl", "Change TTLs, and delete what has expired", a.extendCommand(), a.setCommand(), a.removeCommand(), a.pruneCommand())
}

// relabel makes a command that changes the TTL of the object its first argument names.
func (a *app) relabel(
	command *cobra.Command, build func(context.Context, *kube.Session, []*ttl.Object, []string) (*plan.Plan, error),
) *cobra.Command {
	return a.writeCommand(command, &writing{
		feeds: kube.TTLs | kube.Namespaces,
		plan: func(ctx context.Context, session *kube.Session, snapshot *kube.Snapshot, args []string) (*plan.Plan, error) {
			target, err := snapshot.Resolve(args[0], snapshot.Cluster.Home)
			if err != nil {
				return nil, err
			}
			object, err := session.ReadTTL(ctx, target)
			if err != nil {
				return nil, err
			}
			return build(ctx, session, []*ttl.Object{object}, args)
		},
	})
}

func (a *app) extendCommand() *cobra.Command {
	var by, until string
	var contents bool
	var when ttl.When
	command := &cobra.Command{
		Use: "extend KIND/NAME --by DURATION | --until TIME", Short: "Move a deadline later", Args: cobra.ExactArgs(1),
		Example: examples("kytop ttl extend pod/debug -n sandbox-7 --by 2h",
			"kytop ttl extend ns/sandbox-7 --until 2030-01-31T18:00Z --contents"),
		PreRunE: func(*cobra.Command, []string) (err error) {
			hasBy, hasUntil := by != "", until != ""
			if hasBy == hasUntil {
				return errors.New("give either --by DURATION or --until TIME")
			}
			typed := cmp.Or(by, until)
			when, err = ttl.ParseWhen(typed)
			if isDuration := when.By != 0; err == nil && isDuration != hasBy {
				return fmt.Errorf("--by takes a duration and --until a time, so %q belongs to the other flag", typed)
			}
			return err
		},
	}
	command.Flags().StringVar(&by, "by", "", "a duration to add to the deadline, or to now if that has passed")
	command.Flags().StringVar(&until, "until", "", "the new deadline")
	command.Flags().BoolVar(&contents, "contents", false, "for a Namespace, also extend what in it would expire sooner")
	return a.relabel(command, func(ctx context.Context, session *kube.Session, objects []*ttl.Object, _ []string) (*plan.Plan, error) {
		return session.PlanExtend(ctx, objects, when, contents)
	})
}

func (a *app) setCommand() *cobra.Command {
	var when ttl.When
	return a.relabel(&cobra.Command{
		Use: "set KIND/NAME DURATION|TIME", Short: "Give an object a TTL, counted from now", Args: cobra.ExactArgs(2),
		Example: examples("kytop ttl set ns/sandbox-7 3d", "kytop ttl set job/import -n data 2030-01-31"),
		PreRunE: func(_ *cobra.Command, args []string) (err error) {
			when, err = ttl.ParseWhen(args[1])
			return err
		},
	}, func(ctx context.Context, session *kube.Session, objects []*ttl.Object, _ []string) (*plan.Plan, error) {
		return session.PlanSetTTL(ctx, objects, when)
	})
}

func (a *app) removeCommand() *cobra.Command {
	return a.relabel(&cobra.Command{
		Use:     "remove KIND/NAME",
		Short:   "Take an object's TTL off",
		Args:    cobra.ExactArgs(1),
		Example: examples("kytop ttl remove ns/sandbox-7"),
	}, func(ctx context.Context, session *kube.Session, objects []*ttl.Object, _ []string) (*plan.Plan, error) {
		return session.PlanRemoveTTL(ctx, objects)
	})
}
