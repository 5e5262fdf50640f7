package report

import (
	"fmt"
	"testing"

	"github.com/kytop/kytop/kube/plan"
)

func TestCountingKeepsOneErrorOfEachPolicy(t *testing.T) {
	const report = `{"metadata":{"name":"r","namespace":%q},"scope":{"kind":"Pod","name":"web"},` +
		`"results":[{"policy":"team","result":"error","message":"no such key"},{"policy":"other","result":"fail"}]}`
	var counter Counter
	for _, namespace := range []string{"a", "b"} {
		if err := counter.Add(plan.Ref{Kind: "PolicyReport"}, fmt.Appendf(nil, report, namespace)); err != nil {
			t.Fatal(err)
		}
	}
	index, _ := counter.Index()
	if len(index.Faults) != 1 || index.Faults[0].Subject.String()+": "+index.Faults[0].Message != "Pod a/web: no such key" {
		t.Errorf("got %+v", index.Faults)
	}
}
