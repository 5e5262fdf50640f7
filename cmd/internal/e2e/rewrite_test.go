package e2e

import (
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"regexp"
	"strings"
	"testing"
)

const ownerInGit = `# Asked for by finance.
apiVersion: kyverno.io/v1
kind: ClusterPolicy
metadata: {name: owner}
spec:
  rules:
  - {name: team, match: {any: [{resources: {kinds: [Secret]}}]}, validate: {pattern: {metadata: {labels: {team: "?*"}}}}}
  - {name: cost, match: {any: [{resources: {kinds: [Secret]}}]}, validate: {pattern: {metadata: {labels: {cost: "?*"}}}}}
`

// inGit makes a repository with a base, and three overlays that enforce it.
func inGit(t *testing.T) *cluster {
	c := nowhere(t)
	const steps = `'[{"op": "replace", "path": "/spec/validationFailureAction", "value": "Enforce"}]'`
	c.write(".git/HEAD", "")
	c.write("base/owner.yaml", ownerInGit)
	c.write("base/kustomization.yaml", "resources: [owner.yaml]\n")
	c.write("kind/kustomization.yaml", "resources: [../base]\nnamePrefix: x-\npatches:\n- target: {kind: ClusterPolicy}\n  patch: "+steps)
	c.write("name/kustomization.yaml",
		"resources: [../base]\npatchesJson6902: [{target: {kind: ClusterPolicy, name: own.*}, patch: "+steps+"}]")
	c.write("merge/kustomization.yaml", "resources: [../base]\npatches: [{path: p.yaml}]")
	c.write("merge/p.yaml",
		"{apiVersion: kyverno.io/v1, kind: ClusterPolicy, metadata: {name: owner}, spec: {validationFailureAction: Enforce}}")
	return c
}

func TestKustomizeBuildsTheSameModesAfterAConversionInPlace(t *testing.T) {
	kubectl := filepath.Join(tool(t, "KUBEBUILDER_ASSETS"), "kubectl")
	c := inGit(t)
	c.run("policy convert -f . --write").exits(0, "base/owner.yaml\n", "Rewrote 4 files: 1 policy converted")
	for overlay, want := range map[string]string{"base": "Audit", "kind": "Deny", "name": "Deny", "merge": "Deny"} {
		built, err := exec.Command(kubectl, "kustomize", filepath.Join(c.home, overlay)).CombinedOutput()
		modes := regexp.MustCompile(`validationActions:\s+- ` + want)
		if err != nil || len(modes.FindAll(built, -1)) != 2 {
			t.Errorf("want two policies with %s from %s, and got %v:\n%s", want, overlay, err, built)
		}
	}
	c.run("policy convert -f . --write").exits(0, "Rewrote 0 files")
}

func TestAFileIsTouchedOnlyWhenThatIsAskedForAndSafe(t *testing.T) {
	c := inGit(t)
	c.run("policy convert -f .").exits(0, "kind: ValidatingPolicy", "Passed over 5 files: 4 kustomizations, 1 patch file.")
	c.run("policy convert -f . --write --dry-run --readonly").exits(0, "-kind: ClusterPolicy\n", "Nothing was changed.")
	c.run("policy convert -f . --write --readonly").exits(1, "read-only")
	c.run("policy convert -f - --write").exits(1, "needs files or folders")
	c.run("policy convert -f . --write --kyverno-version 3.5").exits(1, "is no release of Kyverno")
	c.run("policy convert -f merge/p.yaml").exits(2, "a policy with no rules")
	c.json("policy convert -f base --write").says("changed=[]", "todo~outside the paths that were given").exits(2)
	c.write("in/kustomization.yaml", "")
	check(t, os.Symlink("../base/owner.yaml", filepath.Join(c.home, "in", "owner.yaml")))
	c.run("policy convert -f in --write").exits(2, "a link to a file outside")
	if c.read("base/owner.yaml") != ownerInGit {
		t.Fatal("the policy was changed")
	}

	path := filepath.Join(c.home, "base", "owner.yaml")
	check(t, os.Chmod(path, 0o664))
	c.write("torn.yaml", ownerInGit+"  - [")
	c.run("policy convert -f . --write --kyverno-version 1.16").exits(3, "incomplete: torn.yaml: line")
	info, err := os.Stat(path)
	check(t, err)
	got := fmt.Sprint(info.Mode(), c.read("in/owner.yaml"))
	if !strings.HasPrefix(got, "-rw-rw-r--# Asked for by finance.\napiVersion: policies.kyverno.io/v1beta1") {
		t.Errorf("got %s", got)
	}
}

func TestOnlyRestoreNeedsToBeToldToGoIntoSubfolders(t *testing.T) {
	c := inGit(t)
	c.run("--demo restore . --dry-run").exits(1, "Left out 6 files in subfolders, which -R would read")
	c.run("--demo restore . -R --dry-run").exits(0, "ClusterPolicy owner", "Passed over 5 files")
	c.run("--demo try -f .").exits(0, "CREATE ClusterPolicy owner", "Passed over 5 files")
	c.write("a/b/cleanup.yaml", `{apiVersion: kyverno.io/v2, kind: ClusterCleanupPolicy, metadata: {name: deep},
  spec: {schedule: "0 * * * *", match: {any: [{resources: {kinds: [Pod], names: [none]}}]}}}`)
	c.run("--demo cleanup preview -f .").exits(0, "deep, if it runs now", "Passed over 6 files")
}
