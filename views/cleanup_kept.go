package views

import (
	"slices"
	"time"

	"github.com/kytop/kytop/kube/ttl"
	"github.com/kytop/kytop/theme"
)

// keptTTLs are the rows of the objects with a TTL. The clock changes only what they say.
type keptTTLs struct {
	objects   []*ttl.Object
	namespace string
	rows      []deletion
}

// keepTTLs pins the Namespace in view first, since everything else goes with it.
func keepTTLs(in Input) *keptTTLs {
	if last := in.kept.ttls; last != nil && last.namespace == in.Namespace && slices.Equal(last.objects, in.TTLs) {
		return last
	}
	kept := &keptTTLs{objects: in.TTLs, namespace: in.Namespace, rows: make([]deletion, 0, len(in.TTLs))}
	for _, object := range in.TTLs {
		switch {
		case in.Namespace == "", object.Namespace == in.Namespace:
			kept.rows = append(kept.rows, labelled{object})
		case object.Home() == in.Namespace:
			kept.rows = slices.Insert(kept.rows, 0, deletion(labelled{object}))
		}
	}
	return kept
}

func (k *keptTTLs) summary(now time.Time) Line {
	var expired, invalid, terminating, active int
	for _, row := range k.rows {
		switch row.(labelled).object.State(now) {
		case ttl.Expired:
			expired++
		case ttl.Invalid:
			invalid++
		case ttl.Terminating:
			terminating++
		case ttl.Active:
			active++
		}
	}
	return Dotted(counted(expired, "expired", theme.Bad), counted(invalid, "invalid", theme.Warn),
		counted(terminating, "terminating", theme.Warn), counted(active, "active", theme.Muted))
}
