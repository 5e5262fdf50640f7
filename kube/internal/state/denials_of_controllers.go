package state

import (
	"cmp"
	"slices"

	"github.com/kytop/kytop/kube/internal/api"
	"github.com/kytop/kytop/kube/internal/lists"
	"github.com/kytop/kytop/kube/internal/refused"
	"github.com/kytop/kytop/kube/plan"
	"github.com/kytop/kytop/kube/policy"
	"github.com/kytop/kytop/kube/report"
)

// attempts names what one rule has refused of one controller.
type attempts struct {
	maker              plan.Ref
	kind, policy, rule string
}

// WithRefusedCreations adds to Kyverno's own denials those that only controllers tell of. Both come newest first, as does the result.
// No ID joins the two Events of one request, so a controller's count adds only what it has beyond Kyverno's.
func WithRefusedCreations(s *Snapshot, own []*report.Denial, creations []*refused.Creation, find FindWorkload) []*report.Denial {
	if len(creations) == 0 {
		return own
	}
	ownIn := map[string][]*report.Denial{}
	for _, denial := range own {
		ownIn[denial.Object.Namespace] = append(ownIn[denial.Object.Namespace], denial)
	}
	// told is how many of Kyverno's own are still to be set against the controller's.
	told := map[attempts]int{}
	all := slices.Clone(own)
	// Going from the oldest leaves the newest, whose Event from Kyverno may be on its way or dropped.
	for _, creation := range slices.Backward(creations) {
		for _, denial := range s.denialsIn(creation) {
			key := attempts{maker: creation.Maker, kind: denial.Object.Kind, policy: denial.Policy.Name, rule: denial.Rule}
			if _, counted := told[key]; !counted {
				told[key] = countTold(ownIn[creation.Maker.Namespace], creation, denial)
			}
			echoes := min(told[key], denial.Count)
			told[key] -= echoes
			denial.Count -= echoes
			if denial.Count > 0 {
				denial.Workload = workloadOfCreation(creation, find)
				all = append(all, denial)
			}
		}
	}
	slices.SortStableFunc(all, func(a, b *report.Denial) int { return b.At.Compare(a.At) })
	return all
}

// workloadOfCreation leaves a claim by itself, as Kyverno's own Events do: an exception for its StatefulSet would not cover it.
func workloadOfCreation(creation *refused.Creation, find FindWorkload) plan.Ref {
	if creation.Object.Kind == api.Claims.Kind {
		return creation.Object
	}
	return *cmp.Or(find(creation.Maker), &creation.Maker)
}

// countTold counts Kyverno's own Events about the same controller and rule. Only the old kinds name a rule in a refusal.
func countTold(own []*report.Denial, creation *refused.Creation, denial *report.Denial) (count int) {
	for _, other := range own {
		if other.Policy.Name == denial.Policy.Name && (denial.Rule == "" || other.Rule == denial.Rule) && creation.Covers(other.Object) {
			count += other.Count
		}
	}
	return count
}

// denialsIn has one for each rule that refused.
func (s *Snapshot) denialsIn(creation *refused.Creation) []*report.Denial {
	var sure, audited []*report.Denial
	for _, reason := range creation.Reasons {
		p := s.refuser(creation, reason)
		if p == nil && creation.Native || reason.Policy == "" {
			continue
		}
		denial := &report.Denial{
			Event: creation.Event, Object: creation.Object, At: creation.At, Count: creation.Count,
			Rule: reason.Rule, Message: reason.Message, Errored: reason.Errored,
			// The message does not give the kind of a policy that is gone or cannot be read.
			Policy: plan.Ref{Kind: "policy", Name: reason.Policy},
		}
		if p != nil {
			denial.Policy = p.Ref
		}
		if p != nil && s.onlyAudits(p, denial) {
			audited = append(audited, denial)
		} else {
			sure = append(sure, denial)
		}
	}
	// Kyverno lists the image rules that only audit beside the one that refused. If all audit now, one did not then.
	if len(sure) > 0 {
		return sure
	}
	return audited
}

func (s *Snapshot) onlyAudits(p *policy.Policy, denial *report.Denial) bool {
	rule, found := p.Rule(p.Authored(denial.Rule, denial.Object.Kind))
	return found && p.Legacy() && p.RuleModeIn(rule, s.Place(denial.Object.Namespace)) == policy.Audit
}

// refuser finds the policy that a refusal names, or nil. Kinds and namespaces can share a name.
func (s *Snapshot) refuser(creation *refused.Creation, reason refused.Reason) *policy.Policy {
	return lists.Find(s.Policies, func(p *policy.Policy) bool {
		// Early releases give a generated policy the plain name of its ClusterPolicy.
		if creation.Native {
			return p.Native && (reason.Policy == p.NativeName() || p.Legacy() && reason.Policy == p.Name)
		}
		if p.Name != reason.Policy || len(p.Rules) == 0 || p.Namespace != "" && p.Namespace != creation.Maker.Namespace {
			return false
		}
		if p.Legacy() {
			_, hasRule := p.Rule(p.Authored(reason.Rule, creation.Object.Kind))
			return creation.Family == "" && (hasRule || reason.Rule == "")
		}
		family, _ := p.Route(p.Rules[0])
		return family == creation.Family && creation.Namespaced == (p.Namespace != "")
	})
}
