package collect

import (
	"maps"
	"slices"

	"github.com/kytop/kytop/kube/internal/feed"
	"github.com/kytop/kytop/kube/plan"
	"github.com/kytop/kytop/kube/report"
)

// stuckWorkloads has, by namespace, those with a ReplicaSet that cannot create Pods. Snapshots share it, so a change makes a copy.
type stuckWorkloads map[string][]plan.Ref

func (s stuckWorkloads) after(changed []string, owners *feed.Group[report.Owner]) stuckWorkloads {
	for _, namespace := range changed {
		if stuck := report.Stuck(owners.In(namespace)); !slices.Equal(stuck, s[namespace]) {
			next := stuckWorkloads{}
			maps.Copy(next, s)
			if next[namespace] = stuck; stuck == nil {
				delete(next, namespace)
			}
			s = next
		}
	}
	return s
}
