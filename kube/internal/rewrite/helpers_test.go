package rewrite

import (
	"fmt"
	"maps"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"github.com/kytop/kytop/kube/internal/manifest"
	"github.com/kytop/kytop/kube/internal/release"
	"github.com/kytop/kytop/kube/plan"
)

// repo is the content of each file. One whose path starts with "around/" lies outside the paths that are given.
type repo map[string]string

const (
	check   = `validate: {pattern: {metadata: {name: "a*"}}}`
	manual  = `validate: {manifests: {}}`
	enforce = `'[{"op": "replace", "path": "/spec/validationFailureAction", "value": "Enforce"}]'`
	copying = `generate: {synchronize: true, apiVersion: v1, kind: ConfigMap, name: c, namespace: other, data: {data: {a: b}}}`
)

// policyOf has the rules r0, r1 and so on.
func policyOf(name string, rules ...string) string {
	for i, rule := range rules {
		rules[i] = fmt.Sprintf(`{name: r%d, match: {any: [{resources: {kinds: [Secret]}}]}, %s}`, i, rule)
	}
	return fmt.Sprintf("apiVersion: kyverno.io/v1\nkind: ClusterPolicy\nmetadata: {name: %s}\nspec: {rules: [%s]}\n",
		name, strings.Join(rules, ", "))
}

func exceptionOf(exempt string, policies ...string) string {
	for i, name := range policies {
		policies[i] = fmt.Sprintf(`{policyName: %s, ruleNames: ["*"]}`, name)
	}
	return "apiVersion: kyverno.io/v2\nkind: PolicyException\nmetadata: {name: e, namespace: x}\n" +
		fmt.Sprintf("spec: {exceptions: [%s], match: {any: [{resources: {names: [%s]}}]}}\n", strings.Join(policies, ", "), exempt)
}

var root = filepath.FromSlash("/repo")

func (r repo) tree(t *testing.T) manifest.Tree {
	t.Helper()
	tree := manifest.Tree{Root: root}
	for _, path := range slices.Sorted(maps.Keys(r)) {
		around := strings.HasPrefix(path, "around/")
		tree.Files = append(tree.Files, &manifest.File{
			Path: path, Real: filepath.Join(root, path), Content: []byte(r[path]), Hidden: strings.Contains(path, "/."),
			Around: around, Outside: around,
		})
	}
	if err := Reader.Sift(tree); err != nil {
		t.Fatal(err)
	}
	return tree
}

func (r repo) rewritten(t *testing.T) (repo, Result) {
	t.Helper()
	result, err := InPlace(r.tree(t), release.Newest())
	if err != nil {
		t.Fatal(err)
	}
	after := maps.Clone(r)
	for _, change := range result.Changes {
		after[change.After.Path] = string(change.After.Content)
	}
	return after, result
}

// settled is rewritten for a repository that needs one run, and checks that a second changes nothing.
func (r repo) settled(t *testing.T) (repo, string) {
	t.Helper()
	after, result := r.rewritten(t)
	if again, _ := after.rewritten(t); !maps.Equal(after, again) {
		t.Errorf("a second run made %v of %v", again, after)
	}
	return after, fmt.Sprint(result.Tasks)
}

// objects names those of a file, with * before each of an old kind.
func (r repo) objects(t *testing.T, path string) string {
	t.Helper()
	entries, err := manifest.Reader{}.Parse(strings.NewReader(r[path]))
	if err != nil {
		t.Fatalf("%v in:\n%s", err, r[path])
	}
	var names []string
	for _, entry := range entries {
		if entry.Group() == oldGroup {
			entry.Name = "*" + entry.Name
		}
		names = append(names, entry.Name)
	}
	return strings.Join(names, " ")
}

// enforcing names the policies that enforce in what a file's overlay builds, with * before each of an old kind.
func (r repo) enforcing(t *testing.T, path string) string {
	t.Helper()
	built, err := newRepository(r.tree(t))
	if err != nil {
		t.Fatal(err)
	}
	result := built.results[slices.IndexFunc(built.overlays, func(o *overlay) bool { return o.file.Path == path })]
	if result.broken {
		t.Errorf("%s does not build: %v", path, r)
	}
	var names []string
	for _, each := range result.resources {
		switch {
		case strings.Contains(string(plan.Lookup(each.manifest, actionsPath)), "Deny"):
			names = append(names, each.name)
		case strings.Contains(string(plan.Lookup(each.manifest, "/spec")), `"Enforce"`):
			names = append(names, "*"+each.name)
		}
	}
	return strings.Join(names, " ")
}

func expect(t *testing.T, got, want string) {
	t.Helper()
	if got != want {
		t.Errorf("got:\n%s\nwant:\n%s", got, want)
	}
}

// says checks that a text has some parts, in their order.
func says(t *testing.T, text string, parts ...string) {
	t.Helper()
	rest := text
	for _, part := range parts {
		var found bool
		if _, rest, found = strings.Cut(rest, part); !found {
			t.Fatalf("want %q, in its place, in:\n%s", part, text)
		}
	}
}
