package preview

import (
	"fmt"
	"strings"
	"testing"

	"github.com/kytop/kytop/kube/backup"
)

func TestADraftWithAMistypedFieldOrKindIsRefused(t *testing.T) {
	const draft = "{apiVersion: %s, kind: %s, metadata: {name: c}, spec: {schedule: '0 * * * *', %s}}"
	for text, want := range map[string]string{
		fmt.Sprintf(draft, "kyverno.io/v2", "ClusterCleanupPolicy", "Exclude: {}"):      `unknown field "spec.Exclude" (write exclude)`,
		fmt.Sprintf(draft, "policies.kyverno.io/v1", "DeletingPolicy", "condition: []"): `unknown field "spec.condition"`,
		fmt.Sprintf(draft, "kyverno.io/v2", "ClusterCleanUpPolicy", ""):                 "its kind must be written ClusterCleanupPolicy",
	} {
		entries, err := backup.ReadManifests([]string{"-"}, strings.NewReader(text))
		if err == nil {
			_, err = Drafts(entries, "default")
		}
		if !strings.HasSuffix(fmt.Sprint(err), want) {
			t.Errorf("got %v, want %s", err, want)
		}
	}
}
