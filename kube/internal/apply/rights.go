package apply

import (
	"fmt"

	"github.com/kytop/kytop/kube/internal/api"
	"github.com/kytop/kytop/kube/internal/feed"
	"github.com/kytop/kytop/kube/internal/state"
	"github.com/kytop/kytop/kube/plan"
)

// Unwritable says why a write to an object is not possible now, or is empty. It never waits:
// rights not yet known count as given, and the dry run has the last word.
func (a *Applier) Unwritable(verb plan.Verb, object plan.Ref) string {
	snapshot := a.Snapshot()
	stale := state.AnySource(snapshot, state.Policies|state.TTLs|state.Exceptions, func(status *feed.Status) bool {
		return status.State == feed.Stale && status.Resource.Resource == object.Resource
	})
	switch {
	case a.Cluster.ReadOnly != "":
		return fmt.Sprintf("read-only (%s)", a.Cluster.ReadOnly)
	case snapshot.Offline != "", stale:
		return "the data is stale"
	case object.Resource == "":
		return ""
	}
	return a.Forbidden(verb, object)
}

// Forbidden names the right that the user is known to lack for a write, or is empty.
func (a *Applier) Forbidden(verb plan.Verb, object plan.Ref) string {
	// The widest right is asked first, so that an administrator costs one review for each type.
	access := api.Access{Verb: string(verb), Group: object.Group(), Resource: object.Resource}
	for _, scope := range [][2]string{{}, {object.Home(), ""}, {object.Home(), object.Name}} {
		access.Namespace, access.Name = scope[0], scope[1]
		if answer := a.Rights.Get(access); !answer.Known || answer.Err != nil || answer.Value {
			return ""
		}
	}
	return feed.Refusal(string(verb), object)
}
