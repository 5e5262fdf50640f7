package e2e

import (
	"encoding/json"
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"testing"

	"k8s.io/client-go/tools/clientcmd"

	"github.com/kytop/kytop/cmd/internal/testcluster"
)

// lab starts the lab that KYTOP_LAB names, which has Kyverno's real CRDs and a cluster captured from a running Kyverno.
func lab(t *testing.T, contents ...string) *cluster {
	folder, data := tool(t, "KYTOP_LAB"), t.TempDir()
	c := nowhere(t)
	// The captured Pods have addresses, which the API server must not be asked to reach.
	c.write("config/kytop/config.yaml", "traffic: false\n")
	// With the tests' own programs in its home, the lab fetches and builds none.
	programs := filepath.Join(t.TempDir(), "bin")
	check(t, os.Mkdir(programs, 0o700))
	check(t, os.Symlink(tool(t, "KYTOP_NEW_ETCD"), filepath.Join(programs, "etcd")))
	for _, name := range []string{"kube-apiserver", "kube-controller-manager", "kubectl"} {
		check(t, os.Symlink(filepath.Join(tool(t, "KUBEBUILDER_ASSETS"), name), filepath.Join(programs, name)))
	}
	script := func(name string, args ...string) {
		t.Helper()
		command := exec.Command(filepath.Join(folder, name), args...)
		command.Env = append(os.Environ(), "KUBECONFIG="+filepath.Join(data, "kubeconfig"), "CONTROLLERS=1", "LAB_HOME="+filepath.Dir(programs))
		if output, err := command.CombinedOutput(); err != nil {
			t.Fatalf("%s %v: %v\n%s", name, args, err, output)
		}
	}
	t.Cleanup(func() { script("cluster", "down", data) })
	script("cluster", "up", data)
	script("load", append([]string{data}, contents...)...)
	c.kubeconfig = filepath.Join(data, "kubeconfig")
	config, err := clientcmd.BuildConfigFromFlags("", c.kubeconfig)
	check(t, err)
	c.server, err = testcluster.Attach(config)
	check(t, err)
	return c
}

// The captured cluster takes long to load, so these share it. Each must bear what those before it leave behind.
func TestLabSandbox(t *testing.T) {
	shared := lab(t, "sandbox")
	for _, part := range []struct {
		name string
		test func(*testing.T, *cluster)
	}{
		{"it reads as captured", labReadsAsCaptured},
		{"impact", labImpactAgreesWithWhatKyvernoRefused},
		{"pause and resume", labPauseAndResume},
		{"the printed cleanup role", labPrintedCleanupRoleIsAggregatedAndMendsTheTTLs},
		{"triage", labFiveMinuteTriage},
		{"previews", labPreviewAgreesWithWhatKyvernoDeleted},
		{"converted cleanup policies", labConvertedCleanupPoliciesDeleteWhatTheOldOnesDid},
	} {
		t.Run(part.name, func(t *testing.T) {
			c := *shared
			c.t = t
			part.test(t, &c)
		})
	}
}

func labReadsAsCaptured(_ *testing.T, c *cluster) {
	c.json("get health").says("verdict=enforcing").has("component=admission", "ready=3", "desired=3").exits(0)
	c.json("get webhooks").count(13)
	c.json("get violations").count(75)
	c.json("get policies").count(11).has("name=image-hygiene", "mode=Mixed").has("name=no-nodeport", "mode=Enforce")
	exclusions := c.json("get exclusions").count(4, "status=skipped").count(4, "status=filtered")
	for status, names := range map[string][]string{
		"skipped":  {"kube-system", "kyverno", "flux-system", "ingress"},
		"filtered": {"monitoring", "legacy-erp", "kube-public", "kube-node-lease"},
	} {
		for _, name := range names {
			exclusions.has("namespace="+name, "status="+status)
		}
	}
	c.json("get ttl").has("name=load-test", "state=expired", "willDelete=no", "reason~RBAC").has("name=sandbox-43", "state=invalid")
}

