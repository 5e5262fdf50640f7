package e2e

import (
	"encoding/json"
	"fmt"
	"maps"
	"slices"
	"strings"
)

// outline is the part of a kind that generated objects and rules are about.
type outline struct {
	// values are a leaf's, as JSON.
	values   []string
	fields   map[string]outline
	item     *outline
	required bool
}

func leaf(values string) outline              { return outline{values: strings.Split(values, " ")} }
func listOf(item outline) outline             { return outline{item: &item} }
func mapOf(fields map[string]outline) outline { return outline{fields: fields} }

func (o outline) always() outline {
	o.required = true
	return o
}

var (
	truthOutline     = leaf("true false")
	containerOutline = mapOf(map[string]outline{
		"name":            leaf(`"app"`).always(),
		"image":           leaf(`"ghcr.io/shop/web:1.2" "nginx:latest" "busybox"`).always(),
		"imagePullPolicy": leaf(`"Always" "Never"`),
		"args":            listOf(leaf(`"red" "*" "3" "b?ue" ""`)),
		"resources":       mapOf(map[string]outline{"limits": mapOf(map[string]outline{"memory": leaf(`"1Gi" "2048Mi" "3Gi"`), "cpu": leaf(`"500m" "2"`)})}),
		"ports":           listOf(mapOf(map[string]outline{"containerPort": leaf("3 80 8080").always()})),
		"securityContext": mapOf(map[string]outline{
			"runAsNonRoot": truthOutline,
			"runAsUser":    leaf("0 3 1000"),
			"capabilities": mapOf(map[string]outline{"drop": listOf(leaf(`"ALL" "all" "red"`))}),
		}),
	})
	metadataOutline = mapOf(map[string]outline{
		"labels":      mapOf(map[string]outline{"team": leaf(`"red" "blue" "" "true"`), "size": leaf(`"3" "3.0" "2Gi" "90m" "0" "1.2.3"`)}),
		"annotations": mapOf(map[string]outline{"example.com/ttl": leaf(`"90m" "1h30m" "3" "3s" "r*" "" "two\nlines" "0"`)}),
	})
	podOutline = mapOf(map[string]outline{
		"metadata": metadataOutline,
		"spec": mapOf(map[string]outline{
			"hostPID":         truthOutline,
			"hostname":        leaf(`"red" "3"`),
			"securityContext": mapOf(map[string]outline{"fsGroup": leaf("0 3 1000"), "supplementalGroups": listOf(leaf("0 3 80"))}),
			"containers":      listOf(containerOutline).always(),
			"initContainers":  listOf(containerOutline),
		}).always(),
	})
	anyScalar = leaf(`"red" "3" 3 0 2.5 true false "" "2Gi" "90m" "true" "*"`)
	// widgetOutline is that of a custom kind, of whose fields kytop knows nothing.
	widgetOutline = mapOf(map[string]outline{
		"metadata": metadataOutline,
		"spec": mapOf(map[string]outline{
			"size":  anyScalar,
			"tags":  listOf(anyScalar),
			"parts": listOf(mapOf(map[string]outline{"name": leaf(`"red" "blue"`), "count": anyScalar})),
			"inner": mapOf(map[string]outline{"on": anyScalar}),
		}),
	})
)

func (g generator) valueOf(o outline) any {
	switch {
	case o.values != nil:
		return json.RawMessage(g.pick(o.values...))
	case o.item != nil:
		items := make([]any, g.IntN(3))
		if o.required && len(items) == 0 {
			items = make([]any, 1)
		}
		for i := range items {
			items[i] = g.valueOf(*o.item)
		}
		return items
	}
	fields := map[string]any{}
	for _, name := range slices.Sorted(maps.Keys(o.fields)) {
		if o.fields[name].required || g.IntN(4) > 0 {
			fields[name] = g.valueOf(o.fields[name])
		}
	}
	return fields
}

func asJSON(value any) string {
	text, _ := json.Marshal(value)
	return string(text)
}

// judgedObject is valid for the API server too, unless it is a Widget.
func (g generator) judgedObject(kind string, number int) generatedObject {
	o := generatedObject{kind: kind, namespace: g.pick("gen-prod", "gen-dev"), name: fmt.Sprint(g.pick("web-", "api-"), number)}
	if kind == "Widget" {
		o.kind = widgetStandIn
	}
	object := g.valueOf(map[bool]outline{true: widgetOutline, false: podOutline}[kind == "Widget"]).(map[string]any)
	if spec, _ := object["spec"].(map[string]any); kind != "Widget" {
		spec["restartPolicy"] = map[bool]string{true: "Never", false: "Always"}[kind == "CronJob"]
		for _, list := range []string{"containers", "initContainers"} {
			containers, _ := spec[list].([]any)
			for i, container := range containers {
				container.(map[string]any)["name"] = fmt.Sprint(list[:4], i)
			}
		}
	}
	version := "v1"
	switch kind {
	case "Deployment":
		ensure(ensure(object, "metadata"), "labels")["app"] = "x"
		selector := json.RawMessage(`{"matchLabels": {"app": "x"}}`)
		version, object = "apps/v1", map[string]any{"spec": map[string]any{"replicas": 0, "selector": selector, "template": object}}
	case "CronJob":
		job := map[string]any{"spec": map[string]any{"template": object}}
		version, object = "batch/v1", map[string]any{"spec": map[string]any{"schedule": "0 0 1 1 *", "jobTemplate": job}}
	}
	object["apiVersion"], object["kind"] = version, o.kind
	maps.Copy(ensure(object, "metadata"), map[string]any{"name": o.name, "namespace": o.namespace})
	o.manifest = asJSON(object)
	return o
}

