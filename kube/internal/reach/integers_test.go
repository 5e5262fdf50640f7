package reach_test

import (
	"strings"
	"testing"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"sigs.k8s.io/yaml"

	"github.com/kytop/kytop/kube/admission"
	"github.com/kytop/kytop/kube/internal/lists"
	"github.com/kytop/kytop/kube/internal/match"
	"github.com/kytop/kytop/kube/internal/reach"
	"github.com/kytop/kytop/kube/plan"
	"github.com/kytop/kytop/kube/policy"
)

func TestAFilterOnANumberMatchesNothingAfterAnotherRule(t *testing.T) {
	const hasSSH = "[{key: '{{ length(request.object.spec.ports[?port == `22`]) }}', operator: GreaterThan, value: 0}]"
	const forSSH = "{name: ssh, match: {resources: {kinds: [Service]}}, preconditions: " + hasSSH + ", validate: {deny: {conditions: " + hasSSH + "}}}"
	other := func(kind, action string) string {
		return "{name: other, match: {resources: {kinds: [" + kind + "]}}, validate: {failureAction: " + action + ", deny: {}}}"
	}
	service := reach.About(plan.Ref{APIVersion: "v1", Kind: "Service", Resource: "services", Namespace: "shop", Name: "web"}).With(match.Create).
		WithObject(&metav1.ObjectMeta{}, []byte(`{"spec": {"ports": [{"port": 22}]}}`))
	for rules, want := range map[string]reach.Answer{
		forSSH + ", " + other("Service", "Audit"):   reach.Yes,
		other("Secret", "Audit") + ", " + forSSH:    reach.Yes,
		other("Service", "Audit") + ", " + forSSH:   reach.No,
		other("Service", "Enforce") + ", " + forSSH: reach.Maybe,
	} {
		raw, err := yaml.YAMLToJSON([]byte("{metadata: {name: p}, spec: {rules: [" + rules + "]}}"))
		if err != nil {
			t.Fatal(err)
		}
		p, err := policy.Decode(plan.Ref{APIVersion: "kyverno.io/v1", Kind: "ClusterPolicy"}, raw)
		if err != nil {
			t.Fatal(err)
		}
		rule := lists.Find(p.Rules, func(rule policy.Rule) bool { return rule.Name == "ssh" })
		if misread := reach.MisreadsNumbers(p, rule, service); strings.Contains(misread, "passes the object") != (want != reach.Yes) {
			t.Errorf("%s: its deny is said to be misread as %q", rules, misread)
		}
		route := reach.Route{Carriers: func() []admission.Webhook { return nil }, Assumed: true}
		got := reach.Admission{Config: &admission.Config{}}.Reaches(p, rule, route, service)
		if got.Answer != want || want != reach.Yes && !strings.Contains(got.Reason, "rule other") {
			t.Errorf("%s: got %+v", rules, got)
		}
	}
}
