package e2e

import (
	"fmt"
	"math/rand/v2"
	"strings"
)

// generator makes objects, and policies whose check always fails, so that any result shows that a policy applied.
type generator struct{ *rand.Rand }

func (g generator) pick(choices ...string) string { return choices[g.IntN(len(choices))] }

// some joins a few of the choices, each of which is a YAML field with its alternatives between bars.
func (g generator) some(share float64, choices ...string) string {
	var fields []string
	for _, choice := range choices {
		if g.Float64() < share {
			fields = append(fields, g.pick(strings.Split(choice, " | ")...))
		}
	}
	return strings.Join(fields, ", ")
}

func (g generator) list(most int, item func() string) string {
	items := make([]string, 1+g.IntN(most))
	for i := range items {
		items[i] = item()
	}
	return "[" + strings.Join(items, ", ") + "]"
}

type generatedObject struct{ kind, namespace, name, manifest string }

func (o generatedObject) String() string { return o.kind + " " + o.namespace + "/" + o.name }

func (g generator) object(number int) generatedObject {
	o := generatedObject{
		kind:      []string{"Pod", "Deployment", "ConfigMap", "CronJob", "Pod"}[number%5],
		namespace: g.pick("gen-prod", "gen-dev"),
		name:      fmt.Sprint(g.pick("web-", "api-"), number),
	}
	metadata := func() string {
		return "labels: {app: x, " + g.some(0.6, "team: red | team: blue", `size: "3" | size: 10Gi | size: 90m`) + "}, " +
			"annotations: {note: x, " + g.some(0.5, "owner: ana | owner: bo") + "}"
	}
	containers := g.list(1, func() string {
		return "{name: app, image: " + g.pick(`"ghcr.io/shop/web:1.2"`, `"nginx:latest"`, "busybox") + "}"
	})
	pod := "restartPolicy: %s, containers: " + containers + ", " + g.some(0.5, "activeDeadlineSeconds: 30", "hostname: box")
	template := "template: {metadata: {" + metadata() + "}, spec: {" + strings.ReplaceAll(pod, "activeDeadlineSeconds", "priority") + "}}"
	template = strings.ReplaceAll(template, "priority: 30", "subdomain: sub")
	rest := map[string]string{
		"Pod":        "apiVersion: v1, spec: {" + fmt.Sprintf(pod, "Always") + "}",
		"ConfigMap":  "apiVersion: v1, data: {a: b}",
		"Deployment": "apiVersion: apps/v1, spec: {replicas: 0, selector: {matchLabels: {app: x}}, " + fmt.Sprintf(template, "Always") + "}",
		"CronJob":    `apiVersion: batch/v1, spec: {schedule: "0 0 1 1 *", jobTemplate: {spec: {` + fmt.Sprintf(template, "Never") + "}}}",
	}[o.kind]
	o.manifest = fmt.Sprintf("kind: %s\nmetadata: {namespace: %s, name: %s, %s}\n%s", o.kind, o.namespace, o.name, metadata(),
		strings.Replace(rest, ", ", "\n", 1))
	return o
}

func (g generator) resources(kinds string, share float64) string {
	return "resources: {" + kinds + g.some(share,
		`namespaces: [gen-prod] | namespaces: ["*-dev", other]`,
		`names: ["web-*"] | names: ["api-?", web-5]`,
		`selector: {matchLabels: {team: red}} | selector: {matchLabels: {"t*": "b*"}} | `+
			`selector: {matchExpressions: [{key: size, operator: DoesNotExist}]}`,
		`namespaceSelector: {matchLabels: {tier: prod}} | namespaceSelector: {matchExpressions: [{key: tier, operator: NotIn, values: [prod]}]}`,
		`annotations: {owner: "a*"}`,
		`operations: [CREATE] | operations: [UPDATE, DELETE]`) + "}"
}

func (g generator) term(kinds string, share float64) string {
	return "{" + g.resources(kinds, share) + ", " + g.some(0.1,
		"subjects: [{kind: User, name: ana}] | subjects: [{kind: Group, name: \"dev*\"}] | subjects: [{kind: User, name: bo}]") + "}"
}

func (g generator) comparison() string {
	const labels, spec = "request.object.metadata.labels", "request.object.spec"
	key := g.pick(labels+".team", labels+".team || 'none'", labels+".size || '0'", labels+".size || '0'", "request.operation", "request.namespace",
		spec+".hostname || ''", spec+".containers[].image", "length("+spec+".containers || `[]`)", spec+".activeDeadlineSeconds || `0`",
		"request.userInfo.username", "to_upper(request.namespace)", "keys("+labels+")")
	test := g.pick("Equals, value: red", "Equals, value: 3", `Equals, value: "3"`, `NotEquals, value: "b*"`, "NotEquals, value: ''",
		"GreaterThan, value: 2", "GreaterThanOrEquals, value: 1Gi", "LessThan, value: 2h", "LessThanOrEquals, value: 30",
		`AnyIn, value: [red, CREATE, "gen-*", ana]`, `AnyNotIn, value: ["*:latest", app, blue]`, `AllIn, value: ["*"]`,
		"AllNotIn, value: [busybox, team, none]", "AnyIn, value: 1-5")
	return `{key: "{{ ` + key + ` }}", operator: ` + test + "}"
}

