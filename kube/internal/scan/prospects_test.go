package scan_test

import (
	"fmt"
	"strings"
	"testing"

	"github.com/kytop/kytop/kube/internal/field"
	f "github.com/kytop/kytop/kube/internal/fixture"
	"github.com/kytop/kytop/kube/unstable"
)

func workload(key, labels string) f.Change {
	return f.All(f.Object("deployments "+key, ""), f.Merge("deployments "+key, "{spec: {template: {metadata: {labels: {%s}}, spec: {containers: []}}}}", labels))
}

// wanting is the policy team, with the fields of its one rule.
func wanting(fields string) string {
	return `{apiVersion: kyverno.io/v1, kind: ClusterPolicy, metadata: {name: team},
  spec: {rules: [{name: check, match: {any: [{resources: {kinds: [Pod]}}]}, ` + fields + `}]}}`
}

func labelled(mode, label string) string {
	return wanting(`validate: {failureAction: ` + mode + `, pattern: {metadata: {labels: {` + label + `: "?*"}}}}`)
}

func TestPropose(t *testing.T) {
	const exception = `{apiVersion: kyverno.io/v2, kind: PolicyException, metadata: {name: e, namespace: %s},
  spec: {exceptions: [{policyName: team, ruleNames: ["*"]}], match: {any: [{resources: {kinds: [Deployment, Pod], names: ["bare*"]}}]}}}`
	owned := func(object, kind, owner string) f.Change {
		return f.Object(object, "ownerReferences: [{apiVersion: apps/v1, kind: "+kind+", name: "+owner+", controller: true, uid: u}]")
	}
	fromConfigMap := wanting(`context: [{name: c, configMap: {name: allowed, namespace: default}}],
  validate: {deny: {conditions: {all: [{key: "{{ request.object.metadata.labels.team || '' }}", operator: NotEquals, value: "{{ c.data.team }}"}]}}}`)
	allowed := f.Create(`{apiVersion: v1, kind: ConfigMap, metadata: {name: allowed, namespace: default}, data: {team: a}}`)
	for name, each := range map[string]struct {
		given f.Given
		file  string
		says  []string
	}{
		"a new policy": {
			file: labelled("Audit", "team"),
			says: []string{"team: 2 workloads newly fail.", "new Deployment payments/bare pods: spec.template.metadata.labels.team is missing", "!refused"},
		},
		"an edited one": {
			given: f.Given{f.Audits}, file: labelled("Audit", "owner"),
			says: []string{"1 workload newly fails, 1 no longer does, 1 as before", "new Deployment payments/teamed", "fixed Deployment payments/owned", "same Deployment payments/bare"},
		},
		"only the mode":      {given: f.Given{f.Audits}, file: labelled("Enforce", "team"), says: []string{"0 workloads newly fail", "2 as before. 2 workloads"}},
		"what is excluded":   {given: f.Given{workload("kube-system/dns", ""), workload("monitoring/graphs", "")}, file: labelled("Audit", "team"), says: []string{"2 workloads newly", "!dns", "!graphs"}},
		"what is excepted":   {given: f.Given{f.Create(exception, "policy-exceptions")}, file: labelled("Audit", "team"), says: []string{"1 workload newly", "!bare"}},
		"a new exception":    {given: f.Given{f.Audits}, file: fmt.Sprintf(exception, "policy-exceptions"), says: []string{"fixed Deployment payments/bare"}},
		"an ignored one":     {given: f.Given{f.Audits}, file: fmt.Sprintf(exception, "payments"), says: []string{"same Deployment payments/bare", "would not apply"}},
		"a ConfigMap":        {given: f.Given{allowed}, file: fromConfigMap, says: []string{"2 workloads newly fail.", "with your rights"}},
		"one that is barred": {given: f.Given{allowed, f.Forbid("configmaps/allowed")}, file: fromConfigMap, says: []string{"team: unknown: 3 workloads cannot be judged"}},
		"a barred type":      {given: f.Given{f.Forbid("daemonsets")}, file: labelled("Audit", "team"), says: []string{"so far 2 workloads", "The rest is unknown: daemonsets"}},
		"a rule on updates": {
			file: strings.Replace(labelled("Audit", "team"), "kinds: [Pod]", "kinds: [Pod], operations: [UPDATE]", 1), says: []string{"team: unknown", "!no workload"},
		},
		"a Pod counts for its workload": {
			given: f.Given{owned("replicasets payments/teamed-1", "Deployment", "teamed"), owned("pods payments/teamed-1-a", "ReplicaSet", "teamed-1")},
			file:  labelled("Audit", "team"), says: []string{"new Deployment payments/teamed pods: metadata.labels.team is missing", "!teamed-1"},
		},
		"an old revision counts for nothing": {
			given: f.Given{owned("replicasets payments/teamed-1", "Deployment", "teamed"), f.Merge("replicasets payments/teamed-1", "{spec: {replicas: 0}}")},
			file:  labelled("Audit", "team"), says: []string{"2 workloads newly", "!teamed"},
		},
		"Kyverno's report has the last word": {
			given: f.Given{f.Audits, f.Result("deployments payments/teamed", "autogen-check", "fail", 0)}, file: labelled("Enforce", "team"),
			says: []string{"same Deployment payments/teamed", "disagrees with Kyverno's report"},
		},
		"no policy":      {file: "{apiVersion: v1, kind: ConfigMap, metadata: {name: c}}", says: []string{"there is no policy"}},
		"one twice":      {file: labelled("Audit", "a") + "\n---\n" + labelled("Audit", "b"), says: []string{"already"}},
		"a mistyped key": {file: wanting("validate: {patern: {}}"), says: []string{"patern"}},
	} {
		given := f.Given{workload("payments/bare", ""), workload("payments/teamed", "team: a"), workload("payments/owned", "owner: b")}
		f.Run(t, name, append(given, each.given...), func(t *testing.T, c *f.Cluster) { f.Says(t, proposed(t, c, each.file), each.says...) })
	}
}

func proposed(t *testing.T, c *f.Cluster, file string) string {
	read, err := unstable.ReadObjects([]string{"-"}, strings.NewReader(file))
	if err != nil {
		return err.Error()
	}
	outlook, err := c.Read().Propose(t.Context(), read.Entries, nil)
	said := fmt.Sprint(err, outlook.Caveats)
	for _, prospect := range outlook.Prospects {
		said += "\n" + prospect.Headline()
		for _, each := range prospect.Affected {
			said += fmt.Sprintf("\n%s %s %s: %s", each.Shift, each.Workload, each.Effect, field.Sentence(each.Fields, 3))
		}
	}
	return said
}

func TestNoSecretIsReadForAPolicy(t *testing.T) {
	const file = `{apiVersion: policies.kyverno.io/v1, kind: ValidatingPolicy, metadata: {name: peek}, spec: {
  matchConstraints: {resourceRules: [{apiGroups: [apps], apiVersions: [v1], operations: [CREATE], resources: [deployments]}]},
  validations: [{expression: "resource.Get('v1', '%s', 'payments', '%s').metadata.name == ''"}]}}`
	f.Run(t, "by any name", f.Given{workload("payments/web", ""), f.Object("secrets payments/key", "")}, func(t *testing.T, c *f.Cluster) {
		for resource, name := range map[string]string{"secrets": "key", "Secrets": "key", "configmaps": "../secrets/key", "pods/log": "web"} {
			f.Says(t, proposed(t, c, fmt.Sprintf(file, resource, name)), "peek: unknown", "!with your rights")
		}
	})
}
