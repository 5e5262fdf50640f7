//go:build linux

package main

import (
	"fmt"
	"strings"
	"time"
)

const judgedPods, judgingPolicies = 10_000, 50

// Each check is written five times with another number, so that no two policies share their work. One Pod in 25 fails each.
var (
	oldChecks = []string{
		`pattern: {metadata: {labels: {team: "!none-%d & ?*"}}}`,
		`pattern: {spec: {=(initContainers): [{image: "!*:v%d"}], containers: [{=(securityContext): {=(privileged): "false"}}]}}`,
		`pattern: {spec: {containers: [{resources: {limits: {memory: "<=%dGi"}}}]}}`,
		`anyPattern: [{spec: {securityContext: {runAsUser: ">%d"}}}, {spec: {containers: [{securityContext: {runAsNonRoot: true}}]}}]`,
		`foreach: [{list: "request.object.spec.[initContainers, containers][]", deny: {conditions: {all: [
  {key: "{{ element.image }}", operator: AnyNotIn, value: ["registry.example.com/*", "mirror-%d.example.com/*"]}]}}}]`,
	}
	celChecks = []string{
		`object.metadata.?labels.?team.orValue('') != '' && object.metadata.labels.team != 'none-%d'`,
		`variables.all.all(c, !c.image.endsWith(':latest') && c.image.matches('^[a-z0-9./-]+:v[0-9.]{1,1%d}$'))`,
		`variables.all.all(c, c.?securityContext.?privileged.orValue(false) == false && c.name != 'debug-%d')`,
		`variables.all.all(c, quantity(c.resources.limits.memory).compareTo(quantity('%dGi')) <= 0)`,
		`variables.all.all(c, c.?ports.orValue([]).all(p, p.?hostPort.orValue(0) in [0, %d]))`,
	}
)

const (
	oldPolicy = `{apiVersion: kyverno.io/v1, kind: ClusterPolicy, metadata: {name: planned-%d},
  spec: {rules: [{name: check, match: {any: [{resources: {kinds: [Pod], namespaces: ["load-*"]}}]}, validate: {message: Not allowed., %s}}]}}`
	celPolicy = `{apiVersion: policies.kyverno.io/v1, kind: ValidatingPolicy, metadata: {name: planned-%d}, spec: {validationActions: [Audit],
  matchConstraints: {resourceRules: [{apiGroups: [""], apiVersions: [v1], operations: [CREATE, UPDATE], resources: [pods]}]},
  variables: [{name: all, expression: "object.spec.containers + object.spec.?initContainers.orValue([])"}],
  validations: [{message: Not allowed., expression: %q}]}}`
)

func plannedPolicies() string {
	var all []string
	for i := range judgingPolicies / 2 {
		shape, variant := i%len(oldChecks), 1+i/len(oldChecks)
		all = append(all,
			fmt.Sprintf(oldPolicy, 2*i, fmt.Sprintf(oldChecks[shape], variant)),
			fmt.Sprintf(celPolicy, 2*i+1, fmt.Sprintf(celChecks[shape], variant)))
	}
	return strings.Join(all, "\n---\n")
}

// judgedPod has no owner, so each is a workload of its own and none is spared for failing like another.
func (b *bench) judgedPod(i int) error {
	team, image, memory, hostPort, isBad := "shop", "registry.example.com/shop/proxy:v1.2", "256Mi", 0, i%25 == 0
	if isBad {
		team, image, memory, hostPort = "", "envoy:latest", "8Gi", 8443
	}
	namespace, _ := place(i / 25)
	const container = `{"name":%q,"image":%q,"ports":[{"containerPort":8443,"hostPort":%d}],"env":[{"name":"MODE","value":"live"}],` +
		`"resources":{"limits":{"memory":%q}},"securityContext":{"privileged":%t,"runAsNonRoot":%t}}`
	return b.create(`{"apiVersion":"v1","kind":"Pod","metadata":{"name":"judged-%d","namespace":%q,"labels":{"team":%q}},"spec":{"containers":[%s,%s]}}`,
		i, namespace, team,
		fmt.Sprintf(container, "app", "registry.example.com/shop/app:v3", 0, "512Mi", false, true),
		fmt.Sprintf(container, "proxy", image, hostPort, memory, isBad, !isBad))
}

func (b *bench) measureImpact() error {
	if err := b.each(0, judgedPods, b.judgedPod); err != nil {
		return err
	}
	spent, printed, err := b.command(plannedPolicies(), "policy", "impact", "-f", "-", "-o", "json", "--readonly")
	if err != nil {
		return err
	}
	if failing, want := strings.Count(printed, `"name": "judged-`), judgedPods/25*judgingPolicies; failing != want {
		return fmt.Errorf("the impact has %d failures of the generated Pods, and should have %d", failing, want)
	}
	atMost("CPU to plan 50 policies on 10,000 Pods", "%v", spent.cpu, 15*time.Second, "")
	atMost("Its peak memory", "%.0f MB", spent.megabytes, 150, "")
	return nil
}
