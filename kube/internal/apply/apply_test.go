package apply_test

import (
	"net/http"
	"strings"
	"testing"
	"time"

	"github.com/kytop/kytop/kube"
	f "github.com/kytop/kytop/kube/internal/fixture"
	"github.com/kytop/kytop/kube/plan"
)

const debug, label = "pods payments/debug", "/metadata/labels/cleanup.kyverno.io~1ttl"

func TestOutcomeOfAStep(t *testing.T) {
	refusePatch := func(code int, message string) f.Change { return f.Refuse(http.MethodPatch, "/pods/", code, message) }
	for name, each := range map[string]struct {
		// meanwhile happens between the plan and its dry run.
		meanwhile f.Change
		status    plan.Status
		detail    string
		stored    string
	}{
		"nothing in its way": {meanwhile: f.Heal, status: plan.Done, stored: "2026-12-25T140000Z"},
		"another writer":     {meanwhile: f.Set(debug, label, "9d"), status: plan.Conflict, detail: "changed after", stored: "9d"},
		"a deleted object":   {meanwhile: f.Remove(debug), status: plan.Conflict, detail: "no longer exists"},
		"a lost reply": {
			meanwhile: f.BreakPatches(true),
			status:    plan.Unknown,
			detail:    "may or may not",
			stored:    "2026-12-25T140000Z",
		},
		"a policy's denial": {
			meanwhile: refusePatch(http.StatusBadRequest, `admission webhook "validate.kyverno.svc-fail" denied the request: no`),
			status:    plan.Failed, detail: "Kyverno refused: no", stored: "2h",
		},
		"a dead webhook": {
			meanwhile: refusePatch(http.StatusInternalServerError, `failed calling webhook "validate.kyverno.svc-fail": timeout`),
			status:    plan.Failed, detail: "fails closed", stored: "2h",
		},
	} {
		f.Run(t, name, f.Given{f.Expiring(debug, "2h")}, func(t *testing.T, c *f.Cluster) {
			session := c.Read()
			p, err := f.ExtendAll(t.Context(), session)
			if err != nil {
				t.Fatal(err)
			}
			c.Change(each.meanwhile)
			outcome := c.Apply(session, p)[0]
			if stored := c.Field(debug, label); outcome.Status != each.status || stored != each.stored {
				t.Errorf("the outcome is %s (%s) and the label %q", outcome.Status, outcome.Detail, stored)
			}
			f.Says(t, outcome.Detail, each.detail)
		})
	}
}

func TestReadOnlyAllowsOnlyTheDryRun(t *testing.T) {
	f.Run(t, "extending", f.Given{f.Expiring(debug, "2h")}, func(t *testing.T, c *f.Cluster) {
		session := c.Connect(kube.Options{Feeds: kube.TTLs, Once: true, ReadOnly: "asked for"})
		p, _ := f.ExtendAll(t.Context(), session)
		review, err := session.Rehearse(t.Context(), p, nil)
		if err != nil || review.Passed() != 1 {
			t.Fatalf("the dry run gave %+v, %v", review, err)
		}
		if _, err := review.Apply(t.Context(), nil); err == nil || c.Field(debug, label) != "2h" {
			t.Error("it was applied")
		}
		f.Says(t, session.Unwritable(plan.Patch, c.Ref(debug)), "read-only (asked for)")
	})
}

func TestARevertIsAWarningForAsLongAsItIsNews(t *testing.T) {
	for want, each := range map[string]struct {
		ask    f.Planner
		revert f.Change
		lasts  time.Duration
	}{
		"was reverted by someone else":      {ask: f.ExtendAll, revert: f.Set(debug, label, "2h"), lasts: 10 * time.Minute},
		"was changed again by someone else": {ask: f.ExtendAll, revert: f.Set(debug, label, "9d"), lasts: 10 * time.Minute},
	} {
		f.Run(t, want, f.Given{f.Expiring(debug, "2h")}, func(t *testing.T, c *f.Cluster) {
			session := c.Connect(kube.Options{Feeds: kube.Watched})
			p, err := each.ask(t.Context(), session)
			if err != nil {
				t.Fatal(err)
			}
			c.Apply(session, p)
			time.Sleep(time.Second)
			c.Change(each.revert)
			time.Sleep(time.Second)
			warnings := func(after time.Duration) string {
				return strings.Join(session.Snapshot().Warnings(time.Now().Add(after)), "\n")
			}
			f.Says(t, warnings(each.lasts-5*time.Second), want)
			f.Says(t, warnings(each.lasts), "!"+want)
		})
	}
}

func TestWebhooksThatComeBackAreAnAlarmOnlyIfKyvernoHasNot(t *testing.T) {
	for name, each := range map[string]struct {
		ready     int
		recovered bool
	}{"Kyverno is back": {ready: 3, recovered: true}, "Kyverno is still down": {}} {
		f.Run(t, name, nil, func(t *testing.T, c *f.Cluster) {
			session := c.Connect(kube.Options{Feeds: kube.Watched})
			p, err := session.PlanPrune(t.Context(), true)
			if err != nil {
				t.Fatal(err)
			}
			c.Apply(session, p)
			c.Change(f.Merge(f.Admission, "{status: {readyReplicas: %d}}", each.ready),
				f.Object(f.MutatingHooks, "labels: {webhook.kyverno.io/managed-by: kyverno}"))
			time.Sleep(30 * time.Second)
			isAlarming := func(after time.Duration) bool {
				return strings.Contains(strings.Join(session.Snapshot().Warnings(time.Now().Add(after)), "\n"), "was recreated")
			}
			if notices := session.Snapshot().Notices; len(notices) != 1 || notices[0].Recovery != each.recovered ||
				isAlarming(0) == each.recovered || isAlarming(30*time.Second) {
				t.Errorf("the notices are %+v", notices)
			}
		})
	}
}
