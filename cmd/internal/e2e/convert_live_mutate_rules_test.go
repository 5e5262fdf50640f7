package e2e

import (
	"fmt"
	"slices"
	"strings"
)

// In these generators, the rules and the objects draw on the same few names, so that they often meet.

func (g generator) mutableContainer(name string) string {
	return fmt.Sprintf("{name: %s, image: %s, %s}", name, g.pick("example.com/web:1", "example.com/db:latest", "cache.invalid/kv:2"),
		g.some(0.45,
			`env: [{name: A, value: one}] | env: [{name: C, value: "3"}, {name: B, value: two}, {name: A}] | env: [{name: D, value: four}]`,
			"resources: {limits: {memory: 1Gi}} | resources: {requests: {cpu: 50m}} | resources: {requests: {memory: 64Mi, cpu: 1}}",
			"securityContext: {runAsUser: 0} | securityContext: {runAsUser: 7, runAsNonRoot: true} | securityContext: {capabilities: {drop: [KILL]}}",
			"ports: [{containerPort: 80}] | ports: [{containerPort: 53, protocol: UDP}, {containerPort: 80, name: http}, {containerPort: 53}]",
			"args: [a, b] | args: [c]", "imagePullPolicy: Never", "workingDir: /app"))
}

func (g generator) mutableContainers(names ...string) string {
	g.Shuffle(len(names), func(i, j int) { names[i], names[j] = names[j], names[i] })
	names = names[:1+g.IntN(len(names))]
	for i, name := range names {
		names[i] = g.mutableContainer(name)
	}
	return "[" + strings.Join(names, ", ") + "]"
}

func (g generator) mutableMetadata() string {
	return g.some(0.55, "labels: {team: red} | labels: {team: blue, tier: web} | labels: {size: '3'}",
		"annotations: {example.com/note: hi} | annotations: {owner: ana}")
}

func (g generator) mutablePodSpec() string {
	return "containers: " + g.mutableContainers("web", "db", "proxy") + ", " +
		g.some(0.4, "initContainers: "+g.mutableContainers("setup", "wait"),
			"volumes: [{name: tmp, emptyDir: {}}] | volumes: [{name: host, hostPath: {path: /var}}, {name: tmp, emptyDir: {medium: Memory}}, "+
				"{name: dev, hostPath: {path: /dev}}]",
			"imagePullSecrets: [{name: mine}] | imagePullSecrets: [{name: mine}, {name: shared}]", "nodeSelector: {disk: ssd}",
			"tolerations: [{key: spot, operator: Exists}]", "securityContext: {runAsUser: 0} | securityContext: {fsGroup: 5}",
			"dnsConfig: {options: [{name: ndots, value: '5'}, {name: edns0}]}")
}

var mutableKinds = map[string]string{
	"Pod": "v1", "ConfigMap": "v1", "Deployment": "apps/v1", "CronJob": "batch/v1", "Gadget": "mutate.example.com/v1",
}

// mutableObject starts no Pod if it is stored.
func (g generator) mutableObject(kind, name string) string {
	var body string
	switch kind {
	case "Pod":
		body = fmt.Sprintf("spec: {schedulerName: none, %s}", g.mutablePodSpec())
	case "Deployment":
		metadata := g.pick("labels: {app: a}", "labels: {app: a, team: red}, annotations: {owner: ana}")
		body = fmt.Sprintf("spec: {replicas: 0, paused: true, selector: {matchLabels: {app: a}}, template: {metadata: {%s}, spec: {%s}}}",
			metadata, g.mutablePodSpec())
	case "CronJob":
		body = fmt.Sprintf("spec: {schedule: '@yearly', suspend: true, jobTemplate: {spec: {template: {metadata: {%s}, "+
			"spec: {restartPolicy: Never, %s}}}}}", g.mutableMetadata(), g.mutablePodSpec())
	case "ConfigMap":
		body = g.some(0.7, "data: {mode: fast} | data: {mode: slow, port: '80'}")
	default:
		body = fmt.Sprintf("spec: {%s}", g.some(0.6, "size: 3 | size: big", "tags: [a, b] | tags: []",
			"tls: {enabled: true} | tls: {} | tls: null",
			"routes: [{name: a, weight: 1}, {name: b, host: old.example.com}] | routes: [{host: example.com}, {name: a}] | routes: []"))
	}
	return fmt.Sprintf("{apiVersion: %s, kind: %s, metadata: {namespace: %s, %s, %s}, %s}", mutableKinds[kind], kind, mutateNamespace, name,
		strings.TrimPrefix(g.mutableMetadata()+", "+g.some(0.2, "finalizers: [example.com/a, example.com/b]"), ", "), body)
}