func ensure(parent map[string]any, name string) map[string]any {
	if parent[name] == nil {
		parent[name] = map[string]any{}
	}
	return parent[name].(map[string]any)
}

var scalarPatterns = strings.Split(`"?*" ; "*" ; "red" ; "!red" ; "red | blue" ; "!red & !blue" ; "r*" ; "*:*" ; "!*:latest" ; "b?ue" ; "" ; null ; `+
	`true ; false ; "true" ; "false" ; 3 ; 0 ; 2.5 ; "3" ; "!0" ; ">0" ; ">=3" ; "<80" ; "1-80" ; "1!-80" ; "<=2Gi" ; ">1Gi" ; "2Gi" ; "<=500m" ; `+
	`">1h" ; "90m" ; "1Gi-2Gi" ; "8*" ; "Always" ; ">2 & <100" ; "ghcr.io/* | busybox"`, " ; ")

func (g generator) patternOf(o outline) any {
	switch {
	case o.values != nil && g.IntN(3) == 0:
		return json.RawMessage(g.pick(o.values...))
	case o.values != nil, o.item != nil && o.item.values != nil && g.IntN(2) == 0, g.IntN(25) == 0:
		return json.RawMessage(g.pick(scalarPatterns...))
	case o.item != nil:
		return []any{g.patternOf(*o.item)}
	}
	names, fields := slices.Sorted(maps.Keys(o.fields)), map[string]any{}
	for range 1 + g.IntN(3) {
		name := g.pick(names...)
		form := g.pick("%s", "%s", "%s", "%s", "=(%s)", "=(%s)", "=(%s)", "(%s)", "<(%s)", "X(%s)", "^(%s)")
		if form == "^(%s)" && o.fields[name].item == nil {
			form = "=(%s)"
		}
		names = slices.DeleteFunc(names, func(other string) bool { return other == name && len(names) > 1 })
		if !strings.Contains(asJSON(slices.Collect(maps.Keys(fields))), name) {
			fields[fmt.Sprintf(form, name)] = g.fieldPattern(name, o.fields[name])
		}
		// Kyverno takes this anchor on a list only.
		if key := "^(" + name + ")"; fields[key] != nil {
			fields[key] = []any{g.patternOf(*o.fields[name].item)}
		}
	}
	return fields
}

// fieldPattern keeps to maps and strings within metadata, as the Kyverno CLI panics on anything else there.
func (g generator) fieldPattern(name string, o outline) any {
	if name == "metadata" || name == "labels" || name == "annotations" {
		return g.mapPatternOf(o)
	}
	for {
		pattern := g.patternOf(o)
		if !slices.Contains([]string{"team", "size", "example.com/ttl"}, name) || len(o.values) == len(anyScalar.values) || asJSON(pattern)[0] == '"' {
			return pattern
		}
	}
}

func (g generator) mapPatternOf(o outline) any {
	for {
		if pattern, isMap := g.patternOf(o).(map[string]any); isMap {
			return pattern
		}
	}
}

// queryOf walks from a root to some field, and may apply a function or a default to it.
func (g generator) queryOf(root string, o outline) string {
	path, isList := root, false
	for o.values == nil && (path == root || g.IntN(8) > 0) {
		if o.item != nil {
			step := g.pick("[]", "[]", "[*]", "[0]", "[-1]", "[?name]", "[?name == 'red' || !image]", "[?contains(keys(@), 'args')]")
			if o.item.fields == nil && strings.Contains(step, "?") {
				step = g.pick("[?@ != 'red']", "[?@ == `3`]")
			}
			path, o, isList = path+step, *o.item, isList || !strings.ContainsAny(step[1:2], "0-")
			continue
		}
		name := g.pick(slices.Sorted(maps.Keys(o.fields))...)
		path, o = path+"."+strings.Replace(name, "example.com/ttl", `"example.com/ttl"`, 1), o.fields[name]
	}
	forms := []string{"%s", "%s", "%s || ''", "%s || ''", "%s || 'red'", "%s || `0`", "%s || `false`", "%s || '2Gi'"}
	switch {
	case isList || o.item != nil:
		forms = []string{"%s", "%s || `[]`", "%s || `[]`", "%s || ''", "length(%s)", "%s || `[]` | length(@)", "contains(%s, 'red')", "contains(%s || `[]`, '*')"}
	case o.fields != nil:
		forms = []string{"%s.keys(@)", "keys(%s)", "%s || `{}` | keys(@)", "length(%s || `{}`)", "%s.keys(@) | contains(@, 'team')", "%s || ''"}
	case o.values[0][0] == '"' && !slices.Contains(o.values, "3"):
		forms = append(forms, "contains(%s, 'e')", "starts_with(%s || '', 'r')", "to_upper(%s || 'all')", "regex_match('^[a-z]+$', %s || '')", "length(%s || '')")
	}
	return "{{ " + fmt.Sprintf(g.pick(forms...), path) + " }}"
}

