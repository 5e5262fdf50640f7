package policy

import (
	"encoding/json"
	"flag"
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	jsonpatch "github.com/evanphx/json-patch/v5"
	"pgregory.net/rapid"
	"sigs.k8s.io/yaml"

	"github.com/kytop/kytop/kube/plan"
)

func TestMain(m *testing.M) {
	_ = flag.Set("rapid.seed", "1")
	_ = flag.Set("rapid.checks", "300")
	os.Exit(m.Run())
}

type fataler interface{ Fatalf(string, ...any) }

func decode(t fataler, raw []byte) *Policy {
	var kind plan.Ref
	if err := json.Unmarshal(raw, &kind); err != nil {
		t.Fatalf("%v", err)
	}
	p, err := Decode(kind, raw)
	if err != nil {
		t.Fatalf("%v", err)
	}
	return p
}

func clusterPolicy(t *testing.T, spec string) *Policy {
	raw, err := yaml.YAMLToJSON([]byte(`{apiVersion: kyverno.io/v1, kind: ClusterPolicy, metadata: {name: p}, spec: {` + spec + `}}`))
	if err != nil {
		t.Fatal(err)
	}
	return decode(t, raw)
}

var namespaces = []Namespace{
	{"dev", nil}, {"qa", nil}, {"prod", map[string]string{"tier": "prod"}}, {"demo", map[string]string{"tier": "prod"}}, {},
}

func TestModesAgreeWithEveryObservedVerdict(t *testing.T) {
	if os.Getenv("KYTOP_LAB") == "" {
		t.Skip("KYTOP_LAB is not set")
	}
	text, err := os.ReadFile(filepath.Join(os.Getenv("KYTOP_LAB"), "observed", "modes.json"))
	var observed []struct {
		Policy  json.RawMessage
		Verdict map[string]string
	}
	if err != nil || json.Unmarshal(text, &observed) != nil || len(observed) == 0 {
		t.Fatalf("no observations: %v", err)
	}
	modes := map[string]Mode{"allowed": Audit, "denied": Enforce, "uncertain": Uncertain}
	for _, each := range observed {
		p := decode(t, each.Policy)
		for _, ns := range namespaces[:3] {
			if got := p.ModeIn(ns); got != modes[each.Verdict[ns.Name]] {
				t.Errorf("%s in %s is %s, but Kyverno's verdict was %s", p.Name, ns.Name, got, each.Verdict[ns.Name])
			}
		}
	}
}

func TestBothResolversMustSayEnforce(t *testing.T) {
	const prod = `namespaceSelector: {matchLabels: {tier: prod}}`
	for _, c := range []struct{ spec, rule, summary string }{
		{`validationFailureAction: enforce`, ``, "Enforce"},
		{
			`validationFailureAction: Enforce, validationFailureActionOverrides: [{action: Audit, namespaces: [sandbox-*]}]`, ``,
			"Enforce, except Audit in sandbox-*",
		},
		{
			`validationFailureActionOverrides: [{action: Audit, namespaces: [dev]}]`, `failureAction: Enforce`,
			"Enforce, except Audit in dev",
		},
		{`validationFailureActionOverrides: [{action: Enforce, namespaces: [dev]}]`, `failureAction: Audit`, "Audit"},
		{`validationFailureActionOverrides: [{action: Enforce, ` + prod + `}]`, ``, "Audit, except Uncertain in namespaces with tier=prod"},
		{
			`background: true`, `failureActionOverrides: [{action: Enforce, namespaces: [dev], ` + prod + `}]`,
			"Audit, except Enforce in dev when tier=prod",
		},
		{`validationFailureAction: Enforce, validationFailureActionOverrides: [{action: Audit}]`, ``, "Audit"},
		// With match conditions the cache is skipped, and the engine lets the rule's action win.
		{
			`webhookConfiguration: {matchConditions: [{}]}, validationFailureActionOverrides: [{action: Audit, namespaces: [dev]}]`,
			`failureAction: Enforce`, "Enforce",
		},
	} {
		if got := clusterPolicy(t, c.spec+`, rules: [{name: r, validate: {deny: {}, `+c.rule+`}}]`).Summary(); got != c.summary {
			t.Errorf("spec {%s} and rule {%s} give %q, want %q", c.spec, c.rule, got, c.summary)
		}
	}
	images := clusterPolicy(t, `validationFailureAction: Enforce, rules: [{name: r, verifyImages: [{}, {failureAction: Audit}]}]`)
	if images.Mode() != Audit {
		t.Errorf("one explicit Audit entry should beat the spec's Enforce, got %s", images.Mode())
	}
}

func TestOverrideThatKyvernoWouldRejectIsRefused(t *testing.T) {
	p := clusterPolicy(t,
		`rules: [{name: r, validate: {deny: {}, failureAction: Enforce, failureActionOverrides: [{action: Audit, namespaces: [de*]}]}}]`)
	if _, _, err := p.Switch(Request{To: Enforce, In: &namespaces[0]}); err == nil ||
		!strings.Contains(err.Error(), "narrow that pattern") {
		t.Errorf("got %v, want a refusal that names the pattern", err)
	}
}

// maybe sets a field to one of some JSON values, or leaves it out.
func maybe(t *rapid.T, into map[string]json.RawMessage, field string, values ...string) {
	if value := rapid.SampledFrom(append(values, "")).Draw(t, field); value != "" {
		into[field] = json.RawMessage(value)
	}
}

