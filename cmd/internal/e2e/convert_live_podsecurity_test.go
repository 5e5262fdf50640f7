package e2e

import (
	"fmt"
	"maps"
	"net/http"
	"slices"
	"strings"
	"testing"

	"sigs.k8s.io/yaml"
)

// weakness says how a Pod can break a control, and what an exclusion may say of that. Each list is parted by " | ".
type weakness struct {
	control string
	// These are merge patches for a Pod's metadata, for its spec and for a container.
	inMetadata, inSpec, inContainer string
	// podFields are the restricted fields of the Pod, and containerFields those of a container.
	podFields, containerFields, values string
}

const appArmorKey = "container.apparmor.security.beta.kubernetes.io/"

func inContext(forms string) string {
	return "securityContext: {" + strings.ReplaceAll(forms, " | ", "} | securityContext: {") + "}"
}

var weaknesses = []weakness{
	{
		control:   "Host Namespaces",
		inSpec:    "hostPID: true | hostIPC: true | hostIPC: true, hostPID: true",
		podFields: "spec.hostPID | spec.hostIPC",
		values:    "true | false",
	},
	{
		control:         "Privileged Containers",
		inContainer:     inContext("privileged: true, allowPrivilegeEscalation: null | privileged: false"),
		containerFields: "securityContext.privileged",
		values:          "true | t* | false",
	},
	{
		control:         "Capabilities",
		containerFields: "securityContext.capabilities.add | securityContext.capabilities.drop",
		values:          "NET_* | KILL | NET_RAW | *",
		inContainer: inContext("capabilities: {add: [NET_RAW]} | capabilities: {add: [KILL, NET_ADMIN]} | capabilities: {drop: [KILL]} | " +
			"capabilities: null | capabilities: {add: [NET_BIND_SERVICE, KILL], drop: [NET_RAW, KILL]}"),
	},
	{
		control:   "HostPath Volumes",
		podFields: "spec.volumes[*].hostPath",
		values:    "/a | /a* | /b | /c*",
		inSpec:    "volumes: [{name: a, hostPath: {path: /a}}] | volumes: [{name: a, hostPath: {path: /b}}, {name: b, hostPath: {path: /a}}]",
	},
	{
		control:         "Host Ports",
		containerFields: "ports[*].hostPort",
		values:          "1* | 2* | 1001 | 100?",
		inContainer:     "ports: [{containerPort: 1, hostPort: 100NUMBER}] | ports: [{containerPort: 1, hostPort: 100NUMBER}, {containerPort: 2, hostPort: 200NUMBER}]",
	},
	{
		control:         "AppArmor",
		inMetadata:      "annotations: {" + appArmorKey + "c1: unconfined} | annotations: {other: unconfined}",
		inContainer:     inContext("appArmorProfile: {type: Unconfined}"),
		inSpec:          inContext("appArmorProfile: {type: Unconfined}"),
		values:          "unconfined | Unconfined | ?nconfined",
		podFields:       "spec.securityContext.appArmorProfile.type | metadata.annotations[" + appArmorKey + "c*] | metadata.annotations[" + appArmorKey + "c1]",
		containerFields: "securityContext.appArmorProfile.type",
	},
	{
		control:         "SELinux",
		inSpec:          inContext("seLinuxOptions: {type: spc_t} | seLinuxOptions: {user: u}"),
		values:          "spc_t | u | *_t",
		inContainer:     inContext("seLinuxOptions: {type: container_engine_t} | seLinuxOptions: {type: spc_t, role: u}"),
		podFields:       "spec.securityContext.seLinuxOptions.type | spec.securityContext.seLinuxOptions.user",
		containerFields: "securityContext.seLinuxOptions.type | securityContext.seLinuxOptions.role",
	},
	{
		control:         "Seccomp",
		inSpec:          inContext("seccompProfile: {type: Unconfined} | seccompProfile: {type: RuntimeDefault}"),
		values:          "Unconfined | other",
		inContainer:     inContext("seccompProfile: null | seccompProfile: null | seccompProfile: {type: Unconfined}"),
		podFields:       "spec.securityContext.seccompProfile.type | spec.containers[*].securityContext.seccompProfile.type",
		containerFields: "securityContext.seccompProfile.type",
	},
	{
		control:   "Sysctls",
		podFields: "spec.securityContext.sysctls[*].name",
		values:    "kernel.* | kernel.msgmax | net.*",
		inSpec:    inContext("sysctls: [{name: kernel.msgmax, value: a}] | sysctls: [{name: net.ipv4.tcp_rmem, value: a}, {name: kernel.msgmax, value: a}]"),
	},
	{
		control:   "Volume Types",
		podFields: "spec.volumes[*].nfs | spec.volumes[*].fc",
		values:    "* | other",
		inSpec:    "volumes: [{name: a, nfs: {server: a, path: /a}}] | volumes: [{name: a, fc: {wwids: [a]}}, {name: b, nfs: {server: a, path: /a}}]",
	},
	{
		control:         "Privilege Escalation",
		containerFields: "securityContext.allowPrivilegeEscalation",
		values:          "true | nil | other",
		inContainer:     inContext("allowPrivilegeEscalation: true | allowPrivilegeEscalation: null") + " | securityContext: null",
	},
	{
		control:         "Running as Non-root",
		inSpec:          inContext("runAsNonRoot: false | runAsNonRoot: false | runAsNonRoot: true"),
		values:          "false | other",
		inContainer:     inContext("runAsNonRoot: null | runAsNonRoot: null | runAsNonRoot: false"),
		podFields:       "spec.securityContext.runAsNonRoot | spec.containers[*].securityContext.runAsNonRoot",
		containerFields: "securityContext.runAsNonRoot",
	},
	{
		control:         "Running as Non-root user",
		inSpec:          inContext("runAsUser: 0"),
		inContainer:     inContext("runAsUser: 0 | runAsUser: 1"),
		values:          "0 | 1",
		podFields:       "spec.securityContext.runAsUser",
		containerFields: "securityContext.runAsUser",
	},
	{inContainer: "lifecycle: {preStop: {httpGet: {port: 1, host: example.invalid}}}"},
}