var writtenOperands = strings.Split(`"red" ; "" ; "?*" ; "r*" ; "*:latest" ; "3" ; 3 ; 0 ; 1 ; 2.5 ; true ; false ; "true" ; "2Gi" ; "500m" ; "1h" ; "90m" ; "1.2.0" ; `+
	`"1-80" ; "ALL" ; "team" ; ["red", "blue"] ; ["red"] ; ["r*", "3"] ; [3, 80] ; [true] ; [] ; ["ALL", ""] ; ["team", "size"] ; "[\"red\"]"`, " ; ")

func (g generator) comparisonOf(root string, o outline) map[string]any {
	var key, value any = g.queryOf(root, o), json.RawMessage(g.pick(writtenOperands...))
	switch g.IntN(12) {
	case 0, 1:
		key, value = value, key
	case 2:
		value = g.queryOf(root, o)
	case 3:
		key, value = "{{ request.operation || 'BACKGROUND' }}", json.RawMessage(g.pick(`"CREATE"`, `"DELETE"`, `["CREATE", "UPDATE"]`))
	case 4:
		key, value = "{{ request.namespace }}-{{ request.object.kind }}", g.pick("gen-prod-*", "*-Pod")
	}
	operator := g.pick("Equals", "Equals", "NotEquals", "NotEquals", "AnyIn", "AllIn", "AnyNotIn", "AllNotIn", "GreaterThan", "LessThanOrEquals")
	return map[string]any{"key": key, "operator": operator, "value": value}
}

func (g generator) conditionsOf(root string, o outline) map[string]any {
	conditions := map[string]any{}
	for _, join := range strings.Fields(g.pick("all", "all", "any", "any", "any all")) {
		list := make([]any, 1+g.IntN(3)/2)
		for i := range list {
			list[i] = g.comparisonOf(root, o)
		}
		conditions[join] = list
	}
	return conditions
}

func (g generator) checkOf(root string, o outline, lists map[string]outline) map[string]any {
	switch choice := g.IntN(10); {
	case choice < 3:
		return map[string]any{"pattern": g.mapPatternOf(o)}
	case choice < 4:
		return map[string]any{"anyPattern": []any{g.mapPatternOf(o), g.mapPatternOf(o)}}
	case choice < 8 || lists == nil:
		return map[string]any{"deny": map[string]any{"conditions": g.conditionsOf(root, o)}}
	}
	list := g.pick(slices.Sorted(maps.Keys(lists))...)
	entry := g.checkOf("element", lists[list], nil)
	entry["list"] = list
	if g.IntN(3) == 0 {
		entry["preconditions"] = g.conditionsOf("element", lists[list])
	}
	return map[string]any{"foreach": []any{entry}}
}

// widgetStandIn is the kind that a Widget poses as, since the Kyverno CLI runs the new kinds of policy on built-in kinds only.
const widgetStandIn = "PodTemplate"

// policyToConvert is a ClusterPolicy with one rule about a kind.
func (g generator) policyToConvert(name, kind string) string {
	o, lists := podOutline, map[string]outline{
		"request.object.spec.containers":                     containerOutline,
		"request.object.spec.initContainers[]":               containerOutline,
		"request.object.spec.[initContainers, containers][]": containerOutline,
		"request.object.spec.containers[].securityContext":   containerOutline.fields["securityContext"],
	}
	if kind == "Widget" {
		o, lists = widgetOutline, map[string]outline{"request.object.spec.parts": *widgetOutline.fields["spec"].fields["parts"].item}
	}
	rest := "validate: " + asJSON(g.checkOf("request.object", o, lists))
	if g.IntN(5) == 0 {
		rest += ", preconditions: " + asJSON(g.conditionsOf("request.object", o))
	}
	if g.IntN(6) == 0 && kind != "Widget" {
		rest += ", exclude: {any: [{" + g.resources("", 0.3) + "}]}"
	}
	share := map[bool]float64{true: 0, false: 0.07}[kind == "Widget"]
	return fmt.Sprintf("apiVersion: kyverno.io/v1\nkind: ClusterPolicy\nmetadata: {name: %s}\n"+
		"spec: {background: false, emitWarning: true, webhookConfiguration: {failurePolicy: Ignore}, rules: [{name: r, match: {any: [{%s}]}, %s}]}",
		name, g.resources("kinds: ["+kind+"], ", share), rest)
}