// few is some with at least one field.
func (g generator) few(share float64, choices ...string) (fields string) {
	for fields == "" {
		fields = g.some(share, choices...)
	}
	return fields
}

func (g generator) metadataMerge() string {
	return "metadata: {" + g.few(0.4,
		"labels: {"+g.few(0.3, "team: green | +(team): green | team: null | (team): red | <(team): 'r*'",
			"+(tier): db | tier: '{{ request.operation }}'",
			"size: '4'", `copy: "{{ request.object.metadata.labels.team }}" | copy: "{{ request.object.metadata.labels.team || 'none' }}"`,
			`named: "{{ request.object.metadata.name || 'unnamed' }}"`, `"of-{{ request.namespace }}": "yes"`)+"} | +(labels): {fresh: 'yes'}",
		"annotations: {"+g.few(0.4, "example.com/note: 'it''s ~ new' | +(example.com/note): new | example.com/note: '{{ @ }} again'",
			"owner: null | (owner): '?*'")+`} | annotations: "{{ request.object.metadata.labels }}" | annotations: {$patch: replace, only: this}`,
		"finalizers: [example.com/b, example.com/c]") + "}"
}

func (g generator) containerMerge() string {
	return g.few(0.22, "imagePullPolicy: Always | +(workingDir): /srv | workingDir: null", "args: [x] | +(args): [x, z] | args: []",
		"env: [{name: B, value: new}] | env: [{name: E, value: five}, {name: A, value: new}] | env: [{name: A, $patch: delete}] | "+
			"env: [{(name): A, value: found}] | +(env): [{name: F, value: six}]",
		"resources: {limits: {+(memory): 2Gi}} | resources: {requests: {+(cpu): 10m, +(memory): 1Mi}} | resources: {limits: {cpu: 2}}",
		"securityContext: {(runAsUser): 0, runAsUser: 9} | securityContext: {+(runAsUser): 9} | (securityContext): {+(runAsGroup): 8} | "+
			"securityContext: {capabilities: {drop: [ALL]}} | securityContext: {$patch: delete} | securityContext: {}",
		"ports: [{containerPort: 53, protocol: TCP, name: dns}, {containerPort: 81, protocol: TCP}] | ports: [{containerPort: 80, name: www}]")
}

func (g generator) containerItem() string {
	if g.IntN(4) == 0 {
		return fmt.Sprintf("{name: %s, image: 'example.com/side:1', %s}", g.pick("proxy", "db", "extra"), g.containerMerge())
	}
	return "{" + g.pick(`(name): "*"`, `(name): "?*"`, "(name): db", `(name): "!web"`, `(image): "example.com/*"`, `(image): "*:latest|*:2"`,
		"(imagePullPolicy): Never", `<(image): "cache.*"`) + ", " + g.containerMerge() + "}"
}

func (g generator) podMerge() string {
	containers := "containers: [" + g.containerItem() + g.pick("", "", ", {name: last, image: 'example.com/last:1'}") + "], "
	return "spec: {" + g.pick("", containers, containers) +
		g.few(0.15, `initContainers: [{(name): "*", `+g.containerMerge()+"}] | initContainers: [{name: wait, image: 'example.com/wait:1'}]",
			"volumes: [{name: tmp, emptyDir: {sizeLimit: 1Gi}}] | volumes: [{<(emptyDir): {}}] | volumes: [{hostPath: {<(path): /dev}}] | "+
				`volumes: [{(emptyDir): {}, $patch: delete}] | volumes: [{name: more, emptyDir: {}}] | volumes: [{(hostPath): {path: "/d*"}}]`,
			"imagePullSecrets: [{name: shared}] | +(imagePullSecrets): [{name: shared}]", "nodeSelector: {zone: a} | (nodeSelector): {(disk): ssd}",
			"+(tolerations): [{key: gpu, operator: Exists}] | tolerations: [{(key): spot, effect: NoSchedule}]",
			"securityContext: {+(runAsUser): 5, fsGroup: 6} | securityContext: {(runAsUser): 0, runAsUser: 5} | =(securityContext): {fsGroup: 1}",
			"dnsConfig: {options: [{name: ndots, value: '1'}]} | dnsConfig: {options: [{(name): ndots, value: '2'}]}") + "}"
}

