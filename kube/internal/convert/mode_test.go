package convert

import (
	"encoding/json"
	"strings"
	"testing"
)

func TestOnlyTheActionsTellAnAuditConversionFromAnEnforcingOne(t *testing.T) {
	const hasOperation = `preconditions: [{key: "{{ request.operation }}", operator: NotEquals, value: DELETE}], `
	for _, document := range []string{
		enforcing("Pod", needsTeam),
		enforcing("Pod", hasOperation+needsTeam),
		enforcing("Pod", "validate: {allowExistingViolations: false, "+wantsTeam+"}"),
		enforcing("Pod", inCEL("has(object.spec.hostname)", "")),
		enforcing("Pod", "validate: {pattern: {spec: {hostPID: false, containers: [{(workingDir): a, image: b}]}}}"),
		specWith(enforcing("ConfigMap", deny("{{ request.object.data.a }}", "Equals", "b")), "failurePolicy: Ignore"),
		podSecurity(baseline),
	} {
		want, audit := converted(t, document), converted(t, strings.Replace(document, "Action: Enforce", "Action: Audit", 1))
		got := strings.Replace(audit.YAML(), "validationActions: [Audit]", "validationActions: [Deny]", 1)
		if got == audit.YAML() || got != want.YAML() || audit.Items[0].Status != want.Items[0].Status {
			t.Errorf("%s\nis %s and becomes\n%s\nwant %s and\n%s", document, audit.Items[0].Status, got, want.Items[0].Status, want.YAML())
		}
	}
}

func TestAScanReportsTheErrorThatIgnoreAdmits(t *testing.T) {
	document := policyOf("ConfigMap", deny("{{ request.object.data.a }}", "Equals", "b"), "failurePolicy: Ignore")
	var wire manifest[validatingSpec]
	if err := json.Unmarshal(converted(t, document).Items[0].Objects[0].Manifest, &wire); err != nil {
		t.Fatal(err)
	}
	r := requestIn(t, "CREATE ConfigMap prod {}")
	admitted := r.failures(t, wire.Spec)
	r.request["userInfo"] = map[string]any{}
	if scanned := r.failures(t, wire.Spec); admitted != nil || len(scanned) != 1 {
		t.Errorf("admission fails %v, and a scan %v", admitted, scanned)
	}
}
