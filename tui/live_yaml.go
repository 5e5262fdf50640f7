package tui

import (
	"context"
	"time"

	tea "charm.land/bubbletea/v2"

	"github.com/kytop/kytop/kube"
	"github.com/kytop/kytop/kube/plan"
	"github.com/kytop/kytop/kube/report"
	"github.com/kytop/kytop/theme"
	"github.com/kytop/kytop/views"
)

// liveYAML keeps an object's YAML current while it is on screen.
type liveYAML struct {
	object plan.Ref
	// finding, if set, is the violation that diagnosis is about.
	finding   *report.Finding
	diagnosis kube.Diagnosis
	text      string
	lines     []views.Line
	failing   int
	due       time.Time
}

func yamlOf(row views.Target) *liveYAML {
	return &liveYAML{object: row.Object, finding: row.Finding, failing: -1, lines: []views.Line{views.Text(theme.Muted, "reading…")}}
}

// reload reads the object if that is due, and calls changed if it differs.
func (y *liveYAML) reload(m *model, changed func(*model)) tea.Cmd {
	if time.Now().Before(y.due) {
		return nil
	}
	y.due = time.Now().Add(time.Hour)
	session, ctx, next := m.session, m.ctx, *y
	return m.later(func() step {
		next.read(ctx, session)
		return func(m *model) tea.Cmd {
			differs := next.text != y.text
			*y = next
			if y.due = time.Now().Add(3 * time.Second); differs {
				changed(m)
			}
			return nil
		}
	})
}

// read judges the object again only if it has changed.
func (y *liveYAML) read(ctx context.Context, session *kube.Session) {
	text, err := session.ReadYAML(ctx, y.object)
	switch {
	case err != nil:
		y.text, y.lines = err.Error(), []views.Line{views.Text(theme.Warn, "Cannot read it: "+err.Error())}
		y.failing, y.diagnosis = -1, kube.Diagnosis{}
	case text == y.text:
	case y.finding == nil:
		y.text, y.lines = text, views.YAML(text)
	default:
		y.text, y.diagnosis = text, session.Diagnose(ctx, []*report.Finding{y.finding})[0]
		y.lines, y.failing = views.MarkedYAML(text, y.finding.Message, y.diagnosis)
	}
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
	help:  "show the object's live YAML, at the first field that fails if there is one",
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
		p.set(p.yaml.lines)
		if first {
			p.seek = p.yaml.failing
		}
	})
}
