package tui

import (
	"slices"

	tea "charm.land/bubbletea/v2"

	"github.com/kytop/kytop/theme"
	"github.com/kytop/kytop/views"
)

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
	// What is at fault comes straight after the facts, where it is seen without scrolling.
	facts := slices.IndexFunc(lines, func(line views.Line) bool { return len(line) == 0 })
	if facts < 0 {
		facts = len(lines)
	}
	const context = 3
	var excerpt []views.Line
	whole := d.yaml.lines
	if at := d.yaml.failing; at >= 0 {
		excerpt = whole[max(0, at-context):min(len(whole), at+context+1)]
	}
	d.set(slices.Concat(lines[:facts], titled("What to change", views.Diagnosis(d.yaml.diagnosis, m.keyOf(copyAction))),
		titled("Live YAML, at the failing path", excerpt), lines[facts:], titled("Live YAML", whole)))
	return d.yaml.reload(m, func(m *model) { d.refresh(m) })
}

// titled gives nothing for no lines.
func titled(title string, lines []views.Line) []views.Line {
	if len(lines) == 0 {
		return nil
	}
	return append([]views.Line{{}, views.Text(theme.Accent, title)}, lines...)
}

func actsOnRow(b binding) bool { return b.unfit != nil && !b.overList }

func (d *detail) press(m *model, key tea.KeyPressMsg) tea.Cmd {
	b, bound := m.bound(key.String())
	if b.name == copyAction && d.search == nil && d.yaml != nil && d.yaml.diagnosis.Command != "" {
		return m.copyPatch(d.yaml.diagnosis)
	}
	command, handled := d.handle(m, d, key)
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
