package state

import (
	"github.com/kytop/kytop/kube/internal/field"
	"github.com/kytop/kytop/kube/plan"
)

// Standing is how an object, as it is now, fares under a rule by kytop's own evaluation. It is empty if that was not tried.
type Standing string

const (
	Passes   Standing = "pass"
	Fails    Standing = "fail"
	Unjudged Standing = "unknown"
	// Mended passes, and it or the rule has changed since a report said that it fails.
	Mended Standing = "mended"
	// SeemsMended is the same where no change is on record. A write that only removes a field leaves none.
	SeemsMended Standing = "seems mended"
)

// Remark says what a standing adds to Kyverno's report, if anything.
func (s Standing) Remark() string {
	return map[Standing]string{
		Mended:      "it has changed since that report, and now passes",
		SeemsMended: "kytop finds that it passes now, but sees no change since that report. Kyverno's answer stands until its next one",
	}[s]
}

// Diagnosis is what to change for one violation.
type Diagnosis struct {
	// Object is the one that was judged.
	Object   plan.Ref
	Standing Standing
	// Reason is why it could not be judged, or what error the rule ends in.
	Reason string
	Fields []field.Field
	// Changes make the workload pass, and Command makes them. Both are empty unless the rule asks for plain values.
	Changes []field.Field
	Command string
	Notes   []string
}
