package replay

import (
	"fmt"
	"slices"
	"testing"

	apierrors "k8s.io/apimachinery/pkg/api/errors"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	"github.com/kytop/kytop/kube/internal/harmless"
	"github.com/kytop/kytop/kube/internal/match"
	"github.com/kytop/kytop/kube/plan"
)

func TestChoosingSpreadsOverRolesKindsAndNamespaces(t *testing.T) {
	var candidates []candidate
	add := func(count int, kind, namespace string, r role) {
		for i := range count {
			candidates = append(candidates, candidate{Ref: plan.Ref{Kind: kind, Namespace: namespace, Name: fmt.Sprint(r, "-", i)}, role: r})
		}
	}
	add(50, "Pod", "a", compliant)
	add(50, "Pod", "b", compliant)
	add(1, "Pod", "z", violator)
	add(50, "ConfigMap", "a", bystander)
	add(1, "CronJob", "z", excepted)
	// The list has the violator too, in the role of an object without a result.
	candidates = append(candidates, candidate{Ref: plan.Ref{Kind: "Pod", Namespace: "z", Name: "0-0", UID: "listed"}, role: unreported})

	var got []string
	for _, c := range choose(candidates, 6) {
		got = append(got, fmt.Sprint(c.Kind, " ", c.Namespace, " ", c.role))
	}
	want := []string{"Pod a 1", "Pod z 0", "ConfigMap a 2", "CronJob z 3", "Pod b 1", "ConfigMap a 2"}
	if !slices.Equal(got, want) {
		t.Errorf("chose %q, want %q", got, want)
	}
}

func TestReadingAnAnswer(t *testing.T) {
	refusal := func(code int32, message string) error {
		return &apierrors.StatusError{ErrStatus: metav1.Status{Code: code, Message: message}}
	}
	for _, each := range []struct {
		operation string
		err       error
		want      Verdict
		moot      bool
	}{
		{operation: match.Create, want: Admitted},
		{operation: match.Create, err: refusal(409, `pods "a" already exists`), want: Admitted},
		{operation: match.Update, err: refusal(409, "the object has been modified"), moot: true},
		{operation: match.Delete, err: refusal(404, "not found"), moot: true},
		{operation: match.Create, err: refusal(422, "spec.containers: Required value"), moot: true},
		{operation: match.Create, err: refusal(403, `pods is forbidden: User "a" cannot create resource "pods"`), moot: true},
		{operation: match.Create, err: harmless.Withheld{Reason: "it could reach a policy"}, moot: true},
		{operation: match.Create, err: refusal(400, `admission webhook "validate.kyverno.svc-fail" denied the request: no`), want: Denied},
		{operation: match.Create, err: refusal(409, `admission webhook "other.example" denied the request: no`), want: Denied},
		{operation: match.Create, err: refusal(422, "ValidatingAdmissionPolicy 'a' with binding 'b' denied request: no"), want: Denied},
		{operation: match.Delete, err: refusal(403, `pods "a" is forbidden: expression resulted in error: no such key: kind`), want: Refused},
		{operation: match.Create, err: refusal(500, `failed calling webhook "validate.kyverno.svc-fail": timeout`), want: Unanswered},
	} {
		if got := answerOf(Request{Operation: each.operation}, each.err); got.Verdict != each.want || got.moot != each.moot {
			t.Errorf("%s with %v gives %+v", each.operation, each.err, got)
		}
	}
}
