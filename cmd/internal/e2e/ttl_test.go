package e2e

import (
	"strings"
	"testing"
	"time"
)

const labelTime = "2006-01-02T150405Z"

func (c *cluster) deadline(object string) time.Time {
	c.t.Helper()
	deadline, err := time.Parse(labelTime, c.field(object, ttlPath))
	check(c.t, err)
	return deadline
}

// The ten-day-old variant is a unit test, as a server will not backdate an object.
func TestExtendAddsToTheDeadlineAndWritesAnAbsoluteTime(t *testing.T) {
	c := kyverno(t)
	c.expiring("", "trial", "11d")
	created, err := time.Parse(time.RFC3339, c.field("namespaces trial", "/metadata/creationTimestamp"))
	check(t, err)
	c.run("ttl extend ns/trial --by 2h").exits(1, "--yes")
	c.run("ttl extend ns/trial --by 2h --dry-run").exits(0, "-   cleanup.kyverno.io/ttl: 11d")
	c.expect("namespaces trial", ttlPath, "11d")
	c.run("ttl extend Namespace/trial --by 2H --yes").exits(0)
	c.expect("namespaces trial", ttlPath, created.Add(11*24*time.Hour+2*time.Hour).Format(labelTime))
	c.run("ttl extend ns/trial --until 2020-01-01 --yes").exits(1, "in the past")
	c.run("ttl extend ns/trial --yes --until", created.Add(time.Hour).Format(time.RFC3339)).exits(1, "not after its deadline")

	c.expiring("default", "overdue", "2020-01-01")
	before := time.Now().Truncate(time.Second)
	c.run("ttl extend cm/overdue --by 1h --yes").exits(0)
	if deadline := c.deadline("configmaps default/overdue"); deadline.Before(before.Add(time.Hour)) ||
		deadline.After(time.Now().Add(time.Hour+time.Second)) {
		t.Errorf("an overdue object was extended to %s, want an hour from now", deadline)
	}
	c.run("ttl extend cm/missing --by 1h --yes").exits(1, "not found")
}

func TestWillDeleteNeedsAllThreeVerbsClusterWide(t *testing.T) {
	c := kyverno(t)
	c.jsonPatch("clusterroles.rbac.authorization.k8s.io kyverno:cleanup-controller",
		`[{op: replace, path: /rules, value: [{apiGroups: [""], resources: [namespaces], verbs: [get, list, delete]}]}]`)
	c.grant("pods", "kyverno-cleanup-controller", "default", `{apiGroups: [""], resources: [pods], verbs: [get, list, watch, delete]}`)
	c.expiring("", "trial", time.Now().UTC().Add(-55*time.Minute).Format(labelTime))
	c.create(`{apiVersion: v1, kind: Pod, metadata: {name: old, namespace: default, labels: {%s: "2020-01-01"}},
  spec: {containers: [{name: a, image: a}]}}`, ttlLabel)
	c.soon("get ttl", "name=old", "willDelete=no", "reason~granted only in default, must be cluster-wide").
		has("name=trial", "state=expired", "willDelete=no", "reason~no watch on namespaces")
	c.run("get ttl").exits(0, "m overdue")

	c.grant("all", "kyverno-cleanup-controller", "", `{apiGroups: [""], resources: [pods, namespaces], verbs: [list, watch, delete]}`)
	c.soon("get ttl", "name=trial", "willDelete=yes")
	c.patch("pods default/old", `{metadata: {finalizers: [example.com/hold]}}`)
	c.run("ttl prune -n default --yes").exits(0, "waiting for example.com/hold")
	c.json("get ttl").has("name=old", "state=terminating", "willDelete=no", "reason~example.com/hold")
	c.run("ttl extend pod/old --by 1h --yes").exits(1, "already being deleted")
	c.remove(cleanupDeployment)
	c.json("get ttl").has("name=trial", "willDelete=no", "reason~no cleanup controller")
}

