package collect

import (
	"cmp"
	"slices"
	"time"

	"github.com/kytop/kytop/kube/admission"
	"github.com/kytop/kytop/kube/internal/api"
	"github.com/kytop/kytop/kube/internal/feed"
	"github.com/kytop/kytop/kube/internal/lists"
	"github.com/kytop/kytop/kube/internal/state"
)

const (
	metricsEvery = 5 * time.Second
	// Each of four leaders renews its lease every two seconds, and one is stale after twelve.
	leaseLag = 2 * time.Second
)

func collectInstall(env *feed.Env) part {
	controllers := feed.NewGroup(env, admission.DecodeController, nil)
	pods := feed.NewGroup(env, admission.DecodePod, nil)
	leases := feed.NewGroup(env, admission.DecodeLease, nil)
	budgets := feed.NewGroup(env, admission.DecodeBudget, nil)
	samples := feed.NewGroup(env, admission.DecodeSample, nil)
	explainPods := newPodExplainer(env)
	var usage admission.Usage
	return func(r *round) {
		r.locate(controllers)
		within := func(spec feed.Spec) []feed.Spec {
			spec.Namespace = r.Install.Namespace
			if spec.Namespace == "" {
				return nil
			}
			return []feed.Spec{spec}
		}
		gather(r, state.Pods, pods, within(feed.Spec{Resource: api.Pods, Labels: admission.Selector})...)
		gather(r, state.Pods, leases, within(feed.Spec{Resource: api.Leases, Lag: leaseLag})...)
		gather(r, state.Pods, budgets, within(feed.Spec{Resource: api.DisruptionBudgets})...)
		var sampled []feed.Spec
		for _, spec := range r.served(state.Metrics, feed.Spec{Labels: admission.Selector, Poll: metricsEvery}, "metrics.k8s.io", "pods") {
			sampled = within(spec)
		}
		if len(gather(r, state.Metrics, samples, sampled...)) > 0 {
			usage = usage.With(samples.All())
		}
		r.Install.Pods = explainPods(r, pods.All())
		r.Install.Leases = leases.All()
		r.Install.Budgets = budgets.All()
		r.Install = r.Install.AsRunning()
		// An old sample shown as current would be a guess.
		if r.Live(state.Metrics) {
			r.Install.Usage = usage
		}
	}
}

// locate finds the installation: the one that the webhooks call, if there are several.
func (r *round) locate(controllers *feed.Group[admission.Controller]) {
	given := r.scope.KyvernoNamespace
	called := lists.First(r.KyvernoNamespaces)
	gather(r, state.Controllers, controllers, feed.Spec{
		Resource:  api.Deployments,
		Namespace: given,
		Labels:    admission.Selector,
		Fallback:  cmp.Or(called, "kyverno"),
	})
	all := controllers.All()
	r.Install.Namespace = given
	for _, prefer := range []func(*admission.Controller) bool{
		func(c *admission.Controller) bool { return c.Namespace == called },
		func(c *admission.Controller) bool { return c.Component == admission.Admission },
		func(*admission.Controller) bool { return true },
	} {
		if i := slices.IndexFunc(all, prefer); i >= 0 {
			r.Install.Namespace = cmp.Or(r.Install.Namespace, all[i].Namespace)
		}
	}
	r.Install.Namespace = cmp.Or(r.Install.Namespace, called)
	r.KyvernoNamespaces = append(r.KyvernoNamespaces, r.Install.Namespace)
	for _, controller := range all {
		r.KyvernoNamespaces = append(r.KyvernoNamespaces, controller.Namespace)
		if controller.Namespace == r.Install.Namespace {
			r.Install.Controllers = append(r.Install.Controllers, controller)
		}
	}
	// Finding Kyverno in the one readable namespace is a whole answer. Not finding it there is none.
	for i, status := range r.Sources[state.Controllers] {
		if status.Only != "" && len(all) == 0 {
			status.State, status.Reason = feed.Forbidden, feed.Refusal("list", api.Deployments.Ref)
		}
		status.Only = ""
		r.Sources[state.Controllers][i] = status
	}
}
