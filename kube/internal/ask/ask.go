// Package ask answers questions about single objects: which policies reach one, what to change in it, and what the cluster says to a dry run of it.
package ask

import (
	"github.com/kytop/kytop/kube/internal/feed"
	"github.com/kytop/kytop/kube/internal/harmless"
	"github.com/kytop/kytop/kube/internal/state"
)

// Asker asks on one snapshot. It reads the cluster and sends dry runs, and never writes.
type Asker struct {
	Env      *feed.Env
	Snapshot *state.Snapshot
	Sender   harmless.Sender
}
