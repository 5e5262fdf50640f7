package state

import (
	"cmp"
	"fmt"
	"maps"
	"slices"

	"github.com/kytop/kytop/kube/internal/preview"
	"github.com/kytop/kytop/kube/plan"
	"github.com/kytop/kytop/kube/words"
)

// CompareRuns sets the preview of a cleanup policy beside those of its successors. They differ on an object that only one side deletes.
func CompareRuns(old *preview.Run, successors []*preview.Run) Comparison {
	var result Comparison
	before, after := outcomesOf([]*preview.Run{old}), outcomesOf(successors)
	objects := maps.Clone(before)
	maps.Copy(objects, after)
	var unsure []string
	for uid, object := range objects {
		was, will := cmp.Or(before[uid].outcome, noResult), cmp.Or(after[uid].outcome, noResult)
		switch {
		case was == preview.Unknown, will == preview.Unknown:
			unsure = append(unsure, object.String())
		case (was == preview.Deleted) == (will == preview.Deleted):
			result.Agree++
		default:
			result.Differ++
			result.Differences = append(result.Differences, Difference{Object: object.Ref, Old: string(was), New: string(will)})
		}
	}
	slices.SortFunc(result.Differences, func(a, b Difference) int { return cmp.Compare(a.Object.String(), b.Object.String()) })

	switch {
	case len(unsure) > 0:
		result.Unknown = fmt.Sprintf("the outcome of %s is not known, such as %s", words.Count(len(unsure), "object"), slices.Min(unsure))
	case len(objects) == 0:
		result.Unknown = "the cluster has no object of the kinds that they list"
	}
	for _, run := range append([]*preview.Run{old}, successors...) {
		result.Unknown = cmp.Or(run.Unread(), result.Unknown)
	}
	return result
}

type judgedObject struct {
	plan.Ref
	outcome preview.Outcome
}

// outcomesOf gives each object the gravest outcome that any of the runs has for it. It goes by UID, as runs may list different versions.
func outcomesOf(runs []*preview.Run) map[string]judgedObject {
	gravity := []preview.Outcome{preview.Kept, preview.Errors, preview.Unknown, preview.Deleted}
	outcomes := map[string]judgedObject{}
	for _, run := range runs {
		for _, verdict := range run.Verdicts {
			if slices.Index(gravity, verdict.Outcome) > slices.Index(gravity, outcomes[verdict.UID].outcome) {
				outcomes[verdict.UID] = judgedObject{Ref: verdict.Object(), outcome: verdict.Outcome}
			}
		}
	}
	return outcomes
}
