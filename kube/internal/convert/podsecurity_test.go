package convert

import (
	"encoding/json"
	"fmt"
	"math/rand/v2"
	"slices"
	"strings"
	"testing"

	corev1 "k8s.io/api/core/v1"
	psa "k8s.io/pod-security-admission/api"
	checks "k8s.io/pod-security-admission/policy"
	"sigs.k8s.io/yaml"

	"github.com/kytop/kytop/kube/internal/release"
)

// fields has each of some once in so many times, in one of its forms, which are parted by " | ".
func (d dice) fields(oneIn int, all ...string) string {
	var chosen []string
	for _, forms := range d.some(oneIn, all...) {
		chosen = append(chosen, d.one(strings.Split(forms, " | ")...))
	}
	return strings.Join(append(chosen, ""), ", ")
}

func (d dice) securityContext(more ...string) string {
	return d.fields(5, append(more,
		"runAsNonRoot: true | runAsNonRoot: true | runAsNonRoot: false", "runAsUser: 0 | runAsUser: 7",
		"windowsOptions: {hostProcess: true} | windowsOptions: {hostProcess: false} | windowsOptions: {}",
		"seccompProfile: {type: RuntimeDefault} | seccompProfile: {type: Localhost} | seccompProfile: {type: Unconfined}",
		"appArmorProfile: {type: RuntimeDefault} | appArmorProfile: {type: Localhost} | appArmorProfile: {type: Unconfined}",
		"seLinuxOptions: {type: container_engine_t} | seLinuxOptions: {type: container_kvm_t, level: s0} | seLinuxOptions: {type: spc_t} | "+
			"seLinuxOptions: {user: u} | seLinuxOptions: {role: r}")...)
}

func (d dice) container(name string) string {
	handler := d.one("{httpGet: {port: 1, host: a}}", "{tcpSocket: {port: 1, host: a}}", "{httpGet: {port: 1}}", "{exec: {}}")
	context := d.fields(1, "allowPrivilegeEscalation: false | allowPrivilegeEscalation: false | allowPrivilegeEscalation: true | runAsGroup: 1",
		"capabilities: {drop: [ALL]} | capabilities: {drop: [KILL, ALL], add: [NET_BIND_SERVICE]} | capabilities: {drop: [ALL], add: [CHOWN]} | "+
			"capabilities: {add: [KILL, NET_RAW]} | capabilities: {drop: [all]} | readOnlyRootFilesystem: true") +
		d.securityContext("privileged: true | privileged: false", "procMount: Default | procMount: Unmasked")
	return "{name: " + name + ", " + d.fields(6, "ports: [{containerPort: 1}, {containerPort: 2, hostPort: 2}] | ports: [{containerPort: 1}]",
		d.one("livenessProbe", "readinessProbe", "startupProbe")+": "+handler, "lifecycle: {"+d.one("postStart", "preStop")+": "+handler+"}") +
		d.one("securityContext: {"+context+"}", "securityContext: {"+context+"}", "securityContext: {"+context+"}", "image: a") + "}"
}

func (d dice) pod() string {
	sysctl := d.one("kernel.msgmax", "net.ipv4.tcp_syncookies", "net.ipv4.ip_local_reserved_ports", "net.ipv4.tcp_fin_timeout", "net.ipv4.tcp_rmem")
	volume := d.one("hostPath: {path: /}", "nfs: {}", "image: {}", "csi: {}", "secret: {}", "projected: {}", "ephemeral: {}", "downwardAPI: {}")
	profile := d.one("runtime/default", "localhost/a", "unconfined", "''")
	return "{metadata: {annotations: {" + d.fields(4, "container.apparmor.security.beta.kubernetes.io/a: "+profile, "other: unconfined") + "}}, spec: {" +
		d.fields(9, "hostPID: true", "hostIPC: true", "hostNetwork: true", "os: {name: windows} | os: {name: linux}") +
		d.fields(3, "initContainers: ["+d.container("i")+"]", "ephemeralContainers: ["+d.container("e")+"]",
			"volumes: [{name: a, emptyDir: {}}, {name: b, "+volume+"}]") +
		"securityContext: {" + d.securityContext() + d.fields(3, "sysctls: [{name: "+sysctl+", value: a}]") + "}, containers: [" + d.container("a") + "]}}"
}

var controlOfCheck = map[checks.CheckID]string{
	"windowsHostProcess": "HostProcess", "hostNamespaces": "Host Namespaces", "privileged": "Privileged Containers",
	"capabilities_baseline": "Capabilities", "capabilities_restricted": "Capabilities", "hostPathVolumes": "HostPath Volumes",
	"hostPorts": "Host Ports", "hostProbesAndHostLifecycle": "Host Probes / Lifecycle Hooks", "appArmorProfile": "AppArmor",
	"seLinuxOptions": "SELinux", "procMount": "/proc Mount Type", "seccompProfile_baseline": "Seccomp", "seccompProfile_restricted": "Seccomp",
	"sysctls": "Sysctls", "restrictedVolumes": "Volume Types", "allowPrivilegeEscalation": "Privilege Escalation",
	"runAsNonRoot": "Running as Non-root", "runAsUser": "Running as Non-root user",
}

