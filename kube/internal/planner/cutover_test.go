package planner_test

import (
	"context"
	"slices"
	"testing"
	"time"

	"github.com/kytop/kytop/kube"
	. "github.com/kytop/kytop/kube/internal/fixture"
	"github.com/kytop/kytop/kube/plan"
	"github.com/kytop/kytop/kube/policy"
	"github.com/kytop/kytop/kube/unstable"
)

const successor = "validatingpolicies team"

func oldTeam(session *kube.Session) *policy.Policy {
	old, _ := session.Snapshot().FindOldPolicy("team", "")
	return old
}

func shadow(ctx context.Context, session *kube.Session) (*plan.Plan, error) {
	p, _, err := session.PlanShadow(ctx, []*policy.Policy{oldTeam(session)})
	return p, err
}

func cutover(ctx context.Context, session *kube.Session) (*plan.Plan, error) {
	return cutoverOf("team", false)(ctx, session)
}

func cutoverOf(name string, force bool) Planner {
	return func(ctx context.Context, session *kube.Session) (*plan.Plan, error) {
		old, err := unstable.FindOriginal(session.Snapshot(), name, "")
		if err != nil {
			return nil, err
		}
		return session.PlanCutoverOf(ctx, kube.Cutover{Old: old, Force: force})
	}
}

// scanned is a Pod with a result of the old policy and, unless that is empty, of the new.
func scanned(name, old, new string) Change {
	return func(c *Cluster) {
		c.Change(Object("pods payments/"+name, ""), Result("pods payments/"+name, "check", old, 0))
		if new != "" {
			c.Change(Set("policyreports payments/"+name+"-check", "/results/-",
				`{source: KyvernoValidatingPolicy, policy: team, result: `+new+`, timestamp: {seconds: 9999999999}}`))
		}
	}
}

var (
	loaded   = Merge(successor, `{status: {conditionStatus: {ready: true}}}`)
	shadowed = Given{Enforces, Do(shadow), loaded, scanned("a", "fail", "fail"), scanned("b", "pass", "pass")}
)

func TestAShadowCanBlockNothing(t *testing.T) {
	Run(t, "it is in Audit, and comes after its exceptions", Given{Enforces, Exception("policy-exceptions", "check", "kinds: [Pod]"),
		Exception("payments", "check", "kinds: [Pod]")}, func(t *testing.T, c *Cluster) {
		text := Describe(shadow(t.Context(), c.Read()))
		Says(t, text, "- Audit", "failurePolicy: Ignore", "!Deny", "is left out, because Kyverno does not apply it")
		InOrder(t, text, "create PolicyException policy-exceptions/allowed", "create ValidatingPolicy team")
	})
	Run(t, "a second one changes nothing", shadowed, func(t *testing.T, c *Cluster) {
		Says(t, Describe(shadow(t.Context(), c.Read())), "installed already", "!create", "!patch")
	})
	Run(t, "another's policy of that name is left alone", Given{Enforces, CEL("team", "Deny")}, func(t *testing.T, c *Cluster) {
		Says(t, Describe(shadow(t.Context(), c.Read())), "error: ValidatingPolicy team exists already")
	})
}

func TestACutoverNamesItsRisks(t *testing.T) {
	const another = `{name: more, match: {any: [{resources: {kinds: [Pod]}}]}, mutate: {patchStrategicMerge: {}}}`
	for name, each := range map[string]struct {
		then Change
		says []string
	}{
		"none":                    {All(), []string{"agree on 2, differ on 0", "+   - Deny", "+   failurePolicy: Fail", "delete ClusterPolicy team", "!risk"}},
		"they differ":             {scanned("c", "pass", "error"), []string{"risk: Their reports agree on 2, differ on 1: Pod payments/c"}},
		"the new scan lags":       {scanned("c", "pass", ""), []string{"risk: It is unknown", "such as Pod payments/c"}},
		"neither has an object":   {Object("pods payments/c", ""), []string{"risk: It is unknown", "such as Pod payments/c"}},
		"a report has outlived":   {All(scanned("c", "pass", "fail"), Remove("pods payments/c")), []string{"agree on 2, differ on 0", "!risk"}},
		"reports are unreadable":  {Forbid("policyreports"), []string{"risk: It is unknown", "forbidden"}},
		"background is off":       {Merge(Team, "{spec: {background: false}}"), []string{"risk: It is unknown", "background is off"}},
		"an exception came later": {Exception("policy-exceptions", "check", "kinds: [Pod]"), []string{"create PolicyException", "delete PolicyException"}},
		"the old one was edited":  {Set(Team, "/spec/rules/0/validate/pattern/metadata/labels/tier", "x"), []string{"risk: ValidatingPolicy team is not what"}},
		"a rule was added":        {Set(Team, "/spec/rules/-", another), []string{"risk: Rule check has had no shadow", "delete ValidatingPolicy team:"}},
		"Flux manages it":         {Merge(Team, "{metadata: {labels: {kustomize.toolkit.fluxcd.io/name: a}}}"), []string{"Flux", "may create it again"}},
		"Kyverno 1.20":            {Version(Admission, "v1.20.0"), []string{"Undo cannot bring ClusterPolicy team back"}},
		"there is no shadow":      {Remove(successor), []string{"error: ClusterPolicy team has no successor"}},
	} {
		Run(t, name, append(slices.Clone(shadowed), each.then), func(t *testing.T, c *Cluster) {
			Says(t, Describe(cutover(t.Context(), c.Read())), each.says...)
		})
	}
	const manual = `{name: more, match: {any: [{resources: {kinds: [Pod]}}]}, validate: {manifests: {attestors: []}}}`
	Run(t, "a rule cannot be converted", Given{Enforces, Set(Team, "/spec/rules/-", manual), Do(shadow)}, func(t *testing.T, c *Cluster) {
		Says(t, Describe(cutover(t.Context(), c.Read())), "risk: Rule more is left behind")
	})
}

func TestTheOldPolicyGoesOnlyOnceTheNewOneIsInForce(t *testing.T) {
	Run(t, "and undo brings it back first", shadowed, func(t *testing.T, c *Cluster) {
		c.Change(Do(cutover))
		Says(t, c.Field(successor, "/spec/validationActions")+c.Snapshot().Readiness(), "Deny", "!ready")
		go func() {
			time.Sleep(20 * time.Second)
			Says(t, c.Field(successor, "/spec/validationActions"), "Deny")
			c.Change(Merge(Team, `{status: {conditions: [{type: Ready, status: "True"}]}}`))
		}()
		c.Change(Do(Undo))
		Says(t, c.Field(successor, "/spec/validationActions")+c.Snapshot().Readiness(), "Audit", "0 of 1 ready for 1.20")
		Says(t, Describe(Undo(t.Context(), c.Read())), "delete ValidatingPolicy team")
	})
	for reason, fault := range map[string]Change{
		"has not marked it as ready":             Unset(successor, "/status"),
		"no webhook sends Kyverno its requests":  All(Unset(ValidatingHooks, "/webhooks/2"), Unset(ValidatingHooks, "/webhooks/1")),
		"webhook still has failurePolicy Ignore": Unset(ValidatingHooks, "/webhooks/1"),
	} {
		Run(t, reason, append(slices.Clone(shadowed), fault), func(t *testing.T, c *Cluster) {
			session := c.Read()
			p, err := cutover(t.Context(), session)
			if err != nil {
				t.Fatal(err)
			}
			outcomes := c.Apply(session, p)
			Says(t, string(outcomes[1].Status)+outcomes[1].Detail+c.Field(Team, "/kind"), "failed", reason, "ClusterPolicy")
		})
	}
}
