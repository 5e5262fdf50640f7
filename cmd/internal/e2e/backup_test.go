package e2e

import (
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"testing"

	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
)

func (c *cluster) kubectl(args ...string) string {
	c.t.Helper()
	command := exec.Command(filepath.Join(tool(c.t, "KUBEBUILDER_ASSETS"), "kubectl"), args...)
	command.Dir, command.Env = c.home, c.command().Env
	var stderr strings.Builder
	command.Stderr = &stderr
	output, err := command.Output()
	if err != nil {
		c.t.Fatalf("kubectl %v: %v: %s", args, err, &stderr)
	}
	return string(output)
}

func TestBackupSurvivesTheLossOfTheCRDs(t *testing.T) {
	c := empty(t, plainServer).load(func(*unstructured.Unstructured) bool { return true })
	c.create(`{apiVersion: kyverno.io/v2, kind: GlobalContextEntry, metadata: {name: nodes},
  spec: {kubernetesResource: {resource: nodes}}}`)
	const exception = "policyexceptions.kyverno.io policy-exceptions/node-probe-owner"
	specs := map[string]string{}
	for _, object := range []string{exception, "globalcontextentries.kyverno.io nodes", "clustercleanuppolicies.kyverno.io completed-pods",
		"clusterpolicies.kyverno.io memory-limits", "clusterpolicies.kyverno.io pinned-images",
		"validatingpolicies.policies.kyverno.io deny-privileged"} {
		specs[object] = c.field(object, "/spec")
	}
	due := c.json("get ttl").matching("name=node-probe-owner")[0]["expiresAt"].(string)
	c.run("backup saved.yaml").exits(0, "Saved 14 objects to saved.yaml", "saved.configmap.yaml")
	c.run("backup saved.yaml").exits(1, "--overwrite")
	saved := c.read("saved.yaml")
	for _, field := range []string{"resourceVersion", "uid:", "status:", "managedFields", "creationTimestamp:"} {
		if strings.Contains(saved, field) || !strings.Contains(c.read("saved.configmap.yaml"), "resourceFilters") {
			t.Errorf("the backup holds %s, or the settings are missing", field)
		}
	}

	c.kubectl("delete", "crd", "--all")
	c.run("restore saved.yaml --yes").exits(1, "install Kyverno's CRDs first")
	c.run("backup saved.yaml --overwrite").exits(1, "saved.yaml was kept")
	c.load(isCRD)
	c.soon("get health", "component=admission")
	eventually(t, func() string {
		if r := c.run("restore saved.yaml --dry-run"); r.status != 0 {
			return r.String()
		}
		return ""
	})
	c.kubectl("apply", "--dry-run=server", "-f", "saved.yaml")
	out := c.run("restore saved.yaml --yes").exits(0, "14 of 14", "✓ PolicyException", "✓ ClusterPolicy").stdout
	if strings.LastIndex(out, "✓ PolicyException") > strings.Index(out, "✓ ClusterPolicy") {
		t.Errorf("a policy was restored before its exception:\n%s", out)
	}
	for object, spec := range specs {
		c.expect(object, "/spec", spec)
	}
	c.json("get ttl").has("name=node-probe-owner", "expiresAt="+due)

	c.run("policy audit memory-limits --yes").exits(0)
	c.run("restore saved.yaml --yes").exits(0, "it exists", "Nothing to do")
	c.run("restore saved.yaml --overwrite --yes").exits(0, "memory-limits changed")
	c.expect("clusterpolicies.kyverno.io memory-limits", "/spec", specs["clusterpolicies.kyverno.io memory-limits"])
}

func TestBackupFailsLoudlyWhenAKindIsUnreadable(t *testing.T) {
	c := sandbox(t)
	c.grant("most", "ada", "", `{apiGroups: ["", apps, kyverno.io], resources: ["*"], verbs: [get, list]}`)
	c.as("ada", "").run("backup saved.yaml").exits(1, "no backup was written", "validatingpolicies.policies.kyverno.io is forbidden")
	if _, err := os.Stat(filepath.Join(c.home, "saved.yaml")); err == nil {
		t.Error("a partial backup was written")
	}
}

