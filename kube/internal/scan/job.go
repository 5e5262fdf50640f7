package scan

import (
	"cmp"
	"slices"
	"time"

	"github.com/kytop/kytop/kube/internal/api"
	"github.com/kytop/kytop/kube/internal/evaluate"
	"github.com/kytop/kytop/kube/internal/match"
	"github.com/kytop/kytop/kube/internal/reach"
	"github.com/kytop/kytop/kube/internal/state"
	"github.com/kytop/kytop/kube/plan"
	"github.com/kytop/kytop/kube/policy"
)

// job is one rule in a scan.
type job struct {
	state.Evaluation
	gate     state.Gate
	rule     policy.Rule
	reported *policy.Policy
	types    []api.Resource
	// byTemplate has the workloads whose template fails, and would get a Pod refused. Pods that exist speak for themselves.
	byTemplate []*plan.Ref
}

// sighted is an object as a scan comes to it.
type sighted struct {
	*evaluate.Object
	member
	written time.Time
}

func (j *job) takes(resource api.Resource) bool {
	return slices.ContainsFunc(j.types, func(each api.Resource) bool { return each.Ref == resource.Ref })
}

func (s *Scan) judge(j *job, o *sighted) {
	isOwned := o.self != o.workload
	// A ReplicaSet or a Job adds nothing to what its owner's template and its Pods say.
	isBetween := isOwned && o.Kind != api.Pods.Kind && slices.Contains(j.rule.Scope.Controllers, o.workload.Kind)
	if fault := j.Faults[o.workload]; isBetween || fault != nil && fault.Pods {
		return
	}
	found := s.reports.weigh(j, o, s.evaluator.Judge(j.gate.Policy, &j.rule, o.Object))
	if found.Outcome != evaluate.Fail && found.Outcome != evaluate.Unknown {
		return
	}
	verdict := j.gate.Lets(j.rule, o.Request)
	switch {
	case found.Outcome == evaluate.Unknown && verdict.Answer == reach.No:
	case found.Outcome == evaluate.Unknown:
		j.doubt(o, found.Reason)
	case verdict.Answer == reach.Maybe, verdict.Answer == reach.Yes && verdict.Step == reach.Exception:
		j.doubt(o, verdict.Reason)
	default:
		s.addFault(j, o, found, verdict)
	}
}

func (j *job) doubt(o *sighted, reason string) {
	j.Unsure[o.workload] = true
	if j.Doubt == "" {
		j.Doubt = o.workload.String() + ": " + reason
	}
}

func (s *Scan) addFault(j *job, o *sighted, found evaluate.Judgement, verdict reach.Verdict) {
	fault := j.Faults[o.workload]
	if fault == nil {
		fault = &state.Fault{}
		j.Faults[o.workload] = fault
	}
	if verdict.Answer == reach.No {
		fault.Excepted = fault.Excepted || verdict.Step == reach.Exception
	} else if !fault.Judged() {
		fault.Subject, fault.Message, fault.Errors = o.self, cmp.Or(found.Message, found.Reason), found.Errors
		fault.Fields = s.evaluator.Fields(j.gate.Policy, &j.rule, o.Object)
	}
	fault.Subject = cmp.Or(fault.Subject, o.self)
	if o.self != o.workload {
		fault.Pods = verdict.Answer == reach.Yes
		return
	}
	fault.Creation = verdict.Answer == reach.Yes
	fault.Updates = fault.Creation && j.gate.Lets(j.rule, o.With(match.Update)).Answer != reach.No
	if fault.Creation && slices.Contains(j.rule.Scope.Controllers, o.Kind) && j.gate.Lets(j.rule, o.AsPod()).Answer != reach.No {
		j.byTemplate = append(j.byTemplate, o.workload)
	}
}

func (j *job) finish(all family) {
	for _, workload := range j.byTemplate {
		j.Faults[workload].Pods = j.Faults[workload].Pods || !all.withPods[workload]
	}
}
