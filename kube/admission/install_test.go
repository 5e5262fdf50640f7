package admission_test

import (
	"testing"
	"time"

	"github.com/kytop/kytop/kube/admission"
	f "github.com/kytop/kytop/kube/internal/fixture"
)

func TestWhyAWebhookCannotBeCalled(t *testing.T) {
	const bundle = "/webhooks/0/clientConfig/caBundle"
	for name, each := range map[string]struct {
		given  f.Given
		after  time.Duration
		broken string
	}{
		"it can":            {},
		"no ready endpoint": {given: f.Given{f.Down}, broken: "endpoint"},
		"no Service":        {given: f.Given{f.Uninstalled}, broken: "is gone"},
		"no caBundle":       {given: f.Given{f.Unset(f.ValidatingHooks, bundle)}, broken: "caBundle"},
		"a broken caBundle": {given: f.Given{f.Set(f.ValidatingHooks, bundle, "bm8=")}, broken: "not a certificate"},
		"an expired CA":     {after: 400 * 24 * time.Hour, broken: "expired"},
	} {
		f.Run(t, name, each.given, func(t *testing.T, c *f.Cluster) {
			hook := c.Snapshot().Webhooks[0]
			broken := hook.Broken(time.Now().Add(each.after))
			if (broken == "") != (each.broken == "") {
				t.Errorf("got %q, want %q", broken, each.broken)
			}
			f.Says(t, broken, each.broken)
			f.Says(t, hook.WhenDown(), "blocks writes to pods")
		})
	}
}

func TestWhichBudgetsProtectThreeReplicas(t *testing.T) {
	for spec, want := range map[string]bool{
		"minAvailable: 1":      true,
		"minAvailable: 0":      false,
		"minAvailable: 0%":     false,
		"maxUnavailable: 2":    true,
		"maxUnavailable: 100%": false,
	} {
		const budget = "pdb kyverno/kyverno-admission-controller"
		given := f.Given{f.Unset(budget, "/spec/minAvailable"), f.Merge(budget, "{spec: {%s}}", spec)}
		f.Run(t, spec, given, func(t *testing.T, c *f.Cluster) {
			install := c.Snapshot().Install
			if got := install.BudgetOf(install.Controller(admission.Admission)).Protects(3); got != want {
				t.Errorf("got %t", got)
			}
		})
	}
}

func TestAControllersFlagsAndVersion(t *testing.T) {
	given := f.Given{
		f.Flag(f.Reports, "--backgroundScan=false"), f.Flag(f.Reports, "--backgroundScanInterval=5m"), f.Version(f.Reports, "v1.16.4"),
	}
	f.Run(t, "the last flag counts", given, func(t *testing.T, c *f.Cluster) {
		reports := c.Snapshot().Install.Controller(admission.Reports)
		if reports.Enabled("backgroundScan", true) || reports.Flag("backgroundScanInterval", "") != "5m" || reports.Minor() != 16 {
			t.Errorf("got %+v", reports)
		}
	})
}

func TestInARolloutTheReadyPodsFlagsAreInForce(t *testing.T) {
	f.Run(t, "a new flag", f.Given{f.Flag(f.Admission, "--enablePolicyException=false"), f.RollingOut}, func(t *testing.T, c *f.Cluster) {
		if controller := c.Snapshot().Install.Controller(admission.Admission); !controller.Enabled("enablePolicyException", false) {
			t.Errorf("got %+v", controller)
		}
	})
}