func (g generator) elementTest() string {
	return g.some(0.45, `preconditions: {all: [{key: "{{ element.name }}", operator: NotEquals, value: web}]} | `+
		`preconditions: {any: [{key: "{{ element.workingDir || '' }}", operator: Equals, value: ""}]} | `+
		`preconditions: {all: [{key: "{{ element.securityContext.runAsUser }}", operator: Equals, value: 0}]}`,
		"order: Ascending | order: Descending")
}

func (g generator) podLoop(json bool) string {
	list := "request.object.spec." + g.pick("containers", "containers", "containers[]", "[initContainers, containers][]", "initContainers",
		"containers[?name != 'db']")
	var patch string
	switch {
	case !json:
		own := g.pick(`name: "{{ element.name }}"`, `(name): "{{ element.name }}"`)
		patch = "patchStrategicMerge: {" + g.few(0.6,
			`metadata: {annotations: {"of/{{ element.name }}": "{{ element.image }}"}} | metadata: {labels: {last: "{{ element.name }}"}} | `+
				`metadata: {labels: {+(first): "{{ element.name }}", fixed: "yes"}} | metadata: {labels: {(team): red}}`,
			"spec: {"+g.few(0.6, "containers: [{"+own+", "+g.containerMerge()+"}] | containers: [{"+own+`, `+
				`image: "mirror.invalid/{{ element.image }}"}]`,
				`volumes: [{name: "{{ element.name }}-tmp", emptyDir: {medium: Memory}}] | imagePullSecrets: [{name: shared}]`)+"}") + "}"
	case g.IntN(5) == 0:
		return fmt.Sprintf(`{list: request.object.spec.containers, foreach: [{list: %q, order: Descending, %s patchesJson6902: %q}]}`,
			g.pick("element.env[]", "element.env", "element.env || `[]`"),
			g.pick("", `preconditions: {all: [{key: "{{ element.name }}", operator: AnyIn, value: [A, C]}]},`),
			g.operations("/spec/containers/{{elementIndex0}}/", "env/{{elementIndex1}}: remove",
				`env/{{elementIndex1}}/value: add "{{ element0.name }}"`,
				`args/-: add "{{ element.name }}"`))
	default:
		patch = fmt.Sprintf("patchesJson6902: %q", g.operations(g.pick("/spec/containers/{{elementIndex}}/",
			"/spec/containers/{{ elementIndex }}/"),
			append(slices.Clone(containerOperations), `env/-: add {name: SELF, value: "{{ element.image }}"}`,
				`/metadata/annotations/of-{{ element.name }}: add "at {{ elementIndex }}"`, "/metadata/labels/team: remove",
				`/spec/imagePullSecrets/-: add {name: "for-{{ element.name }}"}`)...))
	}
	return fmt.Sprintf("{list: %q, %s, %s}", list, patch, g.elementTest())
}

var (
	containerOperations = []string{
		"args/-: add z", "args/0: add first", "args/0: remove", "args/-1: remove", "args: add [only]", "args: remove", "args/1: replace second",
		"workingDir: replace /srv", "securityContext/capabilities/drop/-: add NET_RAW", "securityContext/runAsUser: remove",
		"resources/limits/cpu: add 3", "env/0/value: add head", "env/-: add {name: Z, value: last}", "imagePullPolicy: test Never",
	}
	metadataOperations = []string{
		"/metadata/labels/team: add green", "/metadata/labels/team: replace green", "/metadata/labels/team: remove", "/metadata/labels: add {}",
		"/metadata/annotations/example.com~1note: add new", "/metadata/annotations: remove", "/metadata/labels/team: test red",
		"/metadata/labels/was: copy /metadata/labels/team", "/metadata/annotations/was: move /metadata/labels/team",
		`/metadata/labels/copy: add "{{ request.object.metadata.labels.team }}"`, "/metadata/finalizers/-: add example.com/z",
	}
	gadgetOperations = []string{
		"/spec/size: add 5", "/spec/size: replace 6", "/spec/tags/-: add c", "/spec/tags/0: remove", "/spec/tls/issuer/name: add own",
		"/spec/routes/0/weight: add 9", "/spec/routes/-1/name: add z", "/spec/tls: remove", "/spec/size: test 3",
		`/spec/copy: add "{{ request.object.spec.size }}"`,
	}
)

