package cmd

import (
	"errors"
	"strings"

	"github.com/spf13/cobra"

	"github.com/kytop/kytop/cmd/internal/printer"
	"github.com/kytop/kytop/kube"
	"github.com/kytop/kytop/views"
)

func (a *app) explainCommand() *cobra.Command {
	var question kube.Question
	var all bool
	l := &listing{format: "table"}
	command := &cobra.Command{
		Use: "explain KIND/NAME", Short: "List the policies that reach an object, and why the others do not", Args: cobra.ExactArgs(1),
		Long: "List the policies that reach an object, and why the others do not.\n" +
			"It judges a CREATE by you. Here --as names who sends the request, and kytop still reads with your own rights.",
		Example: examples("kytop explain deploy/web -n storefront", "kytop explain deploy/web -n storefront --pods --all",
			"kytop explain ns/payments --operation delete --as system:serviceaccount:ci:deployer"),
		RunE: func(command *cobra.Command, args []string) error {
			question.Operation = strings.ToUpper(question.Operation)
			question.User, question.Groups = strings.TrimSpace(a.kubectl.AuthInfo.Impersonate), a.kubectl.AuthInfo.ImpersonateGroups
			if question.User == "" && len(question.Groups) > 0 {
				return errors.New("--as-group needs --as")
			}
			a.kubectl.AuthInfo.Impersonate, a.kubectl.AuthInfo.ImpersonateGroups, a.readsHomeOnly = "", nil, true
			options := kube.Options{Feeds: kube.ExplainFeeds | kube.Denials | kube.UpdateRequests}
			return a.once(command.Context(), options, func(session *kube.Session, snapshot *kube.Snapshot) (err error) {
				if question.Object, err = snapshot.Resolve(args[0], snapshot.Cluster.Home); err != nil {
					return err
				}
				answer, err := session.Explain(command.Context(), question)
				if err != nil {
					return err
				}
				in := views.Input{Snapshot: snapshot, Now: session.Now(), Printed: true}
				return a.print(views.Explanation(in, answer, all), in, l)
			})
		},
	}
	command.Flags().BoolVar(&all, "all", false, "also list the rules that do not apply, each with its reason")
	command.Flags().BoolVar(&question.Pods, "pods", false, "judge the workload's next Pod, as its controller creates it")
	choiceFlag(command, &question.Operation, "operation", "", "the operation, if not a CREATE", "create", "update", "delete")
	choiceFlag(command, &l.format, "output", "o", "the format", printer.Formats()...)
	return command
}
