package state

import (
	"cmp"
	"encoding/json"
	"maps"
	"slices"
	"strings"
	"time"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	"github.com/kytop/kytop/kube/admission"
	"github.com/kytop/kytop/kube/internal/reach"
	"github.com/kytop/kytop/kube/plan"
	"github.com/kytop/kytop/kube/policy"
	"github.com/kytop/kytop/kube/report"
	"github.com/kytop/kytop/kube/words"
)

// Undeletable is an object whose DELETE Enforce would refuse.
type Undeletable struct {
	Object plan.Ref
	// Sure is false where that depends on something which kytop does not know.
	Sure bool
}

// DeleteJudge tells, by rule, whether a policy would refuse the DELETE of an object if it enforced.
type DeleteJudge func(object *Existing, document []byte) map[string]reach.Answer

// NewDeleteJudge is nil if no rule of the policy judges a DELETE.
func NewDeleteJudge(s *Snapshot, p *policy.Policy, now time.Time) DeleteJudge {
	guards := reach.GuardsOf(p, ReleaseOf(s, admission.Admission))
	if len(guards) == 0 {
		return nil
	}
	return func(object *Existing, document []byte) (refusals map[string]reach.Answer) {
		request := RequestAbout(s, object.Ref, now)
		request.Labels, request.LabelsKnown = object.Labels, object.Labels != nil
		var whole metav1.PartialObjectMetadata
		if json.Unmarshal(document, &whole) == nil {
			request = request.WithObject(&whole.ObjectMeta, document)
		}
		for _, guard := range guards {
			if answer := s.refusal(guard, request).Answer; answer != reach.No {
				if refusals == nil {
					refusals = map[string]reach.Answer{}
				}
				refusals[guard.Rule.Name] = answer
			}
		}
		return refusals
	}
}

// undeletable goes through the inventory or, without one, the objects that fail.
func (s *Snapshot) undeletable(after *policy.Policy, change Switch, refused []*report.Finding, now time.Time) (found []Undeletable) {
	var objects []*Existing
	if s.basis.Inventory != nil {
		objects = slices.Collect(maps.Values(s.basis.Inventory.Objects))
	} else if judge := NewDeleteJudge(s, after, now); judge != nil {
		for _, finding := range refused {
			object := &Existing{Ref: *finding.Subject}
			object.DeleteRefused = judge(object, nil)
			objects = append(objects, object)
		}
	}
	for _, object := range objects {
		worst := reach.No
		for name, answer := range object.DeleteRefused {
			rule, exists := after.Rule(name)
			asked := (change.Rule == "" || change.Rule == name) && (change.In == "" || change.In == object.Namespace)
			if exists && asked && after.RuleModeIn(rule, s.Place(object.Namespace)) != policy.Audit {
				worst = max(worst, answer)
			}
		}
		if worst != reach.No {
			found = append(found, Undeletable{Object: object.Ref, Sure: worst == reach.Yes})
		}
	}
	slices.SortFunc(found, func(a, b Undeletable) int { return cmp.Compare(a.Object.String(), b.Object.String()) })
	return found
}

// describeUndeletable gives a sentence for those that are sure, and one for the others.
func describeUndeletable(all []Undeletable) string {
	const mostNamed = 3
	names := map[bool][]string{}
	for _, each := range all {
		names[each.Sure] = append(names[each.Sure], each.Object.String())
	}
	var sentences []string
	if sure := names[true]; len(sure) > 0 {
		sentences = append(sentences, "Enforce refuses the DELETE of "+words.List(sure, mostNamed)+", by hand, by a TTL or by a cleanup policy.")
	}
	if unsure := names[false]; len(unsure) > 0 {
		sentences = append(sentences, "Enforce may refuse the DELETE of "+words.List(unsure, mostNamed)+".")
	}
	return strings.Join(sentences, " ")
}
