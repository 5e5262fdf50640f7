package state_test

import (
	"testing"
	"time"

	f "github.com/kytop/kytop/kube/internal/fixture"
	"github.com/kytop/kytop/kube/internal/state"
)

func TestEffectOfAnException(t *testing.T) {
	const home, both = "policy-exceptions", "check, autogen-check"
	whole := f.Exception(home, both, "kinds: [Pod, Deployment]")
	for name, each := range map[string]struct {
		given             f.Given
		effective, reason string
	}{
		"in the allowed namespace": {given: f.Given{f.Audits, whole}, effective: state.Yes, reason: "never expires"},
		"in another namespace": {
			given:     f.Given{f.Audits, f.Exception("payments", both, "kinds: [Pod]")},
			effective: state.No,
			reason:    home,
		},
		"without its policy": {given: f.Given{whole}, effective: state.No, reason: "no policy team"},
		"for another rule": {
			given:     f.Given{f.Audits, f.Exception(home, "other", "kinds: [Pod]")},
			effective: state.No,
			reason:    "rules",
		},
		"for Pods only": {
			given:     f.Given{f.Audits, f.Exception(home, "check", "kinds: [Pod]")},
			effective: state.Yes,
			reason:    "Pods only",
		},
		"without the autogen rule": {
			given: f.Given{f.Audits, f.Exception(home, "check", "kinds: [Deployment]")}, effective: state.No, reason: "autogen-check",
		},
		"with exceptions turned off": {
			given: f.Given{f.Audits, whole, f.Flag(f.Admission, "--enablePolicyException=false")}, effective: state.No,
		},
		"with a TTL that nobody may act on": {
			given: f.Given{f.Audits, whole,
				f.Merge("policyexceptions.kyverno.io "+home+"/allowed", `{metadata: {labels: {cleanup.kyverno.io/ttl: 2d}}}`)},
			effective: state.Yes, reason: "only if someone deletes it",
		},
	} {
		f.Run(t, name, each.given, func(t *testing.T, c *f.Cluster) {
			snapshot := c.Snapshot()
			effect := snapshot.Effect(snapshot.Exceptions[0], time.Now())
			if effect.Effective != each.effective {
				t.Errorf("the effect is %+v, want %s", effect, each.effective)
			}
			f.Says(t, effect.Reason, each.reason)
		})
	}
}