func (g generator) oneOf(forms string) string { return g.pick(strings.Split(forms, " | ")...) }

// weakened applies one of some patches now and then.
func (g generator) weakened(t *testing.T, object map[string]any, share float64, forms string) {
	var merge func(into, patch map[string]any)
	merge = func(into, patch map[string]any) {
		for key, value := range patch {
			if inner, isMap := value.(map[string]any); isMap {
				merge(ensure(into, key), inner)
			} else if into[key] = value; value == nil {
				delete(into, key)
			}
		}
	}
	var patch map[string]any
	check(t, yaml.Unmarshal([]byte("{"+g.some(share, forms)+"}"), &patch))
	merge(object, patch)
}

func (g generator) weakContainer(t *testing.T, about []weakness, number int, isRegular bool) map[string]any {
	container := map[string]any{"name": fmt.Sprint("c", number), "image": "example.invalid/" + g.pick("red", "blue") + ":1"}
	g.weakened(t, container, 1, inContext(
		"allowPrivilegeEscalation: false, capabilities: {drop: [ALL]}, runAsNonRoot: true, seccompProfile: {type: RuntimeDefault}"))
	for _, each := range about {
		if isRegular || strings.HasPrefix(each.inContainer, "securityContext") {
			g.weakened(t, container, 0.4, strings.ReplaceAll(each.inContainer, "NUMBER", fmt.Sprint(number)))
		}
	}
	return container
}

func (g generator) weakPod(t *testing.T, about []weakness) map[string]any {
	metadata, spec := map[string]any{"labels": map[string]any{"app": "x"}}, map[string]any{}
	for _, each := range about {
		g.weakened(t, metadata, 0.4, each.inMetadata)
		g.weakened(t, spec, 0.45, each.inSpec)
	}
	var containers []any
	for i := range 1 + g.IntN(3) {
		containers = append(containers, g.weakContainer(t, about, 1+i, true))
	}
	if spec["containers"] = containers; g.IntN(3) == 0 {
		spec["initContainers"] = []any{g.weakContainer(t, about, 4, false)}
	}
	return map[string]any{"metadata": metadata, "spec": spec}
}

// weakRequests creates Pods and controllers, and updates some that it has stored.
func (c *cluster) weakRequests(g generator, about []weakness) (requests []liveRequest) {
	const objects, storedOnes = 48, 8
	for number := range objects {
		object, name, namespace := g.weakPod(c.t, about), fmt.Sprint(g.pick("web-", "api-"), number), g.pick("gen-prod", "gen-dev")
		version, kind, collection := "v1", "Pod", "/api/v1/namespaces/"+namespace+"/pods"
		switch number % 4 {
		case 1:
			version, kind, collection = "apps/v1", "Deployment", "/apis/apps/v1/namespaces/"+namespace+"/deployments"
			object = map[string]any{"spec": map[string]any{"replicas": 0, "selector": map[string]any{"matchLabels": map[string]any{"app": "x"}}, "template": object}}
		case 3:
			version, kind, collection = "batch/v1", "CronJob", "/apis/batch/v1/namespaces/"+namespace+"/cronjobs"
			ensure(object, "spec")["restartPolicy"] = "Never"
			job := map[string]any{"metadata": g.weakPod(c.t, about)["metadata"], "spec": map[string]any{"template": object}}
			object = map[string]any{"spec": map[string]any{"schedule": "0 0 1 1 *", "jobTemplate": job}}
		}
		object["apiVersion"], object["kind"] = version, kind
		maps.Copy(ensure(object, "metadata"), map[string]any{"name": name, "namespace": namespace, "labels": map[string]any{"team": g.pick("red", "blue")}})
		stored := asJSON(object)
		add := func(method, path, body string) {
			requests = append(requests, liveRequest{method: method, path: collection + path, body: body, stored: stored})
		}
		if add(http.MethodPost, "", stored); number >= storedOnes {
			continue
		}
		eventually(c.t, func() string { return complaintOf(c.install(stored)) })
		add(http.MethodDelete, "/"+name, "")
		for _, team := range []string{"red", "blue"} {
			add(http.MethodPatch, "/"+name, `[{"op": "add", "path": "/metadata/labels/team", "value": "`+team+`"}]`)
		}
		switch kind {
		case "Pod":
			debugger := asJSON(g.weakContainer(c.t, about, 5, false))
			add(http.MethodPatch, "/"+name+"/ephemeralcontainers", `[{"op": "add", "path": "/spec/ephemeralContainers", "value": [`+debugger+`]}]`)
		case "Deployment":
			add(http.MethodPatch, "/"+name, `[{"op": "add", "path": "/spec/template", "value": `+asJSON(g.weakPod(c.t, about))+`}]`)
		}
	}
	return requests
}

