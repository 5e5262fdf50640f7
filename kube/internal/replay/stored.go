package replay

import (
	"encoding/json"
	"fmt"
	"slices"
	"strings"

	"github.com/kytop/kytop/kube/internal/dryrun"
	"github.com/kytop/kytop/kube/internal/lists"
	"github.com/kytop/kytop/kube/internal/match"
	"github.com/kytop/kytop/kube/plan"
	"github.com/kytop/kytop/kube/policy"
)

// changesObjects reports whether a policy bears on what is stored. An image rule pins digests.
func changesObjects(p *policy.Policy) bool {
	return slices.ContainsFunc(p.Rules, func(rule policy.Rule) bool { return rule.Job == policy.Mutates || rule.Job == policy.Verifies })
}

// renamed frees a CREATE from the conflict with its own object, after which the server would not say what it had stored.
func renamed(object plan.Ref) variant {
	const suffix, longestLabel = "-kytop", 52
	name := object.Name[:min(len(object.Name), longestLabel-len(suffix))] + suffix
	return variant{name: "under the name " + name, patch: `{"metadata":{"name":` + string(plan.Value(name)) + `}}`}
}

// unsteady lists the fields in which two answers to the same request differ, such as a time that a policy writes.
func unsteady(request Request, first, second Answer) []string {
	if first.stored == nil || second.stored == nil {
		return nil
	}
	return lists.Map(dryrun.Differences(request.Object, first.stored, second.stored), func(d dryrun.Difference) string { return d.Path })
}

// verifiedMark starts the annotations in which an old image rule notes its result. The new kind keeps none.
const verifiedMark = "metadata.annotations.kyverno.io/verify-images"

// storedOtherwise lists the fields in which a later answer would store another object than the first.
func (e Exchange) storedOtherwise(after Answer) []dryrun.Difference {
	if e.Before.stored == nil || after.stored == nil || e.Operation == match.Update && changedMeanwhile(e.Before.stored, after.stored) {
		return nil
	}
	return lists.Without(dryrun.Differences(e.Object, e.Before.stored, after.stored), func(d dryrun.Difference) bool {
		return slices.Contains(e.unsteady, d.Path) || strings.HasPrefix(d.Path, verifiedMark)
	})
}

// changedMeanwhile is for an UPDATE, which is a patch, so that its result changes with the object.
func changedMeanwhile(earlier, later json.RawMessage) bool {
	const version = "/metadata/resourceVersion"
	return earlier != nil && !plan.Same(plan.Lookup(earlier, version), plan.Lookup(later, version))
}

func describeStored(request Request, differences []dryrun.Difference) string {
	first := differences[0]
	text := fmt.Sprintf("%s is stored otherwise: %s was %s, and is now %s", request, first.Path, dryrun.Side(first.Before), dryrun.Side(first.After))
	if len(differences) > 1 {
		text += fmt.Sprintf(" (and %d more)", len(differences)-1)
	}
	return text
}
