package apply

import (
	"strings"

	"github.com/kytop/kytop/kube/internal/dryrun"
	"github.com/kytop/kytop/kube/internal/state"
	"github.com/kytop/kytop/kube/plan"
	"github.com/kytop/kytop/kube/words"
)

// withoutSecrets keeps a Secret's values out of the screen and the journal. The detail explains the error.
func (a *Applier) withoutSecrets(object plan.Ref, err error, detail string) string {
	refusal := dryrun.RefusalOf(err)
	// The server echoes the whole object when it refuses a patch.
	if refusal.By == dryrun.BySchema && detail == err.Error() {
		return refusal.Message
	}
	shown, changed := state.DiscretionOf(a.Snapshot()).Refusal(object, refusal), false
	var reasons []string
	for i, denial := range shown.Denials {
		changed = changed || denial != refusal.Denials[i]
		reasons = append(reasons, words.Join(": ", denial.Policy, denial.Rule, denial.Message))
	}
	if !changed {
		return detail
	}
	return shown.By.Name() + " refused: " + strings.Join(reasons, "; ") + state.Frozen(a.Snapshot(), object)
}
