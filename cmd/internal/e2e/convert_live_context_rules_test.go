package e2e

import (
	"fmt"
	"regexp"
	"strings"
)

// contextGrammar has the alternatives for each word in capitals.
// It has nothing that makes Kyverno panic: no merge of what may be null, and no In with a list of keys that may hold other than strings.
var contextGrammar = map[string][]string{
	"TEXT": {
		"request.object.metadata.name", "request.object.metadata.labels.team", "(request.object.metadata.annotations.note || 'none')",
		"request.object.spec.containers[0].image", "request.namespace", "'red'", "request.kind.version", "request.userInfo.username",
		"settings.data.colour", `settings.data."{{ request.object.metadata.labels.team || 'none' }}"`, "(local.data.colour || 'grey')",
		"space.metadata.labels.tier", "(table.{{ request.operation }} || 'other')", "images.containers.main.IMAGEPART",
		`images.containers."{{ request.object.spec.containers[-1].name }}".IMAGEPART`, "(images.initContainers.setup.IMAGEPART || 'none')",
		"colour", "greeting", "account", "request.object.metadata.annotations.note",
		"replace_all(TEXT, 'e', TEXT)", "replace(TEXT, 'e', '--', `1`)", "regex_replace_all('^([a-z]+)(.)?', TEXT, REPLACEMENT)",
		"regex_replace_all_literal('[0-9e]*', TEXT, REPLACEMENT)", "trim(TEXT, 'dr-]')", "trim_prefix(TEXT, 'we')", "truncate(TEXT, NUMBER)",
		"join('+', TEXTS)", "join('-', [TEXT, TEXT])", "base64_encode(TEXT)", "sha1(TEXT)", "to_upper(TEXT)", "to_string(ANY)", "type(ANY)",
		"TEXTS | [0]", "(TEXTS | [-1])", "lookup(MAP, TEXT)", "not_null(TEXT, TEXT)", "(TEXT || TEXT)", "(BOOL && TEXT || TEXT)", "max(TEXTS)",
		"image_normalize(TEXT)", "time_to_cron(time_add(MOMENT, '90m'))", "time_utc(MOMENT)", "{a: TEXT, b: NUMBER}.a", "'x{{ PLAIN }}y'",
	},
	"PLAIN":       {"request.object.metadata.name", "request.object.metadata.labels.team", "colour", "request.object.spec.priority || `0`"},
	"NAMES":       {"request.object.spec.containers[].name", "names"},
	"IMAGEPART":   {"registry", "path", "name", "tag", "digest", "reference", "referenceWithTag"},
	"REPLACEMENT": {"'$2/$1'", "'${1}x$1x$$$7'", `'a\b'`, "'{{ request.namespace }}-$0'", "''"},
	"MOMENT":      {"'2030-01-31T23:00:00Z'", "request.object.metadata.annotations.since"},
	"NUMBER": {
		"`2`", "`0`", "`1.5`", "request.object.spec.terminationGracePeriodSeconds", "count", "length(neighbours)",
		"length(TEXTS)", "length(TEXT)", "add(NUMBER, NUMBER)", "subtract(NUMBER, NUMBER)", "multiply(NUMBER, NUMBER)", "divide(NUMBER, NUMBER)",
		"modulo(length(TEXT), NUMBER)", "to_number(TEXT)", "sum(NUMBERS)", "min(NUMBERS)", "floor(NUMBER)", "round(NUMBER, `1`)",
		"compare(TEXT, TEXT)", "(NUMBER || `7`)", "divide(request.object.spec.containers[0].resources.limits.memory, '1Mi')",
	},
	"NUMBERS": {"request.object.spec.containers[].ports[].containerPort", "[NUMBER, NUMBER]", "map(&length(@), TEXTS)"},
	"BOOL": {
		"allowed", "request.dryRun", "request.object.spec.hostUsers",
		"label_match(MAP, MAP)", "equal_fold(TEXT, 'RED')", "to_boolean(TEXT)", "semver_compare(TEXT, '>=1.2.0 <2.0.0 || 0.0.0')",
		"pattern_match(TEXT, TEXT)", "time_before(MOMENT, MOMENT)", "contains(TEXTS, TEXT)", "(NUMBER > NUMBER)", "(ANY == ANY)", "(BOOL && BOOL)", "!(ANY)",
	},
	"TEXTS": {
		"request.object.spec.containers[].name", "request.userInfo.groups", "names", "sort(images.containers.*.registry)", "sort(keys(images.containers))",
		"sort(images.[containers, initContainers][].*.name[])", "neighbours[].metadata.name", "neighbours[].kind",
		"neighbours[?label_match(`{{ request.object.metadata.labels }}`, metadata.labels)].metadata.name",
		"split(TEXT, '-')", "sort(keys(MAP))", "[TEXT, TEXT]", "(TEXTS | [1:])", "(TEXTS | [:-1])", "(TEXTS | [-2:1])", "reverse(TEXTS)",
		"items(MAP, 'k', 'v')[].k", "(sort(keys(MAP)) | [])", "(TEXTS || TEXTS)", "(TEXTS | [?@ != 'red'])", "[TEXTS, TEXTS][]", "[TEXT, TEXTS][]",
	},
	"MAP": {
		"request.object.metadata.labels", "settings.data", "local.data", "table", "space.metadata.labels", "own",
		"merge(table, request.object.metadata.labels || `{}`)", "merge(request.object.metadata.labels || `{}`, {team: TEXT})", "(MAP || `{}`)", "{team: TEXT, size: NUMBER}",
	},
	"ANY": {"TEXT", "NUMBER", "BOOL", "TEXT", "TEXTS", "MAP", "TEXT", "NUMBER", "TEXTS", "[MAP, TEXT]", "(request.object.spec.containers[].{a: ports, b: name})"},
}

