package e2e

import (
	"slices"
	"strings"
	"testing"
)

func labPreviewAgreesWithWhatKyvernoDeleted(t *testing.T, c *cluster) {
	observed, ours := c.observedCleanup()
	var policies []string
	for _, each := range observed {
		text, err := each.Policy.MarshalJSON()
		check(t, err)
		policies = append(policies, string(text))
	}
	c.write("policies.yaml", strings.Join(policies, "---\n"))
	preview, exact := c.json("cleanup preview -f policies.yaml"), 0
	for _, each := range observed {
		decided := true
		key := strings.TrimPrefix(each.Policy.GetNamespace()+"/"+each.Policy.GetName(), "/")
		unseen := slices.Concat(each.Deleted, each.Errors)
		for _, item := range preview.matching("policy=" + key) {
			name, want := item["name"].(string), "kept"
			if !ours[item["kind"].(string)+item["namespace"].(string)+name] {
				continue
			}
			if slices.Contains(each.Deleted, name) {
				want = "deleted"
			} else if slices.Contains(each.Errors, name) {
				want = "error"
			}
			unseen = slices.DeleteFunc(unseen, func(other string) bool { return other == name })
			if item["outcome"] == "unknown" {
				decided = false
			} else if item["outcome"] != want {
				t.Errorf("%s: Kyverno's outcome is %s, and kytop says %v", key, want, item)
			}
		}
		if len(unseen) > 0 {
			t.Errorf("%s: kytop does not list %v", key, unseen)
		}
		if decided {
			exact++
		}
	}
	t.Logf("%d of %d policies are exact", exact, len(observed))
	if exact == 0 || exact*100 < len(observed)*95 {
		t.Error("fewer than 95% are exact")
	}
}

const oldScratch = `{apiVersion: kyverno.io/v2, kind: ClusterCleanupPolicy, metadata: {name: old-scratch},
  spec: {schedule: "0 0 1 1 *", match: {any: [{resources: {kinds: [ConfigMap], names: ["scratch-*"]}}]},
  conditions: {all: [{key: "{{ time_since('', target.metadata.creationTimestamp, '') }}", operator: GreaterThan, value: 1m}]}}}`

func TestPreviewOfAFileAndOfAnInstalledPolicy(t *testing.T) {
	c := kyverno(t)
	c.expiring("payments", "scratch-a", "9999h")
	c.expiring("storefront", "scratch-b", "9999h")
	c.write("policy.yaml", "{apiVersion: v1, kind: ConfigMap, metadata: {name: other}}\n---\n"+oldScratch)
	c.json("cleanup preview -f policy.yaml --at 2020-01-01 --fail-on deleted").count(0, "outcome=deleted").
		has("name=scratch-a", "outcome=kept").exits(0)
	c.json("cleanup preview -f policy.yaml --at 1h --max 1").count(2, "outcome=deleted", "willDelete=no", "obstacle~RBAC").exits(2)
	c.run("cleanup preview -f policy.yaml --at 1h --max 1 -n payments").exits(0, "scratch-a").omits("scratch-b", "kept")
	c.run("cleanup preview -f policy.yaml -n typo --max 0").exits(1, "there is no namespace")
	c.run("cleanup preview").exits(0, "There are no cleanup policies")

	c.create(oldScratch)
	c.grant("lists", "kyverno-cleanup-controller", "", `{apiGroups: [""], resources: [configmaps], verbs: [list]}`)
	c.grant("deletes", "kyverno-cleanup-controller", "payments", `{apiGroups: [""], resources: [configmaps], verbs: [delete]}`)
	c.soon("cleanup preview OLD-scratch --at 1h", "name=scratch-a", "willDelete=yes").has("name=scratch-b", "willDelete=no")
	c.run("cleanup preview missing").exits(1, "there is no cleanup policy")
	c.as("nobody", "").run("cleanup preview -f policy.yaml --fail-on deleted").exits(3, "list configmaps")
}

func TestPreviewKeepsSecretValuesOffTheScreen(t *testing.T) {
	c, proxy := kyverno(t).proxied()
	c.create(`{apiVersion: v1, kind: Secret, stringData: {key: hunter2-value},
  metadata: {name: token, namespace: payments, annotations: {copy: hunter2-value}}}`)
	for expression, outcome := range map[string]string{
		"int(string(base64.decode(object.data.key))) > 0":    "error",
		"object.metadata.labels[object.data.key] == 'a'":     "error",
		"object.metadata.annotations.copy.contains('unter')": "deleted",
	} {
		c.write("policy.yaml", `{apiVersion: policies.kyverno.io/v1, kind: DeletingPolicy, metadata: {name: secrets}, spec: {schedule: "0 0 * * *",
  matchConstraints: {resourceRules: [{apiGroups: [""], apiVersions: [v1], resources: [secrets]}]},
  conditions: [{name: c, expression: "`+expression+`"}]}}`)
		c.json("cleanup preview -f policy.yaml --readonly").has("name=token", "outcome="+outcome).omits("hunter2", "aHVudGVy")
	}
	for _, r := range proxy.seen() {
		if r.method != "GET" && !strings.HasSuffix(r.url, "accessreviews") {
			t.Errorf("a preview sent %s %s", r.method, r.url)
		}
	}
}

func labPauseAndResume(_ *testing.T, c *cluster) {
	for _, item := range c.json("get cleanup").count(2, "type=policy").matching("type=policy") {
		name := item["name"].(string)
		group, _, _ := strings.Cut(item["apiVersion"].(string), "/")
		policy := item["kind"].(string) + "." + group + " " + name
		before := c.field(policy, "/spec")
		c.run("cleanup pause "+name+" --yes").exits(0, "paused")
		c.json("get cleanup").has("name="+name, "state=paused", "willDelete=no")
		c.run("cleanup preview "+name+" --fail-on deleted").exits(0, "the policy is paused")
		c.run("cleanup pause "+name+" --yes").exits(0, "already paused")
		c.run("cleanup resume "+name+" --yes").exits(0, "delet")
		c.expect(policy, "/spec", before)
		c.run("undo --yes").exits(0, "deletes nothing")
		c.run("undo --yes").exits(0)
		c.expect(policy, "/spec", before)
	}
}
