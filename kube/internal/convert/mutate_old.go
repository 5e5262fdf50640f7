package convert

import (
	"encoding/json"
	"fmt"
	"slices"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	"github.com/kytop/kytop/kube/internal/lists"
	"github.com/kytop/kytop/kube/internal/match"
	"github.com/kytop/kytop/kube/policy"
)

// oldMutateRule has what only a mutate rule has.
type oldMutateRule struct {
	SkipBackgroundRequests *bool
	Mutate                 struct {
		oldPatch
		Targets                      []oldTarget
		MutateExistingOnPolicyUpdate *bool
	}
}

// oldPatch is what a mutate rule and each entry of its foreach have in common. Kyverno looks for the fields in this order.
type oldPatch struct {
	Foreach             []oldPatchLoop
	PatchStrategicMerge any
	PatchesJSON6902     string
}

type oldPatchLoop struct {
	oldPatch
	List, Order   string
	Context       []match.ContextEntry
	Preconditions match.Comparisons
}

type oldTarget struct {
	APIVersion, Kind, Namespace, Name string
	Selector                          *metav1.LabelSelector
	Context                           []match.ContextEntry
	Preconditions                     match.Comparisons
}

// descends mirrors forEachMutator.mutateElements, which goes backwards for a merge unless it is told otherwise.
func (l oldPatchLoop) descends() bool {
	return l.Order == "Descending" || l.Order == "" && l.PatchStrategicMerge != nil
}

// leaves are the patches themselves, however deep they lie in a foreach.
func (p oldPatch) leaves() (all []oldPatch) {
	if len(p.Foreach) == 0 {
		return []oldPatch{p}
	}
	for _, loop := range p.Foreach {
		all = append(all, loop.leaves()...)
	}
	return all
}

func (old *oldPolicy) mutateRule(index int) (rule oldMutateRule, err error) {
	err = json.Unmarshal(old.writtenRules[index], &rule)
	return rule, err
}

// mutatePosition counts the mutate rules up to one, and gives 0 for the only one.
func (old *oldPolicy) mutatePosition(index int) int {
	mutates := func(rule policy.Rule) bool { return rule.Job == policy.Mutates }
	if len(lists.Filter(old.Rules, mutates)) == 1 {
		return 0
	}
	return len(lists.Filter(old.Rules[:index+1], mutates))
}

// lastPosition is the highest that sorts as two digits.
const lastPosition = 99

// orderedName names the successor of one of several mutate rules. Kyverno calls their webhooks in the order of these names.
// The position counts from 1, and more are such words as a namespace.
func orderedName(policy string, position int, rule string, more ...string) string {
	// That leaves the position in place when the name is cut, or gets a hash because it is taken.
	const longestStart = longestName - len("-00-123456")
	if len(policy) > longestStart {
		policy = withHash(policy[:longestStart-len("-123456")], policy)
	}
	return nameOf(policy, slices.Concat([]string{fmt.Sprintf("%02d", position), rule}, more)...)
}
