package admission

import (
	"cmp"
	"encoding/json"
	"slices"
	"time"

	coordinationv1 "k8s.io/api/coordination/v1"
	policyv1 "k8s.io/api/policy/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/util/intstr"
	"k8s.io/utils/ptr"

	"github.com/kytop/kytop/kube/internal/match"
	"github.com/kytop/kytop/kube/plan"
)

// Install is Kyverno's controllers in one namespace, with what runs them.
type Install struct {
	Namespace   string
	Controllers []*Controller
	Pods        []*Pod
	Leases      []*Lease
	Budgets     []*Budget
	Usage       Usage
}

func find[T any](list []*T, wanted func(*T) bool) *T {
	if i := slices.IndexFunc(list, wanted); i >= 0 {
		return list[i]
	}
	return nil
}

// Controller returns nil for a component that is not installed.
func (i Install) Controller(component Component) *Controller {
	return find(i.Controllers, func(c *Controller) bool { return c.Component == component })
}

// PodsOf lists a controller's replicas.
func (i Install) PodsOf(controller *Controller) []*Pod {
	return slices.DeleteFunc(slices.Clone(i.Pods), func(pod *Pod) bool { return !controller.selector.Matches(pod.labels) })
}

// AsRunning gives each controller in a rollout the flags of its oldest ready Pod, since the Deployment's are not in force yet.
func (i Install) AsRunning() Install {
	i.Controllers = slices.Clone(i.Controllers)
	for at, controller := range i.Controllers {
		ready := slices.DeleteFunc(i.PodsOf(controller), func(pod *Pod) bool { return !pod.Ready })
		if controller.RollingOut && len(ready) > 0 {
			running := *controller
			running.args = slices.MinFunc(ready, func(a, b *Pod) int { return a.Created.Compare(b.Created) }).args
			i.Controllers[at] = &running
		}
	}
	return i
}

// Stalled reports whether a controller has stopped renewing its lease while another goes on, as when it is dead behind Ready Pods.
func (i Install) Stalled(component Component) bool {
	const election = 20 * time.Second
	own := i.LeaderLease(component)
	return own != nil && slices.ContainsFunc(Components(), func(other Component) bool {
		lease := i.LeaderLease(other)
		return lease != nil && own.Stale(lease.Renewed.Add(-election))
	})
}

// BudgetOf returns the PodDisruptionBudget that covers a controller, or nil.
func (i Install) BudgetOf(controller *Controller) *Budget {
	return find(i.Budgets, func(b *Budget) bool { return match.Labels(b.selector, controller.PodLabels) })
}

// LeaderLease returns nil when the component has never elected a leader. Kyverno hard-codes the names.
func (i Install) LeaderLease(component Component) *Lease {
	name := "kyverno-" + string(component) + "-controller"
	if component == Admission {
		name = "kyverno"
	}
	return find(i.Leases, func(l *Lease) bool { return l.name == name })
}

// HealthLease is the lease that the admission leader stamps every ten seconds, or nil.
func (i Install) HealthLease() *Lease {
	return find(i.Leases, func(l *Lease) bool { return l.name == "kyverno-health" })
}

// Lease is a leader election lease, or Kyverno's health lease.
type Lease struct {
	Holder  string
	Renewed time.Time
	name    string
	lasts   time.Duration
}

// Stale judges by time alone, as a lease is not released on shutdown.
func (l *Lease) Stale(now time.Time) bool { return now.Sub(l.Renewed) > l.lasts }

// DecodeLease reduces a Lease.
func DecodeLease(_ plan.Ref, raw []byte) (*Lease, error) {
	var wire coordinationv1.Lease
	if err := json.Unmarshal(raw, &wire); err != nil {
		return nil, err
	}
	if stamp, err := time.Parse(time.RFC3339, wire.Annotations["kyverno.io/last-request-time"]); err == nil {
		return &Lease{name: wire.Name, Renewed: stamp, lasts: 100 * time.Second}, nil
	}
	return &Lease{
		name:    wire.Name,
		Holder:  ptr.Deref(wire.Spec.HolderIdentity, ""),
		Renewed: ptr.Deref(wire.Spec.RenewTime, metav1.MicroTime(wire.CreationTimestamp)).Time,
		lasts:   time.Duration(ptr.Deref(wire.Spec.LeaseDurationSeconds, 12)) * time.Second,
	}, nil
}

// Budget is a PodDisruptionBudget.
type Budget struct {
	Name               string `json:"name"`
	Rule               string `json:"rule"`
	DisruptionsAllowed int    `json:"disruptionsAllowed"`
	selector           *metav1.LabelSelector
	// Only one of these is set.
	minAvailable, maxUnavailable *intstr.IntOrString
}

// Protects reports whether a drain must leave at least one of the replicas running.
func (b *Budget) Protects(replicas int) bool {
	if b.minAvailable != nil {
		kept, err := intstr.GetScaledValueFromIntOrPercent(b.minAvailable, replicas, true)
		return err == nil && kept > 0
	}
	lost, err := intstr.GetScaledValueFromIntOrPercent(b.maxUnavailable, replicas, true)
	return err == nil && lost < replicas
}

// DecodeBudget reduces a PodDisruptionBudget.
func DecodeBudget(_ plan.Ref, raw []byte) (*Budget, error) {
	var wire policyv1.PodDisruptionBudget
	if err := json.Unmarshal(raw, &wire); err != nil {
		return nil, err
	}
	rule := "minAvailable "
	if wire.Spec.MinAvailable == nil {
		rule = "maxUnavailable "
	}
	rule += cmp.Or(wire.Spec.MinAvailable, wire.Spec.MaxUnavailable).String()
	return &Budget{
		Name:               wire.Name,
		Rule:               rule,
		DisruptionsAllowed: int(wire.Status.DisruptionsAllowed),
		selector:           wire.Spec.Selector,
		minAvailable:       wire.Spec.MinAvailable,
		maxUnavailable:     wire.Spec.MaxUnavailable,
	}, nil
}
