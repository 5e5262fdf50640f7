package planner_test

import (
	"context"
	"net/http"
	"slices"
	"strings"
	"testing"

	"github.com/kytop/kytop/kube"
	. "github.com/kytop/kytop/kube/internal/fixture"
	"github.com/kytop/kytop/kube/internal/lists"
	"github.com/kytop/kytop/kube/plan"
	"github.com/kytop/kytop/kube/policy"
)

const (
	oldException = "policyexceptions.kyverno.io policy-exceptions/allowed"
	twin         = "policyexceptions.policies.kyverno.io policy-exceptions/allowed"
	secondRule   = `{name: more, match: {any: [{resources: {kinds: [Pod]}}]}, validate: {pattern: {metadata: {labels: {tier: "?*"}}}}}`
)

var (
	excepted = Exception("policy-exceptions", "check", "kinds: [Pod], names: [a]")
	// shadowedWithTwin has an exception that is carried over.
	shadowedWithTwin = Given{Enforces, excepted, Do(shadow), loaded, scanned("a", "skip", "skip"), scanned("b", "pass", "pass")}
)

func then(given Given, changes ...Change) Given { return slices.Concat(given, changes) }

func shadowAll(ctx context.Context, session *kube.Session) (*plan.Plan, error) {
	p, _, err := session.PlanShadow(ctx, lists.Filter(session.Snapshot().Policies, (*policy.Policy).Legacy))
	return p, err
}

// oldPolicy is a ready ClusterPolicy with a rule on Pods for each name.
func oldPolicy(name string, rules ...string) Change {
	for i, rule := range rules {
		rules[i] = strings.Replace(secondRule, "more", rule, 1)
	}
	return Create(`{apiVersion: kyverno.io/v1, kind: ClusterPolicy, metadata: {name: %s}, spec: {rules: [%s]},
  status: {conditions: [{type: Ready, status: "True"}]}}`, name, strings.Join(rules, ", "))
}

func TestAShadowIsBroughtUpToDate(t *testing.T) {
	for name, each := range map[string]struct {
		then Change
		says []string
	}{
		"an exception is revoked": {Remove(oldException), []string{"delete PolicyException policy-exceptions/allowed", "touch: ValidatingPolicy team"}},
		"an exception is edited":  {Set(oldException, "/spec/match/any/0/resources/names", "[c]"), []string{"patch PolicyException", "'c'"}},
		"an exception gets a TTL": {
			Merge(oldException, "{metadata: {labels: {cleanup.kyverno.io/ttl: 2h}}}"), []string{"patch PolicyException", "2026-12-25T140000Z"},
		},
		"a rule is added": {Set(Team, "/spec/rules/-", secondRule), []string{
			"delete ValidatingPolicy team:", "create ValidatingPolicy team-check", "create ValidatingPolicy team-more", "name: team-check",
		}},
		"a rule is renamed": {Set(Team, "/spec/rules/0/name", "renamed"), []string{"converted-rule: renamed", "delete PolicyException", "!create"}},
	} {
		Run(t, name, then(shadowedWithTwin, each.then), func(t *testing.T, c *Cluster) {
			Says(t, Describe(shadow(t.Context(), c.Read())), each.says...)
			c.Change(Do(shadow))
			Says(t, Describe(shadow(t.Context(), c.Read())), "installed already", "!create", "!patch", "!delete")
		})
	}
	Run(t, "exceptions that cannot be read are not taken for revoked", then(shadowedWithTwin, Forbid("policyexceptions")), func(t *testing.T, c *Cluster) {
		Says(t, Describe(shadow(t.Context(), c.Read())), "installed already", "!delete")
	})
	promoted := Set(successor, "/spec/validationActions", "[Deny]")
	Run(t, "a successor that enforces is not weakened", then(shadowedWithTwin, promoted, Remove(oldException)), func(t *testing.T, c *Cluster) {
		Says(t, Describe(shadow(t.Context(), c.Read())), "in force already", "!patch", "!delete")
	})
}

