package convert

import (
	"fmt"
	"slices"
	"strings"
	"testing"

	"github.com/kytop/kytop/kube/internal/release"
	"github.com/kytop/kytop/kube/internal/uses"
	"github.com/kytop/kytop/kube/plan"
)

const (
	failed   = `"` + anError + `"`
	shopsPod = `{metadata: {name: web, namespace: shop, labels: {team: red}, annotations: {map: settings, at: "2030-01-31T23:30:00Z", count: "12"}},
  spec: {priority: 3, containers: [{name: main, image: "example.com:5000/team/web:1.2", ports: [{containerPort: 80}, {containerPort: 443}]},
    {name: side, image: "proxy@sha256:0000000000000000000000000000000000000000000000000000000000000000"}]}}`
	shopsContext = `{name: settings, configMap: {name: "{{ request.object.metadata.annotations.map }}", namespace: "{{ request.namespace }}"}},
  {name: empty, configMap: {name: empty, namespace: shop}}, {name: plain, configMap: {name: plain}}, {name: gone, configMap: {name: gone}},
  {name: tier, apiCall: {urlPath: "/api/v1/namespaces/{{ request.object.metadata.namespace }}", jmesPath: metadata.labels.tier}},
  {name: lacking, apiCall: {urlPath: /api/v1/namespaces/shop, jmesPath: metadata.labels.none}},
  {name: mine, apiCall: {urlPath: "/api/v1/configmaps?labelSelector=team%3D{{ request.object.metadata.labels.team }}", jmesPath: items}},
  {name: others, apiCall: {urlPath: "/api/v1/configmaps?labelSelector=team!=red&fieldSelector=metadata.name!=plain", jmesPath: "items[].metadata.name"}},
  {name: colour, variable: {jmesPath: gone.data.colour, default: black}},
  {name: twice, variable: {value: 1}}, {name: twice, variable: {jmesPath: "add(twice, twice)"}},
  {name: upper, variable: {value: "{{ request.object.metadata.labels }}", jmesPath: "to_upper(tier)", default: none}},
  {name: table, variable: {value: {red: 1, own: "{{ request.object.metadata.name }}"}}}`
)

// inShort has ~ for a backtick and $pod for the object.
var inShort = strings.NewReplacer("~", "`", "$pod", "request.object").Replace

// The values are those that live Kyverno gives the old rule.
func TestVariablesKeepTheirValues(t *testing.T) {
	for text, want := range map[string]string{
		"{{ settings.data.colour }}/{{ plain.data.colour }}/{{ tier }}": `"red/grey/gold"`,
		`{{ settings.data."{{ request.namespace }}" }}`:                 `"[\"a\", \"b*\"]"`,
		"{{ settings.data.none }}":                                      failed,
		"{{ empty.data.none }}":                                         "null",
		"{{ gone.data.colour || 'behind a default' }}":                  failed,
		"{{ 'it is gone' }}":                                            failed,
		"{{ lacking || 'behind a default' }}":                           failed,
		"{{ [colour, twice, upper] }}":                                  `["black",2,"none"]`,
		"{{ [mine[].metadata.name, mine[].kind, others] }}":             `[["settings"],[],["empty"]]`,
		`{{ table."{{ $pod.metadata.labels.team }}" }}-{{ table.own }}`: `"1-web"`,

		"{{ mine[?label_match(~{{ $pod.metadata.labels }}~, metadata.labels)] | length(@) }}": "1",

		"{{ images.containers.main.[registry, path, name, tag] }}":      `["example.com:5000","team/web","web","1.2"]`,
		"{{ images.containers.side.[registry, path, tag] }}":            `["docker.io","proxy",null]`,
		"{{ images.containers.side.tag }}":                              failed,
		"{{ images.initContainers.*.name || 'none' }}":                  `"none"`,
		"{{ sort(images.[containers, initContainers][].*.name[]) }}":    `["proxy","web"]`,
		"{{ image_normalize('web') }}":                                  `"docker.io/web:latest"`,
		"{{ image_normalize('Web') }}":                                  failed,
		`{{ regex_replace_all('(w)(e)', 'web', '$2${1}x$1x$$\$9') }}`:   `"ewx$\\b"`,
		"{{ regex_replace_all_literal('w', $pod.metadata.name, '$1')}}": `"$1eb"`,
		"{{ trim(trim_prefix('a-^b-', 'a'), '^-') }}":                   `"b"`,
		"{{ join('-', [truncate($pod.metadata.name, ~2~), 'x']) }}":     `"we-x"`,
		"{{ join('-', [$pod.metadata.labels.none, 'x']) }}":             failed,
		"{{ semver_compare('1.4.0', '>=1.2.0 <2.0.0') }}":               "true",
		"{{ semver_compare($pod.metadata.name, '<0.0.1') }}":            "true",

		"{{ sum($pod.spec.containers[].ports[].containerPort) }}":               "523",
		"{{ divide(to_number($pod.metadata.annotations.count), ~8~) }}":         "1.5",
		"{{ divide($pod.spec.priority, ~0~) }}":                                 failed,
		"x{{ multiply(to_number($pod.metadata.annotations.count), ~100000~) }}": `"x1200000"`,
		"{{ time_utc(time_add($pod.metadata.annotations.at, '1h')) }}":          `"2030-02-01T00:30:00Z"`,
		"{{ time_before($pod.metadata.name, $pod.metadata.annotations.at) }}":   failed,
		"{{ keys($pod.spec.nodeSelector) | [?@ != 'a'] }}":                      failed,
		"{{ $pod.spec.containers[-1:].name }}":                                  `["side"]`,
		"{{ items($pod.metadata.labels, 'k', 'v') }}":                           `[{"k":"team","v":"red"}]`,
		"{{ $pod.spec.priority && $pod.metadata.name }}":                        `"web"`,
		`{{ $pod.metadata.labels.none || "" }}`:                                 "null",

		"{{ merge($pod.metadata.labels, {team: ~null~, n: ~1~}) }}":            `{"n":1,"team":null}`,
		"{{ to_string(merge($pod.metadata.labels, {none: ~null~})) }}":         `"{\"none\":null,\"team\":\"red\"}"`,
		"{{ to_string($pod.spec.containers[?name == 'main'].ports[]) }}":       `"[{\"containerPort\":80},{\"containerPort\":443}]"`,
		"{{ to_string($pod.spec.containers[1:].{n: name, dir: workingDir}) }}": `"[{\"dir\":null,\"n\":\"side\"}]"`,

		`\{{ kept }} \$(KEPT) $(cat it) {{- request.namespace }}`: `"{{ kept }} $(KEPT) $(cat it) shop"`,
	} {
		r := readingOf(t, shopsContext, func(b builder) value { return b.template(inShort(text)) })
		if r.obstacle != "" || r.differences != nil {
			t.Errorf("%s is not exact: %s%s", text, r.obstacle, r.differences)
		} else if got := r.on(t, shopsPod); got != want {
			t.Errorf("%s is %s, want %s of\n%s", text, got, want, r.cel)
		}
	}
}

