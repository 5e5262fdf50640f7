package convert

import (
	"slices"
	"strings"

	c "github.com/kytop/kytop/kube/internal/celtree"
	"github.com/kytop/kytop/kube/internal/lists"
	"github.com/kytop/kytop/kube/internal/release"
	"github.com/kytop/kytop/kube/internal/shape"
)

// control is one of the Pod Security Standards, under the name by which an exclusion knows it.
type control struct {
	name                   string
	restrictedOnly         bool
	asks, asksIfRestricted string
	holds                  func(podJudge) *c.Expr
}

// controls follow Kyverno's fork of pod-security-admission. Kyverno applies a control even to versions from before it was introduced.
var controls = []control{
	{name: "HostProcess", asks: "securityContext.windowsOptions.hostProcess must not be true", holds: func(j podJudge) *c.Expr {
		return j.everywhere(notTrue("securityContext.windowsOptions.hostProcess"))
	}},
	{name: "Host Namespaces", asks: "spec.hostNetwork, spec.hostPID and spec.hostIPC must not be true", holds: func(j podJudge) *c.Expr {
		return j.inSpec(notTrue("hostNetwork"), notTrue("hostPID"), notTrue("hostIPC"))
	}},
	{name: "Privileged Containers", asks: "no container's securityContext.privileged may be true", holds: func(j podJudge) *c.Expr {
		return j.inContainers(notTrue("securityContext.privileged"))
	}},
	{
		name: "Capabilities", asks: "a container's securityContext.capabilities may add only the default ones", holds: podJudge.capabilities,
		asksIfRestricted: "each container's securityContext.capabilities must drop ALL, and may add only NET_BIND_SERVICE",
	},
	{name: "HostPath Volumes", asks: "spec.volumes must have no hostPath", holds: func(j podJudge) *c.Expr {
		listed := func(v value, patterns []string) *c.Expr { return textListed(v.field("path"), patterns) }
		return j.inSpec(restriction{field: "volumes[*].hostPath", allows: func(v value) *c.Expr { return c.Not(v.present) }, listed: listed})
	}},
	{name: "Host Ports", asks: "no container's ports may have a hostPort", holds: func(j podJudge) *c.Expr {
		isUnset := func(v value) *c.Expr { return c.Equal(v.orZero(), c.Number(0)) }
		return j.inContainers(restriction{field: "ports[*].hostPort", allows: isUnset, listed: textListed})
	}},
	{name: "Host Probes / Lifecycle Hooks", asks: "no container's probes or lifecycle hooks may name a host", holds: podJudge.hostProbes},
	{
		name: "AppArmor", holds: podJudge.appArmor,
		asks: "securityContext.appArmorProfile.type and the AppArmor annotations may name only the default profile or a local one",
	},
	{name: "SELinux", asks: "securityContext.seLinuxOptions may have only a container type, and no user or role", holds: podJudge.seLinux},
	{name: "/proc Mount Type", asks: "a container's securityContext.procMount may only be Default", holds: func(j podJudge) *c.Expr {
		return j.inContainers(oneOf("securityContext.procMount", "Default"))
	}},
	{
		name: "Seccomp", asks: "securityContext.seccompProfile.type may only be RuntimeDefault or Localhost", holds: podJudge.seccomp,
		asksIfRestricted: "securityContext.seccompProfile.type must be RuntimeDefault or Localhost, in the Pod or in each container",
	},
	{name: "Sysctls", asks: "spec.securityContext.sysctls may have only the safe ones", holds: podJudge.sysctls},
	{name: "Volume Types", restrictedOnly: true, asks: "spec.volumes may have only the permitted types", holds: podJudge.volumeTypes},
	{
		name: "Privilege Escalation", restrictedOnly: true, holds: podJudge.privilegeEscalation,
		asks: "each container's securityContext.allowPrivilegeEscalation must be false",
	},
	{
		name: "Running as Non-root", restrictedOnly: true, holds: podJudge.nonRoot,
		asks: "securityContext.runAsNonRoot must be true, in the Pod or in each container, and nowhere false",
	},
	{name: "Running as Non-root user", restrictedOnly: true, asks: "securityContext.runAsUser must not be 0", holds: func(j podJudge) *c.Expr {
		isNotRoot := func(v value) *c.Expr { return c.Compare(orElse(v, c.Number(1)), "!=", c.Number(0)) }
		return j.everywhere(restriction{field: "securityContext.runAsUser", allows: isNotRoot, listed: only("0")})
	}},
}

var (
	defaultCapabilities = strings.Fields(`AUDIT_WRITE CHOWN DAC_OVERRIDE FOWNER FSETID KILL MKNOD NET_BIND_SERVICE SETFCAP SETGID SETPCAP
		SETUID SYS_CHROOT`)
	// safeSysctls are listed by the version from which they are.
	safeSysctls = []struct {
		minor int
		names string
	}{
		{0, "kernel.shm_rmid_forced net.ipv4.ip_local_port_range net.ipv4.ip_unprivileged_port_start"},
		{0, "net.ipv4.ping_group_range net.ipv4.tcp_syncookies"},
		{27, "net.ipv4.ip_local_reserved_ports"},
		{29, "net.ipv4.tcp_fin_timeout net.ipv4.tcp_keepalive_intvl net.ipv4.tcp_keepalive_probes net.ipv4.tcp_keepalive_time"},
		{32, "net.ipv4.tcp_rmem net.ipv4.tcp_wmem"},
	}
	permittedVolumes = strings.Fields("configMap csi downwardAPI emptyDir ephemeral persistentVolumeClaim projected secret")
)