func TestSuccessorsOfTwoPoliciesNeverShareAName(t *testing.T) {
	both := Given{oldPolicy("require", "labels", "owner"), oldPolicy("require-labels", "only")}
	alone := func(name string) Change {
		return Do(func(ctx context.Context, session *kube.Session) (*plan.Plan, error) {
			old, _ := session.Snapshot().FindOldPolicy(name, "")
			p, _, err := session.PlanShadow(ctx, []*policy.Policy{old})
			return p, err
		})
	}
	for name, order := range map[string]Change{
		"together":         Do(shadowAll),
		"one and then two": All(alone("require"), alone("require-labels")),
		"two and then one": All(alone("require-labels"), alone("require")),
	} {
		Run(t, name, then(both, order), func(t *testing.T, c *Cluster) {
			Says(t, c.Field("validatingpolicies require-labels", "/metadata/annotations"), `"ClusterPolicy/require-labels"`)
			text := Describe(shadowAll(t.Context(), c.Read()))
			Says(t, text, "!create", "!patch", "!delete", "!by hand")
			if got := strings.Count(text, "installed already"); got != 3 {
				t.Errorf("%d shadows stand, want 3:\n%s", got, text)
			}
		})
	}
}

func TestOneRefusedShadowDoesNotCancelTheRest(t *testing.T) {
	Run(t, "its name is taken", Given{Enforces, CEL("team", "Deny"), oldPolicy("tier", "only")}, func(t *testing.T, c *Cluster) {
		Says(t, Describe(shadowAll(t.Context(), c.Read())), "skip ClusterPolicy team: ValidatingPolicy team exists already", "create ValidatingPolicy tier")
	})
	refused := Refuse(http.MethodPost, "/policyexceptions", http.StatusForbidden, "no")
	Run(t, "the server refuses its exception", Given{Enforces, excepted, oldPolicy("tier", "only"), refused}, func(t *testing.T, c *Cluster) {
		Says(t, c.Carry(shadowAll), "ValidatingPolicy team: cancelled", "ValidatingPolicy tier: done")
	})
}

func TestNamespacedNamesakesKeepTheirOwnTwins(t *testing.T) {
	in := func(namespace string) Change {
		return All(Create(`{apiVersion: kyverno.io/v1, kind: Policy, metadata: {name: tier, namespace: %s}, spec: {rules: [%s]}}`, namespace, secondRule),
			Create(`{apiVersion: kyverno.io/v2, kind: PolicyException, metadata: {name: in-%s, namespace: policy-exceptions},
  spec: {exceptions: [{policyName: %[1]s/tier, ruleNames: [more]}], match: {any: [{resources: {kinds: [Pod], names: [a]}}]}}}`, namespace))
	}
	revoked := Remove("policyexceptions.kyverno.io policy-exceptions/in-payments")
	Run(t, "one is revoked", Given{in("payments"), in("storefront"), Do(shadowAll), revoked}, func(t *testing.T, c *Cluster) {
		Says(t, Describe(shadowAll(t.Context(), c.Read())), "delete PolicyException policy-exceptions/in-payments",
			"in-storefront: it is installed already", "!delete PolicyException policy-exceptions/in-storefront", "!exists already")
	})
}

func TestAShadowLeavesTheOldNamesWorking(t *testing.T) {
	Run(t, "of the policy and of its exception", shadowedWithTwin, func(t *testing.T, c *Cluster) {
		p, err := c.Snapshot().FindPolicy("team", "default")
		e, otherErr := c.Snapshot().FindException("allowed", "")
		if err != nil || otherErr != nil || !p.Legacy() || !e.Legacy() {
			t.Errorf("found %v and %v: %v, %v", p, e, err, otherErr)
		}
		if p, err = c.Snapshot().FindPolicy("vpol/team", "default"); err != nil || p.Legacy() {
			t.Errorf("with its kind the shadow is %v: %v", p, err)
		}
	})
}
