package state_test

import (
	"fmt"
	"slices"
	"testing"
	"time"

	"github.com/kytop/kytop/kube"
	f "github.com/kytop/kytop/kube/internal/fixture"
	"github.com/kytop/kytop/kube/internal/lists"
	"github.com/kytop/kytop/kube/internal/state"
	"github.com/kytop/kytop/kube/plan"
	"github.com/kytop/kytop/kube/policy"
	"github.com/kytop/kytop/kube/ttl"
)

func TestASelectorOnASharedWebhookBypassesTheOthers(t *testing.T) {
	const elsewhere = "namespaceSelector: {matchLabels: {tier: other}}"
	pair := func(own, theirs, path string) f.Change {
		return f.All(f.OfKind("ValidatingPolicy", "team", "pods", own, ""), f.OfKind("ValidatingPolicy", "rival", "pods", theirs, ""),
			f.Hook(path, "pods"), f.Hook("/vpol/rival", "pods"))
	}
	for name, each := range map[string]struct {
		tag     string
		given   f.Change
		verdict string
		mode    policy.Mode
	}{
		"a namespace selector": {tag: "v1.16.0", given: pair("", elsewhere, "/vpol/rival/team"), verdict: state.Bypassed, mode: policy.Uncertain},
		"an object selector": {
			tag: "v1.18.2", given: pair("", "objectSelector: {matchLabels: {a: b}}", "/vpol/rival/team"), verdict: state.Bypassed, mode: policy.Uncertain,
		},
		"an unknown release":    {tag: "latest", given: pair("", elsewhere, "/vpol/rival/team"), verdict: state.Bypassed, mode: policy.Uncertain},
		"before selectors":      {tag: "v1.15.3", given: pair("", elsewhere, "/vpol/rival/team"), verdict: state.Enforcing, mode: policy.Enforce},
		"webhooks of their own": {tag: "v1.16.4", given: pair("", elsewhere, "/vpol/team"), verdict: state.Enforcing, mode: policy.Enforce},
		"the same selector":     {tag: "v1.16.4", given: pair(elsewhere, elsewhere, "/vpol/rival/team"), verdict: state.Enforcing, mode: policy.None},
	} {
		f.Run(t, name, f.Given{f.Release(each.tag), each.given}, func(t *testing.T, c *f.Cluster) {
			s := c.Snapshot()
			mode, _ := s.ModeIn(lists.Find(s.Policies, func(p *policy.Policy) bool { return p.Name == "team" }), "payments")
			if health := s.Health(time.Now()); health.Verdict != each.verdict || mode != each.mode {
				t.Errorf("got %s and %+v, want %s and %s", mode, health, each.mode, each.verdict)
			}
		})
	}
}

func TestWhatAReleaseDoesToItsWebhooks(t *testing.T) {
	twin := func(namespace string) f.Change {
		return f.OfKind("NamespacedValidatingPolicy", namespace+"/same", "pods", "", "webhookConfiguration: {timeoutSeconds: 5}")
	}
	colliding := f.All(twin("payments"), twin("storefront"), f.Hook("/nvpol/same", "pods"), f.Enforces, f.Unset(f.Team, "/status"))
	emptied := f.All(f.Enforces, f.Silent, f.Set(f.ValidatingHooks, "/webhooks", "[]"), f.Set(f.MutatingHooks, "/webhooks", "[]"))
	images := f.All(f.OfKind("NamespacedImageValidatingPolicy", "payments/signed", "pods", "", ""), f.Hook("/nivpol/validate/signed", "pods"))
	for _, each := range []struct {
		tag   string
		given f.Change
		says  []string
	}{
		{tag: "v1.17.1", given: colliding, says: []string{"bypassed", "not enforcing team", "two webhooks one name"}},
		{tag: "v1.17.2", given: colliding, says: []string{"enforcing", "!bypassed"}},
		{tag: "v1.13.6", given: emptied, says: []string{"bypassed", "has emptied its webhooks"}},
		{tag: "v1.19.0", given: emptied, says: []string{"bypassed", "!emptied"}},
		{tag: "v1.18.2", given: images, says: []string{"blocking", "does not answer it"}},
		{tag: "v1.19.0", given: images, says: []string{"enforcing", "!blocking"}},
	} {
		f.Run(t, each.tag+each.says[0], f.Given{f.Release(each.tag), each.given}, func(t *testing.T, c *f.Cluster) {
			f.Says(t, fmt.Sprint(c.Snapshot().Health(time.Now())), each.says...)
		})
	}
}