func TestAnImageThatCannotBeReadFailsEveryReadingOfImages(t *testing.T) {
	r := readingOf(t, "", func(b builder) value { return b.template("{{ images.containers.main.name || 'none' }}") })
	for image, want := range map[string]string{"Bad": failed, " ": `"web"`, "good": `"web"`} {
		if got := r.on(t, fmt.Sprintf("{spec: {containers: [{name: main, image: web}], initContainers: [{name: b, image: %q}]}}", image)); got != want {
			t.Errorf("beside %q it is %s, want %s", image, got, want)
		}
	}
}

func TestWithoutAnImageThereIsNoImagesVariable(t *testing.T) {
	r := readingOf(t, "", func(b builder) value { return b.template("{{ length(images.[containers][].*.name[]) }}") })
	if got := r.on(t, "{spec: {containers: [{name: main}]}}"); got != failed {
		t.Error(got)
	}
}

func TestOperatorsReadAListFromAConfigMap(t *testing.T) {
	for condition, want := range map[string]bool{
		"a AnyIn": true, "bb AnyIn": false, "[bb] AnyIn": true, "c AnyNotIn": true, "[a,c] AllIn": false, "a In": true, "[bb] In": false, "c NotIn": true,
	} {
		key, operator, _ := strings.Cut(condition, " ")
		r := readingOf(t, shopsContext, func(b builder) value {
			var rule oldRule
			decodeYAML(t, fmt.Sprintf("preconditions: [{key: %s, operator: %s, value: '{{ settings.data.shop }}'}]", key, operator), &rule)
			return nonNull(boolShape, b.conditions(rule.Preconditions).yes)
		})
		if got := r.on(t, shopsPod); got != fmt.Sprint(want) || r.differences == nil {
			t.Errorf("%s is %s, and differs by %s", condition, got, r.differences)
		}
	}
}

func withEntry(entry, variable string) string {
	return "context: [{name: e, " + entry + "}], " + deny("{{ "+variable+" }}", "Equals", "a")
}

const settingsEntry = "configMap: {name: settings, namespace: shop}"

