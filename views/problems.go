package views

import (
	"fmt"
	"slices"

	"github.com/kytop/kytop/kube"
	"github.com/kytop/kytop/theme"
)

// The values of kube.Problem.State.
const (
	sourceStale     = "stale"
	sourceForbidden = "forbidden"
	sourceFailed    = "failed"
	sourcePartial   = "partial"
	sourceMalformed = "malformed"
	sourceLoading   = "loading"
)

// problemLines gives one line for each kind of problem, worst first, since a restricted user has dozens.
func problemLines(problems []kube.Problem, hasRows, brief bool) []Line {
	var lines []Line
	for _, state := range []string{sourceStale, sourceForbidden, sourceFailed, sourcePartial, sourceMalformed, sourceLoading} {
		alike := slices.DeleteFunc(slices.Clone(problems), func(p kube.Problem) bool { return p.State != state })
		if len(alike) == 0 {
			continue
		}
		lines = append(lines, problemLine(alike, hasRows))
		if brief {
			break
		}
	}
	return lines
}

func problemLine(alike []kube.Problem, hasRows bool) Line {
	first, others := alike[0], ""
	if len(alike) > 1 {
		others = fmt.Sprintf(", and %d more", len(alike)-1)
	}
	switch first.State {
	case sourceLoading:
		if hasRows {
			return Text(theme.Warn, "partial: still loading")
		}
		return Text(theme.Muted, "loading…")
	case sourceStale:
		return Line{warn("! "), warn(first.Reason)}
	case sourceForbidden, sourcePartial:
		// A refusal names its own source.
		return Line{warn("! "), warn(first.Reason + others)}
	}
	return Line{warn("! "), warn(first.String() + others)}
}
