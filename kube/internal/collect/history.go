package collect

import (
	"time"

	"github.com/kytop/kytop/kube/internal/feed"
	"github.com/kytop/kytop/kube/internal/journal"
	"github.com/kytop/kytop/kube/internal/state"
)

// collectHistory looks at the file every second, since another kytop may be writing to it, and reads it when it has grown.
func collectHistory(env *feed.Env, from *journal.Journal) part {
	var (
		looked time.Time
		size   int64
		read   state.Journal
	)
	return func(r *round) {
		if r.wanted&state.History == 0 {
			looked, read = time.Time{}, state.Journal{}
			return
		}
		if time.Since(looked) >= time.Second {
			if now := from.Size(); looked.IsZero() || now != size || read.Err != nil {
				size = now
				read = state.JournalOf(from.Read())
			}
			looked = time.Now()
			time.AfterFunc(time.Second, func() { feed.Signal(env.Changed) })
		}
		state.SetHistory(r.Snapshot, read)
	}
}