// brokenControls asks Kubernetes' own checks, of which it picks the versions as Kyverno does. Kyverno has none from after 1.34.
func brokenControls(level string, minor int, pod corev1.Pod) (broken []string) {
	for _, check := range checks.DefaultChecks() {
		chosen := check.Versions[0]
		if level == baseline && check.Level != psa.LevelBaseline || chosen.MinimumVersion.Minor() > 34 {
			continue
		}
		for _, later := range check.Versions {
			if later.MinimumVersion.Minor() <= minor {
				chosen = later
			}
		}
		if !chosen.CheckPod(&pod.ObjectMeta, &pod.Spec).Allowed {
			broken = appendNew(broken, controlOfCheck[check.ID])
		}
	}
	return slices.Sorted(slices.Values(broken))
}

func TestEachControlFailsThePodsThatKubernetesFails(t *testing.T) {
	d, seen := dice{rand.New(rand.NewPCG(22, 1))}, map[string]int{}
	const podsEach = 60
	versions := map[string]int{"v1.19": 19, "v1.25": 25, "v1.27": 27, "v1.29": 29, "v1.31": 31, "latest": 34}
	for _, version := range sortedKeys(versions) {
		for _, level := range []string{baseline, restricted} {
			item := converted(t, enforcing("Pod", fmt.Sprintf("validate: {podSecurity: {level: %s, version: %s}}", level, version))).Items[0]
			var wire manifest[validatingSpec]
			if item.Status != Exact || json.Unmarshal(item.Objects[0].Manifest, &wire) != nil {
				t.Fatalf("%s: %s", item.Status, item.Reason)
			}
			for range podsEach {
				text, pod := d.pod(), corev1.Pod{}
				if err := yaml.UnmarshalStrict([]byte(text), &pod); err != nil {
					t.Fatal(err)
				}
				var got []string
				for _, message := range requestIn(t, "CREATE Pod prod "+text).failures(t, wire.Spec) {
					name, _, _ := strings.Cut(strings.TrimPrefix(message, "Pod Security "+level+":"+version+", "), ":")
					got, seen[name] = append(got, name), seen[name]+1
				}
				if slices.Sort(got); !slices.Equal(got, brokenControls(level, versions[version], pod)) {
					t.Fatalf("%s:%s fails %v, want %v of\n%s", level, version, got, brokenControls(level, versions[version], pod), text)
				}
			}
		}
	}
	for _, each := range controls {
		if seen[each.name] < 10 {
			t.Errorf("only %d Pods break %s", seen[each.name], each.name)
		}
	}
}

func podSecurity(level string, exclusions ...string) string {
	return enforcing("Pod", "validate: {podSecurity: {level: "+level+", exclude: ["+strings.Join(exclusions, ", ")+"]}}")
}