func TestRestoreReadsKubectlListingsMapsVersionsAndMigrates(t *testing.T) {
	c := kyverno(t)
	c.podPolicy("team", "validationFailureAction: enforce, validationFailureActionOverrides: [{action: Audit, namespaces: [pay*]}]", "")
	spec := c.field(teamPolicy, "/spec")
	for _, format := range []string{"yaml", "json"} {
		listed := strings.ReplaceAll(c.kubectl("get", "clusterpolicies", "-o", format), "kyverno.io/v1", "kyverno.io/v2beta1")
		c.remove(teamPolicy)
		c.run("restore --yes", c.write("listed", "\ufeff"+strings.ReplaceAll(listed, "\n", "\r\n"))).
			exits(0, "kyverno.io/v2beta1 is not served")
		c.expect(teamPolicy, "/spec", spec)
	}
	c.run("undo --yes").exits(0)
	c.alive(false, teamPolicy)
	c.run("restore --yes",
		c.write("broken", "{apiVersion: kyverno.io/v1, kind: ClusterPolicy, metadata: {name: team}}\n---\nkind: Policy\n\tname: x\n")).
		exits(1, "line 4", "nothing was changed")
	c.alive(false, teamPolicy)
	c.run("restore listed --migrate --yes").exits(0, "migrated")
	c.expect(teamPolicy, "/spec/validationFailureActionOverrides", "")
	c.json("get policies").has("summary=Enforce, except Audit in pay*")
}

func TestMigrateKeepsTheModeOrRefuses(t *testing.T) {
	c := kyverno(t)
	c.podPolicy("team", "validationFailureAction: Enforce, validationFailureActionOverrides: [{action: Audit, namespaces: [payments]}]", "")
	c.podPolicy("unsure", "validationFailureActionOverrides: [{action: Enforce, namespaceSelector: {matchLabels: {tier: prod}}}]", "")
	before := c.field(teamPolicy, "/spec")
	c.run("policy migrate team --yes").exits(0, "No rule changes its mode")
	c.expect(teamPolicy, "/spec/rules/0/validate/failureActionOverrides", `[{"action":"Audit","namespaces":["payments"]}]`)
	c.run("policy migrate team --yes").exits(0, "Nothing to do")
	c.run("policy migrate unsure --yes").exits(1, "would change its mode")
	c.run("undo --yes").exits(0)
	c.expect(teamPolicy, "/spec", before)
}

func TestPrintedRolesSuffice(t *testing.T) {
	c := sandbox(t)
	c.create(`{apiVersion: v1, kind: Secret, metadata: {name: login, namespace: default, labels: {%s: 1h}}}`, ttlLabel)
	user := func(name, role string) *cluster {
		c.create("%s", strings.Replace(c.run("rbac "+role).exits(0).stdout, "name: kytop-"+strings.Fields(role)[0], "name: "+name, 1))
		c.kubectl("create", "clusterrolebinding", name, "--clusterrole", name, "--user", name)
		as := c.as(name, "")
		as.soon("get policies", "name=require-owner")
		return as
	}
	viewer, everything, operator := user("viewer", "viewer"), user("everything", "viewer --all-kinds"), user("operator", "operator")
	for _, line := range []string{"get health", "get webhooks", "get exclusions", "get policies", "get violations --by workload",
		"get denials", "get exceptions",
		"policy impact require-owner", "backup viewer.yaml", "rbac viewer"} {
		viewer.run(line).exits(0)
	}
	viewer.json("get cleanup").has("name=stress-plan", "willDelete=no").count(0, "name=login").exits(3, "cannot list secrets")
	viewer.json("doctor").count(0, "message~could not run")
	viewer.run("ttl extend pod/shell -n sandbox-blue --by 1h --yes").exits(1, "forbidden")
	everything.json("get ttl").has("name=login").exits(0)
	everything.run("doctor").exits(0)
	for _, line := range []string{"ttl extend pod/shell -n sandbox-blue --by 1h", "ttl prune -n storefront --kind cm",
		"policy audit memory-limits", "restore viewer.yaml --overwrite",
		"policy enforce deny-privileged --force", "except deploy/web -n storefront --policy require-owner --for 1h --reason r", "undo",
		"webhooks prune --outage --force", "undo"} {
		operator.run(line+" --yes").exits(0, "✓")
	}
}

func TestWhateverTheServerStoresComesBack(t *testing.T) {
	c := kyverno(t)
	c.podPolicy("team", "", `message: "a\u0080b\u0085c\u2028 \ufeff\t\r\n"`)
	before := c.field(teamPolicy, "/spec")
	c.write("policies/notes.txt", "A folder may hold other files.")
	c.run("backup policies/saved.yaml").exits(0)
	check(t, os.Remove(filepath.Join(c.home, "policies", "saved.configmap.yaml")))
	c.remove(teamPolicy)
	c.run("restore policies --yes").exits(0)
	c.expect(teamPolicy, "/spec", before)
}
