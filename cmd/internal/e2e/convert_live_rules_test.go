package e2e

import (
	"fmt"
	"strings"
)

// family is what a generated rule is about.
type family struct {
	kinds   string
	outline outline
	lists   map[string]outline
	// inCEL are further validations, which only these kinds can pass.
	inCEL []string
	// clusterWide keeps it out of a Policy.
	clusterWide bool
}

var (
	anyObjectOutline = mapOf(map[string]outline{"metadata": metadataOutline})
	configMapOutline = mapOf(map[string]outline{
		"metadata": metadataOutline,
		"data":     mapOf(map[string]outline{"mode": leaf(`"red" "3" "90m" "" "r*"`), "limit": leaf(`"2Gi" "blue"`)}),
	})
	scaleOutline = mapOf(map[string]outline{"spec": mapOf(map[string]outline{"replicas": leaf("0 3 80")})})
	execOutline  = mapOf(map[string]outline{"container": leaf(`"red" "blue"`), "command": listOf(leaf(`"red" "3"`)), "stdout": truthOutline})

	podFamily = family{
		kinds: "Pod", outline: podOutline,
		lists: map[string]outline{
			"request.object.spec.containers":                          containerOutline,
			"request.object.spec.[ephemeralContainers, containers][]": containerOutline,
			"request.object.spec.initContainers || `[]`":              containerOutline,
			"request.oldObject.spec.containers":                       containerOutline,
			"request.object.spec.containers[].securityContext":        containerOutline.fields["securityContext"],
		},
		inCEL: []string{
			"object.spec.containers.all(c, !c.image.endsWith(':latest'))", "!has(object.spec.ephemeralContainers)", "!object.spec.hostPID",
			"object.?spec.?hostname.orValue('') != 'red'", "null == oldObject || oldObject.spec.containers.size() == 1",
		},
	}
	widgetFamily = family{
		kinds: "Widget", outline: widgetOutline,
		lists: map[string]outline{
			"request.object.spec.parts":         *widgetOutline.fields["spec"].fields["parts"].item,
			"request.object.spec.parts[]":       *widgetOutline.fields["spec"].fields["parts"].item,
			"request.object.spec.parts || `[]`": *widgetOutline.fields["spec"].fields["parts"].item,
		},
		inCEL: []string{"object.spec.size != 3", "has(object.spec.inner) && object.spec.inner != null"},
	}
	families = []family{
		podFamily, podFamily, podFamily, podFamily, podFamily, widgetFamily, widgetFamily, widgetFamily, widgetFamily,
		{kinds: "ConfigMap", outline: configMapOutline},
		{kinds: "ConfigMap, apps/v1/Deployment", outline: anyObjectOutline},
		{kinds: "Pod, ConfigMap", outline: anyObjectOutline},
		{kinds: "Namespace, ClusterRole, ConfigMap", outline: anyObjectOutline, clusterWide: true},
		{kinds: `"*"`, outline: anyObjectOutline},
		{kinds: `"*"`, outline: anyObjectOutline},
		{kinds: "Pod/ephemeralcontainers", outline: podOutline},
		{kinds: "Pod, Pod/status", outline: podOutline},
		{kinds: `"Pod/*"`, outline: anyObjectOutline},
		{kinds: "Pod/exec", outline: execOutline},
		{kinds: "Deployment/scale", outline: scaleOutline},
		{kinds: "Deployment, Deployment/scale", outline: scaleOutline},
		{kinds: `"*/scale"`, outline: scaleOutline},
	}
)

// validationsInCEL read what every kind has, or may lack.
var validationsInCEL = []string{
	"object.metadata.labels.team != 'red'", "object.metadata.?labels.?team.orValue('') != 'blue'", "has(object.metadata.annotations)",
	"oldObject == null", "object != null && 'size' in object.metadata.labels", "(object) != (null)", "request.userInfo.username != 'ana'",
	"variables.old == null || variables.old.metadata.labels == object.metadata.labels", "[object, oldObject].exists(it, it == null)",
	"variables.team != 'red'", "namespaceObject.metadata.name != 'gen-dev'", "namespaceObject.metadata.labels.tier == 'prod'",
	"request.operation != 'UPDATE' || object.metadata.name.startsWith('web')", "request.name.startsWith('api')", "request.kind.kind != 'Pod'",
}

