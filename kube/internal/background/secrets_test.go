package background

import (
	"fmt"
	"strings"
	"testing"

	"github.com/kytop/kytop/kube/plan"
)

func TestAnErrorAboutASecretKeepsOnlyARefusedRight(t *testing.T) {
	const request = `{"spec":{"resource":{"apiVersion":"v1","kind":"Secret"}},"status":{"message":%q}}`
	got, err := DecodeRequest(plan.Ref{}, fmt.Appendf(nil, request, `hunter2: cannot create resource "secrets" in API group ""`))
	if err != nil {
		t.Fatal(err)
	}
	if _, resource, _ := RefusedType(got.Message); resource != "secrets" || strings.Contains(got.Message, "hunter2") {
		t.Errorf("got %q", got.Message)
	}
}
