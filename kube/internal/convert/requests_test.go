package convert

import (
	"encoding/json"
	"errors"
	"fmt"
	"strings"
	"testing"

	"github.com/kytop/kytop/kube/backup"
	"github.com/kytop/kytop/kube/exception"
	"github.com/kytop/kytop/kube/internal/match"
	matcher "github.com/kytop/kytop/kube/internal/reach"
	"github.com/kytop/kytop/kube/internal/shape"
)

func convertedOn(t *testing.T, to Cluster, documents ...string) []Item {
	t.Helper()
	entries, err := backup.Parse(strings.NewReader("---\n" + strings.Join(documents, "\n---\n")))
	if err != nil {
		t.Fatal(err)
	}
	var objects []Object
	for _, entry := range entries {
		objects = append(objects, Object{Ref: entry.Ref, Manifest: entry.Manifest})
	}
	conversion, err := All(objects, to)
	if err != nil {
		t.Fatal(err)
	}
	return conversion.Items
}

// selecting is an enforcing policy whose one match entry has these fields.
func selecting(entry, rule string) string {
	return fmt.Sprintf("apiVersion: kyverno.io/v1\nkind: ClusterPolicy\nmetadata: {name: p}\n"+
		"spec: {validationFailureAction: Enforce, rules: [{name: r, match: {any: [{%s}]}, %s}]}", entry, rule)
}

func enforcing(kinds, rule string) string { return selecting("resources: {kinds: ["+kinds+"]}", rule) }

func specWith(document, fields string) string {
	return strings.Replace(document, "spec: {", "spec: {"+fields+", ", 1)
}

func withCondition(document, expression string) string {
	return specWith(document, fmt.Sprintf("webhookConfiguration: {matchConditions: [{name: selected, expression: %q}]}", expression))
}

func inCEL(expression, beside string) string {
	return fmt.Sprintf("validate: {cel: {expressions: [{expression: %q}], %s}}", expression, beside)
}

func exceptionTo(spec string) string {
	return "apiVersion: kyverno.io/v2\nkind: PolicyException\nmetadata: {name: e, namespace: x}\nspec: {exceptions: [{policyName: p, ruleNames: [r]}], " + spec + "}"
}

const (
	deniesAll = "validate: {deny: {}}"
	needsTeam = "validate: {" + wantsTeam + "}"
	widget    = "example.com/v1/Widget"
)

// answering is an exact conversion, with what live Kyverno answers under the old policy.
type answering struct {
	given    []string
	on       Cluster
	outcomes map[string]string
}

func (each answering) test(t *testing.T) {
	item := convertedOn(t, each.on, each.given...)[0]
	if item.Status != Exact {
		t.Fatalf("%s: %s", item.Status, item.Reason)
	}
	for request, want := range each.outcomes {
		if got := outcomeOf(t, item.Objects, request); got != want {
			t.Errorf("%.200s: got %s, want %s of\n%s", request, got, want, Conversion{Items: []Item{item}}.YAML())
		}
	}
	for _, object := range item.Objects {
		var wire manifest[validatingSpec]
		var asRead manifest[struct{ MatchConstraints match.Constraints }]
		if err := errors.Join(json.Unmarshal(object.Manifest, &wire), json.Unmarshal(object.Manifest, &asRead)); err != nil {
			t.Fatal(err)
		}
		if trap, found := matcher.FindTrap(asRead.Spec.MatchConstraints.ResourceRules, onWebhook(wire.Spec), shape.Builtin(), false); found {
			t.Errorf("the doctor would find %+v", trap)
		}
	}
}