// The answers are those of live Kyverno under the old rule.
func TestPodSecurityKeepsKyvernosHabits(t *testing.T) {
	const (
		hardened   = "allowPrivilegeEscalation: false, capabilities: {drop: [ALL]}, seccompProfile: {type: RuntimeDefault}"
		privileged = "{name: a, image: tools, securityContext: {privileged: true}}"
		unconfined = "{annotations: {container.apparmor.security.beta.kubernetes.io/a: unconfined}}"
		create     = "CREATE Pod prod "
	)
	running := func(images ...string) string {
		var containers []string
		for _, image := range images {
			containers = append(containers, fmt.Sprintf("{name: %s, image: %[1]s, securityContext: {%s}}", image, hardened))
		}
		return create + "{spec: {containers: [" + strings.Join(containers, ", ") + "]}}"
	}
	mounting := func(one, other string) string {
		return create + "{spec: {containers: [], volumes: [{hostPath: {path: " + one + "}}, {hostPath: {path: " + other + "}}]}}"
	}
	hostPaths := func(values string) string {
		return "{controlName: HostPath Volumes, restrictedField: 'spec.volumes[*].hostPath', values: [" + values + "]}"
	}
	for name, each := range map[string]answering{
		"a Pod that breaks one control may go on to break another": {
			given: []string{podSecurity(baseline)},
			outcomes: map[string]string{
				"UPDATE Pod prod {spec: {hostPID: true, containers: []}} was {spec: {containers: [" + privileged + "]}}":              "pass",
				"UPDATE Pod/ephemeralcontainers prod {spec: {containers: [], ephemeralContainers: [" + privileged + "]}} was " + bare: "Deny",
				"DELETE Pod prod {spec: {hostPID: true, containers: []}}":                                                             "pass",
			},
		},
		"a CronJob's annotations are those of its Jobs": {
			given: []string{podSecurity(baseline)},
			outcomes: map[string]string{
				"CREATE CronJob prod {spec: {jobTemplate: {metadata: " + unconfined + ", spec: {template: {spec: {containers: []}}}}}}": "Deny",
				"CREATE CronJob prod {spec: {jobTemplate: {spec: {template: {metadata: " + unconfined + ", spec: {containers: []}}}}}}": "pass",
				"CREATE Job prod {spec: {template: {metadata: " + unconfined + ", spec: {containers: []}}}}":                            "Deny",
			},
		},
		"privileged is restricted": {given: []string{podSecurity("privileged")}, outcomes: map[string]string{running("a"): "Deny"}},
		"a field names one kind of container": {
			given: []string{podSecurity(baseline, "{controlName: Privileged Containers, images: ['t*'], "+
				"restrictedField: 'spec.initContainers[*].securityContext.privileged', values: ['true']}")},
			outcomes: map[string]string{
				create + "{spec: {containers: [], initContainers: [" + privileged + "]}}": "pass", create + "{spec: {containers: [" + privileged + "]}}": "Deny",
			},
		},
		"each path must be listed": {
			given:    []string{podSecurity(baseline, hostPaths("/a"), hostPaths("'/b*'"))},
			outcomes: map[string]string{mounting("/a", "/b/c"): "pass", mounting("/a", "/c"): "Deny"},
		},
		"unless another is listed twice": {
			given:    []string{podSecurity(baseline, hostPaths("/a"), hostPaths("'/a*'"))},
			outcomes: map[string]string{mounting("/a", "/c"): "pass", mounting("/ab", "/c"): "Deny"},
		},
		"an exclusion for the Pod spares one container": {
			given:    []string{podSecurity(restricted, "{controlName: Running as Non-root}")},
			outcomes: map[string]string{running("a"): "pass", running("a", "b"): "Deny"},
		},
		"which is the first, if images come later": {
			given:    []string{podSecurity(restricted, "{controlName: Running as Non-root}", "{controlName: Running as Non-root, images: [b]}")},
			outcomes: map[string]string{running("a", "b"): "pass", running("b", "a"): "Deny"},
		},
		"an exception exempts from its controls alone": {
			given: []string{podSecurity(baseline), exceptionTo("match: {any: [{resources: {namespaces: [dev]}}]}, podSecurity: [{controlName: Host Namespaces}]")},
			outcomes: map[string]string{
				"CREATE Pod dev {spec: {hostPID: true, containers: []}}": "pass", create + "{spec: {hostPID: true, containers: []}}": "Deny",
				"CREATE Pod dev {spec: {containers: [" + privileged + "]}}": "Deny",
			},
		},
		"but from the whole of another kind of rule": {
			given:    []string{enforcing("Pod", needsTeam), exceptionTo("match: {any: [{resources: {namespaces: [dev]}}]}, podSecurity: [{controlName: Sysctls}]")},
			outcomes: map[string]string{"CREATE Pod dev " + bare: "excepted"},
		},
		"a Pod that leaves an exception is no existing violation": {
			given: []string{podSecurity(baseline), exceptionTo("match: {any: [{resources: {selector: {matchLabels: {team: a}}}}]}")},
			outcomes: map[string]string{
				"UPDATE Pod prod {spec: {hostPID: true, containers: []}} was {metadata: {labels: {team: a}}, spec: {hostPID: true, containers: []}}": "Deny",
				"UPDATE Pod prod {spec: {hostPID: true, containers: []}}":                                                                            "pass",
			},
		},
	} {
		t.Run(name, each.test)
	}
}

func TestAnExceptionFromControlsIsNeverWidened(t *testing.T) {
	const inDev = "match: {any: [{resources: {namespaces: [dev]}}]}"
	partial := exceptionTo(inDev + ", podSecurity: [{controlName: Volume Types}]")
	whole := strings.Replace(exceptionTo(inDev), "name: e,", "name: f,", 1)
	for tag, want := range map[string]Status{"v1.15.2": Manual, "v1.18.2": Differs, "v1.19.0": Exact} {
		item := convertedOn(t, Cluster{Release: new(release.Parse(tag))}, podSecurity(baseline), partial, whole)[0]
		if item.Status != want || want != Manual && !strings.Contains(string(item.Objects[1].Manifest), `"allowedValues":["x/e"]`) {
			t.Errorf("on %s it is %s: %s\n%s", tag, item.Status, item.Reason, Conversion{Items: []Item{item}}.YAML())
		}
	}
}

func TestManyExclusionsStayWithinTheLimits(t *testing.T) {
	var exclusions []string
	for control, field := range map[string]string{
		"Capabilities": "securityContext.capabilities.add", "Host Ports": "ports[*].hostPort", "SELinux": "securityContext.seLinuxOptions.type",
		"Privileged Containers": "securityContext.privileged", "Privilege Escalation": "securityContext.allowPrivilegeEscalation",
	} {
		exclusions = append(exclusions, repeated(10, "{controlName: "+control+", images: ['example.com/aTHIS:*', 'example.com/bTHIS:*'], "+
			"restrictedField: 'spec.containers[*]."+field+"', values: ['THIS', 'true']}"))
	}
	if item := converted(t, podSecurity(restricted, exclusions...)).Items[0]; item.Status != Exact {
		t.Errorf("%s: %s", item.Status, item.Reason)
	}
}
