package reach

import (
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