// contextEntries are those that the grammar names. Kyverno loads only the ones that a rule reads.
var contextEntries = []string{
	`{name: settings, configMap: {name: settings, namespace: context-a}}`,
	`{name: local, configMap: {name: "{{ request.object.metadata.labels.team || 'settings' }}", namespace: "{{ request.namespace }}"}}`,
	`{name: space, apiCall: {urlPath: "/api/v1/namespaces/{{ request.namespace }}"}}`,
	`{name: account, apiCall: {urlPath: "/api/v1/namespaces/{{ request.namespace }}/serviceaccounts/{{ request.object.metadata.name }}",
	  jmesPath: "metadata.labels.team"}}`,
	`{name: neighbours, apiCall: {urlPath: "/api/v1/namespaces/{{ request.namespace }}/configmaps?labelSelector=SELECTOR", jmesPath: items}}`,
	`{name: names, apiCall: {urlPath: "/api/v1/configmaps?labelSelector=context-test&fieldSelector=metadata.namespace!={{ request.namespace }}",
	  jmesPath: "items[?metadata.name != '{{ request.object.metadata.labels.team || '' }}'].metadata.name"}}`,
	`{name: allowed, apiCall: {urlPath: /apis/authorization.k8s.io/v1/subjectaccessreviews, method: POST, jmesPath: status.allowed, data: [
	  {key: kind, value: SubjectAccessReview}, {key: apiVersion, value: authorization.k8s.io/v1}, {key: spec, value: {user: "{{ request.userInfo.username }}",
	  groups: "{{ request.userInfo.groups[1:] }}", resourceAttributes: {verb: get, resource: secrets, namespace: "{{ request.namespace }}"}}}]}}`,
	`{name: table, variable: {value: {CREATE: red, DELETE: "1.5.0", team: red}}}`,
	`{name: own, variable: {value: {team: "{{ request.object.metadata.labels.team }}", size: 3}}}`,
	`{name: colour, variable: {jmesPath: local.data.colour, default: black}}`,
	`{name: greeting, variable: {value: "{{ request.object.metadata.labels }}", jmesPath: "to_upper(team)", default: "hello-{{ request.name }}"}}`,
	`{name: count, variable: {jmesPath: "length(settings.data.\"{{ request.object.metadata.labels.team }}\")", default: 0}}`,
}

var (
	grammarWord = regexp.MustCompile(`\b(TEXTS?|NUMBERS?|BOOL|MAP|ANY|NAMES|PLAIN|IMAGEPART|REPLACEMENT|MOMENT)\b`)
	nestingWord = regexp.MustCompile(`\b(TEXTS?|NUMBERS?|BOOL|MAP|ANY)\b`)
)

// derived expands a word of the grammar.
func (g generator) derived(word string, depth int) string {
	wantsLeaf := depth <= 0 || g.IntN(4) == 0
	choice := g.pick(contextGrammar[word]...)
	for attempts := 0; attempts < 50 && nestingWord.MatchString(choice) == wantsLeaf; attempts++ {
		choice = g.pick(contextGrammar[word]...)
	}
	if word == "ANY" {
		depth++
	}
	return grammarWord.ReplaceAllStringFunc(choice, func(inner string) string { return g.derived(inner, depth-1) })
}