func TestRequestsThatARuleIsNotAboutStayAdmitted(t *testing.T) {
	inShop := strings.NewReplacer("ClusterPolicy", "Policy", "name: p}", "name: p, namespace: shop}").Replace
	breakGlass := func(group string) Cluster {
		return Cluster{MatchConditions: []match.Expression{{Name: "break-glass", Expression: "!('" + group + "' in request.userInfo.groups)"}}}
	}
	for name, each := range map[string]answering{
		"the DELETE of another Pod": {
			given:    []string{selecting("resources: {kinds: [Pod], selector: {matchLabels: {team: a}}, operations: [CREATE, DELETE]}", deniesAll)},
			outcomes: map[string]string{"DELETE Pod prod " + bare: "pass", "DELETE Pod prod " + labelled: "Deny", "CREATE Pod prod " + labelled: "Deny"},
		},
		"the same for a rule about DELETE alone": {
			given:    []string{selecting("resources: {kinds: [Pod], names: [db], operations: [DELETE]}", deniesAll)},
			outcomes: map[string]string{"DELETE Pod prod " + bare: "pass", "DELETE Pod prod {metadata: {name: db}}": "Deny"},
		},
		"a review, which has no name": {
			given: []string{selecting(`resources: {kinds: ["*"], names: ["w*"]}`, needsTeam)},
			outcomes: map[string]string{
				"CREATE TokenReview - {}": "pass", "CREATE TokenReview - {metadata: {generateName: w}}": "Deny", "CREATE Node - {}": "Deny",
			},
		},
		"what belongs to no namespace, under a Policy": {
			given:    []string{inShop(selecting(`resources: {kinds: ["*"], names: [web]}`, needsTeam))},
			outcomes: map[string]string{"CREATE Node - {}": "pass", "CREATE Secret shop {}": "Deny"},
		},
		"an exec, whose options have no metadata": {
			given:    []string{selecting("resources: {kinds: [Pod/exec], selector: {matchLabels: {team: a}}}", deniesAll)},
			outcomes: map[string]string{"CONNECT Pod/exec prod {}": "pass"},
		},
		"the Pod itself, under Pod/*": {
			given:    []string{enforcing(`"Pod/*"`, "exclude: {any: [{resources: {kinds: [Pod/exec]}}]}, "+deniesAll)},
			outcomes: map[string]string{"CREATE Pod prod {}": "pass", "CONNECT Pod/exec prod {}": "pass", "CONNECT Pod/attach prod {}": "Deny"},
		},
		"a group that the ConfigMap exempts": {
			given: []string{enforcing("Secret", needsTeam)}, on: breakGlass("devs"), outcomes: map[string]string{"CREATE Secret prod {}": "pass"},
		},
		"but no other group": {
			given: []string{enforcing("Secret", needsTeam)}, on: breakGlass("ops"), outcomes: map[string]string{"CREATE Secret prod {}": "Deny"},
		},
		"and not beside the policy's own conditions": {
			given: []string{withCondition(enforcing("Secret", needsTeam), "request.operation == 'DELETE' || object.metadata.name == 'web'")},
			on:    breakGlass("devs"), outcomes: map[string]string{"CREATE Secret prod {}": "Deny", "CREATE Secret prod {metadata: {name: a}}": "pass"},
		},
		"one on which an author's condition errs under Ignore": {
			given: []string{specWith(withCondition(enforcing("Secret", deniesAll), "object.metadata.labels.team == 'a'"), "failurePolicy: Ignore")},
			outcomes: map[string]string{
				"CREATE Secret prod {}": "pass", "DELETE Secret prod " + labelled: "pass", "CREATE Secret prod " + labelled: "Deny",
			},
		},
	} {
		t.Run(name, each.test)
	}
}

