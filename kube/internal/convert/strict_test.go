package convert

import (
	"fmt"
	"strings"
	"testing"

	"github.com/kytop/kytop/kube/backup"
)

func TestAFileWithAMistypedFieldOrKindIsNotConverted(t *testing.T) {
	const check = `validate: {pattern: {metadata: {name: "?*"}}}`
	for text, want := range map[string]string{
		policyOf("Pod", check+", excludes: {}", ""): `line 1: ClusterPolicy p: unknown field "spec.rules[0].excludes"`,
		policyOf("Pod", check, "") + "\n---\n{apiVersion: kyverno.io/v2, kind: ClusterCleanUpPolicy, metadata: {name: c}}": "line 6: " +
			"ClusterCleanUpPolicy c: its kind must be written ClusterCleanupPolicy",
	} {
		entries, err := backup.ReadManifests([]string{"-"}, strings.NewReader(text))
		if err == nil {
			_, err = Manifests(entries)
		}
		if fmt.Sprint(err) != want {
			t.Errorf("got %v, want %s", err, want)
		}
	}
}