// Each answer is the one for the last release that differs, and then for the first that does not.
func TestWhatReachesARequestByRelease(t *testing.T) {
	exception := func(name, conditions string) f.Change {
		return f.Create(`{apiVersion: kyverno.io/v2, kind: PolicyException, metadata: {name: %s, namespace: policy-exceptions},
  spec: {exceptions: [{policyName: team, ruleNames: [check]}], match: {any: [{resources: {kinds: [Pod]}}]}, %s}}`, name, conditions)
	}
	inCEL := func(namespace, name, spec string) f.Change {
		return f.Create(`{apiVersion: policies.kyverno.io/v1, kind: PolicyException, metadata: {name: %s, namespace: %s},
  spec: {policyRefs: [{kind: ValidatingPolicy, name: team}], %s}}`, name, namespace, spec)
	}
	cel := f.All(f.OfKind("ValidatingPolicy", "team", "pods", "", ""), f.Hook("/vpol/team", "pods"))
	for name, each := range map[string]struct {
		given     f.Given
		operation string
		want      map[string]string
	}{
		"an exclude with an empty list": {
			given: f.Given{f.Enforces, f.Set(f.Team, "/spec/rules/0/exclude", "{any: [{resources: {namespaces: []}}]}")},
			want:  map[string]string{"v1.17.0": state.No, "v1.17.1": state.Yes, "latest": state.Unknown},
		},
		"an exception that errors beside one that holds": {
			given: f.Given{f.Enforces, exception("good", ""),
				exception("bad", `conditions: {all: [{key: "{{ request.object.nope }}", operator: Equals, value: x}]}`)},
			want: map[string]string{"v1.12.7": state.Unknown, "v1.17.2": state.Yes, "v1.18.0": state.No},
		},
		"an empty exception": {
			given: f.Given{f.Enforces, exception("empty", ""), f.Set("polex policy-exceptions/empty", "/spec/match", "{}")},
			want:  map[string]string{"v1.12.7": state.No, "v1.13.0": state.Yes},
		},
		"an exception by namespace labels": {
			given: f.Given{f.Enforces, f.Exception("policy-exceptions", "check", "namespaceSelector: {matchLabels: {kubernetes.io/metadata.name: payments}}")},
			want:  map[string]string{"v1.13.4": state.No, "v1.15.1": state.Unknown, "v1.15.2": state.No},
		},
		"a CEL exception in another namespace": {
			given: f.Given{cel, inCEL("payments", "own", "")}, want: map[string]string{"v1.17.1": state.No, "v1.17.2": state.Yes, "latest": state.Unknown},
		},
		"a partial CEL exception beside a whole one": {
			given: f.Given{cel, inCEL("policy-exceptions", "whole", ""), inCEL("policy-exceptions", "part", "allowedValues: [x]")},
			want:  map[string]string{"v1.18.2": state.Yes, "v1.19.0": state.No},
		},
		"NotEquals of a number and a word": {
			given: f.Given{f.Enforces, f.Set(f.Team, "/spec/rules/0/preconditions", `[{key: "1", operator: NotEquals, value: word}]`)},
			want:  map[string]string{"v1.18.2": state.No, "v1.19.0": state.Yes, "latest": state.Unknown},
		},
		"podSecurity on a DELETE": {
			given: f.Given{f.JudgesDeletes, f.Rule("Pod", "validate: {podSecurity: {level: baseline}}")}, operation: "DELETE",
			want: map[string]string{"v1.11.5": state.Yes, "v1.12.0": state.No},
		},
		"validate.cel on a DELETE": {
			given: f.Given{f.JudgesDeletes, f.Rule("Pod", "validate: {cel: {}}")}, operation: "DELETE",
			want: map[string]string{"v1.12.4": state.No, "v1.12.5": state.Yes},
		},
	} {
		for tag, want := range each.want {
			f.Run(t, name+" on "+tag, append(each.given, f.Release(tag), f.Object("pods payments/web", "")), func(t *testing.T, c *f.Cluster) {
				answer, err := c.Read().Explain(t.Context(), kube.Question{Object: c.Ref("pods payments/web"), Operation: each.operation})
				if err != nil {
					t.Fatal(err)
				}
				if got := answer.Rules[0]; got.Applies != want {
					t.Errorf("got %s (%s), want %s", got.Applies, got.Reason, want)
				}
			})
		}
	}
}

func TestAnAnswerSaysWhenTheReleaseIsUnknownOrNewer(t *testing.T) {
	for tag, says := range map[string]string{"v1.16.4": "[]", "v1.19.3": "newer than this kytop", "latest": "is not known"} {
		f.Run(t, tag, f.Given{f.Release(tag)}, func(t *testing.T, c *f.Cluster) {
			f.Says(t, fmt.Sprint(state.ReleaseCaveats(c.Snapshot())), says)
		})
	}
}

