package state

import (
	"slices"
	"time"

	"github.com/kytop/kytop/kube/admission"
	"github.com/kytop/kytop/kube/internal/cause"
	"github.com/kytop/kytop/kube/plan"
	"github.com/kytop/kytop/kube/policy"
)

// RegistryFault is the latest sign that a policy fails for a cause that lies with Kyverno's access to a registry, and not with the image.
type RegistryFault struct {
	Cause cause.Registry
	// Refuses means that a denial shows it. Otherwise a report does.
	Refuses bool
	Object  plan.Ref
	Message string
	At      time.Time
}

// RegistryFaults has one for each cause. What is older than the policy's last edit may be mended, and is left out.
func RegistryFaults(s *Snapshot, p *policy.Policy) []RegistryFault {
	if !slices.ContainsFunc(p.Rules, func(rule policy.Rule) bool { return rule.Job == policy.Verifies || rule.Uses.Registry }) {
		return nil
	}
	var faults []RegistryFault
	since := s.lastMendOf(p)
	add := func(fault RegistryFault) {
		if fault.Cause = cause.OfRegistry(fault.Message); fault.Cause == cause.RegistryAnswered || fault.At.Before(since) {
			return
		}
		switch i := slices.IndexFunc(faults, func(other RegistryFault) bool { return other.Cause == fault.Cause }); {
		case i < 0:
			faults = append(faults, fault)
		case faults[i].Refuses == fault.Refuses && fault.At.After(faults[i].At):
			faults[i] = fault
		}
	}
	for _, denial := range s.Denials {
		if denial.Policy.Name == p.Name && denial.Policy.String() == p.String() {
			add(RegistryFault{Refuses: denial.Doubt == "", Object: denial.Workload, Message: denial.Message, At: denial.At})
		}
	}
	if s.Tally(p).Violations() == 0 {
		return faults
	}
	key, source := p.Key(), p.Source()
	for _, fault := range s.Reports.Faults {
		if fault.Policy == key && fault.Source == source && !fault.Old {
			add(RegistryFault{Object: *fault.Workload, Message: fault.Message, At: time.Unix(fault.At, 0)})
		}
	}
	return faults
}

// lastMendOf is the policy's last edit or, since credentials and CAs come with new Pods, the start of the oldest admission replica.
func (s *Snapshot) lastMendOf(p *policy.Policy) time.Time {
	var started []time.Time
	if controller := s.Install.Controller(admission.Admission); controller != nil {
		for _, pod := range s.Install.PodsOf(controller) {
			started = append(started, pod.Created)
		}
	}
	mended := []time.Time{p.Created, p.Writes.Spec}
	if len(started) > 0 {
		mended = append(mended, slices.MinFunc(started, time.Time.Compare))
	}
	return slices.MaxFunc(mended, time.Time.Compare)
}
