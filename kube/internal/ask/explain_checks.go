package ask

import (
	"context"
	"encoding/json"
	"slices"

	"github.com/kytop/kytop/kube/internal/match"
	"github.com/kytop/kytop/kube/internal/reach"
	"github.com/kytop/kytop/kube/internal/state"
	"github.com/kytop/kytop/kube/policy"
	"github.com/kytop/kytop/kube/report"
)

// addStandings judges the object by each rule that may apply, or that has reported on it. A Pod that is yet to be made has no UID.
func (a Asker) addStandings(ctx context.Context, rules []state.Applicability, request reach.Request, document json.RawMessage) {
	if document == nil || request.Operation == match.Delete {
		return
	}
	j := a.newJudge(ctx)
	object := j.asStored(request, document)
	mayMutate := func(row state.Applicability) bool { return row.Applies != state.No && state.MutatesRequests(row.Rule) }
	isUnmutated := object.UID == "" && slices.ContainsFunc(rules, mayMutate)
	for i := range rules {
		row := &rules[i]
		if row.Rule.Job != policy.Validates || row.Applies == state.No && (row.Result == "" || row.Result == "skip" || row.Result == state.Unknown) {
			continue
		}
		result := report.Sighting{Outcome: row.Result, At: row.ResultAt.Unix()}
		if row.Result == state.Unknown {
			result = report.Sighting{}
		}
		var reason string
		row.Standing, reason, row.Fields = j.standingOf(row.Policy, &row.Rule, object, result)
		switch {
		case row.Standing == state.Fails && isUnmutated:
			row.Standing, row.Remark = state.Unjudged, "its template fails, though a mutation may yet mend the Pod"
		case row.Standing == state.Unjudged && len(row.Fields) == 0 && row.Result != "pass":
			row.Remark = "kytop cannot judge it: " + reason
		case row.Standing == state.Fails:
			row.Remark = reason
		default:
			row.Remark = row.Standing.Remark()
		}
	}
}
