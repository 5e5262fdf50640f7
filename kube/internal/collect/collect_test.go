package collect_test

import (
	"fmt"
	"net/http"
	"testing"
	"time"

	"github.com/kytop/kytop/kube"
	f "github.com/kytop/kytop/kube/internal/fixture"
)

func TestYAMLMasksSecrets(t *testing.T) {
	secret := f.Create(`{apiVersion: v1, kind: Secret, metadata: {name: key, namespace: payments, annotations: {copy: hunter2}},
  stringData: {password: hunter2}}`)
	f.Run(t, "a Secret", f.Given{secret}, func(t *testing.T, c *f.Cluster) {
		text, err := c.Read().ReadYAML(t.Context(), c.Ref("secrets payments/key"))
		f.Says(t, fmt.Sprint(text, err), "password: <masked>", "!hunter2")
	})
}

func TestBackupIsWholeOrNothing(t *testing.T) {
	authored := f.All(f.Audits, f.Exception("policy-exceptions", "check", "kinds: [Pod]"))
	f.Run(t, "readable", f.Given{authored}, func(t *testing.T, c *f.Cluster) {
		saved, err := c.Read().ReadBackup(t.Context(), "")
		if err != nil || len(saved.Objects) != 2 {
			t.Fatalf("it holds %d objects: %v", len(saved.Objects), err)
		}
		f.Says(t, string(saved.Objects[0]), "PolicyException", "!resourceVersion")
		f.Says(t, string(saved.Settings), "resourceFilters")
	})
	f.Run(t, "one kind forbidden", f.Given{authored, f.Forbid("cleanuppolicies")}, func(t *testing.T, c *f.Cluster) {
		if saved, err := c.Read().ReadBackup(t.Context(), ""); err == nil || len(saved.Objects) > 0 {
			t.Errorf("it holds %d objects", len(saved.Objects))
		}
	})
}

func TestKyvernoIsFoundThroughItsWebhooksAndDeployments(t *testing.T) {
	for name, each := range map[string]struct {
		given       f.Given
		namespace   string
		controllers int
	}{
		"installed":              {namespace: "kyverno", controllers: 4},
		"only webhooks are left": {given: f.Given{f.Remove(f.Admission, f.Background, f.Cleanup, f.Reports)}, namespace: "kyverno"},
		"Deployments readable in its namespace only": {
			given:       f.Given{f.Refuse(http.MethodGet, "apps/v1/deployments", http.StatusForbidden, "no")},
			namespace:   "kyverno",
			controllers: 4,
		},
	} {
		f.Run(t, name, each.given, func(t *testing.T, c *f.Cluster) {
			snapshot := c.Snapshot()
			if install := snapshot.Install; install.Namespace != each.namespace || len(install.Controllers) != each.controllers {
				t.Errorf("found %d controllers in %q", len(install.Controllers), install.Namespace)
			}
			if !snapshot.Live(kube.Controllers) {
				t.Errorf("the answer is incomplete: %v", snapshot.Problems(kube.Controllers, ""))
			}
		})
	}
}

func TestAProbeIsSentInDoubtAndAtMostOnceInTenSeconds(t *testing.T) {
	for name, each := range map[string]struct {
		given       f.Given
		probing     kube.Probing
		least, most int
	}{
		"no doubt":       {},
		"a silent lease": {given: f.Given{f.Silent}, least: 1, most: 2},
		"turned off":     {given: f.Given{f.Silent}, probing: kube.ProbeNever},
	} {
		f.Run(t, name, each.given, func(t *testing.T, c *f.Cluster) {
			session := c.Connect(kube.Options{Feeds: kube.Watched, Probing: each.probing})
			proofs := map[time.Time]bool{}
			for range 18 {
				if proved := session.Snapshot().Health(time.Now()).Proved; !proved.IsZero() {
					proofs[proved] = true
				}
				time.Sleep(time.Second)
			}
			if len(proofs) < each.least || len(proofs) > each.most {
				t.Errorf("there were proofs at %v", proofs)
			}
		})
	}
}
