package rewrite

import "testing"

func TestWhatStillCountsOnAnOldPolicyIsNamedOnEachRun(t *testing.T) {
	object := func(spec string) string {
		return "apiVersion: example.com/v1\nkind: Thing\nmetadata: {name: t}\nspec: " + spec
	}
	test := func(name string) string { return "policies: [../p.yaml]\nresults:\n- {policy: " + name + ", rule: r0}" }
	const (
		kind = "this names the kind ClusterPolicy"
		one  = "this names ClusterPolicy one, which is converted"
	)
	for _, c := range []struct{ path, text, want string }{
		{path: "t.yaml", text: object("{healthChecks: [{apiVersion: kyverno.io/v1, kind: ClusterPolicy, name: one}]}"), want: "t.yaml:4: " + one},
		{path: "t.yaml", text: object("{healthChecks: [{apiVersion: kyverno.io/v1, kind: ClusterPolicy, name: hard}]}")},
		{path: "t.yaml", text: object("{ignoreDifferences: [{group: kyverno.io, kind: ClusterPolicy}]}"), want: kind},
		{path: "t.yaml", text: object("{ignoreDifferences: [{group: example.com, kind: ClusterPolicy}]}")},
		{path: "t.yaml", text: object("{rules: [{apiGroups: [kyverno.io], resources: [clusterpolicies]}]}"), want: kind},
		{path: "t.yaml", text: object("{rules: [{apiGroups: [kyverno.io], resources: [clusterpolicies, validatingpolicies]}]}")},
		{path: "t.yaml", text: object("{patches: [{target: {kind: ValidatingPolicy}}], ignore: [{kind: ClusterPolicy}]}"), want: kind},
		{path: "t.yaml", text: object("{kinds: [ClusterPolicy]}"), want: kind},
		{path: "t.yaml", text: object("{kinds: [CleanupPolicy], description: ClusterPolicy} # ClusterPolicy")},
		{path: "t.yaml", text: object("{patches: [{patch: " + enforce + "}]}"), want: "sets the mode of an old policy"},
		{path: "unused.yaml", text: mergeOf("one", "Enforce"), want: one},
		{path: prod, text: patches + "- {target: {kind: ClusterPolicy, name: own}, patch: " + enforce + "}", want: "ClusterPolicy own, which"},
		{path: "base/.kyverno-test/kyverno-test.yaml", text: test("two"),
			want: "kyverno-test.yaml:3: this test expects results from the rules of two"},
		{path: "base/.kyverno-test/kyverno-test.yaml", text: test("hard")},
		{path: "chart.yaml", text: "{{- if .Values.on }}\n" + policyOf("t", check), want: "render it with helm template"},
		{path: "values.yaml", text: "extra:\n" + asItem(policyOf("t", check), ""), want: "a policy inside values"},
	} {
		after, first := withBase(repo{c.path: c.text}).settled(t)
		_, second := after.settled(t)
		if expect(t, second, first); c.want == "" {
			expect(t, first, "[]")
		}
		says(t, first, c.want)
	}
}

func TestAVariableThatFluxSubstitutesIsMinded(t *testing.T) {
	withName := func(pattern string) repo {
		return repo{"p.yaml": policyOf("p", `validate: {pattern: {metadata: {name: "`+pattern+`"}}}`)}
	}
	after, tasks := withName("${TEAM}").settled(t)
	says(t, after.objects(t, "p.yaml")+tasks, "p[", "${TEAM}, which is now plain text")
	after, tasks = withName("?${TEAM}?*x").settled(t)
	says(t, after.objects(t, "p.yaml")+tasks, "*p[", "would not be substituted")
}
