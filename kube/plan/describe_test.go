package plan

import (
	"encoding/json"
	"strings"
	"testing"
)

func TestAStepAsADiffAndAsKubectl(t *testing.T) {
	web := Ref{APIVersion: "apps/v1", Kind: "Deployment", Resource: "deployments", Namespace: "shop", Name: "web"}
	patch := Step{
		Verb:    Patch,
		Object:  web,
		Anchors: []Field{{Path: "/spec/rules/0/name", Value: Value("tag")}},
		Changes: []Change{{Path: "/spec/rules/0/mode", Before: Value("Audit"), After: Value("it's on")}},
	}
	for _, each := range []struct {
		step          Step
		diff, kubectl string
	}{
		{
			step:    patch,
			diff:    "  spec.rules[tag]:\n-   mode: Audit\n+   mode: it's on",
			kubectl: `patch deployments.apps/web -n shop --type=json -p '[{"op":"add","path":"/spec/rules/0/mode","value":"it'\''s on"}]'`,
		},
		{step: Step{Verb: Create, Object: web, Manifest: Value(map[string]int{"a": 1})}, diff: "+ a: 1", kubectl: "create -f -"},
		{step: Step{Verb: Delete, Object: web, Propagation: "Orphan"}, kubectl: "delete deployments.apps/web -n shop --cascade=orphan"},
		{
			step:    Touch(web, "kytop/reloaded", "now"),
			diff:    "  metadata.annotations:\n+   kytop/reloaded: now",
			kubectl: "annotate deployments.apps/web -n shop --overwrite kytop/reloaded=now",
		},
	} {
		if diff := strings.Join(each.step.Diff(), "\n"); diff != each.diff {
			t.Errorf("the diff is\n%s\nwant\n%s", diff, each.diff)
		}
		if command := each.step.Kubectl("prod"); !strings.HasSuffix(command, "kubectl --context=prod "+each.kubectl) {
			t.Errorf("the command is %s, want %s", command, each.kubectl)
		}
	}
}

func TestADiffOfTwoMapsShowsOnlyWhatDiffers(t *testing.T) {
	step := Step{Verb: Patch, Changes: []Change{{
		Path:   "/spec",
		Before: json.RawMessage(`{"gone":1,"same":[1],"within":{"a/b":1,"same":2}}`),
		After:  json.RawMessage(`{"new":2,"same":[1],"within":{"a/b":3,"same":2}}`),
	}}}
	want := "  spec:\n-   gone: 1\n+   new: 2\n  spec.within:\n-   a/b: 1\n+   a/b: 3"
	if got := strings.Join(step.Diff(), "\n"); got != want {
		t.Errorf("got %q, want %q", got, want)
	}
}