func anyOverrides(t *rapid.T) string {
	return string(plan.Value(rapid.SliceOfN(rapid.Custom(func(t *rapid.T) map[string]json.RawMessage {
		entry := map[string]json.RawMessage{
			"action": plan.Value(rapid.SampledFrom([]string{"Audit", "Enforce", "enforce"}).Draw(t, "action")),
		}
		maybe(t, entry, "namespaces", `["dev"]`, `["de*"]`, `["qa","prod"]`)
		maybe(t, entry, "namespaceSelector", `{"matchLabels":{"tier":"prod"}}`, "", "")
		return entry
	}), 1, 2).Draw(t, "overrides")))
}

func anyPolicy(t *rapid.T) []byte {
	spec := map[string]json.RawMessage{}
	head := `{"metadata":{"name":"p","uid":"u","generation":1},"apiVersion":%q,"kind":%q,"spec":%s}`
	if rapid.IntRange(0, 5).Draw(t, "family") == 5 {
		maybe(t, spec, "validationActions", `[]`, `["Deny"]`, `["Audit","Warn"]`, `["Warn"]`, `["Deny","Warn"]`, `["Deny","Audit"]`)
		return fmt.Appendf(nil, head, "policies.kyverno.io/v1", "ValidatingPolicy", plan.Value(spec))
	}
	maybe(t, spec, "validationFailureAction", `"Audit"`, `"Enforce"`, `"enforce"`, `"audit"`)
	maybe(t, spec, "validationFailureActionOverrides", anyOverrides(t))
	var rules []json.RawMessage
	for i := range rapid.IntRange(1, 3).Draw(t, "rules") {
		body, form := map[string]json.RawMessage{"message": json.RawMessage(`"m"`)}, `{"name":"r%d","validate":%s}`
		maybe(t, body, "failureAction", `"Audit"`, `"Enforce"`)
		switch job := rapid.IntRange(0, 4).Draw(t, "job"); {
		case job == 4:
			form = `{"name":"r%d","verifyImages":[{},%s]}`
			maybe(t, body, "mutateDigest", "true", "false")
		case job == 3 && i > 0:
			form = `{"name":"r%d","mutate":%s}`
		default:
			maybe(t, body, "failureActionOverrides", anyOverrides(t), "")
		}
		rules = append(rules, fmt.Appendf(nil, form, i, plan.Value(body)))
	}
	spec["rules"] = plan.Value(rules)
	return fmt.Appendf(nil, head, "kyverno.io/v1", "ClusterPolicy", plan.Value(spec))
}

func apply(t *rapid.T, step plan.Step, document []byte) []byte {
	patch, err := jsonpatch.DecodePatch(step.JSONPatch())
	if err == nil {
		document, err = patch.Apply(document)
	}
	if err != nil {
		t.Fatalf("%s: %v", step.JSONPatch(), err)
	}
	return document
}

func TestSwitchThenUndoIsTheIdentity(t *testing.T) {
	rapid.Check(t, func(t *rapid.T) {
		original := anyPolicy(t)
		p := decode(t, original)
		request := Request{
			To:   rapid.SampledFrom([]Mode{Audit, Enforce}).Draw(t, "to"),
			Rule: rapid.SampledFrom([]string{"", "", "r0"}).Draw(t, "rule"),
			In:   rapid.SampledFrom([]*Namespace{nil, nil, &namespaces[0], &namespaces[2]}).Draw(t, "in"),
		}
		step, _, err := p.Switch(request)
		if err != nil || len(step.Changes) == 0 {
			t.Skip("nothing to switch")
		}
		switched := apply(t, step, original)
		checkSwitched(t, p, decode(t, switched), request)
		// The step goes through JSON, as it does in the journal.
		var recorded plan.Step
		if err := json.Unmarshal(plan.Value(step), &recorded); err != nil {
			t.Fatal(err)
		}
		inverse, err := recorded.Inverse(switched)
		if err != nil {
			t.Fatal(err)
		}
		if restored := apply(t, inverse, switched); !plan.Same(restored, original) {
			t.Fatalf("undo gave %s, want %s", restored, original)
		}
	})
}

func checkSwitched(t *rapid.T, before, after *Policy, request Request) {
	for i, rule := range after.Rules {
		chosen := rule.Judges() && (request.Rule == "" || request.Rule == rule.Name)
		for _, ns := range namespaces {
			got, want := after.RuleModeIn(rule, ns), before.RuleModeIn(before.Rules[i], ns)
			switch {
			case chosen && request.In == nil && len(before.allOverrides()) > 0:
				continue
			case chosen && (request.In == nil || request.In.Name == ns.Name):
				want = request.To
			}
			if got != want {
				t.Fatalf("rule %s is %s in %q, want %s", rule.Name, got, ns.Name, want)
			}
		}
	}
	if slices.Contains(after.actions, "Deny") && slices.Contains(after.actions, "Warn") {
		t.Fatalf("the switch wrote Deny beside Warn")
	}
}

func TestMigrateNeverChangesAMode(t *testing.T) {
	rapid.Check(t, func(t *rapid.T) {
		original := anyPolicy(t)
		before := decode(t, original)
		step, err := before.Migrate()
		if err != nil {
			if before.Legacy() && len(before.overrides) == 0 {
				t.Fatalf("a policy without spec overrides was refused: %v", err)
			}
			return
		}
		after := decode(t, apply(t, step, original))
		for i, rule := range after.Rules {
			for _, ns := range namespaces {
				if got, want := after.RuleModeIn(rule, ns), before.RuleModeIn(before.Rules[i], ns); got != want || after.Deprecated() {
					t.Fatalf("rule %s is %s in %q and was %s; still deprecated: %t", rule.Name, got, ns.Name, want, after.Deprecated())
				}
			}
		}
	})
}
