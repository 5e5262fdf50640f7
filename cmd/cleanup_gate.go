package cmd

import (
	"fmt"
	"slices"

	"github.com/kytop/kytop/kube"
	"github.com/kytop/kytop/kube/words"
)

// gate makes a preview a step of a CI pipeline.
type gate struct {
	outcomes []string
	// most objects may be deleted, if bounded is set.
	most    int
	bounded bool
}

// judge counts an object once, however many policies delete it. A gate that unknown outcomes could cross is not passed.
func (g gate) judge(answer kube.Preview) (status exitStatus, why string) {
	if len(g.outcomes) == 0 && !g.bounded {
		return 0, ""
	}
	deleted, possible := map[string]bool{}, map[string]bool{}
	unknown := 0
	for _, run := range answer.Runs {
		unknown += run.Count.Unknown
		for _, verdict := range run.Verdicts {
			if slices.Contains(g.outcomes, string(verdict.Outcome)) {
				return findings, fmt.Sprintf("--fail-on: the outcome for %s is %s", verdict.Object(), verdict.Outcome)
			}
			if verdict.Outcome == kube.CleanupDeletes {
				deleted[verdict.UID] = true
			}
			if verdict.Outcome == kube.CleanupDeletes || verdict.Outcome == kube.CleanupUnknown {
				possible[verdict.UID] = true
			}
		}
	}
	switch {
	case g.bounded && len(deleted) > g.most:
		return findings, fmt.Sprintf("--max: %s would be deleted, which is more than %d", words.Count(len(deleted), "object"), g.most)
	case unknown > 0 && len(g.outcomes) > 0, g.bounded && len(possible) > g.most:
		return incomplete, "incomplete: the gate depends on " + words.Count(unknown, "unknown outcome")
	}
	return 0, ""
}
