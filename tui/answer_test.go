package tui

import (
	"fmt"
	"strings"
	"testing"
	"time"

	tea "charm.land/bubbletea/v2"
)

func TestFromADenialToItsExceptionAndBack(t *testing.T) {
	drive(t, demoOptions("sandbox"), func(t *testing.T, d *driver) {
		d.keys(":denials enter")
		d.pass(time.Second)
		d.keys("down")
		d.expect(t, "7  Deployment  storefront/checkout")
		d.keys("w")
		d.expect(t, "CREATE of a Pod of Deployment storefront/checkout")
		d.expect(t, "yes      Enforce   memory-limits / has-limit")
		d.expect(t, "containers[app].resources.limits.memory is missing")
		d.keys("a G")
		d.expect(t, "it is for Deployment, not Pod")
		d.keys("esc a")
		d.expect(t, "0 admitted, 2 denied")
		d.keys("esc x agreed enter enter y")
		d.pass(time.Second)
		d.keys("a")
		d.expect(t, "2 admitted, 0 denied")
		d.keys("esc up a")
		d.expect(t, "Press f to name the file")
	})
}

func TestMarkedViolationsAreExceptedAtOnceAndRevoked(t *testing.T) {
	drive(t, demoOptions("sandbox"), func(t *testing.T, d *driver) {
		d.keys("6 /policy:owner enter space space x agreed enter enter")
		d.expect(t, "Make 2 exceptions")
		d.keys("y enter :exceptions enter")
		d.pass(time.Second)
		d.keys("g R 9d enter")
		d.expect(t, "9d left (2027-01-03")
		d.keys("n X y")
		if d.pass(time.Second); len(d.snapshot.Exceptions) != 2 {
			t.Errorf("%d exceptions are left:\n%s", len(d.snapshot.Exceptions), d.screen())
		}
	})
}

func TestTheEnforceDialogOffersToExceptWhatWouldBreak(t *testing.T) {
	drive(t, demoOptions("sandbox"), func(t *testing.T, d *driver) {
		d.keys("5 /require-owner enter m x agreed enter enter")
		d.expect(t, "to Enforce, excepting 3 workloads")
	})
}

func TestTheOverviewCountsTheDoctorsWarnings(t *testing.T) {
	drive(t, demoOptions("sandbox"), func(t *testing.T, d *driver) {
		_, counted, _, _ := d.status.checkup.Count()
		d.expect(t, fmt.Sprintf("Doctor: %d warnings", counted))
		d.keys("8")
		d.pass(3 * time.Second)
		d.expect(t, fmt.Sprintf("Doctor  %d warning", counted))
	})
}

func TestNewKeysGiveWayToAConfigThatHasThem(t *testing.T) {
	reference, err := KeyReference(map[string][]string{"up": {"w"}, "yaml": {"a", "R", "X"}})
	if err != nil || strings.Contains(reference, "| explain |") {
		t.Errorf("%v:\n%s", err, reference)
	}
}

func TestACleanupPolicyListsItsObjectsAndCanBePaused(t *testing.T) {
	drive(t, demoOptions("sandbox"), func(t *testing.T, d *driver) {
		d.keys("7 /old-sandboxes enter")
		d.pass(2 * time.Second)
		d.expect(t, "Next day:")
		d.expect(t, "1 object")
		d.keys("enter")
		d.expect(t, "Namespace sandbox-red")
		d.expect(t, "the condition is-sandbox is false")
		d.keys("esc z y")
		d.pass(2 * time.Second)
		d.expect(t, "no: paused")
		d.keys("z")
		d.expect(t, "Namespace sandbox-red")
		d.expect(t, "Type sandbox-red to confirm")
	})
}

func TestPoliciesThatMutateOrGenerateGetAShadow(t *testing.T) {
	for name, kind := range map[string]string{"default-labels": "MutatingPolicy", "pull-secret": "GeneratingPolicy"} {
		drive(t, demoOptions("sandbox"), func(t *testing.T, d *driver) {
			d.keys("5 /" + name + " enter S")
			d.expect(t, kind+" "+name+"  created")
		})
	}
}

func TestAViolationSaysWhatToChangeAndCopiesThePatch(t *testing.T) {
	drive(t, demoOptions("sandbox"), func(t *testing.T, d *driver) {
		d.deliver(tea.WindowSizeMsg{Width: 120, Height: 40})
		d.keys("6 /policy:*privileged* enter enter")
		d.pass(time.Second)
		d.expect(t, "securityContext.privileged is true")
		d.expect(t, "privileged: true  # ← fails here")
		d.keys("c")
		d.expect(t, "Sent the patch to the terminal's clipboard")
	})
}

func TestTheOwnersLabelIsAGrouping(t *testing.T) {
	options := demoOptions("sandbox")
	options.OwnerLabel = "kubernetes.io/metadata.name"
	drive(t, options, func(t *testing.T, d *driver) {
		d.keys("6 b enter")
		d.pass(2 * time.Second)
		d.expect(t, "by label:kubernetes.io/metadata.name")
		d.keys("/storefront enter enter")
		d.pass(time.Second)
		d.expect(t, "Deployment")
	})
}
