package demo

import "slices"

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

// register does what Kyverno does on loading a new policy.
func (c *Cluster) register() {
	for _, o := range c.all(func(o *object) bool { return o.fields["status"] == nil }) {
		switch {
		case c.down:
		case o.resource.Kind == "ValidatingPolicy":
			c.merge(o.key, `{"status":{"conditionStatus":{"ready":true}}}`)
		case o.resource.Kind == "ClusterPolicy":
			c.merge(o.key, `{"status":{"conditions":[{"type":"Ready","status":"True","reason":"Succeeded"}]}}`)
		}
	}
}
