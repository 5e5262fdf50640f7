package e2e

import (
	"path/filepath"
	"testing"

	"github.com/kytop/kytop/cmd/internal/testcluster"
)

func TestTTLThatTakesMoreThanItsObjectWantsTheName(t *testing.T) {
	c := kyverno(t)
	c.podPolicy("team", "", "")
	c.create(`{apiVersion: v1, kind: PersistentVolume, metadata: {name: disk},
  spec: {capacity: {storage: 5Gi}, accessModes: [ReadWriteOnce], persistentVolumeReclaimPolicy: Delete, hostPath: {path: /tmp/disk}}}
---
{apiVersion: v1, kind: PersistentVolumeClaim, metadata: {name: data, namespace: payments},
  spec: {volumeName: disk, accessModes: [ReadWriteOnce], resources: {requests: {storage: 5Gi}}}}
---
{apiVersion: v1, kind: Namespace, metadata: {name: gke-managed-cim}}`)
	for _, each := range []struct{ object, loss, name string }{
		{object: "crd/clusterpolicies.kyverno.io", loss: "1 ClusterPolicy", name: "clusterpolicies.kyverno.io"},
		{object: "ns/payments", loss: "1 PersistentVolumeClaim", name: "payments"},
		{object: "pv/disk", loss: "its data is deleted", name: "disk"},
		{object: "pvc/data -n payments", loss: "1 volume of 5Gi", name: "data"},
	} {
		c.terminal("ttl set "+each.object+" 1h").see(each.loss, "Type "+each.name+" to confirm").press("y", "enter").exits(1)
	}
	c.expect("namespaces payments", ttlPath, "")
	c.run("ttl set ns/payments 1h --yes").exits(0)
	c.terminal("ttl set ns/payments 2h").see("[y/N]").press("y", "enter").exits(0)
	c.run("ttl set ns/gke-managed-cim 1h --yes").exits(1, "never deletes this namespace")
}

func TestReturningToEnforceListsTheWorkloads(t *testing.T) {
	c := simulated(t)
	c.podPolicy("team", "validationFailureAction: Enforce", "")
	c.failing("Deployment", "payments", "api", "team", "autogen-check", 0)
	c.run("backup saved.yaml").exits(0)
	for _, back := range []string{"undo", "restore saved.yaml --overwrite"} {
		c.run("policy audit team --yes").exits(0)
		c.run(back+" --dry-run").exits(0, "! team enforces", "payments: Deployment api")
		c.run(back + " --yes").exits(0)
		c.json("get policies").has("mode=Enforce")
	}
}

func TestAMistypedNameCannotPassAGate(t *testing.T) {
	c := simulated(t)
	c.podPolicy("team", "", "")
	for _, typo := range []string{"-n paymnets", "--filter policy:taem"} {
		c.run("get violations --fail-on low "+typo).exits(1, "there is no")
		c.run("get violations "+typo).exits(0, "warning: there is no")
	}
	c.run("get violations --fail-on low -n payments --filter policy:team").exits(0)
}

func TestSwitchingContextKeepsTheImpersonatedUser(t *testing.T) {
	c := sandbox(t)
	c.viewer("ada")
	c.kubeconfig = filepath.Join(c.home, "both")
	check(t, testcluster.WriteKubeconfig(c.kubeconfig, testcluster.Context{Name: "dev", Config: c.server.Config},
		testcluster.Context{Name: "prod", Config: c.server.Config}))
	s := c.dashboard("--pane policies --as ada").filter("pinned").see("as ada", "disabled: forbidden")
	s.press(":", "ctx prod", "enter").see("kytop prod", "as ada").loaded().filter("pinned").see("disabled: forbidden")
	c.grant("writer", "ada", "", `{apiGroups: [kyverno.io], resources: ["*"], verbs: [patch]}`)
	eventually(t, func() string {
		if plan := c.run("policy audit pinned-images --dry-run --as ada"); plan.status != 0 {
			return plan.String()
		}
		return ""
	})
	c.run("policy audit pinned-images --dry-run --as ada").exits(0, "As       ada")
}
