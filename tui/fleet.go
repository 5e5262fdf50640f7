package tui

import (
	"context"
	"slices"

	tea "charm.land/bubbletea/v2"

	"github.com/kytop/kytop/kube"
	"github.com/kytop/kytop/kube/fleet"
	"github.com/kytop/kytop/kube/words"
	"github.com/kytop/kytop/theme"
	"github.com/kytop/kytop/views"
)

// fleetView is what outlasts a visit to one of the fleet's clusters.
type fleetView struct {
	clusters *fleet.Fleet
	page     *page
	// from is the context whose dashboard the fleet was opened from. It is nil if kytop started on the fleet.
	from *string
}

var fleetPane = views.Find("fleet")

// fleetActions are those that need no one cluster.
var fleetActions = []string{
	filterAction, "open", "group", "sort", copyAction, "export", backAction, "command",
	"up", "down", "page-up", "page-down", "top", "bottom", "help", quitAction,
}

func (m *model) onFleet() bool { return m.page.pane == fleetPane }

// fleetCommand takes the contexts that are typed, or else those of before, of the flag or of the config. Without any it asks.
func (m *model) fleetCommand(patterns string) tea.Cmd {
	switch {
	case m.options.Fleet == nil:
		return m.notify(theme.Warn, "There is no fleet view here.")
	case patterns != "":
		contexts, err := fleet.Select(m.options.Contexts, []string{patterns})
		if err != nil {
			return m.notify(theme.Warn, err.Error())
		}
		return m.openFleet(contexts)
	case m.fleet != nil && !m.onFleet():
		return m.showFleet()
	case m.fleet == nil && len(m.options.FleetContexts) > 0:
		return m.openFleet(m.options.FleetContexts)
	}
	m.open(&picker{choices: m.options.Contexts, marked: map[string]bool{}})
	return nil
}

func (m *model) openFleet(contexts []string) tea.Cmd {
	next := &fleetView{clusters: m.options.Fleet(contexts), page: newPage(fleetPane, views.Query{})}
	if m.fleet != nil {
		next.from = m.fleet.from
	} else {
		next.from = new(m.name)
	}
	m.fleet = next
	return m.showFleet()
}

// showFleet leaves the cluster that is open. The fleet is read only while it is shown.
func (m *model) showFleet() tea.Cmd {
	m.fleet.clusters.Forget(m.snapshot.Cluster.Context)
	m.disconnect()
	m.enterFleet()
	return m.followFleet()
}

// enterFleet gives the model a session that goes nowhere.
func (m *model) enterFleet() {
	ctx, hangUp := context.WithCancel(m.root)
	session := kube.Nowhere(ctx)
	m.connection = connection{session: session, ctx: ctx, hangUp: hangUp, snapshot: session.Snapshot(), page: m.fleet.page}
	m.page.building, m.page.arrived = false, false
	m.announcement = announcement{}
}

func (m *model) followFleet() tea.Cmd {
	clusters, ctx := m.fleet.clusters, m.ctx
	m.reading.Go(func() { clusters.Follow(ctx) })
	return tea.Batch(m.awaitRows(), m.rebuild())
}

func (m *model) awaitRows() tea.Cmd {
	changed, ctx := m.fleet.clusters.Changed(), m.ctx
	return m.later(func() step {
		select {
		case <-changed:
		case <-ctx.Done():
		}
		return func(m *model) tea.Cmd {
			if m.unchanged = true; ctx.Err() != nil {
				return nil
			}
			return tea.Batch(m.awaitRows(), m.rebuild())
		}
	})
}

// leaveFleet goes back to the dashboard that it was opened from, if there was one.
func (m *model) leaveFleet() tea.Cmd {
	if m.fleet.from == nil {
		return nil
	}
	return m.switchContext(*m.fleet.from)
}

// visit opens a cluster's dashboard, from whose overview esc returns.
func (m *model) visit(context string) tea.Cmd {
	command := m.switchContext(context)
	m.visiting = !m.onFleet()
	return command
}

// fleetHead takes the place of the header and the tabs.
func (m *model) fleetHead() []string {
	title := append(views.Text(theme.Accent, " kytop  "), views.Dotted(
		views.Span{Text: "fleet", Role: theme.Strong}, views.Span{Text: words.Count(len(m.fleet.clusters.Rows()), "context")})...)
	readOnly := views.Text(theme.Info, " read-only ")
	roles := []theme.Role{theme.Strong, theme.Muted}
	if m.page.query.By != "" {
		slices.Reverse(roles)
	}
	tabs := views.Text(roles[0], " Clusters").Then(roles[1], "  Policy by cluster")
	return []string{title.Draw(m.theme, m.width-readOnly.Width()) + readOnly.Draw(m.theme, readOnly.Width()), tabs.Draw(m.theme, m.width)}
}
