package demo

import (
	"time"

	"k8s.io/kube-openapi/pkg/validation/strfmt"
)

// lockout is an outage: every admission replica crash-loops behind fail-closed webhooks, and a namespace hangs on it.
func lockout(c *Cluster) {
	c.frozen = true
	for i := range controllerFor("admission").Pods {
		c.setReplica(i, false, 7+i)
	}
	since := c.started.Add(-14 * time.Minute).Format(time.RFC3339)
	c.merge(named("Lease", "kyverno", "kyverno-health"), `{"metadata":{"annotations":{"kyverno.io/last-request-time":%q}}}`, since)
	c.merge(named("Namespace", "", "preview-118"),
		`{"metadata":{"deletionTimestamp":%q},"status":{"phase":"Terminating","conditions":[{"type":"NamespaceDeletionContentFailure",`+
			`"status":"True","message":"failed calling webhook \"validate.kyverno.svc-fail\": `+
			`no endpoints available for service \"kyverno-svc\""}]}}`, since)
}

// upgrade has stopped half way: CRDs are missing or hold old versions, and the cleanup controller is gone but for its webhook.
func upgrade(c *Cluster) {
	c.frozen = true
	crd := func(name string) key { return named("CustomResourceDefinition", "", name) }
	c.remove(crd("namespacedmutatingpolicies.policies.kyverno.io"))
	c.remove(crd("namespacedgeneratingpolicies.policies.kyverno.io"))
	c.merge(crd("policyexceptions.kyverno.io"), `{"status":{"storedVersions":["v2beta1","v2"]}}`)
	c.merge(crd("clusterpolicies.kyverno.io"), `{"metadata":{"annotations":{"helm.sh/resource-policy":null}}}`)
	c.merge(named("Deployment", "kyverno", "kyverno-background-controller"),
		`{"spec":{"template":{"spec":{"containers":[{"name":"controller",`+
			`"image":"registry.example.com/kyverno/background-controller:v1.16.4"}]}}}}`)
	cleanup := controllerFor("cleanup")
	for _, kind := range []string{"Deployment", "Service", "Lease"} {
		c.remove(named(kind, "kyverno", cleanup.Name()))
	}
	c.remove(named("Pod", "kyverno", cleanup.Name()+"-6d5f7b-"+cleanup.Pods[0]))
}

// slow has one policy that takes seconds, and nothing else wrong.
func slow(c *Cluster) { c.frozen, c.slow = true, true }

// migration has a shadow beside require-owner, which has been scanned and is ready for its cutover.
func migration(c *Cluster) {
	c.frozen = true
	load(c, "shadow.yaml", "")
	// A converted exception ends when its original does.
	twin := key{resource: typeOf("policies.kyverno.io/v1", "PolicyException"), namespace: "policy-exceptions", name: "node-probe-owner"}
	old := c.objects[named("PolicyException", twin.namespace, twin.name)]
	end := old.meta.CreationTimestamp.Add(must(strfmt.ParseDuration(old.meta.Labels[ttlLabel])))
	c.merge(twin, `{"metadata":{"labels":{%q:%q}}}`, ttlLabel, end.UTC().Format(ttlLayout))
	c.scanAll()
}
