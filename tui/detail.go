package tui

import (
	"slices"
	"time"

	tea "charm.land/bubbletea/v2"

	"github.com/kytop/kytop/kube/plan"
	"github.com/kytop/kytop/theme"
	"github.com/kytop/kytop/views"
)

// liveYAML keeps an object's YAML current while it is on screen.
type liveYAML struct {
	object plan.Ref
	// message may name the path at fault.
	message string
	text    string
	lines   []views.Line
	failing int
	due     time.Time
}

func yamlOf(row views.Target) *liveYAML {
	y := &liveYAML{object: row.Object, failing: -1, lines: []views.Line{views.Text(theme.Muted, "reading…")}}
	if row.Finding != nil {
		y.message = row.Finding.Message
	}
	return y
}

// reload reads the object if that is due, and calls changed if it differs.
func (y *liveYAML) reload(m *model, changed func(*model)) tea.Cmd {
	if time.Now().Before(y.due) {
		return nil
	}
	y.due = time.Now().Add(time.Hour)
	session, ctx := m.session, m.ctx
	return m.later(func() step {
		text, err := session.ReadYAML(ctx, y.object)
		lines, failing := views.YAML(text), views.FailingLine(text, y.message)
		if err != nil {
			text, lines = err.Error(), []views.Line{views.Text(theme.Warn, "Cannot read it: "+err.Error())}
		}
		return func(m *model) tea.Cmd {
			y.due = time.Now().Add(3 * time.Second)
			if text != y.text {
				y.text = text
				y.lines = lines
				y.failing = failing
				changed(m)
			}
			return nil
		}
	})
}

func (y *liveYAML) marked() []views.Line {
	lines := slices.Clone(y.lines)
	if y.failing >= 0 {
		lines[y.failing] = lines[y.failing].Then(theme.Bad, "  # ← fails here")
	}
	return lines
}

type yamlPager struct {
	*pager
	yaml *liveYAML
}

func needsObject(_ *model, row views.Target) string {
	if row.Object.Name == "" {
		return "this row is not an object"
	}
	return ""
}

var yamlKey = binding{
	name:  "yaml",
	keys:  []string{"y"},
	hint:  "yaml",
	help:  "show the object's live YAML, at the failing path if there is one",
	unfit: needsObject,
	run: func(m *model, row views.Target) tea.Cmd {
		p := &yamlPager{pager: newPager(row.Object.String(), nil), yaml: yamlOf(row)}
		p.set(p.yaml.lines)
		m.open(p)
		return p.refresh(m)
	},
}

func (p *yamlPager) press(m *model, key tea.KeyPressMsg) tea.Cmd {
	command, _ := p.handle(m, p, key)
	return command
}

func (p *yamlPager) refresh(m *model) tea.Cmd {
	first := p.yaml.text == ""
	return p.yaml.reload(m, func(*model) {
		p.set(p.yaml.marked())
		if first {
			p.seek = p.yaml.failing
		}
	})
}

// detail follows one row. The row's own keys work from it for as long as the row exists.
type detail struct {
	*pager
	id   uint64
	gone bool
	yaml *liveYAML
}

func (m *model) openDetail(row views.Target) tea.Cmd {
	m.move(0)
	d := &detail{pager: newPager(m.page.sheet().Title, nil), id: m.page.sheet().ID(m.page.cursor().Row)}
	if row.Finding != nil {
		d.yaml = yamlOf(row)
	}
	m.open(d)
	return d.refresh(m)
}

func (d *detail) refresh(m *model) tea.Cmd {
	sheet, row := m.page.sheet(), m.page.cursor().Row
	d.gone = d.gone || sheet.Len == 0 || sheet.ID(row) != d.id
	if d.gone {
		d.title = sheet.Title + ": this row is gone"
		return nil
	}
	lines := sheet.Detail(row)
	if d.yaml == nil {
		d.set(lines)
		return nil
	}
	const context = 3
	whole := d.yaml.marked()
	if at := d.yaml.failing; at >= 0 {
		// The place at fault comes straight after the facts, where it is seen without scrolling.
		facts := slices.IndexFunc(lines, func(line views.Line) bool { return len(line) == 0 })
		if facts < 0 {
			facts = len(lines)
		}
		excerpt := whole[max(0, at-context):min(len(whole), at+context+1)]
		lines = slices.Concat(lines[:facts], []views.Line{{}, views.Text(theme.Accent, "Live YAML, at the failing path")}, excerpt,
			lines[facts:])
	}
	d.set(slices.Concat(lines, []views.Line{{}, views.Text(theme.Accent, "Live YAML")}, whole))
	return d.yaml.reload(m, func(m *model) { d.refresh(m) })
}

func actsOnRow(b binding) bool { return b.unfit != nil && !b.overList }

func (d *detail) press(m *model, key tea.KeyPressMsg) tea.Cmd {
	command, handled := d.handle(m, d, key)
	b, bound := m.bound(key.String())
	switch {
	case handled, !bound:
		return command
	case actsOnRow(b) && !d.gone, b.overDetail:
		return m.dispatch(key.String())
	}
	return nil
}

func (d *detail) hints(m *model) []hint {
	offered, _, _ := m.offers(func(b binding) bool { return actsOnRow(b) && !d.gone })
	return append(d.pager.hints(m), offered...)
}
