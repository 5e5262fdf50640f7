package e2e

import (
	"cmp"
	"encoding/json"
	"fmt"
	"path/filepath"
	"slices"
	"strings"
	"testing"
	"time"

	apierrors "k8s.io/apimachinery/pkg/api/errors"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"k8s.io/apimachinery/pkg/types"
	"k8s.io/client-go/dynamic"
	"k8s.io/client-go/rest"
	"sigs.k8s.io/yaml"

	"github.com/kytop/kytop/cmd/internal/testcluster"
	"github.com/kytop/kytop/kube/plan"
)

// cluster is an API server as one user sees it, with that user's home folder.
type cluster struct {
	t                *testing.T
	server           *testcluster.Server
	home, kubeconfig string
	env              []string
	// race means that kytop runs with the race detector.
	race bool
}

// nowhere is a user with no cluster.
func nowhere(t *testing.T) *cluster {
	t.Parallel()
	home := t.TempDir()
	return &cluster{t: t, home: home, kubeconfig: filepath.Join(home, "missing")}
}

func isCRD(object *unstructured.Unstructured) bool {
	return object.GetKind() == "CustomResourceDefinition"
}

func isInstall(object *unstructured.Unstructured) bool {
	if object.GetKind() == "Namespace" {
		return slices.Contains([]string{"kyverno", "flux-system", "policy-exceptions", "storefront", "payments"}, object.GetName())
	}
	if object.GetKind() == "UpdateRequest" {
		return false
	}
	return object.GetNamespace() == "kyverno" || strings.HasPrefix(object.GetName(), "kyverno")
}

func (c *cluster) load(wanted func(*unstructured.Unstructured) bool) *cluster {
	c.t.Helper()
	objects, err := testcluster.DemoObjects()
	check(c.t, err)
	objects = slices.DeleteFunc(objects, func(object unstructured.Unstructured) bool { return !wanted(&object) })
	for _, object := range objects {
		// No test may depend on finishing before a countdown or a lease runs out.
		if labels := object.GetLabels(); labels[ttlLabel] == "45s" {
			labels[ttlLabel] = "45m"
			object.SetLabels(labels)
		}
		if object.GetKind() == "Lease" && object.GetName() != "kyverno-health" {
			check(c.t, unstructured.SetNestedField(object.Object, int64(3600), "spec", "leaseDurationSeconds"))
		} else if object.GetKind() == "Lease" {
			object.SetAnnotations(map[string]string{"kyverno.io/last-request-time": time.Now().Add(time.Hour).Format(time.RFC3339)})
		}
	}
	check(c.t, c.server.Load(objects))
	return c
}

const ttlLabel = "cleanup.kyverno.io/ttl"

// using is the same user and home folder with other credentials or another route.
func (c *cluster) using(config *rest.Config, namespace string) *cluster {
	next := *c
	next.kubeconfig = filepath.Join(c.t.TempDir(), "kubeconfig")
	check(c.t, testcluster.WriteKubeconfig(next.kubeconfig, testcluster.Context{Name: "test", Namespace: namespace, Config: config}))
	return &next
}

// as is a user with no rights but those bound to the name.
func (c *cluster) as(user, namespace string) *cluster {
	config, err := c.server.User(user)
	check(c.t, err)
	return c.using(config, namespace)
}

// grant gives a user or a Kyverno controller RBAC rules, cluster-wide or in a namespace.
func (c *cluster) grant(name, subject, namespace, rules string) {
	c.t.Helper()
	kind, who := "Role", "{kind: User, apiGroup: rbac.authorization.k8s.io, name: "+subject+"}"
	if namespace == "" {
		kind = "ClusterRole"
	}
	if strings.HasPrefix(subject, "kyverno-") {
		who = "{kind: ServiceAccount, namespace: kyverno, name: " + subject + "}"
	}
	c.create(`
{apiVersion: rbac.authorization.k8s.io/v1, kind: %[1]s, metadata: {name: %[2]s, namespace: %[3]q}, rules: [%[4]s]}
---
{apiVersion: rbac.authorization.k8s.io/v1, kind: %[1]sBinding, metadata: {name: %[2]s, namespace: %[3]q},
 roleRef: {apiGroup: rbac.authorization.k8s.io, kind: %[1]s, name: %[2]s}, subjects: [%[5]s]}`, kind, name, namespace, rules, who)
}

// create takes YAML documents, as a format.
func (c *cluster) create(format string, args ...any) {
	c.t.Helper()
	for document := range strings.SplitSeq(fmt.Sprintf(format, args...), "\n---\n") {
		var object unstructured.Unstructured
		check(c.t, yaml.Unmarshal([]byte(document), &object))
		_, err := c.server.Create(&object)
		check(c.t, err)
	}
}

// expiring creates a ConfigMap, or with no namespace a Namespace, with a TTL.
func (c *cluster) expiring(namespace, name, value string) {
	c.t.Helper()
	kind := "ConfigMap"
	if namespace == "" {
		kind = "Namespace"
	}
	c.create(`{apiVersion: v1, kind: %s, metadata: {namespace: %q, name: %s, labels: {%s: %q}}}`, kind, namespace, name, ttlLabel, value)
}

// find takes "type name" or "type namespace/name".
func (c *cluster) find(object string) (dynamic.ResourceInterface, string) {
	c.t.Helper()
	resource, key, _ := strings.Cut(object, " ")
	cut := strings.Index(key, "/")
	client, err := c.server.Resource(resource, key[:max(cut, 0)])
	check(c.t, err)
	return client, key[cut+1:]
}