// operations writes a JSON patch of some choices, each as "path: op value". A path without a slash at its start follows the base.
func (g generator) operations(base string, choices ...string) string {
	var text strings.Builder
	for range 1 + g.IntN(3) {
		path, rest, _ := strings.Cut(g.pick(choices...), ": ")
		op, value, _ := strings.Cut(rest, " ")
		if path[0] != '/' {
			path = base + path
		}
		fmt.Fprintf(&text, "- op: %s\n  path: %s\n", op, path)
		switch op {
		case "copy", "move":
			fmt.Fprintf(&text, "  from: %s\n", value)
		case "add", "replace", "test":
			fmt.Fprintf(&text, "  value: %s\n", value)
		}
	}
	return text.String()
}

func (g generator) mutationOf(kind string) string {
	json := func(base string, choices ...[]string) string {
		return fmt.Sprintf("patchesJson6902: %q", g.operations(base, slices.Concat(choices...)...))
	}
	merge := func(fields ...string) string { return "patchStrategicMerge: {" + g.few(0.6, fields...) + "}" }
	switch kind {
	case "ConfigMap":
		return g.pick(json("", metadataOperations), merge(g.metadataMerge(),
			"data: {+(mode): safe, port: 81} | data: {(mode): fast, port: null}"))
	case "Gadget":
		return g.pick(json("", gadgetOperations), merge(g.metadataMerge(),
			"spec: {"+g.few(0.3, "size: 4 | +(size): 1 | (size): '>2'", "tags: [c] | tags: null",
				"tls: {+(enabled): false} | tls: {(enabled): true, port: 443} | +(tls): {mode: own}",
				"routes: [{name: c}] | routes: [{(name): a, weight: 2}] | routes: [{<(host): 'old.*'}]")+"}"),
			fmt.Sprintf("foreach: [{list: %q, %s}]", g.pick("request.object.spec.routes", "request.object.spec.routes[]"),
				json("/spec/routes/{{elementIndex}}/", []string{"weight: add 5", "host: remove", `tls/name: add "{{ element.name || 'none' }}"`})))
	}
	switch g.IntN(7) {
	case 0:
		return json(g.pick("/spec/containers/0/", "/spec/containers/1/", "/spec/containers/-1/"), containerOperations, metadataOperations)
	case 1, 2:
		return "foreach: " + g.list(2, func() string { return g.podLoop(false) })
	case 3:
		return "foreach: " + g.list(2, func() string { return g.podLoop(true) })
	}
	return "patchStrategicMerge: {" + g.pick("", "", g.metadataMerge()+", ") + g.podMerge() + "}"
}

// mutatePolicy is about one kind, and for the user whose name it has. NAME stands for that.
func (g generator) mutatePolicy(kind string) (manifest string) {
	of, namespace, key, where := "ClusterPolicy", "", "NAME", "namespaces: ["+mutateNamespace+"], "
	if g.IntN(6) == 0 {
		of, namespace, key, where = "Policy", "namespace: "+mutateNamespace, mutateNamespace+"/NAME", ""
	}
	var rules []string
	for i := range []int{1, 1, 1, 2, 3}[g.IntN(5)] {
		rules = append(rules, fmt.Sprintf(`{name: r%c, match: {any: [{subjects: [{kind: User, name: NAME}],
  resources: {kinds: [%s], %s %s}}]}, mutate: {%s}, %s}`, 'z'-i, kind, where, g.some(0.15, "operations: [CREATE]"),
			g.mutationOf(kind), g.some(0.2, `preconditions: {all: [{key: "{{ request.object.metadata.labels.team }}", operator: NotEquals, `+
				`value: blue}]} | `+
				`preconditions: {any: [{key: "{{ request.object.metadata.labels.team || '' }}", operator: AnyIn, value: [red, green]}]}`)))
	}
	manifest = fmt.Sprintf("{apiVersion: kyverno.io/v1, kind: %s, metadata: {name: NAME, %s}, spec: {background: false, rules: [%s], %s}}",
		of, namespace, strings.Join(rules, ",\n "), g.some(0.15, "failurePolicy: Ignore"))
	if g.IntN(6) > 0 {
		return manifest
	}
	return fmt.Sprintf(`{apiVersion: kyverno.io/v2, kind: PolicyException, metadata: {name: NAME, namespace: policy-exceptions}, spec: {
  exceptions: [{policyName: %s, ruleNames: [%s]}], match: {any: [{resources: {%s}}]}}}`, key, g.pick("rz", "rz, autogen-rz"),
		g.pick("selector: {matchLabels: {team: red}}", "names: ['made-*']")) + "\n---\n" + manifest
}
