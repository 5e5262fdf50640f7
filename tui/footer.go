package tui

import (
	"cmp"
	"slices"
	"strings"
	"time"

	"github.com/kytop/kytop/theme"
	"github.com/kytop/kytop/views"
)

// hint is a key and what it does.
type hint struct{ key, does string }

func hintLine(hints ...hint) views.Line {
	line := make(views.Line, 0, 2*len(hints))
	for _, each := range hints {
		line = append(line, views.Span{Text: " " + each.key, Role: theme.Accent},
			views.Span{Text: " " + each.does + " ", Role: theme.Muted})
	}
	return line
}

func (m *model) footer() string {
	top := m.top()
	if bar, typing := top.(interface{ bar(*model) string }); typing {
		if drawn := bar.bar(m); drawn != "" {
			return drawn
		}
	}
	switch {
	case time.Now().Before(m.notice.until):
		return append(views.Text(theme.Plain, " "), m.notice.line...).Draw(m.theme, m.width)
	case top != nil:
		return hintLine(top.hints(m)...).Draw(m.theme, m.width)
	}
	var lead views.Line
	if filter := m.page.query.Filter; filter != "" {
		lead = views.Text(theme.Match, " /"+filter+" ")
	}
	if m.visiting && len(m.page.sheets) > 1 {
		lead = append(lead, hintLine(hint{"esc", "fleet"})...)
	}
	// A key that is offered only when there is cause for it must not be crowded out.
	urgent, _, _ := m.offers(func(b binding) bool { return b.urgent })
	lead = slices.Concat(lead, hintLine(urgent...))
	offered, off, reason := m.offers(func(binding) bool { return true })
	offered = slices.DeleteFunc(offered, func(h hint) bool { return slices.Contains(urgent, h) })
	if len(off) > 0 {
		lead = lead.Then(theme.Muted, " "+strings.Join(off, " ")+" disabled: ").Then(theme.Warn, reason+" ")
	}
	// The keys for commands, help and quit come last and stay. Only the first gives way, to a reason that would be cut.
	staying := 3
	if lead.Width()+hintLine(offered[len(offered)-staying:]...).Width() > m.width {
		staying--
	}
	always := hintLine(offered[len(offered)-staying:]...)
	line := slices.Concat(lead, hintLine(offered[:len(offered)-staying]...))
	for len(line) > len(lead) && line.Width()+always.Width() > m.width {
		line = line[:len(line)-2]
	}
	return line.Draw(m.theme, min(line.Width(), m.width-always.Width())) + always.Draw(m.theme, max(always.Width(), m.width-line.Width()))
}

var arrows = map[string]string{"left": "←", "right": "→", "up": "↑", "down": "↓"}

// offers lists the keys that apply to the selected row, and apart those that would if writing were possible.
func (m *model) offers(wanted func(binding) bool) (offered []hint, off []string, reason string) {
	for _, b := range m.keys {
		crowdedOut := b.hintPanes != nil && !slices.Contains(b.hintPanes, m.page.pane.Name)
		if b.hint == "" || crowdedOut || !wanted(b) || !b.appliesTo(m.page.pane) || b.relevant != nil && !b.relevant(m) {
			continue
		}
		switch part, unfit, blocked := b.aim(m); {
		case unfit != "", part != m.page.focus && !b.urgent:
		case blocked != "":
			off = append(off, b.keys[0])
			if reason == "" {
				reason = blocked
			}
		default:
			offered = append(offered, hint{cmp.Or(arrows[b.keys[0]], b.keys[0]), b.hint})
		}
	}
	return offered, off, reason
}