func TestCallsSayWhatTheyNeedAndHowTheyDiffer(t *testing.T) {
	inShop := strings.NewReplacer("ClusterPolicy", "Policy", "name: p}", "name: p, namespace: shop}").Replace
	on := func(entry string) string { return policyOf("Service", withEntry(entry, "e.data.a"), "") }
	const ignoring = "validationFailureAction: Enforce, failurePolicy: Ignore"
	perPort := `validate: {foreach: [{list: request.object.spec.ports, context: [{name: e, configMap: {name: "{{ element.name }}"}}], ` +
		`deny: {conditions: [{key: "{{ e.data.a }}", operator: Equals, value: a}]}}]}`
	for document, says := range map[string][]string{
		on(settingsEntry):         {"exact", "resource.Get('v1', 'configmaps', 'shop', 'settings')", "and for scans its reports controller, needs the right to get configmaps"},
		inShop(on(settingsEntry)): {"exact", "resource.Get('v1', 'configmaps', 'settings')"},

		inShop(on("configMap: {name: a, namespace: other}")):                               {"manual", "outside the policy's namespace"},
		policyOf("Service", withEntry(settingsEntry, "e.data.a"), ignoring):                {"differs", "Ignore admits"},
		on("apiCall: {urlPath: /api/v1/namespaces/a, default: {}}"):                        {"differs", "forbidden"},
		on("apiCall: {urlPath: /version}"):                                                 {"manual", "only for resources"},
		on("apiCall: {urlPath: '/api/v1/pods?limit=2', jmesPath: 'items[-1]'}"):            {"differs", "keeps the first 2"},
		on("variable: {jmesPath: \"object_from_lists(['data'], [request.object.spec])\"}"): {"differs", "transformMapEntry"},
		on("apiCall: {urlPath: '/api/v1/pods?watch=1'}"):                                   {"manual", "the option watch"},
		on("apiCall: {urlPath: /api/v1/namespaces, method: POST}"):                         {"manual", "creates an object"},
		on("apiCall: {service: {url: 'https://example.invalid', caBundle: x}}"):            {"differs", "http.Client('x').Get('https://example.invalid')"},
		on("globalReference: {name: all.some}"):                                            {"differs", "globalContext.Get('all', 'some')"},
		on("imageRegistry: {reference: example.invalid/a, jmesPath: configData}"):          {"differs", "image.GetMetadata('example.invalid/a')", "variables.e.config.data"},
		on("variable: {value: '$(./other)'}"):                                              {"manual", "reference"},
		on("variable: {jmesPath: 'parse_json(request.object.spec.type)'}"):                 {"differs", "not JSON"},
		policyOf("Service", perPort, ""):                                                   {"cel.bind(answer1, dyn(resource.Get("},
	} {
		item := converted(t, document).Items[0]
		got := fmt.Sprint(item.Status, item.Reason, item.Notes, Conversion{Items: []Item{item}}.YAML())
		for _, want := range says {
			if !strings.Contains(strings.Join(strings.Fields(got), " "), want) {
				t.Errorf("want %q in %s", want, got)
			}
		}
	}
}

func TestAReleaseThatFailsOnAMissingObjectIsNotExact(t *testing.T) {
	old, err := release.Named("1.17.1")
	if err != nil {
		t.Fatal(err)
	}
	item := convertedOn(t, Cluster{Release: &old}, policyOf("Service", withEntry(settingsEntry, "e.data.a"), ""))[0]
	if item.Status != Differs || !strings.Contains(item.Reason, "finds nothing") {
		t.Errorf("%s: %s", item.Status, item.Reason)
	}
}

func TestEachRandomEntryIsMadeOnceAndByItself(t *testing.T) {
	const context = `{name: one, variable: {jmesPath: "random('a')"}}, {name: two, variable: {jmesPath: "random('a')"}}`
	r := readingOf(t, context, func(b builder) value { return b.template("{{ one }}{{ two }}{{ one }}") })
	if got := r.cel.String(); !strings.Contains(got, "variables.one + variables.two + variables.one") {
		t.Error(got)
	}
}

func TestTheDoctorSeesTheSameNeedsAfterTheConversion(t *testing.T) {
	for entry, want := range map[string]string{
		settingsEntry: "[get] configmaps shop/settings false",
		`apiCall: {urlPath: "/apis/apps/v1/namespaces/{{ request.object.metadata.namespace }}/deployments?labelSelector=a=b"}`: "[list] deployments / true",
		"apiCall: {urlPath: /apis/authorization.k8s.io/v1/subjectaccessreviews, method: POST, data: [{key: spec, value: {}}]}": "[create] subjectaccessreviews / false",
	} {
		successor := converted(t, policyOf("Service", withEntry(entry, "e.metadata.name"), "")).Items[0].Objects[0]
		var got []string
		for _, each := range uses.OfCELPolicy(plan.Lookup(successor.Manifest, "/spec"), "").Lookups {
			got = append(got, fmt.Sprintf("%s %s %s/%s %t", each.Verbs, each.Type.Resource, each.Namespace, each.Name, each.InOwnNamespace))
		}
		if !slices.Equal(got, []string{want}) {
			t.Errorf("%s needs %q, want %s", entry, got, want)
		}
	}
}