const (
	someSubjects = `subjects: [{kind: User, name: ana}] | subjects: [{kind: Group, name: "contract*"}] | subjects: [{kind: User, name: "*o*"}] | ` +
		`subjects: [{kind: ServiceAccount, namespace: gen-dev, name: robot}, {kind: Group, name: devs}]`
	someOperations = "operations: [CREATE] | operations: [UPDATE] | operations: [DELETE] | operations: [CREATE, UPDATE] | operations: [UPDATE, DELETE, CONNECT]"
)

// commonPreconditions hold more often than generated ones do.
var commonPreconditions = []string{
	"{}", `{all: [{key: "{{ request.operation || 'BACKGROUND' }}", operator: NotEquals, value: DELETE}]}`,
	`{any: [{key: "{{ request.object.metadata.labels.team || '' }}", operator: NotEquals, value: blue}]}`,
	`[{key: "{{ request.object.metadata.labels.team }}", operator: AnyNotIn, value: [red]}]`,
}

// termAbout leaves out namespaces for a Policy, which may not have them.
func (g generator) termAbout(kinds string, share float64, namespaced bool) string {
	choices := []string{
		`names: ["web-*"] | names: ["api-?", web-5] | names: ["*-1"]`,
		`selector: {matchLabels: {team: red}} | selector: {matchLabels: {"t*": "b*"}} | selector: {matchExpressions: [{key: size, operator: DoesNotExist}]}`,
		`annotations: {example.com/ttl: "?*"}`,
		someOperations,
	}
	if !namespaced {
		choices = append(choices, `namespaces: [gen-prod] | namespaces: ["*-dev", gen-other]`,
			`namespaceSelector: {matchLabels: {tier: prod}} | namespaceSelector: {matchExpressions: [{key: tier, operator: NotIn, values: [prod]}]}`)
	}
	if kinds != "" {
		kinds = "kinds: [" + kinds + "], "
	}
	return "{resources: {" + kinds + g.some(share, choices...) + "}, " + g.some(share, someSubjects) + "}"
}

// matchOf keeps a rule about every kind to the test's own objects, as it would otherwise refuse the cluster's work.
func (g generator) matchOf(about family, namespaced bool) string {
	term := func() string { return g.termAbout(about.kinds, 0.1, namespaced) }
	if about.kinds == `"*"` {
		own := g.pick(`names: ["web-*", "api-*", gen-dev]`, "selector: {matchLabels: {team: red}}", `annotations: {example.com/ttl: "*"}`)
		return `{any: [{resources: {kinds: ["*"], ` + own + ", " + g.some(0.3, someOperations) + "}, " + g.some(0.2, someSubjects) + "}]}"
	}
	return "{" + g.pick("any", "any", "all") + ": " + g.list(2, term) + "}"
}

// aboutRequest is a condition on what a request has beside its object.
func (g generator) aboutRequest(o outline) map[string]any {
	query := g.queryOf("request.object", o)
	key, value := any(query), any(strings.ReplaceAll(query, "request.object", "request.oldObject"))
	switch g.IntN(6) {
	case 0:
		key, value = "{{ request.userInfo.username }}", g.pick("ana", "system:*")
	case 1:
		key, value = g.pick("{{ serviceAccountName }}", "{{ serviceAccountNamespace }}"), g.pick("robot", "", "gen-*")
	case 2:
		key, value = g.pick("{{ request.name }}", "{{ request.namespace }}", "{{ request.object.metadata.name }}"), g.pick("web-*", "gen-dev")
	case 3:
		return map[string]any{"all": []any{g.comparisonOf("request.oldObject", o)}}
	}
	return map[string]any{"all": []any{map[string]any{"key": key, "operator": g.pick("Equals", "NotEquals"), "value": value}}}
}

