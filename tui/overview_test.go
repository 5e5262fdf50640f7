package tui

import (
	"regexp"
	"strings"
	"testing"
	"time"

	tea "charm.land/bubbletea/v2"
)

func (d *driver) line(number int) string { return strings.Split(d.screen(), "\n")[number] }

func TestAStuckDeploymentStaysInTheTopLine(t *testing.T) {
	drive(t, demoOptions("sandbox"), func(t *testing.T, d *driver) {
		d.pass(40 * time.Second)
		if top := d.line(2); !strings.Contains(top, "Being refused") || !strings.Contains(top, "storefront/checkout") {
			t.Errorf("the top line is %q", top)
		}
	})
}

func TestDenialsAndTheDoctorGetCardsWhereThereIsRoom(t *testing.T) {
	drive(t, demoOptions("sandbox"), func(t *testing.T, d *driver) {
		if d.screen(); d.page.shown != 5 {
			t.Errorf("%d cards are shown at 80x24", d.page.shown)
		}
		d.deliver(tea.WindowSizeMsg{Width: 160, Height: 45})
		d.expect(t, "╭ Denials")
		d.expect(t, d.status.checkup.Findings()[0].Message[:30])
		d.keys("right right right")
		d.deliver(tea.WindowSizeMsg{Width: 80, Height: 24})
		if d.screen(); d.page.focus >= d.page.shown {
			t.Errorf("card %d has the focus, and is not shown", d.page.focus)
		}
	})
}

func TestNewsHidesNoCaptionAndItsCountdownRuns(t *testing.T) {
	drive(t, demoOptions("sandbox"), func(t *testing.T, d *driver) {
		d.keys("7")
		before := d.line(22)
		d.pass(2 * time.Second)
		if news := d.line(22); !strings.Contains(news, "expires in") || news == before || !strings.HasPrefix(d.line(21), "╰ 2026-") {
			t.Errorf("the news was %q, and the screen is:\n%s", before, d.screen())
		}
	})
}

func TestAPolicyHasOneCountOnTheOverviewAndInPolicies(t *testing.T) {
	drive(t, demoOptions("sandbox"), func(t *testing.T, d *driver) {
		d.deliver(tea.WindowSizeMsg{Width: 160, Height: 45})
		count := regexp.MustCompile(`deny-privileged .* (\d+ workloads)`)
		onCard := count.FindStringSubmatch(d.screen())
		d.keys("5")
		if inPane := count.FindStringSubmatch(d.screen()); onCard == nil || inPane == nil || onCard[1] != inPane[1] {
			t.Errorf("the card has %q and the pane %q", onCard, inPane)
		}
	})
}

func TestTheCommandThatEndsALockoutIsNeverCut(t *testing.T) {
	drive(t, demoOptions("lockout"), func(t *testing.T, d *driver) {
		d.keys("8")
		d.pass(2 * time.Second)
		d.keys("enter")
		for width := 60; width <= 160; width += 7 {
			d.deliver(tea.WindowSizeMsg{Width: width, Height: 24})
			d.expect(t, "--outage")
		}
	})
}

func TestTheDoctorsCountDoesNotOutliveTheVerdict(t *testing.T) {
	drive(t, demoOptions("sandbox"), func(t *testing.T, d *driver) {
		d.keys("O")
		d.pass(time.Second)
		d.keys("y")
		d.pass(2 * time.Second)
		if critical, _, _, _ := d.status.checkup.Count(); critical == 0 || d.status.health.Verdict != "bypassed" {
			t.Errorf("%d findings are critical:\n%s", critical, d.screen())
		}
	})
}