func (g generator) exclusions(about []weakness, most int) string {
	about = slices.DeleteFunc(slices.Clone(about), func(each weakness) bool { return each.control == "" })
	return g.list(most, func() string {
		each := about[g.IntN(len(about))]
		entry, field := "controlName: "+each.control, g.oneOf(each.podFields)
		if each.podFields == "" || each.containerFields != "" && g.IntN(2) == 0 {
			entry += ", images: " + g.pick(`["*"]`, `["*/red:*"]`, `["example.invalid/blue:1", other]`)
			field = "spec." + g.pick("containers", "containers", "initContainers", "ephemeralContainers") + "[*]." + g.oneOf(each.containerFields)
		}
		if g.IntN(2) == 0 {
			entry += fmt.Sprintf(", restrictedField: %q, values: %s", field, g.list(2, func() string { return fmt.Sprintf("%q", g.oneOf(each.values)) }))
		}
		return "{" + entry + "}"
	})
}

func (g generator) podSecurityPolicy(name string, about []weakness) livePolicy {
	p := livePolicy{name: name, rules: 1, switched: g.IntN(2) == 0}
	levels := []string{"restricted", "restricted", "privileged"}
	isRestricted := func(each weakness) bool {
		return strings.HasPrefix(each.control, "Running") || each.control == "Volume Types" || each.control == "Privilege Escalation"
	}
	if !slices.ContainsFunc(about, isRestricted) {
		levels = append(levels, "baseline", "baseline", "baseline")
	}
	p.manifest = fmt.Sprintf("{apiVersion: kyverno.io/v1, kind: ClusterPolicy, metadata: {name: %s}, spec: {background: false, rules: [\n"+
		"  {name: r0, match: {any: [{resources: {kinds: [%s], namespaces: [gen-prod, gen-dev]}}]}, %s\n"+
		"   validate: {failureAction: Enforce, podSecurity: {level: %s, version: %s, exclude: %s}, %s}}]}}",
		name, g.pick("Pod", "Pod", "Pod", "Pod, Deployment, CronJob"), g.pick("", "", "", "preconditions: "+g.pick(commonPreconditions...)+","),
		g.pick(levels...), g.pick("latest", "latest", "v1.19", "v1.25", "v1.31"), g.exclusions(about, 4), g.some(0.15, "allowExistingViolations: false"))
	for i := range g.IntN(3) {
		p.exceptions = append(p.exceptions, fmt.Sprintf(
			"{apiVersion: kyverno.io/v2, kind: PolicyException, metadata: {name: %[1]s-e%[2]d, namespace: policy-exceptions},\n"+
				" spec: {exceptions: [{policyName: %[1]s, ruleNames: %[3]s}], match: {any: [{resources: {%[4]s}}]}, %[5]s}}",
			name, i, g.pick(`["*"]`, "[r0, autogen-r0]"), g.pick("namespaces: [gen-dev]", `names: ["web-*"]`, "selector: {matchLabels: {team: red}}"),
			g.some(0.8, "podSecurity: "+g.exclusions(about, 3))))
	}
	return p
}

// Each round is about one or two controls, so that exclusions and Pods meet.
func TestPodSecurityConversionsAnswerEveryRequestAlikeOnLiveKyverno(t *testing.T) {
	const policiesInRound = 10
	g := seeded()
	order := g.Perm(len(weaknesses))
	compareInRounds(t, policiesInRound, func(c *cluster, round int) (requests []liveRequest, policy func(name string) livePolicy) {
		about := []weakness{weaknesses[order[2*round%len(order)]], weaknesses[order[(2*round+1)%len(order)]]}
		return c.weakRequests(g, about), func(name string) livePolicy { return g.podSecurityPolicy(name, about) }
	})
}