func (j podJudge) capabilities() *c.Expr {
	adding := func(allowed ...string) restriction {
		each := func(added value, patterns []string) *c.Expr {
			return j.all(added, func(one value) *c.Expr { return c.Or(c.In(one.cel, c.Texts(allowed)), anyWildcard(patterns, one)) })
		}
		return restriction{field: "securityContext.capabilities.add", allows: func(v value) *c.Expr { return each(v, nil) }, listed: each}
	}
	j.needsImages()
	loose := j.inContainers(adding(defaultCapabilities...))
	if !j.restricted {
		return loose
	}
	dropping := restriction{
		field:  "securityContext.capabilities.drop",
		allows: func(v value) *c.Expr { return c.In(c.Text("ALL"), v.orZero()) },
		listed: func(dropped value, patterns []string) *c.Expr {
			return j.all(dropped, func(one value) *c.Expr { return anyWildcard(patterns, one) })
		},
	}
	// What passes the strict test passes the loose one too.
	return c.If(j.onLinux(c.False), loose, j.inContainers(dropping, adding("NET_BIND_SERVICE")))
}

// hostProbes has no name in Kyverno, so nothing can exclude it.
func (j podJudge) hostProbes() *c.Expr {
	if j.hasOlderStandards() {
		return c.True
	}
	return j.all(j.containers(), func(container value) *c.Expr {
		var handlers []*c.Expr
		for _, path := range strings.Fields("livenessProbe readinessProbe startupProbe lifecycle.postStart lifecycle.preStop") {
			handlers = append(handlers, valueAt(container, path).orZero())
		}
		list := nonNull(shape.ListOf(container.Field("livenessProbe")), c.List(handlers...))
		list.name = "handlers"
		return j.all(list, func(handler value) *c.Expr {
			isLocal := func(path string) *c.Expr { return c.Equal(valueAt(handler, path).orZero(), c.Text("")) }
			return c.And(isLocal("httpGet.host"), isLocal("tcpSocket.host"))
		})
	})
}

func (j podJudge) hasOlderStandards() bool {
	if j.release.Unsure(release.KnowsOlderPodSecurity) {
		j.differs("The new policy refuses a host in a probe and admits an image volume, and %s.", j.release.Says(release.KnowsOlderPodSecurity))
	}
	return j.release.Does(release.KnowsOlderPodSecurity)
}

func (j podJudge) seLinux() *c.Expr {
	const options, hasEngine = "securityContext.seLinuxOptions.", 31
	types := []string{"", "container_t", "container_init_t", "container_kvm_t"}
	if j.minor >= hasEngine {
		types = append(types, "container_engine_t")
	}
	return j.everywhere(oneOf(options+"type", types...), oneOf(options+"user", ""), oneOf(options+"role", ""))
}

func (j podJudge) sysctls() *c.Expr {
	var safe []string
	for _, each := range safeSysctls {
		if j.minor >= each.minor {
			safe = append(safe, strings.Fields(each.names)...)
		}
	}
	isSafe := func(v value) *c.Expr { return c.In(v.orZero(), c.Texts(safe)) }
	return j.inSpec(restriction{field: "securityContext.sysctls[*].name", allows: isSafe, listed: textListed})
}

// volumeTypes goes by an exclusion's field alone, as Kyverno compares no values here.
func (j podJudge) volumeTypes() *c.Expr {
	permitted := slices.Clone(permittedVolumes)
	if !j.hasOlderStandards() {
		permitted = append(permitted, "image")
	}
	return j.all(valueAt(j.pod, "spec.volumes"), func(volume value) *c.Expr {
		tests := lists.Map(permitted, func(kind string) *c.Expr { return volume.field(kind).present })
		for _, e := range j.exclusions {
			kind, isVolume := strings.CutPrefix(e.RestrictedField, "spec.volumes[*].")
			isKind := c.And(c.Bool(isVolume && volume.Field(kind).Type == shape.Map), volume.field(kind).present)
			tests = append(tests, c.And(e.inForce(), c.Bool(len(e.Images) == 0), c.Or(c.Bool(e.RestrictedField == ""), isKind)))
		}
		return c.Or(tests...)
	})
}

func (j podJudge) privilegeEscalation() *c.Expr {
	j.needsImages()
	// Kyverno has no value to compare for a container without a securityContext, and "nil" for one that only lacks the field.
	listed := func(context value, patterns []string) *c.Expr {
		isSet := context.field("allowPrivilegeEscalation").present
		return c.Or(c.Not(context.present), c.If(isSet, only("true")(context, patterns), only("nil")(context, patterns)))
	}
	isOff := func(context value) *c.Expr { return c.Not(orElse(context.field("allowPrivilegeEscalation"), c.True)) }
	return j.onLinux(j.inContainers(restriction{field: "securityContext", below: ".allowPrivilegeEscalation", allows: isOff, listed: listed}))
}
