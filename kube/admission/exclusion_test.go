package admission_test

import (
	"fmt"
	"testing"

	"github.com/kytop/kytop/kube/admission"
	f "github.com/kytop/kytop/kube/internal/fixture"
)

func TestWhatBecomesOfANamespacesRequests(t *testing.T) {
	const firstSelector = "/webhooks/0/namespaceSelector/matchExpressions/0/values/-"
	for name, each := range map[string]struct {
		given     f.Given
		namespace string
		status    admission.Status
		blocked   bool
		says      string
	}{
		"an ordinary one":          {namespace: "payments", status: admission.Judged, blocked: true},
		"left out by the selector": {namespace: "kube-system", status: admission.Skipped, says: "by name"},
		"in resourceFilters":       {namespace: "monitoring", status: admission.Filtered, blocked: true, says: "[*/*,monitoring,*]"},
		"left out by one webhook": {
			given:     f.Given{f.Set(f.MutatingHooks, firstSelector, "payments")},
			namespace: "payments",
			status:    admission.Partial,
			blocked:   true,
		},
		"filtered for one kind": {
			given:     f.Given{f.Merge(f.Config, `{data: {resourceFilters: "[Pod,pay*,*]"}}`)},
			namespace: "payments", status: admission.Partial, blocked: true, says: "[Pod,pay*,*]",
		},
		"skipped only by the webhooks": {
			given:     f.Given{f.Merge(f.Config, `{data: {webhooks: "{}"}}`)},
			namespace: "flux-system",
			status:    admission.Skipped,
			says:      "ConfigMap",
		},
		"with no webhooks to go by": {
			given:     f.Given{f.Remove(f.ValidatingHooks, f.MutatingHooks)},
			namespace: "kube-system",
			status:    admission.Skipped,
			says:      "ConfigMap",
		},
	} {
		f.Run(t, name, each.given, func(t *testing.T, c *f.Cluster) {
			got, _ := c.Snapshot().Exclusion(each.namespace)
			if got.Status != each.status || got.BlockedInOutage != each.blocked {
				t.Errorf("got %+v", got)
			}
			f.Says(t, fmt.Sprint(got.Reasons, got.Drift), each.says)
		})
	}
}
