package e2e

import (
	"fmt"
	"os/exec"
	"slices"
	"strings"
	"testing"

	"sigs.k8s.io/yaml"
)

const (
	legacyJudge = `{apiVersion: kyverno.io/v1, kind: ClusterPolicy, metadata: {name: legacy}, spec: {rules: [
  {name: a-rule-whose-name-is-so-long-that-both-autogen-names-are-cut, match: {any: [{resources: {kinds: [Pod]}}]},
   validate: {failureAction: Enforce, message: no team, pattern: {metadata: {labels: {team: "?*"}}}}}]}}`
	celJudge = `{apiVersion: policies.kyverno.io/v1, kind: ValidatingPolicy, metadata: {name: cel}, spec: {validationActions: [Deny],
  matchConstraints: {resourceRules: [{apiGroups: [""], apiVersions: [v1], operations: [CREATE, UPDATE], resources: [pods]}]},
  validations: [{expression: "object.spec.containers.all(c, c.image == 'good')"}]}}`
)

// workloadYAML takes "Kind namespace/name app".
func workloadYAML(object string) string {
	parts := strings.Fields(strings.Replace(object, "/", " ", 1))
	labels := "labels: {app: " + parts[3] + "}"
	pod := "{containers: [{name: a, image: bad}]}"
	job := "{template: {metadata: {" + labels + "}, spec: {restartPolicy: Never, containers: [{name: a, image: bad}]}}}"
	apiVersion, spec := "apps/v1", "{selector: {matchLabels: {app: "+parts[3]+"}}, template: {metadata: {"+labels+"}, spec: "+pod+"}}"
	switch parts[0] {
	case "Pod":
		apiVersion, spec = "v1", pod
	case "Job":
		apiVersion, spec = "batch/v1", job
	case "CronJob":
		apiVersion, spec = "batch/v1", `{schedule: "0 0 * * *", jobTemplate: {spec: `+job+`}}`
	}
	return fmt.Sprintf("apiVersion: %s\nkind: %s\nmetadata: {namespace: %s, name: %s, %s}\nspec: %s",
		apiVersion, parts[0], parts[1], parts[2], labels, spec)
}

// judged gives the real Kyverno CLI's result for each object.
func (c *cluster) judged(cli, policy, exception string, objects []string) map[string]string {
	c.t.Helper()
	var documents []string
	for _, object := range objects {
		documents = append(documents, workloadYAML(object))
	}
	block, err := yaml.JSONToYAML(must(yaml.YAMLToJSON([]byte(policy))))
	check(c.t, err)
	command := exec.Command(cli, "apply", c.write("policy.yaml", string(block)), "--resource",
		c.write("objects.yaml", strings.Join(documents, "\n---\n")),
		"--exception", c.write("exception.yaml", exception), "--policy-report", "--output-format", "json")
	command.Env = []string{"HOME=" + c.home, "KUBECONFIG=" + c.write("none", "")}
	output, _ := command.CombinedOutput()
	results := map[string]string{}
	for _, result := range cliResults(output) {
		results[result.Resources[0].String()] = result.Result
	}
	if len(results) != len(objects) {
		c.t.Fatalf("the CLI judged %d of %d objects:\n%s", len(results), len(objects), output)
	}
	return results
}

func must(value []byte, err error) []byte {
	if err != nil {
		panic(err)
	}
	return value
}

func TestKyvernoCLIExemptsTheTargetAndNotItsNeighbour(t *testing.T) {
	cli := tool(t, "KYVERNO_CLI")
	c := kyverno(t)
	c.create(legacyJudge + "\n---\n" + celJudge)
	const long = "a-deployment-whose-name-leaves-no-room-for-a-whole-hash"
	policies, exceptions := map[string]string{"legacy": legacyJudge, "cel": celJudge}, map[string][]string{}
	var covered, neighbours []string
	for _, each := range []struct{ covered, neighbours []string }{
		{
			[]string{"Deployment default/web web", "ReplicaSet default/web-5d4f8b7c96 web", "Pod default/web-5d4f8b7c96-x7k2p web"},
			[]string{
				"Deployment default/web-admin admin", "ReplicaSet default/web-admin-5d4f8b7c96 admin", "Pod default/web-admin-x7k2p admin",
				"Deployment payments/web web",
			},
		},
		{ // These neighbours carry the very same labels.
			[]string{"Deployment default/api api", "ReplicaSet default/api-6b7c9d api", "Pod default/api-84f8b7c96-x7k2p api"},
			[]string{
				"Deployment default/api-admin api", "ReplicaSet default/api-admin-6b7c9d api", "Pod default/api-admin-6b7c9d-x7k2p api",
				"Pod default/api-debug api",
			},
		},
		{
			[]string{"CronJob default/nightly job", "Job default/nightly-29970120 job", "Pod default/nightly-29970120-x7k2p job"},
			[]string{
				"CronJob default/nightly-archiver job", "Job default/nightly-archiver-29970120 job",
				"Pod default/nightly-archiver-29970120-x7k2p job",
			},
		},
		{[]string{
			"StatefulSet default/db db", "Pod default/db-10 db",
		}, []string{"StatefulSet default/db-backup db", "Pod default/db-backup-0 db"}},
		{[]string{
			"DaemonSet default/agent a", "Pod default/agent-x7k2p a",
		}, []string{"DaemonSet default/agent-gpu a", "Pod default/agent-gpu-x7k2p a"}},
		{[]string{"Deployment default/" + long + " l", "Pod default/" + long + "-5dx7k2p l"}, []string{"Pod default/other l"}},
		{[]string{"Pod default/debug d"}, []string{"Pod default/debug-2 d", "Deployment default/debug d"}},
	} {
		c.create("%s", workloadYAML(each.covered[0])+"\n---\n"+workloadYAML(each.neighbours[0]))
		target := strings.Fields(strings.Replace(each.covered[0], " default/", "/", 1))[0]
		covered, neighbours = append(covered, each.covered...), append(neighbours, each.neighbours...)
		for name := range policies {
			made := c.run("except "+target+" --for 1d --dry-run -o yaml --policy "+name, "--reason", `it's "urgent": {{x}}`).exits(0)
			exceptions[name] = append(exceptions[name], made.stdout)
		}
	}
	objects := slices.Concat(covered, neighbours)
	for name, policy := range policies {
		manifests := strings.Join(exceptions[name], "---\n")
		results := c.judged(cli, policy, manifests, objects)
		for i, object := range objects {
			want := map[bool]string{true: "skip", false: "fail"}[i < len(covered)]
			if got := results[object[:strings.LastIndex(object, " ")]]; got != want {
				t.Errorf("%s policy, %s: %s, want %s, with\n%s", name, object, got, want, manifests)
			}
		}
	}
}
