package tui

import (
	"strings"
	"testing"
	"time"

	tea "charm.land/bubbletea/v2"
)

func TestTheCommandBarListsAndCompletes(t *testing.T) {
	drive(t, demoOptions("sandbox"), func(t *testing.T, d *driver) {
		d.keys(":")
		d.expect(t, "denials ")
		d.expect(t, "exceptions ")
		d.keys("esc")
		for keys, want := range map[string]string{
			":exce tab enter": "exceptions", ":cpol enter": "policies", ":POLR enter": "violations", ": down down enter": "denials", ":den enter": "denials",
		} {
			if d.keys("1 " + keys); d.page.pane.Name != want {
				t.Errorf("%q opened %s", keys, d.page.pane.Name)
			}
		}
		if d.keys(":n tab storef tab enter"); d.namespace != "storefront" {
			t.Errorf("the namespace is %q", d.namespace)
		}
	})
}

func TestGroupingsAreOffered(t *testing.T) {
	drive(t, demoOptions("sandbox"), func(t *testing.T, d *driver) {
		d.keys("6 b")
		d.expect(t, "severity")
		d.keys("enter b enter")
		d.expect(t, "Violations by namespace")
	})
}

func TestTheFooterOffersOnlyWhatTheRowAllows(t *testing.T) {
	drive(t, demoOptions("sandbox"), func(t *testing.T, d *driver) {
		d.deliver(tea.WindowSizeMsg{Width: 160, Height: 24})
		for filter, isOffered := range map[string]bool{"state:expired": true, "state:active": false} {
			d.keys("7 /" + filter + " enter")
			if d.pass(time.Second); strings.Contains(d.line(23), "ctrl+d") != isOffered {
				t.Errorf("for %s the footer is %q", filter, d.line(23))
			}
			d.keys("esc")
		}
	})
}

func TestHelpLeadsWithThisPane(t *testing.T) {
	drive(t, demoOptions("sandbox"), func(t *testing.T, d *driver) {
		d.keys("7 ?")
		d.expect(t, "extend the TTL")
		if screen := d.screen(); strings.Contains(screen, "Audit and Enforce") {
			t.Errorf("it has another pane's key:\n%s", screen)
		}
	})
}
