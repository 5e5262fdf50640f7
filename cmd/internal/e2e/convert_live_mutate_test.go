package e2e

import (
	"encoding/json"
	"fmt"
	"os"
	"path/filepath"
	"reflect"
	"slices"
	"strconv"
	"strings"
	"testing"
	"time"

	"k8s.io/apimachinery/pkg/api/meta"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"k8s.io/apimachinery/pkg/types"
	"k8s.io/apimachinery/pkg/util/diff"
	"k8s.io/client-go/dynamic"
	"k8s.io/client-go/rest"
)

const (
	mutateNamespace = "mutate-trial"
	mutateWorld     = `{apiVersion: v1, kind: Namespace, metadata: {name: mutate-trial}}
---
{apiVersion: apiextensions.k8s.io/v1, kind: CustomResourceDefinition, metadata: {name: gadgets.mutate.example.com},
 spec: {group: mutate.example.com, scope: Namespaced, names: {kind: Gadget, plural: gadgets}, versions: [
  {name: v1, served: true, storage: true, schema: {openAPIV3Schema: {type: object, x-kubernetes-preserve-unknown-fields: true}}}]}}`
	mutateCanary = `{apiVersion: kyverno.io/v1, kind: ClusterPolicy, metadata: {name: NAME}, spec: {background: false, rules: [{name: r,
  match: {any: [{subjects: [{kind: User, name: NAME}], resources: {kinds: [ConfigMap], namespaces: [mutate-trial]}}]},
  mutate: {patchStrategicMerge: {data: {canary: sings}}}}]}}`
)

// mutatePair is an old policy and the successors of its twin, in force at once. Each side is for one user.
type mutatePair struct {
	name, kind, manifest string
	successors           []string
}

func (p mutatePair) user(side string) string { return p.name + "-" + side }

func (p mutatePair) written(side string) string {
	return strings.ReplaceAll(p.manifest, "NAME", p.user(side))
}

// convertPairs keeps those whose rules are all exact.
func (c *cluster) convertPairs(pairs []mutatePair) (exact []mutatePair) {
	file, text := filepath.Join(c.t.TempDir(), "policies.yaml"), ""
	for _, pair := range pairs {
		text += "---\n" + pair.written("new") + "\n"
	}
	check(c.t, os.WriteFile(file, []byte(text), 0o600))
	converted := c.json("policy convert -f " + file)
	for _, item := range converted.matching("reason~does not compile") {
		c.t.Errorf("%s: %s\n%s", item["policy"], item["reason"], text)
	}
	for _, pair := range pairs {
		own := "policy~" + pair.user("new")
		if items := converted.matching(own); len(items) == len(converted.matching(own, "status=exact")) {
			for _, item := range items {
				for _, object := range slices.Backward(item["objects"].([]any)) {
					pair.successors = append(pair.successors, asJSON(object))
				}
			}
			exact = append(exact, pair)
		}
	}
	return exact
}

// installPair reports false if Kyverno refuses the old policy.
func (c *cluster) installPair(pair mutatePair) bool {
	for manifest := range strings.SplitSeq(pair.written("old"), "\n---\n") {
		if err := c.install(manifest); err != nil {
			c.t.Logf("Kyverno refuses %s: %.300v", pair.name, err)
			return false
		}
	}
	for _, manifest := range pair.successors {
		if err := c.install(manifest); err != nil {
			c.t.Errorf("Kyverno refuses a successor: %v\n%s", err, readable(manifest))
		}
	}
	return true
}

// wouldStore sends a dry run. An object whose name starts with stored is updated, and any other is created. It is nil if it is refused.
func (c *cluster) wouldStore(user, manifest string) (map[string]any, error) {
	config := rest.CopyConfig(c.server.Config)
	config.Impersonate, config.WarningHandler = rest.ImpersonationConfig{UserName: user, Groups: []string{"system:masters"}}, rest.NoWarnings{}
	object := parsed(c.t, manifest)
	resource, _ := meta.UnsafeGuessKindToResource(object.GroupVersionKind())
	client := dynamic.NewForConfigOrDie(config).Resource(resource).Namespace(mutateNamespace)
	dry := []string{metav1.DryRunAll}
	var err error
	if strings.HasPrefix(object.GetName(), "stored") {
		const touch = `{"metadata": {"annotations": {"touched": "yes"}}}`
		object, err = client.Patch(c.t.Context(), object.GetName(), types.MergePatchType, json.RawMessage(touch),
			metav1.PatchOptions{DryRun: dry})
	} else {
		object, err = client.Create(c.t.Context(), object, metav1.CreateOptions{DryRun: dry})
	}
	if err != nil {
		return nil, err
	}
	for _, field := range []string{"name", "uid", "creationTimestamp", "managedFields", "resourceVersion"} {
		unstructured.RemoveNestedField(object.Object, "metadata", field)
	}
	return object.Object, nil
}

