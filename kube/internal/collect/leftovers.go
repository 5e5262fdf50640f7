package collect

import (
	"cmp"
	"context"
	"slices"
	"strings"
	"time"

	"github.com/kytop/kytop/kube/admission"
	"github.com/kytop/kytop/kube/internal/api"
	"github.com/kytop/kytop/kube/internal/feed"
	"github.com/kytop/kytop/kube/internal/state"
	"github.com/kytop/kytop/kube/plan"
	"github.com/kytop/kytop/kube/ttl"
)

// collectInstallations looks in every namespace, even when the user has named Kyverno's.
func collectInstallations(env *feed.Env) part {
	controllers := feed.NewGroup(env, admission.DecodeController, nil)
	strangers := feed.NewQuestions(env, time.Minute,
		func(ctx context.Context, collection plan.Ref, _ []*ttl.Object) ([]*ttl.Object, error) {
			return scan(ctx, env.Client, collection, isStranger)
		})
	return func(r *round) {
		gather(r, state.Installations, controllers, feed.Spec{Resource: api.Deployments, Labels: admission.Selector})
		r.Survey.Controllers = controllers.All()
		if r.wanted&state.Leftovers == 0 {
			return
		}
		if r.Catalog == nil || r.Loading(state.Installations|state.Namespaces|state.Webhooks) {
			r.note(state.Leftovers, r.catalogStatus())
			return
		}
		r.note(state.Leftovers)
		r.Survey.Leaving = r.leaving()
		for _, resource := range r.Catalog.Sweepable() {
			if resource.Namespaced && !strings.HasSuffix(resource.Group(), api.LegacyGroup) {
				for _, object := range answered(r, state.Leftovers, resource, strangers.Get(resource.In(r.Survey.Leaving, ""))) {
					r.Survey.Strangers = append(r.Survey.Strangers, object.Kind+" "+object.Name)
				}
			}
		}
	}
}

// leaving prefers what a removal has left behind to an installation that still runs, which may be its successor.
func (r *round) leaving() string {
	vacant := func(namespace string) bool {
		return namespace != "" &&
			!slices.ContainsFunc(r.Survey.Controllers, func(c *admission.Controller) bool { return c.Namespace == namespace })
	}
	candidates := slices.Clone(r.KyvernoNamespaces)
	if _, exists := r.Exclusion("kyverno"); exists {
		candidates = append(candidates, "kyverno")
	}
	if i := slices.IndexFunc(candidates, vacant); i >= 0 {
		return cmp.Or(r.scope.KyvernoNamespace, candidates[i])
	}
	return cmp.Or(r.Install.Namespace, "kyverno")
}

// isStranger reports whether an object is neither Kyverno's nor something that every namespace has.
func isStranger(object *ttl.Object) bool {
	marks := object.Name + " " + object.Labels["app.kubernetes.io/part-of"] + " " + object.Labels["app.kubernetes.io/name"] + " " +
		object.Labels["name"]
	standard := object.Name == "kube-root-ca.crt" || object.Kind == "ServiceAccount" && object.Name == "default"
	return !standard && len(object.Owners) == 0 && !strings.Contains(marks, "kyverno")
}
