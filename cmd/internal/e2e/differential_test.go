package e2e

import (
	"encoding/json"
	"fmt"
	"maps"
	"math/rand/v2"
	"os"
	"os/exec"
	"regexp"
	"slices"
	"strconv"
	"strings"
	"testing"

	apierrors "k8s.io/apimachinery/pkg/api/errors"
	"k8s.io/apimachinery/pkg/api/meta"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"k8s.io/apimachinery/pkg/types"
	"k8s.io/client-go/dynamic"
	"k8s.io/client-go/rest"
	"sigs.k8s.io/yaml"

	"github.com/kytop/kytop/kube/plan"
)

// seeded takes another seed from KYTOP_SEED, to search further.
func seeded() generator {
	seed, _ := strconv.ParseUint(os.Getenv("KYTOP_SEED"), 10, 64)
	return generator{rand.New(rand.NewPCG(seed, 12))}
}

// tally compares the matcher's answers with Kyverno's.
type tally struct{ yes, no, unknown int }

func (s *tally) compare(c *cluster, all generatedCase, object generatedObject, operation string, applied map[string]bool) {
	c.t.Helper()
	line := fmt.Sprintf("explain %s/%s -n %s --operation %s --as ana --as-group devs --all", object.kind, object.name, object.namespace, operation)
	for _, item := range c.json(line).items {
		name := item["policy"].(string)
		switch {
		case all.policies[name] == "":
		case item["applies"] == "unknown":
			s.unknown++
		case (item["applies"] == "yes") != applied[name]:
			c.t.Errorf("%s: kytop says %s (%s) of\n%s\n%s\non\n%s", operation, item["applies"], item["reason"],
				all.policies[name], all.exceptions[name], object.manifest)
		case applied[name]:
			s.yes++
		default:
			s.no++
		}
	}
}

func (s *tally) judge(t *testing.T) {
	t.Helper()
	t.Logf("%d answers agree: %d yes and %d no. %d are unknown.", s.yes+s.no, s.yes, s.no, s.unknown)
	if s.unknown*19 > s.yes+s.no || s.yes*10 < s.no {
		t.Errorf("too few answers are decided, or too few are yes: %+v", *s)
	}
}

func documents(byName map[string]string) string {
	var all []string
	for _, name := range slices.Sorted(maps.Keys(byName)) {
		all = append(all, byName[name])
	}
	return strings.Join(all, "\n---\n")
}

const (
	cliValues = `{apiVersion: cli.kyverno.io/v1alpha1, kind: Values, namespaceSelector: [
  {name: gen-prod, labels: {tier: prod}}, {name: gen-dev, labels: {tier: dev}}]}`
	cliUser = `{apiVersion: cli.kyverno.io/v1alpha1, kind: UserInfo, userInfo: {username: ana, groups: [devs, "system:authenticated"]}}`
)

// appliedByCLI has, for each object, the policies that gave a result other than a skip.
func (c *cluster) appliedByCLI(cli string, all generatedCase, objects map[string]string) map[string]map[string]bool {
	command := exec.Command(cli, "apply", c.write("policies.yaml", documents(all.policies)),
		"--resource", c.write("objects.yaml", documents(objects)), "--exception", c.write("exceptions.yaml", documents(all.exceptions)),
		"--values-file", c.write("values.yaml", cliValues), "--userinfo", c.write("user.yaml", cliUser),
		"--policy-report", "--output-format", "json", "--continue-on-fail")
	command.Env = []string{"HOME=" + c.home, "KUBECONFIG=" + c.write("none", "")}
	output, _ := command.CombinedOutput()
	applied := map[string]map[string]bool{}
	for _, result := range cliResults(output) {
		object := result.Resources[0].String()
		if applied[object] == nil {
			applied[object] = map[string]bool{}
		}
		applied[object][result.Policy] = applied[object][result.Policy] || result.Result != "skip"
	}
	if len(applied) == 0 {
		c.t.Fatalf("the CLI judged nothing:\n%s", output)
	}
	return applied
}

type cliResult struct {
	Policy, Result string
	Resources      []plan.Ref
}

func cliResults(output []byte) (all []cliResult) {
	for line := range strings.Lines(string(output)) {
		var report struct{ Results []cliResult }
		_ = json.Unmarshal([]byte(line), &report)
		all = append(all, report.Results...)
	}
	return all
}

