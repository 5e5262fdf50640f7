package convert

import (
	"bytes"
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
		enforcing("Pod", `validate: {pattern: {metadata: {labels: {team777: "?*"}}}}`),
		enforcing("Pod", inEach(`{image: "registry.example.com/* | mirror777.example.com/*"}`)),
		enforcing("Pod", inEach(`{=(securityContext): {=(privileged): false, =(runAsUser): "!777"}}`)),
		enforcing("Pod", `validate: {pattern: {spec: {containers: [{resources: {limits: {memory: "<=777Mi"}, requests: {cpu: "?*"}}}]}}}`),
		enforcing("Pod", "validate: {anyPattern: [{spec: {securityContext: {runAsGroup: '>777'}}}, {spec: {containers: [{securityContext: {runAsGroup: '>0'}}]}}]}"),
		enforcing("Pod", strings.Replace(dropsAll, "key: ALL", "key: CAP_777", 1)),
		enforcing("Pod", inCEL("object.spec.containers.all(c, has(c.readinessProbe) || c.name == 'a777')", "")),
		enforcing("Service", `validate: {pattern: {spec: {type: "!NodePort", =(externalName): "a777.*"}}}`),
		enforcing("Deployment, StatefulSet", deny("{{ request.object.spec.replicas || `1` }}", "LessThan", "777")),
		enforcing("Role, ClusterRole", deny("{{ request.object.rules[].verbs[] }}", "AnyIn", "[escalate, bind777]")),
		enforcing("Ingress", `validate: {message: "{{ element.host }} is not ours.", foreach: [{list: request.object.spec.rules, pattern: {host: "*.a777.example.com"}}]}`),
		enforcing(widget, `validate: {pattern: {spec: {(tier): gold, replicas: ">777"}}}`),
	}
}

const dropsAll = `validate: {message: Drop ALL., foreach: [{list: "request.object.spec.[initContainers, containers][]", deny: {conditions: {all: [
  {key: ALL, operator: AnyNotIn, value: "{{ element.securityContext.capabilities.drop || ` + "`[]`" + ` }}"}]}}}]}`

// benchmarkRules puts another number for 777 in each round, as the compiler remembers the expressions that it has seen.
func benchmarkRules(b *testing.B, documents ...string) {
	entries, err := backup.Parse(strings.NewReader(strings.Join(documents, "\n---\n")))
	if err != nil {
		b.Fatal(err)
	}
	round := 0
	for b.Loop() {
		round++
		objects := lists.Map(entries, func(entry backup.Entry) Object {
			return Object{Ref: entry.Ref, Manifest: bytes.ReplaceAll(entry.Manifest, []byte("777"), fmt.Append(nil, round))}
		})
		conversion, err := All(objects, Cluster{})
		if err != nil || !conversion.Exact() || conversion.YAML() == "" {
			b.Fatal(err, conversion.Summary())
		}
	}
	b.ReportMetric(b.Elapsed().Seconds()*1000/float64(b.N*len(entries)), "ms/rule")
}

// BenchmarkEverydayRules has a budget of 5 ms a rule. With -cpu 1 the time includes the garbage collector's.
func BenchmarkEverydayRules(b *testing.B) {
	rules := everydayRules()
	for i := range rules {
		rules[i] = strings.Replace(rules[i], "{name: p}", fmt.Sprintf("{name: p%d}", i), 1)
	}
	benchmarkRules(b, rules...)
}

func BenchmarkPodSecurity(b *testing.B) {
	benchmarkRules(b, podSecurity(restricted, "{controlName: Host Ports, images: [a777]}"))
}
