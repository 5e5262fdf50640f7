package views

import (
	"slices"
	"time"

	"github.com/kytop/kytop/kube"
	"github.com/kytop/kytop/kube/policy"
	"github.com/kytop/kytop/kube/report"
)

// keptPolicies is the work of the Policies pane that grows with the cluster.
type keptPolicies struct {
	index     *report.Index
	policies  []*policy.Policy
	namespace string
	// failing counts each policy's workloads, as Violations does.
	failing map[*policy.Policy]int

	comparisons map[*policy.Policy]*kube.Comparison
	// The comparisons are those of an index at a time. They are provisional if reports were not live then.
	comparedOn  *report.Index
	comparedAt  time.Time
	provisional bool
}

// A comparison goes over every report. While reports keep changing it is redone only so often, and otherwise for its deadlines.
const recompareBusy, recompareQuiet = 5 * time.Second, 30 * time.Second

func keepPolicies(in Input) *keptPolicies {
	kept := &keptPolicies{index: in.Reports, policies: in.Policies, namespace: in.Namespace}
	last := in.kept.policies
	if last == nil || !slices.Equal(last.policies, kept.policies) {
		last = &keptPolicies{provisional: true}
	}
	if kept.failing = last.failing; last.index != kept.index || last.namespace != kept.namespace {
		kept.failing = failingWorkloads(in)
	}
	kept.provisional = !in.Live(kube.Reports | kube.Verdict)
	if age := in.Now.Sub(last.comparedAt); !last.provisional && !kept.provisional &&
		(age < recompareBusy || age < recompareQuiet && last.comparedOn == kept.index) {
		kept.comparisons, kept.comparedOn, kept.comparedAt = last.comparisons, last.comparedOn, last.comparedAt
	} else {
		kept.comparisons, kept.comparedOn, kept.comparedAt = compareShadows(in), kept.index, in.Now
	}
	return kept
}

func compareShadows(in Input) map[*policy.Policy]*kube.Comparison {
	comparisons := map[*policy.Policy]*kube.Comparison{}
	for _, old := range in.Policies {
		if slices.ContainsFunc(in.Policies, func(other *policy.Policy) bool { return other.Succeeds(old) }) {
			comparisons[old] = new(in.Compare(old, in.Now))
		}
	}
	return comparisons
}

func failingWorkloads(in Input) map[*policy.Policy]int {
	type owner struct {
		policy *policy.Policy
		id     uint64
	}
	counts, owners := map[*policy.Policy]int{}, map[*report.Check]owner{}
	seen := newIDSet(len(in.Reports.Faults))
	defer seen.release()
	for _, f := range in.Reports.Faults {
		if f.Old || in.Namespace != "" && f.Workload.Namespace != in.Namespace {
			continue
		}
		of, known := owners[f.Check]
		if !known {
			p := in.PolicyOf(f.Check)
			of = owner{policy: p, id: idOf(p)}
			owners[f.Check] = of
		}
		if seen.add(of.id ^ f.WorkloadID) {
			counts[of.policy]++
		}
	}
	return counts
}
