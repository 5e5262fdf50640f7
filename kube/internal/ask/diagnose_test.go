package ask_test

import (
	"fmt"
	"strings"
	"testing"
	"time"

	"github.com/kytop/kytop/kube"
	"github.com/kytop/kytop/kube/internal/field"
	f "github.com/kytop/kytop/kube/internal/fixture"
	"github.com/kytop/kytop/kube/unstable"
)

const (
	web        = "deployments payments/web"
	containers = "{containers: [{name: app}, {name: proxy, securityContext: {privileged: %t}}]}"
)

func unprivileged(mode string) f.Change {
	return f.Rule("Pod", `validate: {failureAction: `+mode+`, pattern: {spec: {containers: [{=(securityContext): {=(privileged): false}}]}}}`)
}

func template(privileged bool) f.Change {
	return f.Merge(web, "{spec: {template: {spec: "+containers+"}}}", privileged)
}

func TestDiagnose(t *testing.T) {
	const (
		fault = "containers[proxy].securityContext.privileged is true"
		patch = `kubectl --context=test patch deployments.apps/web -n payments --type=json -p '[{"op":"test","path":"/spec/template/spec/containers/1/name","value":"proxy"},` +
			`{"op":"add","path":"/spec/template/spec/containers/1/securityContext/privileged","value":false}]'`
	)
	reported := f.Result(web, "autogen-check", "fail", time.Minute)
	written := f.Merge(web, `{metadata: {managedFields: [{manager: kubectl, time: %q}]}}`, f.Ago(time.Second))
	pod := func(metadata string) f.Change {
		return f.All(f.Object("pods payments/p", metadata), f.Merge("pods payments/p", "{spec: "+containers+"}", true), f.Result("pods payments/p", "check", "fail", 0))
	}
	ownedPod := f.All(pod("ownerReferences: [{apiVersion: apps/v1, kind: ReplicaSet, name: web-1, controller: true, uid: u}]"),
		f.Object("replicasets payments/web-1", "ownerReferences: [{apiVersion: apps/v1, kind: Deployment, name: web, controller: true, uid: u}]"))
	for name, each := range map[string]struct {
		given f.Given
		says  []string
	}{
		"a workload":                 {given: f.Given{reported}, says: []string{"fail: " + fault, patch}},
		"only its Pod is reported":   {given: f.Given{ownedPod}, says: []string{fault, patch}},
		"a Pod of an older template": {given: f.Given{ownedPod, template(false)}, says: []string{fault, "template of Deployment payments/web passes", "!kubectl"}},
		"a bare Pod":                 {given: f.Given{pod("")}, says: []string{"kubectl patch --local -f p.yaml", "create it anew"}},
		"changed since":              {given: f.Given{reported, template(false), written}, says: []string{"mended: ", "!seems", "!kubectl"}},
		"no change on record":        {given: f.Given{reported, template(false)}, says: []string{"seems mended"}},
		"managed by Helm": {
			given: f.Given{reported, f.Merge(web, "{metadata: {labels: {app.kubernetes.io/managed-by: Helm}, annotations: {meta.helm.sh/release-name: shop}}}")},
			says:  []string{patch, "may revert a patch"},
		},
		"unreadable": {given: f.Given{reported, f.Forbid("deployments/web")}, says: []string{"unknown: ", "get deployments", "!kubectl"}},
	} {
		f.Run(t, name, append(f.Given{unprivileged("Audit"), f.Object(web, ""), template(true)}, each.given...), func(t *testing.T, c *f.Cluster) {
			session := c.Read()
			found := session.Diagnose(t.Context(), session.Snapshot().Reports.Faults)[0]
			f.Says(t, fmt.Sprintf("%s: %s%s\n%s\n%s", found.Standing, field.Sentence(found.Fields, 3), found.Reason, found.Command, found.Notes), each.says...)
		})
	}
}