func TestTheMatcherAgreesWithTheKyvernoCLI(t *testing.T) {
	cli, g := tool(t, "KYVERNO_CLI"), seeded()
	c := simulated(t)
	version, _ := exec.Command(cli, "version").Output()
	if found := regexp.MustCompile(`Version: v?(1\.\d+\.\d+)`).FindSubmatch(version); found != nil {
		c.runVersion(admissionDeployment, "v"+string(found[1]))
	}
	// The CLI has no webhooks, so these send everything.
	const everything = `[{apiGroups: ["*"], apiVersions: ["*"], operations: ["*"], resources: ["*"]}]`
	c.jsonPatch(validatingHooks,
		"[{op: replace, path: /webhooks/0/rules, value: "+everything+"}, {op: replace, path: /webhooks/1/rules, value: "+everything+"}]")
	c.patch("configmaps kyverno/kyverno", `{data: {resourceFilters: ""}}`)
	all := g.policies(150, "Fail")
	for _, name := range slices.Sorted(maps.Keys(all.policies)) {
		c.create("%s\nstatus: {conditions: [{type: Ready, status: 'True'}], conditionStatus: {ready: true}}", all.policies[name])
	}
	c.create("%s\n---\n%s", generatedNamespaces, documents(all.exceptions))
	var objects []generatedObject
	manifests := map[string]string{}
	for i := range 15 {
		objects = append(objects, g.object(i))
		manifests[objects[i].String()] = objects[i].manifest
	}
	c.create("%s", documents(manifests))
	applied, sum := c.appliedByCLI(cli, all, manifests), tally{}
	for _, object := range objects {
		sum.compare(c, all, object, "CREATE", applied[object.String()])
	}
	sum.judge(t)
}

// warned collects the names of the policies in the API server's warnings.
type warned map[string]bool

var policyInWarning = regexp.MustCompile(`^[Pp]olicy (g\d+)\b`)

func (w warned) HandleWarningHeader(_ int, _, text string) {
	if found := policyInWarning.FindStringSubmatch(text); found != nil {
		w[found[1]] = true
	}
}

func parsed(t *testing.T, manifest string) *unstructured.Unstructured {
	var object unstructured.Unstructured
	check(t, yaml.Unmarshal([]byte(manifest), &object))
	return &object
}

// addressOf is an object as find takes it.
func addressOf(object *unstructured.Unstructured) string {
	kind := object.GroupVersionKind().GroupKind().String()
	return kind + " " + strings.TrimPrefix(object.GetNamespace()+"/"+object.GetName(), "/")
}

// appliedLive sends a request as a dry run by ana.
func (c *cluster) appliedLive(object generatedObject, operation string) warned {
	config, applied := rest.CopyConfig(c.server.Config), warned{}
	config.Impersonate, config.WarningHandler = rest.ImpersonationConfig{UserName: "ana", Groups: []string{"devs"}}, applied
	content := parsed(c.t, object.manifest)
	resource, _ := meta.UnsafeGuessKindToResource(content.GroupVersionKind())
	client := dynamic.NewForConfigOrDie(config).Resource(resource).Namespace(object.namespace)
	var err error
	dryRun := []string{metav1.DryRunAll}
	switch operation {
	case "CREATE":
		_, err = client.Create(c.t.Context(), content, metav1.CreateOptions{DryRun: dryRun})
	case "UPDATE":
		_, err = client.Patch(c.t.Context(), object.name, types.MergePatchType, []byte("{}"), metav1.PatchOptions{DryRun: dryRun})
	default:
		err = client.Delete(c.t.Context(), object.name, metav1.DeleteOptions{DryRun: dryRun})
	}
	if !apierrors.IsAlreadyExists(err) {
		check(c.t, err)
	}
	return applied
}

// TestTheMatcherAgreesWithLiveKyverno needs a cluster to spare, with Kyverno running and exceptions on in policy-exceptions.
func TestTheMatcherAgreesWithLiveKyverno(t *testing.T) {
	c, g := live(t), seeded()
	var objects []generatedObject
	for i := range 10 {
		objects = append(objects, g.object(i))
		c.create("%s", objects[i].manifest)
		defer c.remove(addressOf(parsed(t, objects[i].manifest)))
	}
	// The API server drops warnings beyond 4,096 characters, and an error in a webhook's condition would hide all the rest.
	all := g.policies(40, "Ignore")
	for _, byName := range []map[string]string{all.exceptions, all.policies} {
		for name, manifest := range byName {
			if err := c.install(manifest); err != nil {
				t.Logf("Kyverno refuses %s: %v", name, err)
			}
		}
	}
	c.settle()
	var sum tally
	for _, object := range objects {
		for _, operation := range []string{"CREATE", "UPDATE", "DELETE"} {
			sum.compare(c, all, object, operation, c.appliedLive(object, operation))
		}
	}
	sum.judge(t)
}