// checkAbout gives the fields of a rule's validate, and any that the check needs beside it.
func (g generator) checkAbout(about family) (validate, beside string) {
	fields := func(check map[string]any) string { return strings.TrimSuffix(asJSON(check)[1:], "}") }
	denying := func(conditions any) string { return "deny: {conditions: " + asJSON(conditions) + "}" }
	switch choice := g.IntN(20); {
	case choice < 2:
		return "deny: {}", ""
	case choice < 4:
		return denying(g.aboutRequest(about.outline)), ""
	case choice < 6:
		comparison := g.comparisonOf("request.object", about.outline)
		comparison["key"] = g.pick("{{ v }}", "{{ v }}", "{{ v || 'red' }}")
		query := strings.Trim(g.queryOf("request.object", about.outline), "{ }")
		return denying([]any{comparison}), fmt.Sprintf("context: [{name: v, variable: {jmesPath: %q, %s}}], ", query, g.some(0.6, "default: red | default: 3"))
	case choice < 10:
		one := func() string { return g.pick(append(about.inCEL, validationsInCEL...)...) }
		if g.IntN(3) == 0 {
			beside = fmt.Sprintf("celPreconditions: [{name: c, expression: %q}], ", strings.ReplaceAll(one(), "variables.old", "oldObject"))
		}
		expressions := g.list(2, func() string { return fmt.Sprintf("{expression: %q}", one()) })
		return "cel: {variables: [{name: old, expression: oldObject}, {name: team, expression: object.metadata.labels.team}], expressions: " + expressions + "}", beside
	}
	return fields(g.checkOf("request.object", about.outline, about.lists)), ""
}

func (g generator) ruleAbout(about family, name, mode string, namespaced bool) string {
	validate, beside := g.checkAbout(about)
	switch g.IntN(12) {
	case 0:
		beside += "preconditions: " + asJSON(g.conditionsOf("request.object", about.outline)) + ", "
	case 1:
		beside += "preconditions: " + asJSON(g.aboutRequest(about.outline)) + ", "
	case 2, 3:
		beside += "preconditions: " + g.pick(commonPreconditions...) + ", "
	}
	if g.IntN(4) == 0 {
		excluded := func() string {
			return g.termAbout(g.pick("", "", about.kinds, "Pod/status", "Deployment"), 0.25, namespaced)
		}
		beside += "exclude: {" + g.pick("any", "all") + ": " + g.list(2, excluded) + "}, "
	}
	return fmt.Sprintf("{name: %s, match: %s, %svalidate: {message: m, %s%s}}", name, g.matchOf(about, namespaced), beside, mode, validate)
}

// livePolicy is a generated policy with its exceptions.
type livePolicy struct {
	name       string
	manifest   string
	exceptions []string
	rules      int
	// warns means that it only audits, and says so in warnings. The others enforce somewhere.
	warns, ignoresErrors bool
	// switched means that it is converted while it audits. Then it and its successors are switched to enforce.
	switched bool
}

var webhookConditions = []string{
	"request.userInfo.username != 'bo'", "!('contractors' in request.userInfo.groups)", "object.metadata.labels.team == 'red'",
	"has(object.metadata.labels) && 'team' in object.metadata.labels", "request.operation == 'DELETE' || object.metadata.name.startsWith('web')",
	"object.metadata.?labels.?team.orValue('') != 'blue'", "request.namespace == 'gen-dev' || oldObject.metadata.labels['size'] == '3'",
}