func TestUpdatesDeletesAndSubresourcesKeepTheirAnswers(t *testing.T) {
	const teamOf = "context: [{name: team, variable: {jmesPath: request.object.metadata.labels.team, default: none}}], "
	for name, each := range map[string]answering{
		"a rule for a group lets it update nothing": {
			given:    []string{selecting("resources: {kinds: [ConfigMap]}, subjects: [{kind: Group, name: devs}]", deniesAll)},
			outcomes: map[string]string{"UPDATE ConfigMap prod {}": "Deny"},
		},
		"an excluded group does not stop others from updating": {
			given:    []string{enforcing("ConfigMap", "exclude: {any: [{subjects: [{kind: Group, name: ops}]}]}, "+needsTeam)},
			outcomes: map[string]string{"UPDATE ConfigMap prod {}": "pass", "UPDATE ConfigMap prod {} was " + labelled: "Deny"},
		},
		"a subresource has no existing violations": {
			given: []string{enforcing("Deployment, Deployment/scale", `validate: {pattern: {spec: {replicas: "<3"}}}`)},
			outcomes: map[string]string{
				"UPDATE Deployment/scale prod {spec: {replicas: 9}} was {spec: {replicas: 3}}": "Deny",
				"UPDATE Deployment prod {spec: {replicas: 9}} was {spec: {replicas: 3}}":       "pass",
			},
		},
		"nor has a rule with preconditions": {
			given:    []string{enforcing("Secret", `preconditions: [{key: "{{ request.namespace }}", operator: Equals, value: prod}], `+needsTeam)},
			outcomes: map[string]string{"UPDATE Secret prod {}": "Deny", "UPDATE Secret dev {}": "pass"},
		},
		"a rule for kubectl debug": {
			given:    []string{enforcing("Pod/ephemeralcontainers", deniesAll)},
			outcomes: map[string]string{"UPDATE Pod/ephemeralcontainers prod " + bare: "Deny", "UPDATE Pod prod " + bare: "pass"},
		},
		"a rule for Pods takes kubectl debug": {
			given:    []string{selecting("resources: {kinds: [Pod], operations: [UPDATE]}", deniesAll)},
			outcomes: map[string]string{"UPDATE Pod/ephemeralcontainers prod " + bare: "Deny", "UPDATE Pod/status prod " + bare: "pass"},
		},
		"the old object has no old object": {
			given: []string{enforcing("ConfigMap", deny("{{ request.oldObject.data.a }}", "NotEquals", "b"))},
			outcomes: map[string]string{
				"UPDATE ConfigMap prod {data: {a: c}}": "Deny", "UPDATE ConfigMap prod {data: {a: b}}": "pass", "CREATE ConfigMap prod {}": "pass",
			},
		},
		"a pattern passes over a DELETE on which its preconditions may err": {
			given:    []string{enforcing("Secret", `preconditions: [{key: "{{ request.object.type }}", operator: Equals, value: a}], `+needsTeam)},
			outcomes: map[string]string{"DELETE Secret prod {type: a}": "pass", "DELETE Secret prod {}": "Deny", "CREATE Secret prod {type: a}": "Deny"},
		},
		"a context variable has no object on a DELETE": {
			given:    []string{selecting("resources: {kinds: [Secret], operations: [CREATE, DELETE]}", teamOf+deny("{{ team }}", "Equals", "a"))},
			outcomes: map[string]string{"CREATE Secret prod " + labelled: "Deny", "DELETE Secret prod " + labelled: "pass"},
		},
		"an exception does not help where a precondition errs": {
			given: []string{
				enforcing("ConfigMap", `preconditions: [{key: "{{ request.object.data.a }}", operator: Equals, value: b}], `+deniesAll),
				exceptionTo("match: {any: [{resources: {names: [web]}}]}"),
			},
			outcomes: map[string]string{"CREATE ConfigMap prod {}": "Deny", "DELETE ConfigMap prod {data: {a: b}}": "excepted"},
		},
		"an error passes where Kyverno forces Ignore": {
			given: []string{enforcing("ConfigMap", deny("{{ request.object.data.a }}", "Equals", "b"))}, on: Cluster{ForcesIgnore: true},
			outcomes: map[string]string{"CREATE ConfigMap prod {}": "pass"},
		},
		"a long value is no duration and in no list": {
			given: []string{enforcing("ConfigMap", `validate: {deny: {conditions: {any: [{key: "{{ request.object.data.a }}", operator: Equals, value: 1h},
  {key: "{{ request.object.data.a }}", operator: AnyIn, value: [one, two, three]}]}}}`)},
			outcomes: map[string]string{
				"CREATE ConfigMap prod {data: {a: " + strings.Repeat("x", 1<<20) + "}}": "pass", "CREATE ConfigMap prod {data: {a: 60m}}": "Deny",
			},
		},
	} {
		t.Run(name, each.test)
	}
}

func TestAFieldOfACustomKindMayBeAnything(t *testing.T) {
	for rule, outcomes := range map[string]map[string]string{
		deny("{{ request.object.spec.image.tag || 'latest' }}", "Equals", "latest"): {
			"{image: {tag: null}}": "Deny", "{image: null}": "Deny", "{image: nginx}": "Deny", "{image: [a]}": "Deny", "{image: {tag: 1.2}}": "pass",
		},
		deny("{{ length(request.object.spec.items || `[]`) }}", "GreaterThan", "0"): {
			"{items: null}": "pass", "{items: ''}": "pass", "{items: [a]}": "Deny", "{items: 3}": "Deny",
		},
		deny("{{ request.object.spec.items[].name }}", "AnyIn", "[a]"): {
			"{items: a}": "pass", "{items: [null, 3, {name: null}, {name: {}}]}": "pass", "{items: [[{name: a}]]}": "Deny",
		},
		`validate: {pattern: {spec: {size: "*"}}}`: {"{size: null}": "Deny", "{size: {}}": "pass", "[]": "Deny"},
		`validate: {pattern: {spec: {=(image): {=(tag): "!latest"}}}}`: {
			"{image: null}": "Deny", "{image: nginx}": "Deny", "{image: {tag: null}}": "Deny", "{image: {tag: 1.2}}": "pass", "{}": "pass",
		},
		`validate: {foreach: [{list: request.object.spec.items, pattern: {key: "?*"}}]}`: {
			"{items: null}": "pass", "{items: [null, {key: a}]}": "pass", "{items: [a]}": "Deny", "{items: [{key: null}]}": "Deny",
		},
	} {
		each := answering{given: []string{enforcing(widget, rule)}, outcomes: map[string]string{}}
		for spec, outcome := range outcomes {
			each.outcomes["CREATE Widget prod {spec: "+spec+"}"] = outcome
		}
		t.Run(rule, each.test)
	}
}

