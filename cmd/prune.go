package cmd

import (
	"context"
	"errors"
	"fmt"
	"slices"
	"strings"

	"github.com/spf13/cobra"
	"k8s.io/apimachinery/pkg/labels"

	"github.com/kytop/kytop/kube"
	"github.com/kytop/kytop/kube/plan"
	"github.com/kytop/kytop/kube/ttl"
)

func (a *app) pruneCommand() *cobra.Command {
	var kinds []string
	var selectorText string
	var selector labels.Selector
	command := &cobra.Command{
		Use: "prune -n NAMESPACE | -A", Short: "Delete the objects whose TTL has run out", Args: cobra.NoArgs,
		Example: examples("kytop ttl prune -n sandbox-7 --dry-run", "kytop ttl prune -A --kind pod,job -l team=data --yes"),
		PreRunE: func(command *cobra.Command, _ []string) (err error) {
			flags := command.Flags()
			oneNamespace := strings.TrimSpace(a.kubectl.Context.Namespace) != ""
			switch {
			case oneNamespace == a.allNamespaces:
				return errors.New("say where to prune: either -n NAMESPACE or -A")
			// An unset shell variable must not widen a delete.
			case flags.Changed("selector") && strings.TrimSpace(selectorText) == "", flags.Changed("kind") && len(kinds) == 0:
				return errors.New("--kind or -l is empty, which would select everything: leave it out if that is meant")
			}
			if selector, err = labels.Parse(selectorText); err != nil {
				return fmt.Errorf("-l: %w", err)
			}
			return nil
		},
	}
	command.Flags().StringSliceVar(&kinds, "kind", nil, "only these kinds")
	command.Flags().StringVarP(&selectorText, "selector", "l", "", "only objects with these labels")
	w := &writing{feeds: kube.TTLs | kube.Namespaces | kube.Policies | kube.Exceptions, narrowed: true}
	w.plan = func(ctx context.Context, session *kube.Session, snapshot *kube.Snapshot, _ []string) (*plan.Plan, error) {
		var resources []string
		for _, kind := range kinds {
			resource, err := snapshot.ResolveKind(kind)
			if err != nil {
				return nil, err
			}
			resources = append(resources, resource.GroupResource())
		}
		wanted := func(resource string) bool { return resources == nil || slices.Contains(resources, resource) }
		w.problems = slices.DeleteFunc(snapshot.Problems(kube.TTLs, a.scope()), func(problem kube.Problem) bool {
			otherKind := problem.Source != "cluster" && !wanted(problem.Source)
			outOfScope := problem.Source == "namespaces" && a.scope() != ""
			return otherKind || outOfScope
		})
		now := session.Now()
		var expired []*ttl.Object
		for _, object := range snapshot.TTLs {
			inScope := a.scope() == "" || object.Namespace == a.scope()
			selected := wanted(object.GroupResource()) && selector.Matches(labels.Set(object.Labels))
			if inScope && selected && object.State(now) == ttl.Expired {
				expired = append(expired, object)
			}
		}
		return session.PlanDelete(ctx, expired, true)
	}
	return a.writeCommand(command, w)
}