func (c *cluster) awaitMutations(canary mutatePair) {
	c.installPair(canary)
	for _, side := range []string{"old", "new"} {
		eventually(c.t, func() string {
			time.Sleep(200 * time.Millisecond)
			stored, err := c.wouldStore(canary.user(side), "{apiVersion: v1, kind: ConfigMap, metadata: {name: canary}}")
			if stored["data"] == nil {
				return fmt.Sprintf("%s is not in force: %v", canary.user(side), err)
			}
			return ""
		})
	}
}

// storesAlike reports whether the old rule did anything. It asks again before it complains, as a webhook may time out.
func (c *cluster) storesAlike(pair mutatePair, object string) (changed, alike bool) {
	const attempts = 3
	for attempt := 1; ; attempt++ {
		before, oldErr := c.wouldStore(pair.user("old"), object)
		after, newErr := c.wouldStore(pair.user("new"), object)
		if reflect.DeepEqual(before, after) {
			untouched, _ := c.wouldStore("mutate-bystander", object)
			return before != nil && !reflect.DeepEqual(before, untouched), true
		}
		if attempt == attempts {
			difference := diff.Diff(before, after)
			if before == nil || after == nil {
				difference = fmt.Sprintf("old: %.500v\nnew: %.500v", oldErr, newErr)
			}
			c.t.Errorf("%s is exact, and stores another object:\n%s\n%s\n%s", pair.name, difference, object, pair.manifest)
			return true, false
		}
		time.Sleep(time.Second)
	}
}

// TestExactMutationsStoreTheSameObjectsOnLiveKyverno goes on in rounds until KYTOP_RULES exact policies have been compared.
func TestExactMutationsStoreTheSameObjectsOnLiveKyverno(t *testing.T) {
	c, g := live(t), seeded()
	c.create(mutateWorld)
	stored := map[string][]string{}
	for _, kind := range []string{"Pod", "Deployment", "CronJob", "ConfigMap", "Gadget"} {
		for i := range 2 {
			object := g.mutableObject(kind, fmt.Sprint("name: stored-", i))
			eventually(t, func() string { return complaintOf(c.install(object)) })
			stored[kind] = append(stored[kind], object)
		}
	}
	wanted, err := strconv.Atoi(os.Getenv("KYTOP_RULES"))
	if err != nil {
		wanted = 30
	}
	const policiesInRound, objectsForPolicy = 12, 8
	exact, sent, changed, round := 0, 0, 0, 0
	for ; exact < wanted; round++ {
		c.stage(fmt.Sprint("round ", round), func(c *cluster) {
			pairs := make([]mutatePair, policiesInRound)
			for i := range pairs {
				kind := g.pick("Pod", "Pod", "Pod", "Pod", "Pod", "Gadget", "Gadget", "ConfigMap")
				pairs[i] = mutatePair{name: fmt.Sprintf("mutate-%d-%d", round, i), kind: kind, manifest: g.mutatePolicy(kind)}
			}
			canary := mutatePair{name: fmt.Sprintf("mutate-%d-canary", round), manifest: mutateCanary}
			pairs = c.convertPairs(append([]mutatePair{canary}, pairs...))
			canary, pairs = pairs[0], slices.DeleteFunc(pairs[1:], func(pair mutatePair) bool { return !c.installPair(pair) })
			c.awaitMutations(canary)
			for _, pair := range pairs {
				for i := range objectsForPolicy {
					kind := pair.kind
					if kind == "Pod" {
						kind = g.pick("Pod", "Pod", "Pod", "Pod", "Deployment", "CronJob")
					}
					object := g.mutableObject(kind, g.pick("name: made-1", "name: other", "generateName: made-"))
					if i < len(stored[kind]) {
						object = stored[kind][i]
					}
					acted, alike := c.storesAlike(pair, object)
					if sent++; acted {
						changed++
					}
					if !alike {
						break
					}
				}
			}
			exact += len(pairs)
		})
	}
	t.Logf("%d of %d policies were exact. Of %d objects that were sent to both sides, the old policy changed %d.",
		exact, round*policiesInRound, sent, changed)
	if changed*5 < sent {
		t.Error("too few objects are changed for that to show anything")
	}
}