// livePolicy gives those that warn the other failure policy, since a webhook that refuses sends no warnings.
func (g generator) livePolicy(name string, enforcersIgnoreErrors bool) livePolicy {
	p := livePolicy{name: name, rules: 1 + g.IntN(5)/3*(1+g.IntN(2)), warns: g.IntN(4) == 0}
	p.ignoresErrors = enforcersIgnoreErrors != p.warns
	about := families[g.IntN(len(families))]
	namespaced := !about.clusterWide && g.IntN(8) == 0
	spec, webhook := g.pick("", "", "validationFailureAction: Enforce, "), ""
	switch {
	case p.warns && p.ignoresErrors && g.IntN(3) == 0:
		spec, webhook = "emitWarning: true, ", fmt.Sprintf(", matchConditions: [{name: selected, expression: %q}]", g.pick(webhookConditions...))
	case p.warns:
		spec = "emitWarning: true, "
	case p.rules == 1 && !namespaced && g.IntN(6) == 0:
		spec += "validationFailureActionOverrides: " + g.overrides() + ", "
	}
	var rules []string
	for i := range p.rules {
		if g.IntN(4) == 0 && !namespaced {
			about = families[g.IntN(len(families))]
		}
		rules = append(rules, g.ruleAbout(about, fmt.Sprint("r", i), g.modeIn(p, spec, namespaced), namespaced))
		if g.IntN(4) == 0 {
			p.exceptions = append(p.exceptions, g.exceptionTo(name, i, about, namespaced))
		}
	}
	kind, namespace := "ClusterPolicy", ""
	if namespaced {
		kind, namespace = "Policy", "namespace: gen-dev, "
	}
	p.manifest = fmt.Sprintf("{apiVersion: kyverno.io/v1, kind: %s, metadata: {%sname: %s, annotations: {%s}},\n"+
		" spec: {background: false, %swebhookConfiguration: {failurePolicy: %s%s}, rules: [\n  %s]}}",
		kind, namespace, name, g.some(0.2, "pod-policies.kyverno.io/autogen-controllers: none | pod-policies.kyverno.io/autogen-controllers: Deployment"),
		spec, map[bool]string{true: "Ignore", false: "Fail"}[p.ignoresErrors], webhook, strings.Join(rules, ",\n  "))
	p.switched = !p.warns && !strings.Contains(p.manifest, "Audit") && !strings.Contains(p.manifest, "Overrides") && g.IntN(2) == 0
	return p
}

// modeIn keeps to plain overrides beside other rules. A refusal also lists the rules that Kyverno's cache alone takes to enforce.
func (g generator) modeIn(p livePolicy, spec string, namespaced bool) (fields string) {
	switch {
	case p.warns:
		return ""
	case !strings.Contains(spec, "Enforce, ") || g.IntN(4) == 0:
		fields = g.pick("failureAction: Enforce, ", "failureAction: Enforce, ", "failureAction: Enforce, ", "failureAction: Enforce, ", "failureAction: Audit, ")
	}
	switch {
	case namespaced || g.IntN(5) > 0 && !strings.Contains(fields, "Audit"):
	case p.rules == 1:
		fields += "failureActionOverrides: " + g.overrides() + ", "
	default:
		fields += "failureActionOverrides: [{action: " + g.pick("Audit", "Enforce") + ", namespaces: [gen-prod]}], "
	}
	return fields + g.pick("", "", "", "allowExistingViolations: false, ")
}

func (g generator) exceptionTo(policy string, rule int, about family, namespaced bool) string {
	name, conditions := fmt.Sprint(policy, "-e", rule), ""
	if namespaced {
		policy = "gen-dev/" + policy
	}
	if g.IntN(3) == 0 {
		conditions = ", conditions: " + asJSON(g.conditionsOf("request.object", about.outline))
	}
	rules := strings.ReplaceAll(g.pick("[RULE]", "[RULE, autogen-RULE]", `["*"]`), "RULE", fmt.Sprint("r", rule))
	term := func() string {
		return g.termAbout(g.pick(about.kinds, about.kinds, "Pod, Deployment, Namespace", ""), 0.2, false)
	}
	return fmt.Sprintf("{apiVersion: kyverno.io/v2, kind: PolicyException, metadata: {name: %s, namespace: policy-exceptions},\n"+
		" spec: {background: false, exceptions: [{policyName: %s, ruleNames: %s}], match: {%s: %s}%s}}",
		name, policy, rules, g.pick("any", "all"), g.list(2, term), conditions)
}
