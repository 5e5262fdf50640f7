package tui

import (
	"context"
	"errors"
	"fmt"

	tea "charm.land/bubbletea/v2"

	"github.com/kytop/kytop/kube"
	"github.com/kytop/kytop/kube/plan"
	"github.com/kytop/kytop/kube/unstable"
	"github.com/kytop/kytop/views"
)

var tryKey = binding{
	name: "try", keys: []string{"a"}, hint: "try", yields: true, hintPanes: exceptPanes,
	help:  "ask by dry run whether the object, and its Pods, would be admitted now",
	unfit: needsObject,
	run:   func(m *model, row views.Target) tea.Cmd { return m.tryAgain(workloadOf(row)) },
}

func (m *model) tryAgain(object plan.Ref) tea.Cmd {
	title := "Try " + object.String()
	return m.inquire(title, func(ctx context.Context, session *kube.Session, in views.Input) (*views.Sheet, []variant, error) {
		trial, err := session.TryAgain(ctx, object)
		variants := []variant{{hint: hint{"f", "try a file"}, open: func(m *model) tea.Cmd { return m.askForFile(title) }}}
		if errors.Is(err, kube.ErrNeverCreated) {
			return nil, variants, fmt.Errorf("%w. Press f to name the file", err)
		}
		repeat := variant{hint: hint{"a", "repeat"}, open: func(m *model) tea.Cmd { return m.tryAgain(object) }}
		return views.Trial(in, trial), append([]variant{repeat}, variants...), err
	})
}

func (m *model) askForFile(title string) tea.Cmd {
	return m.ask(prompt{
		title: title, help: "Type the path of a manifest, or of a folder of them.",
		submit: func(m *model, path string) (tea.Cmd, error) { return m.tryFile(path), nil },
	})
}

func (m *model) tryFile(path string) tea.Cmd {
	variants := []variant{{hint: hint{"a", "read it again"}, open: func(m *model) tea.Cmd { return m.tryFile(path) }}}
	return m.inquire("Try "+path, func(ctx context.Context, session *kube.Session, in views.Input) (*views.Sheet, []variant, error) {
		read, err := unstable.ReadObjects([]string{path}, nil)
		if err != nil {
			return nil, variants, err
		}
		trial, err := session.Try(ctx, read.Entries)
		sheet := views.Trial(in, trial)
		sheet.Caveats = append(sheet.Caveats, read.Notes...)
		return sheet, variants, err
	})
}
