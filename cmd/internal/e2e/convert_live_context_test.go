package e2e

import (
	"cmp"
	"fmt"
	"maps"
	"net/http"
	"os"
	"path/filepath"
	"regexp"
	"slices"
	"strconv"
	"strings"
	"testing"

	"sigs.k8s.io/yaml"
)

const contextWorld = `{apiVersion: v1, kind: Namespace, metadata: {name: context-a, labels: {tier: gold, team: red}}}
---
{apiVersion: v1, kind: Namespace, metadata: {name: context-b}}
---
{apiVersion: v1, kind: ConfigMap, metadata: {name: settings, namespace: context-a, labels: {context-test: "yes", team: red, tier: gold}},
 data: {colour: red, red: '["red", "ma*"]', blue: "1.5.0", team: red}}
---
{apiVersion: v1, kind: ConfigMap, metadata: {name: red, namespace: context-a, labels: {context-test: "yes", team: red}}, data: {colour: "true"}}
---
{apiVersion: v1, kind: ConfigMap, metadata: {name: blue, namespace: context-a, labels: {context-test: "yes", team: blue}}}
---
{apiVersion: v1, kind: ConfigMap, metadata: {name: red, namespace: context-b, labels: {context-test: "yes"}}, data: {team: blue}}
---
{apiVersion: v1, kind: ServiceAccount, metadata: {name: web-1, namespace: context-a, labels: {team: red}}}
---
{apiVersion: v1, kind: ServiceAccount, metadata: {name: web-2, namespace: context-a}}
---
{apiVersion: v1, kind: ServiceAccount, metadata: {name: default, namespace: context-a}}
---
{apiVersion: v1, kind: ServiceAccount, metadata: {name: default, namespace: context-b}}
---
{apiVersion: rbac.authorization.k8s.io/v1, kind: RoleBinding, metadata: {name: devs, namespace: context-a},
 roleRef: {apiGroup: rbac.authorization.k8s.io, kind: ClusterRole, name: cluster-admin}, subjects: [{kind: Group, name: devs}]}`

func (g generator) contextRequests(c *cluster) (requests []liveRequest) {
	asBody := func(manifest string) string {
		body, err := yaml.YAMLToJSON([]byte(manifest))
		check(c.t, err)
		return string(body)
	}
	const stored, created = 2, 12
	for i := range stored + created {
		namespace := g.pick("context-a", "context-a", "context-b")
		pods, name := "/api/v1/namespaces/"+namespace+"/pods", g.pick("web-1", "web-2", "api")
		add := func(method, path, body string) {
			requests = append(requests, liveRequest{method: method, path: path, body: body, user: g.IntN(len(liveUsers))})
		}
		if i >= stored {
			add(http.MethodPost, pods, asBody(g.contextPod(name)))
			continue
		}
		name = fmt.Sprint("stored-", g.Uint32())
		pod := fmt.Sprintf(`{apiVersion: v1, kind: Pod, metadata: {name: %s, namespace: %s, labels: {team: red}}, spec: {containers: [
  {name: main, image: "registry.example.com/web:1", resources: {limits: {memory: 64Mi}}}]}}`, name, namespace)
		eventually(c.t, func() string { return complaintOf(c.install(pod)) })
		add(http.MethodPatch, pods+"/"+name, `[{"op": "add", "path": "/metadata/labels", "value": {"team": "blue"}}]`)
		add(http.MethodDelete, pods+"/"+name, "")
		requests[len(requests)-1].stored, requests[len(requests)-2].stored = pod, pod
	}
	return requests
}

var (
	shownValue     = regexp.MustCompile(`(?s)is:(.*):end`)
	contextWarning = regexp.MustCompile(`(?s)^Policy (context-\d+-\d+) (?:failed|error): (.*)`)
)

// saidBy is what a policy's message shows. A message without a value, or with an empty one, is only a refusal.
func saidBy(message string) string {
	if found := shownValue.FindStringSubmatch(message); found != nil && found[1] != "" && !oldError.MatchString(message) {
		return strings.Join(strings.Fields(found[1]), " ")
	}
	return "refused"
}

