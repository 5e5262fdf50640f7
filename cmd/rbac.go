package cmd

import (
	"errors"
	"fmt"
	"slices"
	"strings"

	"github.com/spf13/cobra"

	"github.com/kytop/kytop/kube"
	"github.com/kytop/kytop/kube/admission"
	"github.com/kytop/kytop/kube/plan"
	"github.com/kytop/kytop/kube/rbac"
	"github.com/kytop/kytop/kube/unstable"
)

func (a *app) rbacCommand() *cobra.Command {
	cleanup := &cobra.Command{
		Use: "cleanup", Short: "Print the ClusterRole that Kyverno's cleanup controller lacks", Args: cobra.NoArgs,
		Example: examples("kytop rbac cleanup > role.yaml"),
		RunE: func(command *cobra.Command, _ []string) error {
			return a.once(command.Context(), kube.Options{Feeds: cleanupFeeds}, a.printCleanupRole)
		},
	}
	background := &cobra.Command{
		Use: "background", Short: "Print the ClusterRoles that Kyverno's background controller lacks", Args: cobra.NoArgs,
		Example: examples("kytop rbac background > role.yaml"),
		RunE: func(command *cobra.Command, _ []string) error {
			return a.once(command.Context(), kube.Options{Feeds: backgroundFeeds}, a.printBackgroundRoles)
		},
	}
	reports := &cobra.Command{
		Use: "reports", Short: "Print the ClusterRoles that Kyverno's reports controller lacks", Args: cobra.NoArgs,
		Example: examples("kytop rbac reports > role.yaml"),
		RunE: func(command *cobra.Command, _ []string) error {
			// Rights for policies are reviewed with the same feeds.
			return a.once(command.Context(), kube.Options{Feeds: backgroundFeeds}, a.printReportsRoles)
		},
	}
	return group("rbac", "Print roles as YAML", cleanup, background, reports,
		a.ownRoleCommand("viewer", "Print the least rights that kytop needs to show all but traffic"),
		a.ownRoleCommand("operator", "Print the least rights that kytop needs for its actions too"))
}

func (a *app) ownRoleCommand(name, short string) *cobra.Command {
	var allKinds, traffic bool
	command := &cobra.Command{
		Use:     name,
		Short:   short,
		Args:    cobra.NoArgs,
		Example: examples("kytop rbac "+name+" | kubectl apply -f -", "kytop rbac "+name+" --all-kinds --traffic"),
		RunE: func(*cobra.Command, []string) error {
			if allKinds {
				a.printNote("This role can read every Secret in the cluster.")
			} else {
				a.printNote("This role cannot read Secrets, and sees TTLs only on the types that it lists. " +
					"--all-kinds covers the rest, Secrets included.")
			}
			role := rbac.OwnRole
			if traffic {
				role = rbac.OwnRoleWithTraffic
				a.printNote("The right to get pods/proxy lets its holder send a GET to any port of any Pod. " +
					"To narrow it, move that rule to a Role in Kyverno's namespace.")
			}
			_, err := fmt.Fprint(a.stdout, role(name == "operator", allKinds))
			return err
		},
	}
	command.Flags().BoolVar(&allKinds, "all-kinds", false, "cover TTLs on every kind, which exposes Secrets")
	command.Flags().BoolVar(&traffic, "traffic", false, "cover the Traffic pane, which needs the Pod proxy and /metrics")
	return command
}

const cleanupFeeds = kube.TTLs | kube.Cleaners | kube.Roles | kube.Controllers

func (a *app) printCleanupRole(session *kube.Session, snapshot *kube.Snapshot) error {
	problems := snapshot.Problems(cleanupFeeds, "")
	account, installed := snapshot.CleanupAccount()
	types, unknown := snapshot.Undeletable()
	switch {
	case !installed && snapshot.Live(kube.Controllers):
		return errors.New("no cleanup controller is installed, so no role would help")
	case installed && unknown != "":
		problems = append(problems, kube.Problem{Source: "subjectaccessreviews", Reason: unknown})
	case len(types)+len(problems) == 0:
		a.printNote("The cleanup controller has every right that it needs.")
	}
	if len(types) > 0 {
		fmt.Fprint(a.stdout, account.CleanupRole(types))
	}
	for _, name := range snapshot.Released(types, session.Now()) {
		a.printNote("warning: applying this releases an overdue object, which Kyverno then deletes: " + name)
	}
	for _, cleaner := range snapshot.Cleaners {
		if slices.ContainsFunc(snapshot.Deletes(cleaner), func(resource plan.Ref) bool { return slices.Contains(types, resource) }) {
			a.printNote(fmt.Sprintf("warning: applying this lets %s delete what it matches", cleaner))
		}
	}
	for _, miss := range account.NearMisses(types) {
		a.printNote(fmt.Sprintf("near miss: %s: %s", miss.Object, miss.Reason))
	}
	return a.reportProblems(problems)
}

const backgroundFeeds = kube.UpdateRequests | kube.Policies | kube.Controllers

func (a *app) printBackgroundRoles(_ *kube.Session, snapshot *kube.Snapshot) error {
	problems := snapshot.Problems(backgroundFeeds, "")
	roles, unknown := snapshot.BackgroundRoles()
	switch {
	case snapshot.Install.Controller(admission.Background) == nil && snapshot.Live(kube.Controllers):
		return errors.New("no background controller is installed, so no role would help")
	case unknown != "":
		problems = append(problems, kube.Problem{Source: "subjectaccessreviews", Reason: unknown})
	case roles != "":
		a.printNote("warning: whoever may write a policy can use these rights through it, in every namespace")
	case len(problems) == 0:
		a.printNote("The background controller has every right that its policies and their errors name.")
	}
	fmt.Fprint(a.stdout, roles)
	return a.reportProblems(problems)
}

func (a *app) printReportsRoles(_ *kube.Session, snapshot *kube.Snapshot) error {
	problems := snapshot.Problems(kube.Policies|kube.Controllers, "")
	roles, resources, unknown := unstable.ReportsRoles(snapshot)
	switch {
	case snapshot.Install.Controller(admission.Reports) == nil && snapshot.Live(kube.Controllers):
		return errors.New("no reports controller is installed, so no role would help")
	case unknown != "":
		problems = append(problems, kube.Problem{Source: "subjectaccessreviews", Reason: unknown})
	case roles == "" && len(problems) == 0:
		a.printNote("The reports controller may read every kind that its policies match.")
	}
	if slices.ContainsFunc(resources, func(resource string) bool { return resource == "secrets" || strings.HasPrefix(resource, "*") }) {
		a.printNote("warning: this lets the reports controller read every Secret")
	}
	fmt.Fprint(a.stdout, roles)
	return a.reportProblems(problems)
}