func labImpactAgreesWithWhatKyvernoRefused(t *testing.T, c *cluster) {
	text, err := os.ReadFile(filepath.Join(tool(t, "KYTOP_LAB"), "observed", "enforce-impact.json"))
	check(t, err)
	var observed map[string][]string
	if check(t, json.Unmarshal(text, &observed)); len(observed) == 0 {
		t.Fatal("the file has no observations")
	}
	for policy, workloads := range observed {
		impact := c.json("policy impact " + policy).says("coverage=known").count(len(workloads))
		for _, workload := range workloads {
			parts := strings.Split(workload, "/")
			impact.has("kind="+parts[0], "namespace="+parts[1], "name="+parts[2])
		}
	}
	// The real CRDs add defaults, which an undo must not trip over.
	for _, change := range []string{"audit verify-payments-images", "enforce image-hygiene --in team-a", "audit require-memory-limit"} {
		policy := "clusterpolicies.kyverno.io " + strings.Fields(change)[1]
		before := c.field(policy, "/spec")
		c.run("policy "+change+" --yes --force").exits(0, "changed")
		c.run("undo --yes").exits(0)
		c.expect(policy, "/spec", before)
	}
}

func TestLabKyverno112PrunesPerRuleActions(t *testing.T) {
	c := lab(t, "crds", "kyverno-1.12")
	c.create(`{apiVersion: kyverno.io/v1, kind: ClusterPolicy, metadata: {name: team},
  spec: {rules: [{name: check, match: {resources: {kinds: [Pod]}}, validate: {message: m}}]}}`)
	c.run("policy enforce team --rule check --yes --force").exits(1, "CRD is too old")
	c.run("policy enforce team --yes --force").exits(0)
	c.json("get policies").has("mode=Enforce")
}

func labPrintedCleanupRoleIsAggregatedAndMendsTheTTLs(_ *testing.T, c *cluster) {
	c.json("doctor").count(0, "severity=critical").has("check=ttl-annotation", "subject~annotated-only")
	c.create("%s", c.run("rbac cleanup").exits(0, "team-b/nightly").omits("ClusterRoleBinding").stdout)
	c.soon("get ttl", "name=load-test", "willDelete=yes").count(1, "willDelete=no")
	c.run("policy migrate require-memory-limit --yes").exits(0)
	c.json("get policies").has("name=require-memory-limit", "summary=Enforce, except Audit in sandbox-*")
	c.run("backup saved.yaml").exits(0, "Saved 15 objects")
	c.run("restore saved.yaml --overwrite --yes").exits(0, "web-admin-team-label changed")
}

func TestLabKyverno19CanBeExaminedAndBackedUp(t *testing.T) {
	c := lab(t, "crds", "kyverno-1.9").load(isInstall)
	c.create(`{apiVersion: kyverno.io/v1, kind: ClusterPolicy, metadata: {name: team}, spec: {validationFailureAction: enforce,
  rules: [{name: check, match: {resources: {kinds: [Pod]}}, validate: {message: m}}]}}`)
	c.json("doctor").has("subject=stale CRDs", "severity=critical", "evidence~has no failureAction").has("subject=missing CRDs").
		has("subject=leftover CRDs", "evidence~generaterequests").count(0, "subject=leftover CRDs", "evidence~updaterequests")
	c.remove(reportsDeployment, cleanupDeployment, "deployments.apps kyverno/kyverno-background-controller")
	c.patch(admissionDeployment, `{metadata: {labels: {app.kubernetes.io/component: kyverno}}}`)
	c.runVersion(admissionDeployment, "v1.9.5")
	c.json("doctor").count(0, "check=crd-versions").has("check=deprecated-action").exits(0)
	c.run("backup saved.yaml").exits(0, "Saved 1 object to saved.yaml", "saved.configmap.yaml")
	c.run("policy migrate team --yes").exits(1, "upgrade to 1.13")
}