func TestExplainNamesTheFieldsUnlessKyvernoHasPassedTheObject(t *testing.T) {
	for result, want := range map[string]string{"": "fail 1", "fail": "fail 1", "pass": "pass 0"} {
		given := f.Given{unprivileged("Audit"), f.Object(web, ""), template(true)}
		if result != "" {
			given = append(given, f.Result(web, "autogen-check", result, 0))
		}
		f.Run(t, result, given, func(t *testing.T, c *f.Cluster) {
			answer, err := c.Read().Explain(t.Context(), kube.Question{Object: c.Ref(web)})
			if got := fmt.Sprint(answer.Rules[0].Standing, " ", len(answer.Rules[0].Fields)); err != nil || got != want {
				t.Errorf("got %s, %v", got, err)
			}
		})
	}
}

func TestTryJudgesWhatWouldBeStored(t *testing.T) {
	const (
		manifest = "{apiVersion: v1, kind: Pod, metadata: {name: p, namespace: %s}, spec: {containers: [{name: app, image: app}]}}"
		addsTeam = `{"metadata":{"labels":{"team":"a"}}}`
		mutator  = `{apiVersion: kyverno.io/v1, kind: ClusterPolicy, metadata: {name: %s, creationTimestamp: %q}, status: {conditions: [{type: Ready, status: "True"}]},
  spec: {rules: [{name: add, match: {any: [{resources: {kinds: [Pod]}}]}, mutate: {patchStrategicMerge: {metadata: {labels: {+(team): a}}}}}]}}`
	)
	mutated := f.MutateWhile(f.Team, "/kind", "ClusterPolicy", "/pods", addsTeam)
	adder := func(name string) f.Change { return f.Create(mutator, name, f.Ago(time.Hour)) }
	for name, each := range map[string]struct {
		given     f.Given
		namespace string
		says      []string
	}{
		"Audit":                  {namespace: "payments", says: []string{"violates team check: metadata.labels.team is missing"}},
		"an excluded namespace":  {namespace: "kube-system", says: []string{"!violates", "!unjudged"}},
		"an exception":           {given: f.Given{f.Exception("policy-exceptions", "check", "kinds: [Pod]")}, namespace: "payments", says: []string{"!violates"}},
		"a mutation that mends":  {given: f.Given{mutated, adder("adder")}, namespace: "payments", says: []string{"!violates", "mutated by adder"}},
		"one of no known policy": {given: f.Given{mutated}, namespace: "payments", says: []string{"mutated by unknown"}},
		"one of either of two":   {given: f.Given{mutated, adder("one"), adder("two")}, namespace: "payments", says: []string{"mutated by unknown"}},
		"unreadable exceptions":  {given: f.Given{f.Forbid("policyexceptions")}, namespace: "payments", says: []string{"unjudged team", "!violates"}},
		"a rule that calls out":  {given: f.Given{f.NeedsRegistry}, namespace: "payments", says: []string{"unjudged team", "!violates"}},
	} {
		f.Run(t, name, append(f.Given{f.Audits}, each.given...), func(t *testing.T, c *f.Cluster) {
			read, _ := unstable.ReadObjects([]string{"-"}, strings.NewReader(fmt.Sprintf(manifest, each.namespace)))
			trial, err := c.Read().Try(t.Context(), read.Entries)
			if err != nil {
				t.Fatal(err)
			}
			attempt := trial.Attempts[0]
			said := string(attempt.Outcome())
			for _, v := range attempt.Violations {
				said += fmt.Sprintf("\nviolates %s %s: %s", v.Policy, v.Rule, field.Sentence(v.Fields, 3))
			}
			for _, v := range attempt.Unjudged {
				said += "\nunjudged " + v.Policy
			}
			for _, mutation := range attempt.Mutations {
				said += "\nmutated by " + mutation.Policy
			}
			f.Says(t, said, append(each.says, "admitted")...)
		})
	}
}
