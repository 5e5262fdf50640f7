package tui

import (
	"context"
	"fmt"
	"slices"

	tea "charm.land/bubbletea/v2"

	"github.com/kytop/kytop/kube"
	"github.com/kytop/kytop/theme"
	"github.com/kytop/kytop/views"
)

// answer is a pager that is filled by asking the cluster. Its variants ask something related.
type answer struct {
	*pager
	variants []variant
	cancel   context.CancelFunc
}

// inquiry makes the sheet to show. It may add variants that only its answer shows to be of use.
type inquiry func(ctx context.Context, session *kube.Session, in views.Input) (*views.Sheet, []variant, error)

func (m *model) inquire(title string, ask inquiry) tea.Cmd {
	ctx, cancel := context.WithCancel(m.ctx)
	a := &answer{pager: newPager(title, []views.Line{views.Text(theme.Muted, "Asking the cluster…")}), cancel: cancel}
	m.open(a)
	session := m.session
	return m.later(func() step {
		sheet, variants, err := ask(ctx, session, views.Input{Snapshot: session.Snapshot(), Now: session.Now()})
		lines := []views.Line{views.Text(theme.Warn, fmt.Sprint(err))}
		if err == nil {
			lines = sheet.Lines()
		}
		return func(*model) tea.Cmd {
			a.variants = variants
			a.set(lines)
			return nil
		}
	})
}

func (a *answer) stop() { a.cancel() }

func (a *answer) press(m *model, key tea.KeyPressMsg) tea.Cmd {
	command, handled := a.handle(m, a, key)
	if i := slices.IndexFunc(a.variants, func(v variant) bool { return v.key == key.String() }); i >= 0 && !handled {
		m.close(a)
		return a.variants[i].open(m)
	}
	return command
}

func (a *answer) hints(m *model) []hint {
	hints := a.pager.hints(m)
	for i, v := range a.variants {
		hints = slices.Insert(hints, 1+i, v.hint)
	}
	return hints
}
