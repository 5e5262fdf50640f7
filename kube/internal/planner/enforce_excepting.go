package planner

import (
	"context"
	"strings"

	"github.com/kytop/kytop/kube/exception"
	"github.com/kytop/kytop/kube/internal/state"
	"github.com/kytop/kytop/kube/plan"
	"github.com/kytop/kytop/kube/policy"
	"github.com/kytop/kytop/kube/words"
)

// EnforceExcepting excepts every workload that Enforce would refuse, and then switches the policy.
// The policy, the duration and the reason are those of the terms.
func (pl *Planner) EnforceExcepting(ctx context.Context, change state.Switch, terms Except) (*plan.Plan, error) {
	change.To, terms.Rules = policy.Enforce, strings.Fields(change.Rule)
	var impact state.Impact
	result, err := switchWith(pl.WithObjects(ctx, terms.Policy), terms.Policy, change, pl.now(),
		func(_ *plan.Plan, found state.Impact) { impact = found })
	if err != nil || len(result.Steps) == 0 {
		return result, err
	}
	var asks []Except
	var stranded []string
	for _, finding := range impact.Refused {
		terms.Object = *finding.Workload
		if impact.EffectOn(finding) == state.RefusesPods && !exception.Knows(terms.Object.Kind) {
			stranded = append(stranded, terms.Object.String())
		} else {
			asks = append(asks, terms)
		}
	}
	exceptions := &plan.Plan{}
	if err := pl.addExceptions(ctx, exceptions, asks); err != nil {
		return nil, err
	}
	if impact.Unknown != "" {
		result.Risk("Impact unknown: " + impact.Unknown + ". Other workloads may be refused.")
	}
	if len(stranded) > 0 {
		result.Risk("These get no exception, as kytop cannot tell how their Pods will be named, and will be unable to create Pods: " +
			words.List(stranded, 20) + ".")
	}
	if len(asks) == 0 {
		result.Say("No workload is known that an exception would help.")
		return result, nil
	}
	result.Title += ", excepting " + words.Count(len(asks), "workload")
	result.Notes = append(exceptions.Notes, result.Notes...)
	result.Say("The policy is switched only after every exception is made. One undo reverses it all.")
	result.Steps = append(exceptions.Steps, result.Steps...)
	for i := range result.Steps {
		result.Steps[i].Linked = true
	}
	// The switch itself makes Kyverno load the policy's exceptions again.
	return result, nil
}