func TestTrafficByRelease(t *testing.T) {
	const overflow = `otel_metric_overflow="true"`
	own := f.OfKind("NamespacedValidatingPolicy", "payments/own", "pods", "", "")
	byName := func() string {
		return f.Histogram("kyverno_validating_policy_execution_duration_seconds", `policy_name="own",result="pass"`, secondsRun(), 0.005)
	}
	counter := func() string { return fmt.Sprintf("kyverno_admission_requests_total{%s} %d\n", overflow, secondsRun()) }
	for name, each := range map[string]struct {
		tag   string
		lines func() string
		says  []string
	}{
		"no metrics of the CEL kinds": {tag: "v1.15.3", lines: func() string { return "" }, says: []string{"keeps no metrics of the CEL kinds"}},
		"no policy_namespace":         {tag: "v1.18.2", lines: byName, says: []string{"NamespacedValidatingPolicy payments/own true"}},
		"the counter overflows": {
			tag: "v1.19.0", says: []string{"120 requests, 60 denied, partial false", "at most 2,000 series", "!metricsExposure"},
			lines: func() string {
				return counter() + f.Histogram("kyverno_admission_review_duration_seconds", `resource_kind="Job",request_allowed="false"`, secondsRun(), 0.05)
			},
		},
		"the histogram too": {
			tag: "v1.19.0", says: []string{"120 requests, 30 denied, partial true", "unknown for 30 requests", "!metricsExposure"},
			lines: func() string {
				return counter() + f.Histogram("kyverno_admission_review_duration_seconds", overflow, secondsRun(), 0.05)
			},
		},
	} {
		page := f.Page(func() string { return steady() + each.lines() })
		f.Run(t, name, f.Given{f.Release(each.tag), own, page.At("")}, func(t *testing.T, c *f.Cluster) {
			s := measured(c)
			load := s.Load()
			said := fmt.Sprintf("%d requests, %d denied, partial %t %v %v", *load.Requests, *load.Denied, load.Partial, load.Problems, load.Caveats)
			for _, cost := range s.PolicyCosts() {
				said += fmt.Sprintf(" %s %s/%s %t", cost.Kind, cost.Namespace, cost.Name, cost.Policy != nil)
			}
			f.Says(t, said, each.says...)
		})
	}
}

func TestImpactMindsAnExceptionThatCancelsTheOthers(t *testing.T) {
	given := f.Given{
		f.Audits, f.Failing("pods payments/web", "check"), f.Exception("policy-exceptions", "check", "kinds: [Pod]"),
		f.Create(`{apiVersion: kyverno.io/v2, kind: PolicyException, metadata: {name: broken, namespace: policy-exceptions},
  spec: {exceptions: [{policyName: team, ruleNames: [check]}], match: {any: [{resources: {kinds: [Pod]}}]},
    conditions: {all: [{key: "{{ request.object.nope }}", operator: Equals, value: x}]}}}`),
	}
	for tag, says := range map[string]string{"v1.17.2": "1 workload will be refused", "v1.18.0": "No existing workload"} {
		f.Run(t, tag, append(slices.Clone(given), f.Release(tag)), func(t *testing.T, c *f.Cluster) {
			session := c.Read()
			p := team(t, session.Snapshot())
			impact, err := session.WithObjects(t.Context(), p).Impact(p, state.Switch{}, time.Now())
			f.Says(t, fmt.Sprint(impact.Headline(), err), says)
		})
	}
}

func TestAnOwnerThatAsksToOrphanStillTakesItsDependentsOnOlderReleases(t *testing.T) {
	owner := f.Object("pods payments/owner", "labels: {cleanup.kyverno.io/ttl: 2h}, annotations: {cleanup.kyverno.io/propagation-policy: Orphan}")
	for tag, takes := range map[string]bool{"v1.13.6": true, "v1.14.0": false} {
		f.Run(t, tag, f.Given{f.Release(tag), owner}, func(t *testing.T, c *f.Cluster) {
			object := c.Snapshot().TTLs[0]
			step, err := ttl.Delete(object, false, object.Deadline.Add(time.Second))
			if got := object.Holds(&ttl.Object{Owners: []plan.Ref{object.Ref}}); got != takes || err != nil || step.Propagation != "Orphan" {
				t.Errorf("Kyverno takes them: %t, and kytop's own delete has %q (%v)", got, step.Propagation, err)
			}
		})
	}
}
