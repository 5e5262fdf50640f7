package match

import "testing"

func TestWhichWebhooksAreKyvernos(t *testing.T) {
	for name, want := range map[string]bool{
		"validate.kyverno.svc-fail":                          true,
		"vpol.validate.kyverno.svc-ignore-finegrained-owner": true,
		"kyverno-cleanup-controller.kyverno.svc":             true,
		"kyverno-cleanup-controller.security.svc":            true,
		"guard-kyverno-svc.policy.svc":                       true,
		"no-kyverno-edits.example.com":                       false,
		"validation.gatekeeper.sh":                           false,
	} {
		if IsKyvernoWebhook(name) != want {
			t.Errorf("%s: want %t", name, want)
		}
	}
}
