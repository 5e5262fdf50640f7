package e2e

import (
	"encoding/json"
	"fmt"
	"os"
	"os/exec"
	"slices"
	"strconv"
	"strings"
	"testing"
)

// convertedPairs has, by the old policy's name, that policy and its exact conversion. The new one's name has a 9 after the g.
type convertedPairs struct{ old, new map[string]string }

func successorName(old string) string { return "g9" + old[1:] }

func (c *cluster) convertGenerated(g generator, count int, adapt *strings.Replacer, convert func(byName map[string]string) listing, kinds ...string) convertedPairs {
	all, pairs := map[string]string{}, convertedPairs{old: map[string]string{}, new: map[string]string{}}
	for i := range count {
		name := fmt.Sprintf("g%04d", i)
		all[name] = adapt.Replace(g.policyToConvert(name, kinds[i%len(kinds)]))
	}
	converted := convert(all)
	asStandIn := strings.NewReplacer("[Widget]", "["+widgetStandIn+"]", `"widgets"`, `"podtemplates"`)
	for _, item := range converted.items {
		name := item["policy"].(string)
		if reason := item["reason"].(string); strings.Contains(reason, "does not compile") {
			c.t.Errorf("%s\n%s", reason, all[name])
		}
		if item["status"] == "exact" && all[name] != "" {
			manifest := strings.Replace(asJSON(item["objects"].([]any)[0]), `"name":"`+name, `"name":"`+successorName(name), 1)
			pairs.old[name], pairs.new[name] = asStandIn.Replace(all[name]), asStandIn.Replace(manifest)
		}
	}
	if len(pairs.old)*3 < count*2 {
		c.t.Fatalf("only %d of %d generated rules are exact", len(pairs.old), count)
	}
	return pairs
}

// agreement compares which objects the two policies of each pair fail.
type agreement struct{ failed, passed int }

func (a *agreement) compare(t *testing.T, pairs convertedPairs, object generatedObject, operation string, failed map[string]bool, reported map[string]bool) {
	t.Helper()
	for name, old := range pairs.old {
		switch {
		case failed[name] != failed[successorName(name)] && !reported[name]:
			reported[name] = true
			t.Errorf("on %s the old policy fails it: %t\n%s\n%s\n%s", operation, failed[name], old, readable(pairs.new[name]), object.manifest)
		default:
			a.add(failed[name])
		}
	}
}

func (a *agreement) add(failed bool) {
	if failed {
		a.failed++
	} else {
		a.passed++
	}
}

func readable(manifest string) string {
	var policy struct {
		Spec struct {
			MatchConditions, Variables, Validations []struct{ Name, Expression string }
		}
	}
	_ = json.Unmarshal([]byte(manifest), &policy)
	return fmt.Sprint(policy.Spec)
}

func (a *agreement) judge(t *testing.T, rules int) {
	t.Helper()
	t.Logf("%d exact rules agree with their originals: %d times on a failure, and %d times on none.", rules, a.failed, a.passed)
	if a.failed*10 < a.passed {
		t.Errorf("too few objects fail for that to show anything: %+v", *a)
	}
}

func TestExactConversionsFailTheSameObjectsInTheKyvernoCLI(t *testing.T) {
	cli, g, c := tool(t, "KYVERNO_CLI"), seeded(), nowhere(t)
	count, err := strconv.Atoi(os.Getenv("KYTOP_RULES"))
	if err != nil {
		count = 150
	}
	inFile := func(all map[string]string) listing {
		return c.json("policy convert -f " + c.write("generated.yaml", documents(all)))
	}
	// This CLI is older than Kyverno 1.19, and its NotEquals is false of a key that is a number and a value that is none.
	// Under Fail an error counts as a failure.
	pairs := c.convertGenerated(g, count, strings.NewReplacer("NotEquals", "Equals", "Policy: Ignore", "Policy: Fail"), inFile, "Pod", "Pod", "Widget")
	objects := map[bool][]generatedObject{}
	for i := range 16 {
		kind := []string{"Pod", "Widget", "Pod", "Deployment", "Widget", "Pod", "Widget", "CronJob"}[i%8]
		objects[kind == "Widget"] = append(objects[kind == "Widget"], g.judgedObject(kind, i))
	}
	var sum agreement
	// The CLI compiles every new policy again for each object. So each policy gets those of its kind, and one bystander.
	for _, ofWidgets := range []bool{false, true} {
		some := convertedPairs{old: map[string]string{}, new: map[string]string{}}
		for name, old := range pairs.old {
			if strings.Contains(old, "["+widgetStandIn+"]") == ofWidgets {
				some.old[name], some.new[name] = old, pairs.new[name]
			}
		}
		judged, reported := append(slices.Clone(objects[ofWidgets]), objects[!ofWidgets][0]), map[string]bool{}
		failed := c.failedInCLI(cli, some, judged)
		for _, object := range judged {
			sum.compare(t, some, object, "CREATE", failed[object.String()], reported)
		}
		if !ofWidgets {
			t.Run("and so does the evaluator", func(t *testing.T) { simulated(t).compareEvaluator(some, objects[false], failed) })
		}
	}
	sum.judge(t, len(pairs.old))
}

// failedInCLI has, for each object, the old and new policies that fail it.
func (c *cluster) failedInCLI(cli string, pairs convertedPairs, objects []generatedObject) map[string]map[string]bool {
	manifests := map[string]string{}
	for _, object := range objects {
		manifests[object.String()] = object.manifest
	}
	command := exec.Command(cli, "apply", c.write("old.yaml", documents(pairs.old)), c.write("new.yaml", documents(pairs.new)),
		"--resource", c.write("objects.yaml", documents(manifests)), "--values-file", c.write("values.yaml", cliValues),
		"--policy-report", "--output-format", "json", "--continue-on-fail")
	// It would spend a third of its time on collecting garbage.
	command.Env = []string{"HOME=" + c.home, "KUBECONFIG=" + c.write("none", ""), "GOGC=400", "GOMAXPROCS=1"}
	output, _ := command.CombinedOutput()
	failed := map[string]map[string]bool{}
	for _, result := range cliResults(output) {
		object := result.Resources[0].String()
		if failed[object] == nil {
			failed[object] = map[string]bool{}
		}
		failed[object][result.Policy] = failed[object][result.Policy] || result.Result == "fail" || result.Result == "error"
		if result.Result == "error" && pairs.old[result.Policy] == "" {
			c.t.Errorf("%s ends in an error on %s:\n%s", result.Policy, manifests[object], readable(pairs.new["g"+result.Policy[2:]]))
		}
	}
	if len(failed) == 0 {
		c.t.Fatalf("the CLI judged nothing:\n%s", output)
	}
	return failed
}