func TestAnAuthorsCELKeepsItsAnswers(t *testing.T) {
	for name, each := range map[string]answering{
		"a variable that holds the old object": {
			given: []string{enforcing("Secret", inCEL("variables.old == null || has(variables.old.metadata.labels)",
				"variables: [{name: old, expression: oldObject}]"))},
			outcomes: map[string]string{"CREATE Secret prod {}": "pass", "UPDATE Secret prod {}": "Deny"},
		},
		"an object in a list": {
			given:    []string{enforcing("Secret", inCEL("[object, oldObject].exists(it, it == null)", ""))},
			outcomes: map[string]string{"CREATE Secret prod {}": "pass", "DELETE Secret prod {}": "pass", "UPDATE Secret prod {}": "Deny"},
		},
		"an error in a precondition is a failure": {
			given:    []string{enforcing("Secret", `celPreconditions: [{name: a, expression: "object.metadata.labels.team == 'a'"}], `+inCEL("true", ""))},
			outcomes: map[string]string{"CREATE Secret prod {}": "Deny error", "CREATE Secret prod " + labelled: "pass"},
		},
		"and so is one in JMESPath": {
			given:    []string{enforcing("Secret", `preconditions: [{key: "{{ request.object.metadata.labels.team }}", operator: Equals, value: a}], `+inCEL("true", ""))},
			outcomes: map[string]string{"CREATE Secret prod {}": "Deny", "CREATE Secret prod " + labelled: "pass"},
		},
		"an audit annotation refuses nothing": {
			given:    []string{enforcing("Secret", inCEL("true", "auditAnnotations: [{key: a, valueExpression: object.metadata.labels.team}]"))},
			outcomes: map[string]string{"CREATE Secret prod {}": "pass"},
		},
		"an existing violator cannot be debugged": {
			given:    []string{enforcing("Pod", inCEL("has(object.spec.hostname)", ""))},
			outcomes: map[string]string{"UPDATE Pod/ephemeralcontainers prod " + bare: "Deny"},
		},
	} {
		t.Run(name, each.test)
	}
}

func TestOnlyARuleThatCanAnswerKubectlDebugNamesIt(t *testing.T) {
	for document, names := range map[string]bool{
		enforcing("Pod", needsTeam):    false,
		policyOf("Pod", needsTeam, ""): false,
		enforcing("Pod", deny("{{ request.object.spec.hostname || '' }}", "Equals", "a")): false,
		enforcing("Pod", deny("{{ request.object.spec.hostname }}", "Equals", "a")):       true,
		enforcing("Pod", deny("{{ keys(request.object.spec) }}", "AnyIn", `["eph*"]`)):    true,
		enforcing("Pod", "validate: {allowExistingViolations: false, "+wantsTeam+"}"):     true,
	} {
		if got := converted(t, document).YAML(); strings.Contains(got, "pods/ephemeralcontainers") != names {
			t.Errorf("%s\nbecomes\n%s", document, got)
		}
	}
}