func TestPruneDeletesOnlyWhatHasPlainlyExpired(t *testing.T) {
	c := kyverno(t)
	for name, value := range map[string]string{
		"day":      "1d",
		"weeks":    "2w",
		"typo":     "10ay",
		"date":     "2130-01-01",
		"time":     "2130-01-01T120000Z",
		"overflow": "999999d",
		"old":      "2020-01-01",
		"empty":    "",
	} {
		c.expiring("storefront", name, value)
	}
	c.expiring("payments", "elsewhere", "2020-01-01")
	for _, name := range []string{"storefront", "kyverno", "flux-system"} {
		c.patch("namespaces "+name, `{metadata: {labels: {%s: "2020-01-01"}}}`, ttlLabel)
	}
	c.expiring("", "kube-extra", "2020-01-01")
	c.json("get ttl").count(2, "state=invalid", "expiresAt=<nil>", "willDelete=no").has("name=date", "expiresAt=2130-01-01T00:00:00Z").
		has("name=overflow", "misleading~overflows")

	c.run("ttl prune --yes").exits(1, "-n NAMESPACE or -A")
	c.run("ttl prune -A --yes -l", "").exits(1, "is empty")
	c.run("ttl prune -A --yes --kind pod").exits(0, "Nothing to do")
	c.run("ttl prune -A --yes -l team=none").exits(0, "Nothing to do")
	c.run("ttl prune -n storefront --yes").exits(0, "ConfigMap storefront/old deleted", "misleads")
	c.alive(false, "configmaps storefront/old")
	c.alive(true, "namespaces storefront", "configmaps payments/elsewhere")
	c.json("get ttl -n storefront").count(7, "kind=ConfigMap")

	c.run("ttl prune -A --kind ns --yes").exits(0, "takes its contents with it: 7 ConfigMaps", "never deletes")
	c.alive(false, "namespaces storefront")
	c.alive(true, "namespaces kyverno", "namespaces flux-system", "namespaces kube-extra", "configmaps payments/elsewhere")
}

func TestPruneHonoursPropagationAndGoesOnAfterAFailure(t *testing.T) {
	c := kyverno(t)
	for _, name := range []string{"a", "b", "c"} {
		c.expiring("default", name, "2020-01-01")
	}
	c.patch("configmaps default/c", `{metadata: {annotations: {cleanup.kyverno.io/propagation-policy: Foreground}}}`)
	c.grant("ada", "ada", "",
		`{apiGroups: ["*"], resources: ["*"], verbs: [list]}, {apiGroups: [""], resources: [configmaps], resourceNames: [b, c],
  verbs: [delete]}`)
	ada := c.as("ada", "")
	ada.soon("get ttl", "name=a", "willDelete=unknown", "reason~cannot create subjectaccessreviews")
	ada.run("ttl prune -A --yes").exits(1, "2 of 3 changes done", "default/a: failed", "default/b deleted")
	c.alive(true, "configmaps default/a")
	c.expect("configmaps default/c", "/metadata/finalizers", `["foregroundDeletion"]`)
}

func TestSecretValuesNeverLeaveTheCluster(t *testing.T) {
	c := kyverno(t)
	const secret, encoded = "hunter2hunter2", "aHVudGVyMmh1bnRlcjI="
	c.create(`{apiVersion: v1, kind: Secret, stringData: {password: %s}, metadata: {name: login, namespace: default, labels: {%s: 1h},
  annotations: {kubectl.kubernetes.io/last-applied-configuration: %[1]s, other.example.com/original: %[1]s}}}`, secret, ttlLabel)
	via, p := c.proxied()
	via.run("get ttl -o json").exits(0, "login").omits(secret, encoded)
	via.run("ttl extend secret/login --by 1h --yes").exits(0).omits(secret, encoded)
	for _, r := range p.seen() {
		if strings.Contains(r.url, "/secrets") && !strings.Contains(r.accept, "as=PartialObjectMetadata") {
			t.Errorf("%s %s asked for more than metadata", r.method, r.url)
		}
	}
	s := via.dashboard("--pane cleanup").press("y").see("password: <masked>")
	if all := s.Raw() + c.read("state/kytop/journal.jsonl"); strings.Contains(all, secret) || strings.Contains(all, encoded) ||
		strings.Contains(all, "test-token") {
		t.Error("a secret reached the screen or the journal")
	}
}

func TestCustomResourcesInstalledLaterAreWatchedAndNoCRDGoesInBulk(t *testing.T) {
	c := empty(t, plainServer)
	s := c.dashboard("--pane cleanup").see("Nothing has the label")
	c.create(`{apiVersion: apiextensions.k8s.io/v1, kind: CustomResourceDefinition,
  metadata: {name: widgets.example.com, labels: {%s: "2020-01-01"}},
  spec: {group: example.com, scope: Cluster, names: {kind: Widget, plural: widgets},
  versions: [{name: v1, served: true, storage: true, schema: {openAPIV3Schema: {type: object}}}]}}
---
{apiVersion: example.com/v1, kind: Widget, metadata: {name: gizmo, labels: {%[1]s: 1h}}}`, ttlLabel)
	s.see("Widget gizmo")
	c.run("ttl prune -A --yes").exits(0, "delete it on its own")
	c.alive(true, "customresourcedefinitions.apiextensions.k8s.io widgets.example.com")
	c.remove("customresourcedefinitions.apiextensions.k8s.io widgets.example.com")
	s.lose("gizmo").loaded()
}
