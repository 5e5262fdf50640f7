package reach

import (
	"reflect"
	"slices"

	"github.com/kytop/kytop/kube/internal/lists"
	"github.com/kytop/kytop/kube/internal/match"
	"github.com/kytop/kytop/kube/internal/release"
	"github.com/kytop/kytop/kube/words"
)

// byRelease picks the verdict that holds with a behaviour, or without it. Where the release does not tell and they differ, it is maybe.
func (r Request) byRelease(b release.Behaviour, with, without Verdict) Verdict {
	switch {
	case r.Release.Does(b):
		with.Reason = words.Join(": ", with.Reason, r.Release.Says(b))
		return with
	case r.Release.May(b) && with.Answer != without.Answer:
		return maybe(max(with.Step, without.Step), r.Release.Says(b))
	}
	return without
}

// ExcludesByEmptyList reports an exclude entry such as namespaces: [], which a Helm template over an empty list writes.
func ExcludesByEmptyList(exclude match.Block) bool {
	onlyEmptyLists := func(term match.Term) bool { return term.Empty() && !reflect.ValueOf(term).IsZero() }
	if len(exclude.Any) > 0 {
		return slices.ContainsFunc(exclude.Any, onlyEmptyLists)
	}
	return lists.All(exclude.Read(), onlyEmptyLists)
}
