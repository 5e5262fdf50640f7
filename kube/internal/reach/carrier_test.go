package reach

import (
	"testing"

	"github.com/kytop/kytop/kube/admission"
	"github.com/kytop/kytop/kube/plan"
	"github.com/kytop/kytop/kube/policy"
)

func TestAWebhooksPathSaysWhichPoliciesItCarries(t *testing.T) {
	const (
		legacy      = `{"metadata":{"name":"team"}}`
		conditional = `{"metadata":{"name":"team"},"spec":{"webhookConfiguration":{"matchConditions":[{"name":"a","expression":"true"}]}}}`
		namespaced  = `{"metadata":{"name":"team","namespace":"shop"}}`
	)
	old := plan.Ref{APIVersion: "kyverno.io/v1", Kind: "ClusterPolicy"}
	cel := plan.Ref{APIVersion: "policies.kyverno.io/v1", Kind: "ValidatingPolicy"}
	local := plan.Ref{APIVersion: "policies.kyverno.io/v1", Kind: "NamespacedValidatingPolicy"}
	for _, each := range []struct {
		kind         plan.Ref
		policy, path string
		want         bool
	}{
		{kind: old, policy: legacy, path: "/validate/fail", want: true},
		{kind: old, policy: legacy, path: "/validate/fail/finegrained/other"},
		{kind: old, policy: conditional, path: "/validate/fail"},
		{kind: old, policy: conditional, path: "/validate/fail/finegrained/team", want: true},
		{kind: cel, policy: legacy, path: "/vpol/other/team", want: true},
		{kind: cel, policy: legacy, path: "/vpol/team-two"},
		{kind: cel, policy: legacy, path: "/nvpol/team"},
		{kind: local, policy: namespaced, path: "/nvpol/team", want: true},
		{kind: local, policy: namespaced, path: "/vpol/team"},
	} {
		p, err := policy.Decode(each.kind, []byte(each.policy))
		if err != nil {
			t.Fatal(err)
		}
		if got := LeadsTo(admission.Webhook{Path: each.path}, p); got != each.want {
			t.Errorf("%s leads to %s %s: %t", each.path, each.kind.Kind, each.policy, got)
		}
	}
}
