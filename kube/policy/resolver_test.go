package policy

import (
	"fmt"
	"strings"
	"testing"

	"github.com/kytop/kytop/kube/internal/release"
)

func TestModesByRelease(t *testing.T) {
	const (
		prod    = "namespaceSelector: {matchLabels: {tier: prod}}"
		matches = "match: {any: [{resources: {kinds: [Pod]}}]}"
	)
	rule := func(validate string) string {
		return "{name: r, " + matches + ", validate: {deny: {}, " + validate + "}}"
	}
	overridden := func(action, overrides string) string {
		return "rules: [" + rule("failureAction: "+action+", failureActionOverrides: ["+overrides+"]") + "]"
	}
	for name, each := range map[string]struct {
		spec  string
		modes map[string]Mode
	}{
		"an override for another namespace": {
			spec:  overridden("Enforce", "{action: Audit, namespaces: [dev]}"),
			modes: map[string]Mode{"v1.13.2": Audit, "v1.13.3": Enforce, "v1.13": Uncertain},
		},
		"Enforce by selector": {
			spec: overridden("Audit", "{action: Enforce, "+prod+"}"), modes: map[string]Mode{"v1.16.2": Audit, "v1.16.3": Enforce},
		},
		"Audit by selector": {
			spec:  overridden("Enforce", "{action: Audit, "+prod+"}"),
			modes: map[string]Mode{"v1.13.4": Audit, "v1.13.5": Uncertain, "v1.16.3": Audit},
		},
		"an override for everywhere": {
			spec: overridden("Enforce", "{action: Audit}"), modes: map[string]Mode{"v1.17.2": Enforce, "v1.18.0": Audit, "latest": Uncertain},
		},
		"two rules beside a match condition": {
			spec: `webhookConfiguration: {matchConditions: [{name: c, expression: "true"}]}, rules: [` +
				rule("failureAction: Audit") + ", " + rule("failureAction: Enforce") + "]",
			modes: map[string]Mode{"v1.18.2": Audit, "v1.19.0": Mixed},
		},
		"a later image entry": {
			spec:  "rules: [{name: r, " + matches + ", verifyImages: [{failureAction: Audit}, {failureAction: Enforce}]}]",
			modes: map[string]Mode{"v1.17.2": Audit, "v1.18.0": Enforce},
		},
		"the spec's override": {
			spec:  "validationFailureAction: Audit, validationFailureActionOverrides: [{action: Enforce, " + prod + "}], rules: [" + rule("") + "]",
			modes: map[string]Mode{"v1.12.7": Enforce, "v1.13.6": Audit, "v1.19.0": Uncertain},
		},
	} {
		for tag, want := range each.modes {
			p := clusterPolicy(t, each.spec).Under(release.Parse(tag))
			if got := p.ModeIn(Namespace{Name: "shop", Labels: map[string]string{"tier": "prod"}}); got != want {
				t.Errorf("%s on %s: got %s, want %s", name, tag, got, want)
			}
		}
	}
}

func TestDriftIsNamedOnlyWhereAModeChangesWithAnUpgrade(t *testing.T) {
	spec := func(override string) string {
		return "rules: [{name: r, validate: {deny: {}, failureAction: Audit, failureActionOverrides: [{action: Enforce, " + override + "}]}}]"
	}
	if drift := clusterPolicy(t, spec("namespaces: [prod]")).Under(release.Parse("v1.13.6")).Drift(13); len(drift) > 0 {
		t.Errorf("an override by name has %q", drift)
	}
	if drift := clusterPolicy(t, spec("namespaceSelector: {matchLabels: {a: b}}")).Drift(13); !strings.Contains(fmt.Sprint(drift), "namespaceSelector") {
		t.Errorf("an override by selector has %q", drift)
	}
}
