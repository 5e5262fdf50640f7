package convert

import (
	"fmt"
	"strings"
	"testing"

	"github.com/kytop/kytop/kube/backup"
	"github.com/kytop/kytop/kube/internal/lists"
)

// everydayRules are of the kinds that clusters have most of. Those about Pods have autogen.
func everydayRules() []string {
	inEach := func(pattern string) string {
		return fmt.Sprintf("validate: {pattern: {spec: {containers: [%s], =(initContainers): [%[1]s], =(ephemeralContainers): [%[1]s]}}}", pattern)
	}
	return []string{
		enforcing("Pod", needsTeam),
		enforcing("Pod", inEach(`{image: "registry.example.com/* | mirror.example.com/*"}`)),
		enforcing("Pod", inEach(`{=(securityContext): {=(privileged): false}}`)),
		enforcing("Pod", `validate: {pattern: {spec: {containers: [{resources: {limits: {memory: "<=2Gi"}, requests: {cpu: "?*"}}}]}}}`),
		enforcing("Pod", "validate: {anyPattern: [{spec: {securityContext: {runAsGroup: '>0'}}}, {spec: {containers: [{securityContext: {runAsGroup: '>0'}}]}}]}"),
		enforcing("Pod", dropsAll),
		enforcing("Pod", inCEL("object.spec.containers.all(c, has(c.readinessProbe))", "")),
		enforcing("Service", `validate: {pattern: {spec: {type: "!NodePort"}}}`),
		enforcing("Deployment, StatefulSet", deny("{{ request.object.spec.replicas || `1` }}", "LessThan", "2")),
		enforcing("Role, ClusterRole", deny("{{ request.object.rules[].verbs[] }}", "AnyIn", "[escalate, bind]")),
		enforcing("Ingress", `validate: {message: "{{ element.host }} is not ours.", foreach: [{list: request.object.spec.rules, pattern: {host: "*.example.com"}}]}`),
		enforcing(widget, `validate: {pattern: {spec: {(tier): gold, replicas: ">1"}}}`),
	}
}

const dropsAll = `validate: {message: Drop ALL., foreach: [{list: "request.object.spec.[initContainers, containers][]", deny: {conditions: {all: [
  {key: ALL, operator: AnyNotIn, value: "{{ element.securityContext.capabilities.drop || ` + "`[]`" + ` }}"}]}}}]}`

func benchmarkRules(b *testing.B, documents ...string) {
	entries, err := backup.Parse(strings.NewReader(strings.Join(documents, "\n---\n")))
	if err != nil {
		b.Fatal(err)
	}
	objects := lists.Map(entries, func(entry backup.Entry) Object { return Object{Ref: entry.Ref, Manifest: entry.Manifest} })
	for b.Loop() {
		conversion, err := All(objects, Cluster{})
		if err != nil || !conversion.Exact() || conversion.YAML() == "" {
			b.Fatal(err, conversion.Summary())
		}
	}
	b.ReportMetric(b.Elapsed().Seconds()*1000/float64(b.N*len(objects)), "ms/rule")
}

// BenchmarkEverydayRules has a budget of 5 ms a rule. With -cpu 1 the time includes the garbage collector's.
func BenchmarkEverydayRules(b *testing.B) {
	rules := everydayRules()
	for i := range rules {
		rules[i] = strings.Replace(rules[i], "{name: p}", fmt.Sprintf("{name: p%d}", i), 1)
	}
	benchmarkRules(b, rules...)
}

func BenchmarkPodSecurity(b *testing.B) { benchmarkRules(b, podSecurity(restricted)) }
