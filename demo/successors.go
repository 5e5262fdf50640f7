package demo

import (
	"bytes"
	"encoding/json"
	"slices"

	admissionv1 "k8s.io/api/admissionregistration/v1"
)

// The annotations that tie a converted policy to its original.
const (
	convertedFrom = "kytop/converted-from"
	convertedRule = "kytop/converted-rule"
)

const celSource = "KyvernoValidatingPolicy"

// successorsOf lists the stored policies that were converted from a check's rule, by name.
func (c *Cluster) successorsOf(k check) []*object {
	return c.all(func(o *object) bool {
		notes := o.meta.Annotations
		return o.resource.Kind == "ValidatingPolicy" && notes[convertedFrom] == "ClusterPolicy/"+k.Policy && notes[convertedRule] == k.Rule
	})
}

// currentChecks are those of the stored policies. A converted policy checks what its original did.
func (c *Cluster) currentChecks() (current []check) {
	for _, each := range checks {
		if c.policyOf(each) != nil {
			current = append(current, each)
		}
		// Of a rule that has become two policies, one for each mode, only one judges any object.
		if successors := c.successorsOf(each); len(successors) > 0 {
			converted := each
			converted.Source, converted.Policy, converted.Rule = celSource, successors[0].name, ""
			converted.original = &each
			current = append(current, converted)
		}
	}
	return current
}

func (c *Cluster) policyOf(k check) *object {
	if k.Source == celSource {
		return c.objects[named("ValidatingPolicy", "", k.Policy)]
	}
	return c.objects[named("ClusterPolicy", "", k.Policy)]
}

// convertedActions are Deny where a successor has that action and its original, as last seen, enforced.
func (c *Cluster) convertedActions(original check, namespace string) []string {
	denies := func(o *object) bool { return slices.Contains(actionsOf(o, "", namespace), "Deny") }
	if !slices.ContainsFunc(c.successorsOf(original), denies) {
		return nil
	}
	if len(c.successorsOf(original)) == 1 {
		return []string{"Deny"}
	}
	return actionsOf(c.originals[original.Policy], original.Rule, namespace)
}

// labelsPods reports whether default-labels is in force, as the old policy or as a successor that is no shadow.
func (c *Cluster) labelsPods() bool {
	successor := c.objects[named("MutatingPolicy", "", "default-labels")]
	return c.objects[named("ClusterPolicy", "", "default-labels")] != nil ||
		successor != nil && !bytes.Contains(successor.fields["spec"], []byte(`"kytop-shadow"`))
}

const readyStatus = `{"status":{"conditionStatus":{"ready":true}}}`

// register does what Kyverno does on loading a new policy.
func (c *Cluster) register() {
	for _, o := range c.all(func(o *object) bool { return o.fields["status"] == nil }) {
		switch {
		case c.down:
		case o.resource.Kind == "ValidatingPolicy":
			c.merge(o.key, readyStatus)
		case o.resource.Kind == "MutatingPolicy":
			c.addWebhook("mpol.validate.kyverno.svc-fail", admissionv1.Fail)
			c.addWebhook("mpol.validate.kyverno.svc-ignore", admissionv1.Ignore)
			c.merge(o.key, readyStatus)
		case o.resource.Kind == "GeneratingPolicy":
			c.addWebhook("gpol.validate.kyverno.svc-ignore", admissionv1.Ignore)
			c.merge(o.key, readyStatus)
		case o.resource.Kind == "ClusterPolicy":
			c.merge(o.key, `{"status":{"conditions":[{"type":"Ready","status":"True","reason":"Succeeded"}]}}`)
		}
	}
}

// addWebhook gives a kind of policy a webhook like that of the old mutate rules.
func (c *Cluster) addWebhook(name string, onFailure admissionv1.FailurePolicyType) {
	configuration := c.objects[named("MutatingWebhookConfiguration", "", "kyverno-resource-mutating-webhook-cfg")]
	var hooks []admissionv1.MutatingWebhook
	if configuration == nil || json.Unmarshal(configuration.fields["webhooks"], &hooks) != nil || len(hooks) == 0 {
		return
	}
	if slices.ContainsFunc(hooks, func(hook admissionv1.MutatingWebhook) bool { return hook.Name == name }) {
		return
	}
	added := hooks[0]
	added.Name, added.FailurePolicy = name, &onFailure
	c.merge(configuration.key, `{"webhooks":%s}`, must(json.Marshal(append(hooks, added))))
}