// contextCheck either shows the value of an expression in its message, or compares two.
func (g generator) contextCheck() (check, entry string) {
	variable := func(word string) string { return asJSON("{{ " + g.derived(word, g.IntN(3)) + " }}") }
	if g.IntN(3) > 0 {
		shown := asJSON("is:{{ " + g.derived("ANY", 1+g.IntN(2)) + " }}:end")
		return `message: "{{ shown }}", deny: {conditions: {all: [{key: "{{ shown }}", operator: NotEquals, value: never}]}}`,
			", {name: shown, variable: {value: " + shown + "}}"
	}
	sides := [][3]string{
		{"TEXT", "In NotIn AnyIn AllNotIn", "TEXTS"}, {"TEXTS", "AnyIn AllIn AnyNotIn Equals", "TEXTS"}, {"MAP", "Equals NotEquals", "MAP"},
		{"NAMES", "In NotIn", "TEXTS"},
		{"NUMBER", "Equals GreaterThan LessThanOrEquals DurationLessThan", "NUMBER"}, {"TEXT", "Equals NotEquals In NotIn AnyIn AnyNotIn", "TEXT"},
	}[g.IntN(6)]
	condition := fmt.Sprintf("{key: %s, operator: %s, value: %s}", variable(sides[0]), g.pick(strings.Fields(sides[1])...), variable(sides[2]))
	if g.IntN(4) == 0 {
		list := g.pick("neighbours", "names", "request.object.spec.containers")
		return fmt.Sprintf("message: refused, foreach: [{list: %s, deny: {conditions: {all: [%s]}}}]", list, condition), ""
	}
	return "message: refused, deny: {conditions: {all: [" + condition + "]}}", ""
}

func (g generator) contextPolicy(name string) string {
	check, last := g.contextCheck()
	var entries []string
	for _, entry := range contextEntries {
		own, _, _ := strings.Cut(strings.TrimPrefix(entry, "{name: "), ",")
		if strings.Contains(check+last, own) || own == "settings" || own == "local" {
			entries = append(entries, strings.ReplaceAll(entry, "\t", " "))
		}
	}
	selector := g.pick("context-test=yes", "context-test,team!=red", "team%3D{{ request.object.metadata.labels.team || 'red' }}", "team in (red,blue),!tier")
	context := strings.Replace(strings.Join(entries, ", "), "SELECTOR", strings.ReplaceAll(selector, " in ", "+in+"), 1) + last
	head, where := "kind: ClusterPolicy, metadata: {name: "+name+"}", ", namespaces: [context-a, context-b]"
	if g.IntN(5) == 0 {
		head, where = "kind: Policy, metadata: {namespace: context-a, name: "+name+"}", ""
	}
	return fmt.Sprintf(`{apiVersion: kyverno.io/v1, %s, spec: {background: false, rules: [{name: r, context: [%s],
  match: {any: [{resources: {kinds: [Pod]%s}}]}, validate: {failureAction: Enforce, allowExistingViolations: false, %s}}]}}`, head, context, where, check)
}

func (g generator) contextPod(name string) string {
	image := func() string {
		return g.pick("web", "team/web:1.2.3", "registry.example.com/a/b:v2", "localhost:5000/web", "Example/web_x", "web@sha256:"+strings.Repeat("a", 64),
			"example.invalid/web:1@sha256:"+strings.Repeat("b", 64), "example.com/web:latest", "team/web:red", g.pick("team/Web", "web:1"))
	}
	return fmt.Sprintf(`{apiVersion: v1, kind: Pod, metadata: {name: %s, labels: {%s}, annotations: {%s}}, spec: {%s, containers: [{name: main, image: %q, %s}%s]}}`,
		name, g.some(0.75, "team: red | team: blue | team: green", "tier: gold"),
		g.some(0.75, `note: "1.5.0" | note: "TRUE" | note: "12" | note: "" | note: "r*" | note: '["red","main"]'`,
			`since: "2030-01-31T22:00:00Z" | since: "2031-06-01T01:00:00+02:00" | since: soon`),
		strings.TrimPrefix(g.some(0.5, "hostUsers: true", "terminationGracePeriodSeconds: 3", fmt.Sprintf("initContainers: [{name: setup, image: %q}]", image()))+
			", restartPolicy: Always", ", "),
		image(), g.some(0.6, "ports: [{containerPort: 80}, {containerPort: 3}]", "resources: {limits: {memory: 1536Ki}}"),
		g.pick("", fmt.Sprintf(", {name: red, image: %q}", image())))
}
