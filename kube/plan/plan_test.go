package plan

import (
	"os/exec"
	"slices"
	"strings"
	"testing"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
)

func TestShellKeepsEveryWordText(t *testing.T) {
	words := []string{"plain", "", "a b", "it's", "$(echo x)", "`echo y`", "*", "a;b", "~", "x\ny", `\`, "#"}
	output, err := exec.Command("sh", "-c", Shell(append([]string{"printf", `%s\0`}, words...)...)).Output()
	if got := strings.Split(strings.TrimSuffix(string(output), "\x00"), "\x00"); err != nil || !slices.Equal(got, words) {
		t.Errorf("the shell saw %q, %v, want %q", got, err, words)
	}
}

func TestUndoNoticesThatRulesWereReordered(t *testing.T) {
	step := Step{
		Verb: Patch, Object: Ref{UID: "u"}, Anchors: []Field{{"/rules/0/name", Value("first")}},
		Changes: []Change{{Path: "/rules/0/action", Before: Value("Audit"), After: Value("Enforce")}},
	}
	_, err := step.Inverse([]byte(`{"metadata":{"uid":"u"},"rules":[{"name":"second","action":"Enforce"}]}`))
	if err == nil || !strings.Contains(err.Error(), "moved or renamed") {
		t.Errorf("got %v, want a refusal", err)
	}
}

func TestManagerIsTheToolThatWouldRevert(t *testing.T) {
	helm := map[string]string{"app.kubernetes.io/managed-by": "Helm"}
	for want, meta := range map[string]metav1.ObjectMeta{
		"Argo CD application shop": {
			Labels:      helm,
			Annotations: map[string]string{"argocd.argoproj.io/tracking-id": "shop:apps/Deployment:a/b"},
		},
		"Helm release guard": {Labels: helm, Annotations: map[string]string{"meta.helm.sh/release-name": "guard"}},
		"Flux (kustomize-controller)": {
			ManagedFields: []metav1.ManagedFieldsEntry{{Manager: "kubectl"}, {Manager: "kustomize-controller"}},
		},
		"": {Labels: helm, OwnerReferences: []metav1.OwnerReference{{Kind: "ReplicaSet"}}},
	} {
		if got := managerOf(&meta); got != want {
			t.Errorf("got %q, want %q", got, want)
		}
	}
}
