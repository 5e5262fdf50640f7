// Package report reduces policy reports to violations, and rolls those up to the workloads at fault.
package report

import (
	"slices"

	"github.com/kytop/kytop/kube/plan"
)

// Check is what a result is about. Many results share one.
type Check struct {
	Source, Policy, Rule, Severity, Category string
}

// Severities lists the severities, worst first.
func Severities() []string { return []string{"critical", "high", "medium", "low", "info"} }

// Rank is 0 for critical and 4 for info. A missing severity ranks as medium.
func Rank(severity string) int {
	if rank := slices.Index(Severities(), severity); rank >= 0 {
		return rank
	}
	return 2
}

// Result is a fail, warn or error result, or a skip that an exception caused.
type Result struct {
	*judgement
	Subject *plan.Ref
	// At is in Unix seconds, 0 if the producer gave no time.
	At int64
}

// judgement is the part of a result that many objects share.
type judgement struct {
	*Check
	Outcome, Message string
	// Validation is the index of the CEL validation that failed, as text.
	Validation string
}

// passes are the checks that one subject passed, and those that skipped it without an exception.
type passes struct {
	subject         *plan.Ref
	checks, skipped *checkList
}

// checkList is a linked list, so that all the objects which pass the same checks can share one.
type checkList struct {
	check *Check
	rest  *checkList
}

func (l *checkList) all(yield func(*Check) bool) {
	for ; l != nil && yield(l.check); l = l.rest {
	}
}

type origin struct {
	// group is the API group that a report came from. foreign names its producer, unless that is Kyverno.
	group, foreign string
}

// Report is a report of any of the four kinds. Of a pass it keeps only what counting needs.
type Report struct {
	*origin
	results []Result
	passes  []passes
	newest  int64
}