func (g generator) oldPolicy(name string) string {
	kinds := "kinds: " + g.pick("[Pod]", "[Pod]", "[Pod]", "[ConfigMap]", "[Deployment, ConfigMap]", "[apps/v1/Deployment]", "[v1/Pod, CronJob]") + ", "
	term := func() string { return g.term(kinds, 0.15) }
	rule := "match: {" + g.pick("any", "all") + ": " + g.list(2, term) + "}, "
	if g.IntN(3) == 0 {
		rule += "exclude: {" + g.pick("any", "all") + ": " + g.list(2, func() string { return g.term(kinds, 0.3) }) + "}, "
	}
	if g.IntN(2) == 0 {
		rule += "preconditions: {" + g.pick("any", "all") + ": " + g.list(2, g.comparison) + "}, "
	}
	return fmt.Sprintf(`apiVersion: kyverno.io/v1
kind: ClusterPolicy
metadata: {name: %s, annotations: {%s}}
spec: {background: false, emitWarning: true, rules: [{name: r, %s
  validate: {failureAction: Audit, allowExistingViolations: false, message: m, deny: {}}}]}`,
		name, g.some(0.15, "pod-policies.kyverno.io/autogen-controllers: none | pod-policies.kyverno.io/autogen-controllers: Deployment"), rule)
}

func (g generator) condition() string {
	return g.pick("object.?metadata.?labels.?team.orValue('') == 'red'", "has(object.metadata) && 'size' in object.metadata.labels",
		"request.namespace.endsWith('-prod')", "request.operation != 'UPDATE'", "request.userInfo.username == 'ana'",
		"has(object.spec) && has(object.spec.hostname)", "object.metadata.labels.team == 'blue'", "request.name.matches('^web-[0-9]$')",
		"object.spec.containers.exists(c, c.image.contains(':'))", "has(object.metadata) && object.metadata.annotations[?'owner'].hasValue()")
}

func (g generator) celPolicy(name, failurePolicy string) string {
	rule := func(resources string) string {
		return fmt.Sprintf("{%s, apiVersions: [v1], operations: %s, %s}", resources,
			g.pick("[CREATE, UPDATE]", "[CREATE, UPDATE]", `["*"]`, "[DELETE]"), g.some(0.1, "resourceNames: [web-0, api-2, web-5]"))
	}
	resources := g.pick(`apiGroups: [""], resources: [pods]`, `apiGroups: [""], resources: [pods]`,
		`apiGroups: [""], resources: [configmaps, pods]`, "apiGroups: [apps], resources: [deployments]")
	constraints := "resourceRules: [" + rule(resources) + "], " + g.some(0.2, "excludeResourceRules: ["+rule(resources)+"]",
		"namespaceSelector: {matchLabels: {tier: prod}}", "objectSelector: {matchLabels: {team: red}}")
	conditions := "[]"
	if number := 0; g.IntN(3) > 0 {
		conditions = g.list(2, func() string {
			number++
			return fmt.Sprintf("{name: c%d, expression: %q}", number, g.condition())
		})
	}
	return fmt.Sprintf(`apiVersion: policies.kyverno.io/v1
kind: ValidatingPolicy
metadata: {name: %s}
spec: {validationActions: [Warn], failurePolicy: %s, evaluation: {background: {enabled: false}}, matchConstraints: {%s},
  matchConditions: %s, validations: [{expression: "false", message: m}]}`, name, failurePolicy, constraints, conditions)
}

func (g generator) exception(policy string, legacy bool) string {
	metadata := "kind: PolicyException\nmetadata: {name: " + policy + ", namespace: policy-exceptions}\n"
	if !legacy {
		return fmt.Sprintf("apiVersion: policies.kyverno.io/v1\n%sspec: {policyRefs: [{kind: ValidatingPolicy, name: %s}],\n"+
			"  matchConditions: [{name: e, expression: %q}]}", metadata, policy,
			g.pick("request.namespace == 'gen-dev'", "has(object.metadata) && object.metadata.name.startsWith('web')"))
	}
	kinds := "kinds: " + g.pick("[Pod]", "[Pod, Deployment, CronJob]", "[ConfigMap, Deployment]") + ", "
	return fmt.Sprintf("apiVersion: kyverno.io/v2\n%sspec: {background: false, exceptions: [{policyName: %s, ruleNames: %s}], match: {any: [{%s}]}}",
		metadata, policy, g.pick("[r]", "[r, autogen-r]", `["*"]`), g.resources(kinds, 0.2))
}

// generatedCase is a set of policies with their exceptions, by the policy's name.
type generatedCase struct{ policies, exceptions map[string]string }

func (g generator) policies(count int, celFailurePolicy string) generatedCase {
	all := generatedCase{policies: map[string]string{}, exceptions: map[string]string{}}
	for i := range count {
		name, legacy := fmt.Sprint("g", i), i%5 < 3
		if all.policies[name] = g.celPolicy(name, celFailurePolicy); legacy {
			all.policies[name] = g.oldPolicy(name)
		}
		if g.IntN(4) == 0 {
			all.exceptions[name] = g.exception(name, legacy)
		}
	}
	return all
}

const generatedNamespaces = `apiVersion: v1
kind: Namespace
metadata: {name: gen-prod, labels: {tier: prod}}
---
apiVersion: v1
kind: Namespace
metadata: {name: gen-dev, labels: {tier: dev}}`
