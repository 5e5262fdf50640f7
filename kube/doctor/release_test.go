package doctor_test

import (
	"testing"
	"time"

	"github.com/kytop/kytop/kube/doctor"
	f "github.com/kytop/kytop/kube/internal/fixture"
)

func TestAFixFitsTheRelease(t *testing.T) {
	sharing := f.All(f.OfKind("ValidatingPolicy", "team", "pods", "", ""), f.Hook("/vpol/rival/team", "pods"),
		f.OfKind("ValidatingPolicy", "rival", "pods", "objectSelector: {matchLabels: {a: b}}", ""))
	for _, each := range []struct {
		tag, check string
		given      f.Change
		says       []string
	}{
		{tag: "v1.16.4", check: "bypassed", given: sharing, says: []string{"This switches off team", "timeoutSeconds", "policies.kyverno.io/rival"}},
		{tag: "v1.13.6", check: "health-lease", given: f.Silent, says: []string{"empties its resource webhooks", "firewall", "!rollout restart"}},
		{tag: "v1.16.4", check: "health-lease", given: f.Silent, says: []string{"empties its resource webhooks", "!firewall"}},
		{tag: "v1.19.0", check: "health-lease", given: f.Silent, says: []string{"are frozen", "!empties"}},
	} {
		f.Run(t, each.check+each.tag, f.Given{f.Release(each.tag), each.given}, func(t *testing.T, c *f.Cluster) {
			findings, _ := doctor.Examine(c.Snapshot(), time.Now())
			f.Says(t, said(findings, each.check), each.says...)
		})
	}
}
