package state_test

import (
	"fmt"
	"slices"
	"testing"
	"time"

	f "github.com/kytop/kytop/kube/internal/fixture"
	"github.com/kytop/kytop/kube/internal/state"
)

func TestATTLMindsTheRulesThatRefuseItsDelete(t *testing.T) {
	const debug = "pods payments/debug"
	kept := f.Merge(debug, "{spec: {hostname: kept}}")
	check := func(field, value string) f.Change { return f.Set(f.Team, "/spec/rules/0/"+field, value) }
	inCEL := func(expression string) f.Change {
		return f.All(f.CEL("other", "Deny"), f.Hook("/vpol/other", "pods"), f.Set("validatingpolicies other", "/spec/validations/0/expression", expression))
	}
	for name, each := range map[string]struct {
		given f.Given
		says  []string
	}{
		"its content fails":      {given: f.Given{kept}, says: []string{"no: rule check of ClusterPolicy team refuses its DELETE"}},
		"its content passes":     {says: []string{"yes: ", "!team"}},
		"the rule audits":        {given: f.Given{kept, check("validate/failureAction", "Audit")}, says: []string{"yes: "}},
		"the rule is for writes": {given: f.Given{kept, check("match/any/0/resources/operations", "[CREATE, UPDATE]")}, says: []string{"yes: "}},
		"an exception":           {given: f.Given{kept, f.Exception("policy-exceptions", "check", "kinds: [Pod]")}, says: []string{"yes: "}},
		"the controller is excluded": {
			given: f.Given{kept, check("exclude", "{any: [{subjects: [{kind: ServiceAccount, namespace: kyverno, name: kyverno-cleanup-controller}]}]}")},
			says:  []string{"yes: "},
		},
		"a foreach over the object": {
			given: f.Given{check("validate", "{failureAction: Enforce, foreach: [{list: request.object.spec.containers, deny: {}}]}")}, says: []string{"yes: "},
		},
		"an API call": {
			given: f.Given{check("context", "[{name: n1, apiCall: {}}]"), check("validate/deny/conditions/any/0/key", `"{{ n1 }}"`)},
			says:  []string{"unknown: ", "may refuse its DELETE", "an API call"},
		},
		"CEL that reads the new object": {given: f.Given{inCEL(`"object.spec.hostname != 'kept'"`)}, says: []string{"no: ValidatingPolicy other", "error"}},
		"CEL that reads the old one":    {given: f.Given{inCEL(`"oldObject.metadata.name != 'x'"`)}, says: []string{"yes: "}},
		"unreadable policies":           {given: f.Given{f.Forbid("clusterpolicies")}, says: []string{"unknown: ", "cannot be read"}},
		"an unreadable object":          {given: f.Given{kept, f.Forbid("pods/debug")}, says: []string{"unknown: ", "the object itself"}},
	} {
		f.Run(t, name, append(f.Given{f.Protects, f.Expiring(debug, "2h")}, each.given...), func(t *testing.T, c *f.Cluster) {
			s := c.Snapshot()
			fate := s.Fate(s.TTLs[0], time.Now())
			f.Says(t, fate.WillDelete+": "+fate.Reason, each.says...)
		})
	}
}

func TestANamespaceMayBeHeldUpByItsContents(t *testing.T) {
	f.Run(t, "a rule on Pods", f.Given{f.Protects, f.Expiring("namespaces preview", "2h")}, func(t *testing.T, c *f.Cluster) {
		s := c.Snapshot()
		f.Says(t, fmt.Sprint(s.Fate(s.TTLs[0], time.Now())), "{yes", "stays Terminating if rule check of ClusterPolicy team refuses the DELETE of a Pod")
	})
}

func TestImpactNamesWhatCouldNoLongerBeDeleted(t *testing.T) {
	given := f.Given{
		f.Protects, f.Set(f.Team, "/spec/rules/0/validate/failureAction", "Audit"),
		f.Failing("pods payments/old", "check"), f.Merge("pods payments/old", "{spec: {hostname: kept}}"),
		f.Object("pods payments/fine", ""), f.Result("pods payments/fine", "check", "pass", 0),
	}
	for name, each := range map[string]struct {
		given f.Change
		says  []string
	}{
		"no operations": {given: f.All(), says: []string{"Enforce refuses the DELETE of Pod payments/old,", "!fine"}},
		"only writes":   {given: f.Set(f.Team, "/spec/rules/0/match/any/0/resources/operations", "[CREATE]"), says: []string{"1 workload", "!DELETE"}},
	} {
		f.Run(t, name, append(slices.Clone(given), each.given), func(t *testing.T, c *f.Cluster) {
			session := c.Read()
			p := team(t, session.Snapshot())
			impact, err := session.WithObjects(t.Context(), p).Impact(p, state.Switch{}, time.Now())
			f.Says(t, fmt.Sprint(impact.Headline(), err), each.says...)
		})
	}
}
