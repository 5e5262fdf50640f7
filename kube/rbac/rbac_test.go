package rbac_test

import (
	"fmt"
	"testing"

	f "github.com/kytop/kytop/kube/internal/fixture"
	"github.com/kytop/kytop/kube/plan"
	"github.com/kytop/kytop/kube/rbac"
)

func TestTheViewerReadsNoSecretsAndWritesNothing(t *testing.T) {
	f.Says(t, rbac.OwnRole(false, false), "kytop-viewer", "wgpolicyk8s.io", "!secrets", "!patch", "!delete\n")
	f.Says(t, rbac.OwnRole(true, false), "kytop-operator", "patch", "!secrets")
	if !rbac.ViewerLists("cronjobs.batch") || rbac.ViewerLists("secrets") {
		t.Error("ViewerLists disagrees with the role")
	}
}

func TestRolesForKyvernosControllers(t *testing.T) {
	f.Run(t, "aggregated", nil, func(t *testing.T, c *f.Cluster) {
		account, _ := c.Snapshot().CleanupAccount()
		jobs := c.Ref("jobs any/any")
		f.Says(t, account.CleanupRole([]plan.Ref{jobs}), "aggregate-to-cleanup-controller", "- jobs", "- delete", "!ClusterRoleBinding")
		f.Says(t, account.GenerateRole(jobs, []string{"create"}), "- create", "ClusterRoleBinding")
	})
}

func TestNearMisses(t *testing.T) {
	for want, rule := range map[string]string{
		"batch":         `{apiGroups: [""], resources: [jobs], verbs: [list, watch, delete]}`,
		"jobs":          `{apiGroups: [batch], resources: [Job], verbs: [list, watch, delete]}`,
		"resourceNames": `{apiGroups: [batch], resources: [jobs], resourceNames: [one], verbs: [list, watch, delete]}`,
	} {
		role := f.Create(`{apiVersion: rbac.authorization.k8s.io/v1, kind: ClusterRole,
  metadata: {name: sweep, labels: {rbac.kyverno.io/aggregate-to-cleanup-controller: "true"}}, rules: [%s]}`, rule)
		f.Run(t, want, f.Given{role}, func(t *testing.T, c *f.Cluster) {
			account, _ := c.Snapshot().CleanupAccount()
			f.Says(t, fmt.Sprint(account.NearMisses([]plan.Ref{c.Ref("jobs any/any")})), "ClusterRole sweep", want)
		})
	}
}
