package doctor_test

import (
	"testing"
	"time"

	"github.com/kytop/kytop/kube"
	"github.com/kytop/kytop/kube/doctor"
	f "github.com/kytop/kytop/kube/internal/fixture"
)

func TestGlanceKeepsWhatItPolledAndRestsBetweenPolls(t *testing.T) {
	f.Run(t, "a failing UpdateRequest", everyCheck["background-errors"].given, func(t *testing.T, c *f.Cluster) {
		var glance doctor.Glance
		warningsAfter := func(wait time.Duration) int {
			now := f.Now.Add(wait)
			glance = glance.After(c.Connect(kube.Options{Feeds: glance.Feeds(now), Once: true}).Snapshot(), now)
			_, warnings, _, _ := glance.Count()
			return warnings
		}
		first := warningsAfter(0)
		if glance.Feeds(f.Now.Add(time.Minute))&(kube.Backlogs|kube.UpdateRequests) != 0 {
			t.Error("it still polls a minute later")
		}
		c.Change(f.Remove("updaterequests kyverno/a"))
		if resting := warningsAfter(20 * time.Second); resting != first {
			t.Errorf("the count went from %d to %d between two polls", first, resting)
		}
		polled := warningsAfter(5 * time.Minute)
		glance = doctor.Glance{}
		if fresh := warningsAfter(5 * time.Minute); polled != fresh {
			t.Errorf("the next poll counts %d warnings, and a new count has %d", polled, fresh)
		}
	})
}
