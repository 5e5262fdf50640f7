package e2e

import (
	"encoding/json"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
)

func TestConvertShadowCompareAndCutover(t *testing.T) {
	c := sandbox(t)
	c.json("policy convert --all").
		has("policy=signed-images", "status=manual", "objects=[]").
		has("policy=default-labels", "status=exact").
		has("policy=completed-pods", "status=exact").exits(2)
	c.write("old.yaml", "\ufeff"+strings.ReplaceAll(c.run("policy convert require-owner").exits(0).stdout, "\n", "\r\n"))
	c.run("policy convert -f old.yaml").exits(1, "there is no ClusterPolicy")
	c.write("old.yaml", "{apiVersion: kyverno.io/v1, kind: clusterpolicy, metadata: {name: a}}")
	c.run("policy convert -f old.yaml").exits(1, "its kind must be written ClusterPolicy")
	c.run("policy convert completed-pods --shadow --yes").exits(1, "cannot have a shadow")
	c.run("policy compare require-owner").exits(1, "has no shadow")
	c.run("policy convert require-owner --shadow --yes --readonly").exits(1, "read-only")

	const old, shadow = "clusterpolicies.kyverno.io require-owner", "validatingpolicies.policies.kyverno.io require-owner"
	c.run("policy convert require-owner --shadow --yes").exits(0, "PolicyException policy-exceptions/node-probe-owner created")
	c.expect(shadow, "/spec/failurePolicy", "Ignore")
	c.json("policy compare require-owner").says("coverage=unknown", "agree=<nil>").exits(3)
	c.run("policy cutover require-owner --yes").exits(1, "It is unknown whether they agree", "--force")
	c.alive(true, old)

	// This is what Kyverno does on loading the shadow.
	c.jsonPatch(validatingHooks, `[{op: add, path: /webhooks/1/rules/0/resources/-, value: replicationcontrollers}]`)
	c.patch(shadow, "{status: {conditionStatus: {ready: true}}}")
	c.run("policy cutover require-owner --yes --force").exits(0)
	c.alive(false, old)
	c.expect(shadow, "/spec/failurePolicy", "Fail")
	c.run("get policies").exits(0, "4 of 9 ready for 1.20")
}

func labConvertedCleanupPoliciesDeleteWhatTheOldOnesDid(t *testing.T, c *cluster) {
	observed, ours := c.observedCleanup()
	var old []string
	for _, each := range observed {
		old = append(old, asJSON(each.Policy.Object))
	}
	var converted []string
	for _, item := range c.json("policy convert -f " + c.write("old.yaml", strings.Join(old, "\n"))).matching("status=exact") {
		converted = append(converted, asJSON(item["objects"].([]any)[0]))
	}
	preview := c.json("cleanup preview -f " + c.write("new.yaml", strings.Join(converted, "\n")))
	for _, each := range observed {
		key := strings.TrimPrefix(each.Policy.GetNamespace()+"/"+each.Policy.GetName(), "/")
		for _, item := range preview.matching("policy=" + key) {
			// The preview makes no call that a policy names, for the old kind or the new.
			if item["outcome"] == "unknown" && strings.Contains(asJSON(each.Policy.Object), `"apiCall"`) {
				continue
			}
			name := item["name"].(string)
			wrong := (item["outcome"] == "deleted") != slices.Contains(each.Deleted, name) ||
				item["outcome"] == "error" && !slices.Contains(each.Errors, name)
			if wrong && ours[item["kind"].(string)+item["namespace"].(string)+name] {
				t.Errorf("%s deleted %v, and of its successor kytop says %v", key, each.Deleted, item)
			}
		}
	}
	if t.Logf("%d policies are exact", len(converted)); len(converted) < 20 {
		t.Error("too few are exact to show anything")
	}
}

// observedRun is a cleanup policy, with what Kyverno did when it ran.
type observedRun struct {
	Policy          unstructured.Unstructured
	Deleted, Errors []string
}

// observedCleanup creates the objects that the runs were observed on, and tells them from the sandbox's own.
func (c *cluster) observedCleanup() (runs []observedRun, ours map[string]bool) {
	text, err := os.ReadFile(filepath.Join(tool(c.t, "KYTOP_LAB"), "observed", "cleanup.json"))
	check(c.t, err)
	var observed struct {
		Objects []unstructured.Unstructured
		Cases   []observedRun
	}
	check(c.t, json.Unmarshal(text, &observed))
	ours = map[string]bool{}
	for _, object := range observed.Objects {
		_, err := c.server.Create(&object)
		check(c.t, err)
		ours[object.GetKind()+object.GetNamespace()+object.GetName()] = true
	}
	return observed.Cases, ours
}
