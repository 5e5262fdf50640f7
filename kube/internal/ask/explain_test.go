package ask_test

import (
	"fmt"
	"testing"

	"github.com/kytop/kytop/kube"
	f "github.com/kytop/kytop/kube/internal/fixture"
)

func TestExplain(t *testing.T) {
	rule := func(field, value string) f.Change { return f.Set(f.Team, "/spec/rules/0/"+field, value) }
	admins := f.Create(`{apiVersion: rbac.authorization.k8s.io/v1, kind: RoleBinding, metadata: {name: b, namespace: payments},
  roleRef: {kind: ClusterRole, name: admin}, subjects: [{kind: User, name: ana}]}`)
	notAdmins := rule("exclude", "{any: [{clusterRoles: [admin]}]}")
	excepted := f.Exception("policy-exceptions", "autogen-check", "kinds: [Deployment]")
	for name, each := range map[string]struct {
		given    f.Given
		question kube.Question
		says     []string
	}{
		"autogen, with the last result": {given: f.Given{f.Result(web, "autogen-check", "fail", 0)}, says: []string{"yes Enforce fail"}},
		"a namespace label": {
			given: f.Given{rule("match/any/0/resources/namespaceSelector", "{matchLabels: {tier: test}}")},
			says:  []string{"no ", "namespace payments lacks the label tier=test"},
		},
		"an exception": {
			given: f.Given{excepted, f.Merge("polex policy-exceptions/allowed", "{metadata: {labels: {cleanup.kyverno.io/ttl: 2h}}}")},
			says:  []string{"no ", "excepted by policy-exceptions/allowed until 14:00 UTC"},
		},
		"an exception that Kyverno ignores": {
			given: f.Given{f.Exception("payments", "autogen-check", "kinds: [Deployment]")}, says: []string{"yes "},
		},
		"an exception that leaves the Pods out": {given: f.Given{excepted}, says: []string{"no ", "only Pods: [team]"}},
		"those Pods": {
			given: f.Given{excepted}, question: kube.Question{Pods: true}, says: []string{"yes ", "replicaset-controller"},
		},
		"an excluded group": {
			question: kube.Question{User: "node-1", Groups: []string{"system:nodes"}}, says: []string{"no ", "excludeGroups system:nodes"},
		},
		"a role that the user holds": {given: f.Given{notAdmins, admins}, question: kube.Question{User: "ana"}, says: []string{"no "}},
		"a role that another holds":  {given: f.Given{notAdmins, admins}, says: []string{"yes "}},
		"unreadable roles":           {given: f.Given{notAdmins, f.Forbid("rolebindings")}, says: []string{"unknown ", "cannot be listed"}},
		"a DELETE":                   {question: kube.Question{Operation: "DELETE"}, says: []string{"no "}},
		"an API call": {
			given: f.Given{rule("context", "[{name: n1, apiCall: {}}]"), rule("preconditions", `[{key: "{{n1}}", operator: Equals, value: 1}]`)},
			says:  []string{"unknown ", "an API call"},
		},
		"an outage":             {given: f.Given{f.Down}, says: []string{"unknown ", "cannot be called"}},
		"a new policy":          {given: f.Given{f.Unset(f.Team, "/status")}, says: []string{"unknown ", "yet to load"}},
		"no webhooks":           {given: f.Given{f.Remove(f.ValidatingHooks)}, says: []string{"no ", "no webhook"}},
		"unreadable exceptions": {given: f.Given{f.Forbid("policyexceptions")}, says: []string{"unknown ", "!problems: []"}},
		"unreadable reports":    {given: f.Given{f.Forbid("policyreports")}, says: []string{"yes Enforce unknown", "!problems: []"}},
		"a missing object":      {given: f.Given{f.Remove(web)}, says: []string{"was not found"}},
		"one that was refused":  {given: f.Given{f.Remove(web), f.Denied(web, "autogen-check")}, says: []string{"yes ", "never created"}},
	} {
		given := f.Given{f.Enforces, f.Object(web, ""), f.Merge(web, "{spec: {template: {spec: {containers: []}}}}")}
		f.Run(t, name, append(given, each.given...), func(t *testing.T, c *f.Cluster) {
			each.question.Object = c.Ref(web)
			answer, err := c.Read().Explain(t.Context(), each.question)
			said := fmt.Sprintf("%v by %s, only Pods: %v, problems: %v, %v", err, answer.User, answer.OnlyPods, answer.Problems, answer.Caveats)
			for _, rule := range answer.Rules {
				said += fmt.Sprintf("\n%s %s %s: %s", rule.Applies, rule.Mode, rule.Result, rule.Reason)
			}
			if err == nil {
				each.says[0] = "\n" + each.says[0]
			}
			f.Says(t, said, each.says...)
		})
	}
}