// contextAnswers has, for each request, what each policy that refused it or warned of it has said.
func (c *cluster) contextAnswers(requests []liveRequest) (answers []map[string]string) {
	for i, reply := range c.sendAll(requests) {
		said := map[string]string{}
		_, listed, isListed := strings.Cut(reply.refusal, "due to the following policies")
		var messages map[string]map[string]string
		if err := yaml.Unmarshal([]byte(listed), &messages); err != nil || reply.fault != "" || reply.refusal != "" && !isListed {
			c.t.Fatalf("%v %+v\n%s", err, reply, requests[i])
		}
		for policy, rules := range messages {
			said[policy] = saidBy(rules["r"])
		}
		for _, warning := range reply.warnings {
			if found := contextWarning.FindStringSubmatch(warning); found != nil {
				said[found[1]] = saidBy(found[2])
			}
		}
		answers = append(answers, said)
	}
	return answers
}

// contextRound returns how many exact rules it has compared, and how many values those have shown.
func (c *cluster) contextRound(g generator, round int) (exact, shown int) {
	const policiesInRound = 20
	requests, policies := g.contextRequests(c), map[string]string{}
	for i := range policiesInRound {
		name := fmt.Sprintf("context-%d-%d", round, i)
		policies[name] = g.contextPolicy(name)
	}
	file := filepath.Join(c.t.TempDir(), "policies.yaml")
	check(c.t, os.WriteFile(file, []byte("---\n"+strings.Join(slices.Collect(maps.Values(policies)), "\n---\n")), 0o600))
	items := c.json("policy convert", "-f", file).items
	var before, after []map[string]string
	c.stage("before", func(c *cluster) {
		for name, manifest := range policies {
			if err := c.install(manifest); err != nil {
				c.t.Logf("Kyverno refuses %s: %.300v", name, err)
				delete(policies, name)
			}
		}
		c.awaitOld()
		before = c.contextAnswers(requests)
	})
	successors := map[string]string{}
	c.stage("after", func(c *cluster) {
		for _, item := range items {
			name := strings.TrimPrefix(item["policy"].(string), "context-a/")
			if reason := item["reason"].(string); strings.Contains(reason, "does not compile") {
				c.t.Errorf("%s\n%s", reason, policies[name])
			}
			objects, _ := item["objects"].([]any)
			for _, object := range objects {
				manifest := strings.Replace(asJSON(object), `"validationActions":["Deny"]`, `"validationActions":["Warn"]`, 1)
				if err := c.install(manifest); err != nil {
					c.t.Errorf("Kyverno refuses the successor of %s: %.900v", policies[name], err)
				} else if item["status"] == "exact" && policies[name] != "" {
					successors[name] = manifest
				}
			}
		}
		c.awaitNew()
		after = c.contextAnswers(requests)
	})
	for name, successor := range successors {
		for i, request := range requests {
			was, is := cmp.Or(before[i][name], "admitted"), cmp.Or(after[i][name], "admitted")
			// Where its type is not known, a rule that validates does not spell a list or a map.
			if was != is && is != "<nil>" {
				c.t.Errorf("%s was %s and is %s\n%s\n%s\n%s", name, was, is, request, policies[name], readable(successor))
				break
			}
			if was != "admitted" && was != "refused" {
				shown++
			}
		}
	}
	return len(successors), shown
}

// TestVariablesHaveTheSameValuesOnLiveKyverno goes on in rounds until KYTOP_RULES exact rules have been compared.
func TestVariablesHaveTheSameValuesOnLiveKyverno(t *testing.T) {
	c, g := live(t), seeded()
	if c.servedCEL() == "" {
		t.Skip("this Kyverno has no CEL kinds")
	}
	// Another run may have canaries on the same cluster.
	canaries.Add(int64(os.Getpid()))
	c.create("%s", liveWorld+"\n---\n"+contextWorld)
	wanted, err := strconv.Atoi(os.Getenv("KYTOP_RULES"))
	if err != nil {
		wanted = 30
	}
	exact, shown := 0, 0
	for round := 0; exact < wanted; round++ {
		c.stage(fmt.Sprint("round ", round), func(c *cluster) {
			rules, values := c.contextRound(g, round)
			if exact, shown = exact+rules, shown+values; rules == 0 {
				c.t.Fatal("no rule is exact")
			}
			c.awaitOld()
		})
	}
	t.Logf("%d exact rules have shown %d values, which were the same before and after.", exact, shown)
	if shown < exact {
		t.Error("too few values are shown for that to prove anything")
	}
}