// patch takes a merge patch in YAML. One that starts with the status goes to that subresource.
func (c *cluster) patch(object, format string, args ...any) {
	c.t.Helper()
	patch, err := yaml.YAMLToJSON(fmt.Appendf(nil, format, args...))
	check(c.t, err)
	var subresource []string
	if strings.HasPrefix(format, "{status") {
		subresource = []string{"status"}
	}
	client, name := c.find(object)
	_, err = client.Patch(c.t.Context(), name, types.MergePatchType, patch, metav1.PatchOptions{}, subresource...)
	check(c.t, err)
}

func (c *cluster) jsonPatch(object, operations string) {
	c.t.Helper()
	patch, err := yaml.YAMLToJSON([]byte(operations))
	check(c.t, err)
	client, name := c.find(object)
	_, err = client.Patch(c.t.Context(), name, types.JSONPatchType, patch, metav1.PatchOptions{})
	check(c.t, err)
}

func (c *cluster) remove(objects ...string) {
	c.t.Helper()
	for _, object := range objects {
		check(c.t, testcluster.Remove(c.find(object)))
	}
}

// field is the value at a JSON pointer, without quotes. It is empty if the object or the field is absent.
func (c *cluster) field(object, pointer string) string {
	c.t.Helper()
	client, name := c.find(object)
	found, err := client.Get(c.t.Context(), name, metav1.GetOptions{})
	if apierrors.IsNotFound(err) {
		return ""
	}
	check(c.t, err)
	raw, err := json.Marshal(found)
	check(c.t, err)
	return strings.Trim(string(plan.Lookup(raw, pointer)), `"`)
}

func (c *cluster) expect(object, pointer, want string) {
	c.t.Helper()
	if got := c.field(object, pointer); got != want {
		c.t.Fatalf("%s has %s = %q, want %q", object, pointer, got, want)
	}
}

const ttlPath = "/metadata/labels/cleanup.kyverno.io~1ttl"

// alive is false for an object that is gone or being deleted.
func (c *cluster) alive(want bool, objects ...string) {
	c.t.Helper()
	for _, object := range objects {
		if got := c.field(object, "/metadata/uid") != "" && c.field(object, "/metadata/deletionTimestamp") == ""; got != want {
			c.t.Fatalf("%s: alive is %t, want %t", object, got, want)
		}
	}
}

const (
	admissionDeployment = "deployments.apps kyverno/kyverno-admission-controller"
	cleanupDeployment   = "deployments.apps kyverno/kyverno-cleanup-controller"
	reportsDeployment   = "deployments.apps kyverno/kyverno-reports-controller"
	validatingHooks     = "validatingwebhookconfigurations.admissionregistration.k8s.io kyverno-resource-validating-webhook-cfg"
	mutatingHooks       = "mutatingwebhookconfigurations.admissionregistration.k8s.io kyverno-resource-mutating-webhook-cfg"
	policyHooks         = "validatingwebhookconfigurations.admissionregistration.k8s.io kyverno-policy-validating-webhook-cfg"
	ttlHooks            = "validatingwebhookconfigurations.admissionregistration.k8s.io kyverno-ttl-validating-webhook-cfg"
	admissionEndpoints  = "endpointslices.discovery.k8s.io kyverno/kyverno-svc-1"
)

func (c *cluster) crashAdmission() {
	c.patch(admissionDeployment, `{status: {readyReplicas: 0}}`)
	c.patch(admissionEndpoints, `{endpoints: [{addresses: [192.0.2.1], conditions: {ready: false}}]}`)
}

func (c *cluster) runVersion(deployment, version string) {
	c.jsonPatch(deployment,
		`[{op: replace, path: /spec/template/spec/containers/0/image, value: "registry.example.com/kyverno/kyverno:`+version+`"}]`)
}

// podPolicy creates a ready ClusterPolicy with one validate rule on Pods. Both arguments are extra YAML fields.
func (c *cluster) podPolicy(name, spec, validate string) {
	c.t.Helper()
	c.create(`{apiVersion: kyverno.io/v1, kind: ClusterPolicy, metadata: {name: %s},
  spec: {rules: [{name: check, match: {any: [{resources: {kinds: [Pod]}}]},
  validate: {pattern: {metadata: {labels: {team: "?*"}}}, %s}}], %s},
  status: {conditions: [{type: Ready, status: "True"}]}}`, name, validate, spec)
}

// failing creates a report of one failed result, of a given age.
func (c *cluster) failing(kind, namespace, name, policy, rule string, age time.Duration) {
	c.t.Helper()
	apiVersion := map[string]string{"Pod": "v1", "CronJob": "batch/v1", "Job": "batch/v1"}[kind]
	c.create(`{apiVersion: wgpolicyk8s.io/v1alpha2, kind: PolicyReport, metadata: {name: %s-%[3]s-%[4]s, namespace: %[2]s},
  scope: {apiVersion: %[7]s, kind: %[8]s, namespace: %[2]s, name: %[3]s},
  results: [{source: kyverno, policy: %[4]s, rule: %[5]s, result: fail, message: broken, timestamp: {seconds: %[6]d}}]}`,
		strings.ToLower(kind), namespace, name, policy, rule, time.Now().Add(-age).Unix(), cmp.Or(apiVersion, "apps/v1"), kind)
}
