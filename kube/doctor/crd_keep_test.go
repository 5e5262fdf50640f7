package doctor

import (
	"strings"
	"testing"
)

func TestOnlyTheNewerCRDsNeedTheSubchartsValues(t *testing.T) {
	for name, want := range map[string]bool{"policies.kyverno.io": false, "validatingpolicies.policies.kyverno.io": true} {
		if values := keepValues([]string{name}); strings.Contains(values, "kyverno-api:") != want || !strings.HasPrefix(values, "crds:") {
			t.Errorf("for %s the values are\n%s", name, values)
		}
	}
}
