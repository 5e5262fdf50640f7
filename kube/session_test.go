package kube_test

import (
	"reflect"
	"testing"
	"time"

	"github.com/kytop/kytop/kube"
	f "github.com/kytop/kytop/kube/internal/fixture"
	"github.com/kytop/kytop/kube/internal/state"
)

func TestAChangeIsJournalledAndUndone(t *testing.T) {
	const debug, label = "pods payments/debug", "/metadata/labels/cleanup.kyverno.io~1ttl"
	f.Run(t, "an extension", f.Given{f.Expiring(debug, "2h"), f.Do(f.ExtendAll), f.Do(f.Undo)}, func(t *testing.T, c *f.Cluster) {
		history := c.Connect(kube.Options{Feeds: kube.History, Once: true}).Snapshot().History
		if len(history) != 2 || history[0].Undoes != history[1].ID || !history[1].Undone || c.Field(debug, label) != "2h" {
			t.Fatalf("the label is %q, and the history %+v", c.Field(debug, label), history)
		}
		f.Says(t, history[1].Command, "kubectl --context=test patch pods/debug -n payments")
	})
}

func TestAFeedIsReadOnlyOnceItIsAskedFor(t *testing.T) {
	f.Run(t, "policies", f.Given{f.Audits}, func(t *testing.T, c *f.Cluster) {
		session := c.Connect(kube.Options{Feeds: kube.Webhooks})
		before := len(session.Snapshot().Policies)
		session.Read(kube.Policies)
		time.Sleep(time.Second)
		if after := len(session.Snapshot().Policies); before != 0 || after != 1 {
			t.Errorf("there were %d policies, and then %d", before, after)
		}
	})
}

func TestProbingOnDemand(t *testing.T) {
	for want, given := range map[string]f.Given{"Last proof 0s ago": nil, "failed 0s ago": {f.Uncallable}} {
		f.Run(t, want, given, func(t *testing.T, c *f.Cluster) { f.Says(t, c.Read().Probe(t.Context()), want) })
	}
}

// Each exported method of Snapshot is frozen once it is released.
func TestSnapshotGainsNoMethod(t *testing.T) {
	const released = 76
	if got := reflect.TypeFor[*state.Snapshot]().NumMethod(); got != released {
		t.Errorf("Snapshot has %d exported methods, want %d: write a function in state, and reach it through package unstable", got, released)
	}
}