func TestWhatSomeRequestWouldNoticeDiffers(t *testing.T) {
	const ssh = "{{ length(request.object.spec.ports[?port == `22`]) }}"
	after := func(first, second string) string {
		return "apiVersion: kyverno.io/v1\nkind: ClusterPolicy\nmetadata: {name: p}\nspec: {rules: [{name: a, " + first + "}, {name: b, " + second + "}]}"
	}
	on := func(kind string) string { return "match: {any: [{resources: {kinds: [" + kind + "]}}]}, " }
	const enforced = "validate: {failureAction: Enforce, deny: {}}"
	for _, each := range []struct {
		document, says string
		on             Cluster
	}{
		{says: "keeps the context variables", document: enforcing("Secret",
			"context: [{name: v, variable: {jmesPath: request.object.type, default: a}}], "+deny("{{ v }}", "Equals", "b"))},
		{says: "an earlier rule", document: after(on("Service")+deniesAll, on("Service")+deny(ssh, "GreaterThan", "0"))},
		{document: after(on("Secret")+deniesAll, on("Service")+"preconditions: {}, "+deny(ssh, "GreaterThan", "0"))},
		{says: "an earlier rule", document: after(on("Service")+deniesAll,
			on("Service")+deny("{{ request.object.spec.ports }}", "NotEquals", `"{{ request.oldObject.spec.ports }}"`))},
		{says: "random", document: enforcing("Secret", deny("{{ request.object.data || `{}` | keys(@) }}", "Equals", "[a, b]"))},
		{document: enforcing("Secret", deny("{{ sort(keys(request.object.data)) }}", "Equals", "[a, b]"))},
		{says: "failed already", document: enforcing("Service", deny(ssh, "GreaterThan", "0"))},
		{says: "cost limit", document: enforcing("ConfigMap", deny("{{ regex_match('"+strings.Repeat("key|", 12)+"token', request.object.data.a) }}", "Equals", "true"))},
		{document: enforcing("ConfigMap", deny("{{ regex_match('token', request.object.data.a) }}", "Equals", "true"))},
		{says: "existing violation", document: enforcing("Pod", "validate: {pattern: {spec: {containers: [{(workingDir): a, image: b}], hostname: a}}}")},
		{says: "existing violation", document: enforcing("Pod", "validate: {pattern: {spec: {containers: [{securityContext: {(runAsUser): 0, privileged: false}}]}}}")},
		{document: enforcing("Pod", "validate: {pattern: {spec: {containers: [{(workingDir): a, image: b}]}}}")},
		{document: enforcing("Pod", "validate: {pattern: {spec: {containers: [{(name): a, image: b}]}}}")},
		{says: "other parts of the kind", document: after(on("v1/Pod")+needsTeam, on("Pod/exec")+deniesAll)},
		{says: "turns autogen off", document: after(on("Deployment, Pod")+needsTeam, on("Pod")+enforced)},
		{says: "even where it only audits", document: withCondition(policyOf("Secret", deny("{{ request.object.data.a }}", "Equals", "b"), ""), "true")},
		{says: "API server then refuses", document: withCondition(enforcing("Secret", needsTeam), "object.metadata.name == 'a'")},
		{says: "part of the validation", document: withCondition(enforcing("Secret", needsTeam), "int(request.userInfo.username) > 1")},
		{says: "a second time", document: withCondition(enforcing("Secret", deniesAll), "request.namespace == 'a'")},
		{says: "makes up", document: enforcing("Secret", inCEL("request.dryRun", ""))},
		{says: "makes up", document: enforcing("Pod/exec", inCEL("request.subResource == 'exec'", ""))},
		{says: "no namespaceObject", document: enforcing("Secret", `celPreconditions: [{name: a, expression: "namespaceObject.metadata.name != 'a'"}], `+inCEL("true", ""))},
		{says: "in a text", document: enforcing("Pod", inCEL("object.spec.hostname != 'object.spec'", ""))},
		{says: "cannot be read", document: enforcing("Secret", needsTeam), on: Cluster{ConfigErr: errors.New("forbidden")}},
		{says: "cannot evaluate", document: enforcing("Secret", needsTeam), on: Cluster{MatchConditions: []match.Expression{{Name: "a", Expression: "authorizer.x"}}}},
	} {
		items := convertedOn(t, each.on, each.document)
		last := items[len(items)-1]
		if want := map[bool]Status{true: Exact, false: Differs}[each.says == ""]; last.Status != want || !strings.Contains(last.Reason, each.says) {
			t.Errorf("%s\nis %s, want %s for %q: %s", each.document, last.Status, want, each.says, last.Reason)
		}
	}
}

func TestAConvertedExceptionNeedsNoMending(t *testing.T) {
	conditions := `conditions: {all: [{key: "{{ request.object.spec.hostname }}", operator: Equals, value: a}]}`
	item := converted(t, enforcing("Pod", needsTeam), exceptionTo("match: {any: [{resources: {names: [web]}}]}, "+conditions)).Items[0]
	successor, err := exception.Decode(item.Objects[1].Ref, item.Objects[1].Manifest)
	if err != nil || len(successor.Mend().Changes) > 0 {
		t.Errorf("%v: %s", err, item.Objects[1].Manifest)
	}
	if got := outcomeOf(t, item.Objects, "DELETE Pod prod {spec: {hostname: a}}"); got != "excepted" {
		t.Errorf("a DELETE gives %s", got)
	}
}
