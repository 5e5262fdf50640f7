package state_test

import (
	"strings"
	"testing"
	"time"

	f "github.com/kytop/kytop/kube/internal/fixture"
)

func TestWhichEventsAreDenials(t *testing.T) {
	blocked := func(event, policy string) f.Change {
		return f.Create(`{apiVersion: v1, kind: Event, metadata: {name: %s, namespace: default}, reason: PolicyViolation,
  action: Resource Blocked, lastTimestamp: %q, message: "Pod payments/web: fail (blocked); no",
  involvedObject: {apiVersion: policies.kyverno.io/v1, kind: ValidatingPolicy, name: %s},
  related: {apiVersion: v1, kind: Pod, namespace: payments, name: web}}`, event, f.Ago(time.Minute), policy)
	}
	policies := f.All(f.CEL("audits", "Audit"), f.CEL("denies", "Deny"))
	for name, each := range map[string]struct {
		given f.Given
		want  string
	}{
		"an Audit policy that shared the call": {given: f.Given{blocked("a", "audits")}},
		"one request through two webhooks":     {given: f.Given{blocked("a", "denies"), blocked("b", "denies")}, want: "denies"},
		"both policies failing":                {given: f.Given{blocked("a", "audits"), blocked("b", "denies")}, want: "denies"},
		"a policy that is gone":                {given: f.Given{blocked("a", "gone")}, want: "gone, in doubt"},
		"a policy switched to Audit since": {
			given: f.Given{blocked("a", "denies"), f.Set("validatingpolicies denies", "/spec/validationActions", "[Audit]")},
			want:  "denies",
		},
	} {
		f.Run(t, name, append(f.Given{policies}, each.given...), func(t *testing.T, c *f.Cluster) {
			var got []string
			for _, denial := range c.Snapshot().Denials {
				got = append(got, denial.Policy.Name)
				if denial.Doubt != "" {
					got = append(got, "in doubt")
				}
			}
			if strings.Join(got, ", ") != each.want {
				t.Errorf("got %q, want %q", got, each.want)
			}
		})
	}
}
