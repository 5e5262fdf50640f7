package state_test

import (
	"fmt"
	"maps"
	"testing"

	f "github.com/kytop/kytop/kube/internal/fixture"
)

func TestDenialsThatOnlyAControllerTellsOf(t *testing.T) {
	const web, cron, set = "replicasets payments/web-7f9c4d", "cronjobs payments/etl", "daemonsets payments/db"
	denied := func(webhook, detail string) string {
		return fmt.Sprintf("admission webhook %q denied the request: %s", webhook, detail)
	}
	blocked := func(object, policies string) string {
		return denied("mutate.kyverno.svc-fail", "\n\nresource "+object+" was blocked due to the following policies \n\n"+policies)
	}
	failed := func(maker string, count int, message string) f.Change {
		return f.Told(maker, "FailedCreate", count, "Error creating: "+message)
	}
	const team = "team:\n  check: 'no'\n"
	claim := blocked("PersistentVolumeClaim/payments/data-db-0", team)
	native := func(name string) string {
		return fmt.Sprintf(`pods "web-7f9c4d-x7k2p" is forbidden: ValidatingAdmissionPolicy '%[1]s' with binding '%[1]s-binding' denied request: no`, name)
	}
	for name, each := range map[string]struct {
		given f.Given
		want  map[string]int
	}{
		"a Pod without a name": {
			given: f.Given{failed(web, 7, blocked("Pod/payments/", team))},
			want:  map[string]int{"ClusterPolicy team/check: Deployment payments/web": 7},
		},
		"what Kyverno told of too counts once": {
			given: f.Given{
				f.Denied("pods payments/web-7f9c4d-x7k2p", "check"), f.Denied("pods payments/web-7f9c4d-b4x9k", "check"),
				failed(web, 1, blocked("Pod/payments/web-7f9c4d-x7k2p", team)), failed(web, 1, blocked("Pod/payments/web-7f9c4d-b4x9k", team)),
			},
			want: map[string]int{"ClusterPolicy team/check: Deployment payments/web": 2},
		},
		"the Events of another workload and of a dry run are not its own": {
			given: f.Given{
				f.Denied("pods payments/web-7f9c4d-canary", "check"), f.Denied("pods payments/web-kytoptry00-x7k2p", "check"),
				failed(web, 3, blocked("Pod/payments/", team)),
			},
			want: map[string]int{
				"ClusterPolicy team/check: Deployment payments/web": 4, "ClusterPolicy team/check: Pod payments/web-7f9c4d-canary": 1,
			},
		},
		"a CronJob's Job": {
			given: f.Given{f.Denied("jobs payments/etl-29970120", "check"), failed(cron, 3, blocked("Job/payments/etl-29970120", team))},
			want:  map[string]int{"ClusterPolicy team/check: CronJob payments/etl": 3},
		},
		"a claim, which is told of twice": {
			given: f.Given{
				f.Told(set, "FailedCreate", 2, "create Claim data-db-0 for Pod db-0 in StatefulSet db failed error: "+claim),
				f.Told(set, "FailedCreate", 2, "create Pod db-0 in StatefulSet db failed error: failed to create PVC data-db-0: "+claim),
			},
			want: map[string]int{"ClusterPolicy team/check: PersistentVolumeClaim payments/data-db-0": 2},
		},
		"a mutate rule that errors": {
			given: f.Given{failed(web, 1, denied("mutate.kyverno.svc-fail", "mutation policy team error: failed to apply policy team rules [check: no: key]"))},
			want:  map[string]int{"ClusterPolicy team/check errored: Deployment payments/web": 1},
		},
		"a policy in CEL with an old one's name": {
			given: f.Given{f.CEL("team", "Deny"), failed(web, 1, denied("vpol.validate.kyverno.svc-fail", "Policy team error: no such key"))},
			want:  map[string]int{"ValidatingPolicy team/ errored: Deployment payments/web": 1},
		},
		"a generated native policy": {
			given: f.Given{f.CEL("labels", "Deny"), f.Merge("vpol labels", `{status: {generated: true}}`), failed(web, 2, native("vpol-labels"))},
			want:  map[string]int{"ValidatingPolicy labels/: Deployment payments/web": 2},
		},
		"a policy that is gone": {
			given: f.Given{failed(web, 1, blocked("Pod/payments/", "gone:\n  check: 'no'\n"))},
			want:  map[string]int{"policy gone/check: Deployment payments/web": 1},
		},
		"an Audit rule beside the one that refused": {
			given: f.Given{
				f.Set(f.Team, "/spec/rules/0/validate/failureAction", "Audit"), failed(web, 1, blocked("Pod/payments/", "gone:\n  check: 'no'\n"+team)),
			},
			want: map[string]int{"policy gone/check: Deployment payments/web": 1},
		},
		"what is not Kyverno's refusal": {
			given: f.Given{
				failed(web, 1, native("someone-elses")), failed(web, 1, denied("a.example.com", "Policy team failed: no")),
				failed(web, 1, "exceeded quota"), f.FailedCall("EOF"),
			},
		},
	} {
		owned := f.Object(web, "ownerReferences: [{apiVersion: apps/v1, kind: Deployment, name: web, controller: true}]")
		f.Run(t, name, append(f.Given{f.Enforces, owned, f.Object(cron, "")}, each.given...), func(t *testing.T, c *f.Cluster) {
			got := map[string]int{}
			for _, d := range c.Snapshot().Denials {
				got[fmt.Sprintf("%s/%s%s: %s", d.Policy, d.Rule, map[bool]string{true: " errored"}[d.Errored], d.Workload)] += d.Count
			}
			if !maps.Equal(got, each.want) {
				t.Errorf("got %v, want %v", got, each.want)
			}
		})
	}
}
