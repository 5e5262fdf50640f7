package manifest

import (
	"encoding/json"
	"fmt"
	"os"
	"path/filepath"
	"strings"
	"testing"
)

const wholePolicy = "apiVersion: kyverno.io/v1\nkind: ClusterPolicy\nmetadata: {name: p}\nspec:\n  rules: [{name: r}]\n"

func configMapNamed(name string) string {
	return "{apiVersion: v1, kind: ConfigMap, metadata: {name: " + name + "}}\n"
}

// inFolder makes some files in a new working folder. A content that starts with -> makes a link.
func inFolder(t *testing.T, files map[string]string) {
	t.Chdir(t.TempDir())
	for path, content := range files {
		err := os.MkdirAll(filepath.Dir(path), 0o700)
		if target, isLink := strings.CutPrefix(content, "->"); isLink && err == nil {
			err = os.Symlink(target, path)
		} else if err == nil {
			err = os.WriteFile(path, []byte(content), 0o600)
		}
		if err != nil {
			t.Fatal(err)
		}
	}
}

// outcome is the names of the objects and then the notes, or else the error.
func outcome(reader Reader, depth Depth, paths ...string) string {
	tree, err := Walk(paths, nil, depth)
	if err == nil {
		err = reader.Sift(tree)
	}
	var entries []Entry
	if err == nil {
		entries, err = tree.Entries()
	}
	if err != nil {
		return "error: " + err.Error()
	}
	var names []string
	for _, entry := range entries {
		names = append(names, entry.Name)
	}
	return fmt.Sprint(names, tree.Notes())
}

func expectParts(t *testing.T, got string, parts ...string) {
	t.Helper()
	for _, part := range parts {
		if !strings.Contains(got, part) {
			t.Errorf("want %q in: %s", part, got)
		}
	}
}

func TestAFolderIsReadToTheBottomPastWhatIsNoManifest(t *testing.T) {
	inFolder(t, map[string]string{
		"a.yaml": configMapNamed("a"), "x/y/p.YML": wholePolicy, "x/copy.yaml": configMapNamed("a"), "notes.txt": "[", ".git/x.yaml": "[",
		"kustomization.yaml": "patches: [{path: part.yaml}]", "part.yaml": configMapNamed("part"),
		"steps.json":  `[{"op": "add", "value": "kind"}]`,
		"bare.yaml":   "{apiVersion: kyverno.io/v1, kind: ClusterPolicy, metadata: {name: bare}}",
		"values.yaml": "kind: DaemonSet", "chart/Chart.yaml": "apiVersion: v2",
		"embeds.yaml":            "extra:\n  " + strings.ReplaceAll(wholePolicy, "\n", "\n  "),
		"chart/templates/p.yaml": strings.Replace(wholePolicy, "name: p", `name: "{{ x }}"`, 1),
		"x/y/kyverno-test.yaml":  "resources: [pod.yaml, p.YML]", "x/y/pod.yaml": configMapNamed("tested"),
		"x/.chainsaw-test/p.yaml": wholePolicy,
		"e2e/chainsaw-test.yaml":  "", "e2e/bad.yaml": configMapNamed("bad"), ".github/ci.yaml": "on: push",
	})
	expectParts(t, outcome(Reader{}, ToTheBottom, "."), "[a a p] ",
		"Passed over 14 files: 1 kustomization, 3 patch files, 3 values or data files, 5 test files, 1 hidden file, 1 template.",
		"is not read as a policy: bare.yaml.", "only if its file is named: x/.chainsaw-test/p.yaml.", "was not read: embeds.yaml.",
		"chart/templates/p.yaml: for an unrendered template, render it with helm template chart,")
	expectParts(t, outcome(Reader{}, TopOnly, "."), "[a] ", "Left out 8 files in subfolders")
	expectParts(t, outcome(Reader{}, ToTheBottom, "x/.chainsaw-test"), "[p] []")
	expectParts(t, outcome(Reader{}, ToTheBottom, "chart"), "error: chart: it holds no objects", "helm template chart")
	restoring := Reader{Strip: func(object json.RawMessage) (json.RawMessage, error) { return object, nil }}
	expectParts(t, outcome(restoring, ToTheBottom, "."), "error:", "already")
}

func TestANamedFileKeepsItsErrors(t *testing.T) {
	inFolder(t, map[string]string{
		"a.yaml": wholePolicy, "values.yaml": "replicas: 2", "torn.yaml": "kind: [", "kustomization.yaml": "resources: []",
		"if.yaml": "{{- if .Values.on }}\n" + wholePolicy, "quoted.yaml": wholePolicy + `  validationFailureAction: "{{ .Values.mode }}"`,
	})
	lenient := Reader{Lenient: true}
	expectParts(t, outcome(lenient, ToTheBottom, "."), "[p] ", "2 templates, 1 unreadable file")
	expectParts(t, outcome(Reader{}, ToTheBottom, "."), "error: torn.yaml: line 1")
	for path, want := range map[string]string{
		"values.yaml": "line 1: an object needs", "torn.yaml": "line 1", "kustomization.yaml": "name its folder",
		"if.yaml": "render it with helm template", "quoted.yaml": "render it with helm template",
	} {
		expectParts(t, outcome(lenient, ToTheBottom, ".", path), "error: "+path, want)
	}
}

func TestLinksAreReadOnceAndNeverLeadOutOfAFolder(t *testing.T) {
	inFolder(t, map[string]string{
		"in/a.yaml": configMapNamed("a"), "in/again.yaml": "->a.yaml", "in/loop": "->.", "in/away": "->../out", "in/gone.yaml": "->nothing",
		"in/..data/m.yaml": configMapNamed("mounted"), "in/m.yaml": "->..data/m.yaml", "out/b.yaml": configMapNamed("b"), "door": "->in",
	})
	expectParts(t, outcome(Reader{}, ToTheBottom, "door"), "[mounted a] ", "folder elsewhere: door/away, door/gone.yaml.")
}

func TestOnlyWhatIsParsedCountsTowardsTheLimit(t *testing.T) {
	many := strings.Repeat(",", mostValuesAtOnce-10)
	files := map[string]string{"p.yaml": wholePolicy}
	for _, name := range []string{"a", "b", "c", "d"} {
		files[name+".json"] = `{"apiVersion": "v1", "kind": "ConfigMap", "metadata": {"name": "` + name + `"}, "data": {"x": "` + many + `"}}`
	}
	inFolder(t, files)
	expectParts(t, outcome(Reader{Only: []string{"kyverno"}, Lenient: true}, ToTheBottom, "."), "[p] ", "4 unrelated manifests")
	expectParts(t, outcome(Reader{Lenient: true}, ToTheBottom, "."), "error: d.json: it is over the limit")
}
