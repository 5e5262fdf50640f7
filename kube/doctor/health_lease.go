package doctor

import (
	"cmp"

	"github.com/kytop/kytop/kube"
	"github.com/kytop/kytop/kube/admission"
	"github.com/kytop/kytop/kube/internal/release"
	"github.com/kytop/kytop/kube/internal/state"
	"github.com/kytop/kytop/kube/words"
)

var healthLease = check{
	name:  "health-lease",
	finds: "a stale health lease, under which Kyverno empties or stops updating its webhooks",
	needs: kube.Controllers | kube.Pods,
	run: func(c *cluster) {
		controller, lease := c.Install.Controller(admission.Admission), c.Install.HealthLease()
		if controller != nil && lease != nil && lease.Stale(c.now) {
			c.report(warning, Finding{
				Subject:     "Lease " + controller.Namespace + "/kyverno-health",
				Message:     "The health lease is " + words.Span(c.now.Sub(lease.Renewed)) + " old.",
				Evidence:    "The admission leader should stamp it every 10s, and last did at " + words.Stamp(lease.Renewed) + ".",
				Consequence: c.staleLeaseEffect(),
				Fix:         cmp.Or(c.restamp(), c.revive(controller)),
			})
		}
	},
}

func (c *cluster) staleLeaseEffect() string {
	if running := state.ReleaseOf(c.Snapshot, admission.Admission); running.May(release.EmptiesWebhooks) && c.leaderRuns() {
		return "No policy is applied: " + running.Says(release.EmptiesWebhooks) + "."
	}
	return "Webhooks and policy statuses are frozen, so new policies are not applied."
}

func (c *cluster) leaderRuns() bool {
	leader := c.Install.LeaderLease(admission.Admission)
	return leader != nil && !leader.Stale(c.now)
}

// restamp is the fix for a health lease that is stale although the leader runs, or is empty.
func (c *cluster) restamp() string {
	if lease := c.Install.HealthLease(); lease == nil || !lease.Stale(c.now) || !c.leaderRuns() {
		return ""
	}
	fix := "The leader runs, so a restart is unlikely to help. See whether RBAC, or another admission policy, refuses its update of the Lease kyverno-health."
	if running := state.ReleaseOf(c.Snapshot, admission.Admission); running.May(release.WebhookStampsLease) {
		fix += " " + running.Says(release.WebhookStampsLease) + ", so also check that the control plane can reach the admission Pods: " +
			"firewall rules, NetworkPolicies, and the caBundle of kyverno-verify-mutating-webhook-cfg."
	}
	return fix
}
