package report

import (
	"fmt"
	"testing"

	"github.com/kytop/kytop/kube/plan"
)

func TestAResultAboutASecretKeepsOnlyItsPath(t *testing.T) {
	const said = "validation error: hunter2 is weak. rule strong failed at path /data/password/"
	const withheld = "The message is not shown, as it may quote a Secret. It failed at path /data/password/"
	for form, want := range map[string]string{
		`{"scope":{"apiVersion":"v1","kind":"Secret"},"results":[{"result":"fail","message":%q}]}`:             withheld,
		`{"results":[{"result":"error","resources":[{"kind":"Secret"}],"message":%q}]}`:                        withheld,
		`{"scope":{"apiVersion":"example.com/v1","kind":"Secret"},"results":[{"result":"fail","message":%q}]}`: said,
	} {
		report, err := new(Decoder).Decode(plan.Ref{}, fmt.Appendf(nil, form, said))
		if err != nil || report.results[0].Message != want {
			t.Errorf("%s gives %+v, %v", form, report.results[0].judgement, err)
		}
	}
}
