package unstable

import (
	"fmt"
	"os"
	"strings"
	"testing"
)

func TestAFileThatHasChangedMeanwhileLeavesTheOthersAsTheyWere(t *testing.T) {
	t.Chdir(t.TempDir())
	policy := func(name string) []byte {
		return []byte(`{apiVersion: kyverno.io/v1, kind: ClusterPolicy, metadata: {name: ` + name + `},
  spec: {rules: [{name: r, match: {any: [{resources: {kinds: [Secret]}}]}, validate: {pattern: {type: Opaque}}}]}}`)
	}
	write := func(path, name string) {
		if err := os.WriteFile(path, policy(name), 0o600); err != nil {
			t.Fatal(err)
		}
	}
	write("a.yaml", "a")
	write("b.yaml", "b")
	rewritten, err := RewriteFiles([]string{"."}, "")
	if err != nil || len(rewritten.Changes) != 2 {
		t.Fatalf("got %d changes and %v", len(rewritten.Changes), err)
	}
	write("b.yaml", "edited")
	if err := Store(rewritten); !strings.Contains(fmt.Sprint(err), "b.yaml has changed since it was read; nothing was changed") {
		t.Errorf("got %v", err)
	}
	for path, name := range map[string]string{"a.yaml": "a", "b.yaml": "edited"} {
		if text, _ := os.ReadFile(path); string(text) != string(policy(name)) {
			t.Errorf("%s has %s", path, text)
		}
	}
}
