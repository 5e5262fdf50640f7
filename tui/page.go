package tui

import (
	"cmp"
	"slices"
	"time"

	tea "charm.land/bubbletea/v2"

	"github.com/kytop/kytop/kube"
	"github.com/kytop/kytop/theme"
	"github.com/kytop/kytop/views"
)

// page is a pane as the user has it: their query, and a sheet and cursor for it or for each of its cards.
type page struct {
	pane    *views.Pane
	query   views.Query
	sheets  []*views.Sheet
	cursors []views.Cursor
	focus   int
	// shown is how many of the sheets the screen has room for.
	shown int
	// built is the query that the sheets answer.
	built views.Query
	// One build runs at a time. again asks for another as soon as it ends.
	building, again bool
	// seen means that the sheets were built at all, and arrived that they were since the page was last opened.
	seen, arrived bool
}

func newPage(pane *views.Pane, query views.Query) *page {
	p := &page{pane: pane, query: query}
	for _, part := range p.parts() {
		p.sheets, p.cursors = append(p.sheets, &views.Sheet{Title: part.Title()}), append(p.cursors, views.Cursor{})
	}
	p.shown = len(p.sheets)
	p.focusFirst()
	return p
}

// focusFirst takes the Violations card, or a pane's one sheet.
func (p *page) focusFirst() {
	p.focus = max(0, slices.IndexFunc(p.pane.Cards, func(card *views.Pane) bool { return card.Name == "violations" }))
}

// showOnly takes the focus off a card that has lost its room.
func (p *page) showOnly(count int) {
	if p.shown = count; p.focus >= count {
		p.focusFirst()
	}
}

func (p *page) parts() []*views.Pane {
	if len(p.pane.Cards) > 0 {
		return p.pane.Cards
	}
	return []*views.Pane{p.pane}
}

func (p *page) sheet() *views.Sheet   { return p.sheets[p.focus] }
func (p *page) cursor() *views.Cursor { return &p.cursors[p.focus] }

func (p *page) wanted(namespace string) views.Query {
	query := p.query
	query.Namespace = namespace
	return query
}

func (p *page) outdated(namespace string) bool { return !p.arrived || p.built != p.wanted(namespace) }

// target is the selected row of one sheet. It is zero if there is none.
func (p *page) target(part int) views.Target {
	if p.sheets[part].Len == 0 {
		return views.Target{}
	}
	return p.sheets[part].Target(p.cursors[part].Row)
}

func (m *model) pageOf(pane *views.Pane) *page {
	if m.pages[pane] == nil {
		m.pages[pane] = newPage(pane, views.Query{})
	}
	return m.pages[pane]
}

// scope is the namespace in view: the one chosen, or the only one that the user may read.
func (m *model) scope() string { return cmp.Or(m.namespace, m.status.confined) }

func (m *model) turnTo(next *page) tea.Cmd {
	m.closeAll()
	// A page that is left would otherwise hold on to an old snapshot of a large cluster.
	for i, sheet := range m.page.sheets {
		if m.page != next && len(m.snapshot.Reports.Faults)+len(m.snapshot.TTLs) > 1000 {
			m.page.sheets[i] = &views.Sheet{Title: sheet.Title}
		}
	}
	m.page = next
	next.arrived = false
	m.headStart = time.Time{}
	m.read()
	return m.rebuild()
}

func (m *model) openPane(pane *views.Pane) tea.Cmd {
	switch {
	case pane == fleetPane:
		return m.fleetCommand("")
	case m.onFleet():
		return m.notify(theme.Muted, "Open a cluster first, with enter.")
	}
	m.trail = nil
	return m.turnTo(m.pageOf(pane))
}

// drill opens a page from which esc comes back to this one, on the same row.
func (m *model) drill(pane *views.Pane, query views.Query) tea.Cmd {
	m.trail = append(m.trail, m.page)
	return m.turnTo(newPage(pane, query))
}

// requery changes what the page shows.
func (m *model) requery(change func(*views.Query)) tea.Cmd {
	before := m.page.query
	change(&m.page.query)
	if m.page.query == before {
		return nil
	}
	m.read()
	return m.rebuild()
}

func (m *model) input(query views.Query) views.Input {
	in := views.Input{Snapshot: m.snapshot, Query: query, Now: m.session.Now()}
	if m.onFleet() {
		in.Fleet = new(m.fleet.clusters.Rows())
	}
	return in
}

// rebuild makes the page's sheets from the latest snapshot, off the UI goroutine.
func (m *model) rebuild() tea.Cmd {
	p := m.page
	if p.building {
		p.again = true
		return nil
	}
	p.building = true
	in := m.input(p.wanted(m.scope()))
	sheets, parts, before := slices.Clone(p.sheets), p.parts(), m.status
	return m.later(func() step {
		status := statusOf(in, p.pane, before)
		in.Checkup = status.checkup
		for i, part := range parts {
			sheets[i] = part.Rebuild(in, sheets[i])
		}
		return func(m *model) tea.Cmd {
			p.building = false
			if m.page != p {
				return nil
			}
			p.accept(sheets, in.Query, in.Snapshot)
			commands := []tea.Cmd{m.setStatus(status)}
			m.read()
			if p.again || p.outdated(m.scope()) {
				p.again, commands = false, append(commands, m.rebuild())
			}
			for _, open := range m.overlays {
				if live, ok := open.(refresher); ok {
					commands = append(commands, live.refresh(m))
				}
			}
			return tea.Batch(append(commands, m.releaseHeld())...)
		}
	})
}

func (p *page) accept(sheets []*views.Sheet, query views.Query, snapshot *kube.Snapshot) {
	for i, part := range p.parts() {
		// A new order or filter starts from the top. Clearing a filter keeps the row that it found.
		if cleared := query.Filter == "" && p.built.Filter != ""; p.seen && query != p.built && !cleared {
			p.cursors[i].Rewind()
		}
		p.cursors[i].Follow(sheets[i], snapshot.Loading(part.Needs|part.Uses) || part == fleetPane || len(sheets) > 1 && i != p.focus)
	}
	p.sheets = sheets
	p.built = query
	p.arrived = true
	p.seen = true
}
