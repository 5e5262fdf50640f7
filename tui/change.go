package tui

import (
	"context"
	"fmt"
	"slices"
	"strings"
	"sync/atomic"

	tea "charm.land/bubbletea/v2"

	"github.com/kytop/kytop/kube"
	"github.com/kytop/kytop/kube/plan"
	"github.com/kytop/kytop/theme"
	"github.com/kytop/kytop/views"
)

type stage int

const (
	planning stage = iota
	confirming
	applying
	// ended covers a plan that cannot be applied as well as one that has been.
	ended
)

// change is the dialog of every write: plan, dry run, confirm, apply, report.
type change struct {
	scroller
	input
	title    string
	stage    stage
	review   *kube.Review
	variants []variant
	ctx      context.Context
	cancel   context.CancelFunc
	done, of atomic.Int64
}

// variant is a key that swaps the plan for a related one.
type variant struct {
	hint
	open func(m *model) tea.Cmd
}

type planner func(ctx context.Context, session *kube.Session) (*plan.Plan, error)

// propose opens the dialog at once and fills it when the dry run is back.
func (m *model) propose(title string, build planner, variants ...variant) tea.Cmd {
	c := &change{title: title, variants: variants, input: newInput("")}
	c.ctx, c.cancel = context.WithCancel(m.ctx)
	m.open(c)
	session, cluster := m.session, m.snapshot.Cluster
	return m.later(func() step {
		var review *kube.Review
		p, err := build(c.ctx, session)
		if err == nil {
			review, err = session.Rehearse(c.ctx, p, c.progress)
		}
		lines := []views.Line{views.Text(theme.Bad, fmt.Sprint(err))}
		if err == nil {
			lines = views.Review(review, cluster)
		}
		return func(*model) tea.Cmd {
			c.set(lines)
			c.stage = ended
			if err == nil {
				if len(review.Steps) == 0 {
					review.Title = "Nothing to do"
				}
				c.review, c.title = review, review.Title
				if review.Passed() > 0 {
					c.stage = confirming
				}
			}
			return nil
		}
	})
}

func (c *change) progress(done, of int) {
	c.done.Store(int64(done))
	c.of.Store(int64(of))
}

func (c *change) stop() { c.cancel() }

func (c *change) typing() bool { return c.stage == confirming && c.review.Phrase != "" }

func (c *change) press(m *model, key tea.KeyPressMsg) tea.Cmd {
	name := key.String()
	switch {
	case c.stage == applying:
		if name == "esc" {
			c.cancel()
		}
	case name == "esc":
		return m.close(c)
	case c.typing() && name == "enter" && c.text() == c.review.Phrase:
		return c.apply(m)
	case c.typing() && name == "enter":
		return m.notify(theme.Warn, "Type "+c.review.Phrase+" to confirm, or press esc.")
	case c.typing() && (key.Text != "" || !c.scroll(m, key)):
		return c.enter(m, key)
	case c.typing(), c.scroll(m, key):
	case name == "y" && c.stage == confirming:
		return c.apply(m)
	case name == "n", name == "N", name == "q", name == "enter":
		return m.close(c)
	case name == "c" && c.forGit() != "":
		return m.copy(c.forGit())
	case name == "ctrl+s" && c.forGit() != "":
		return m.save(c.review.Steps[0], c.forGit())
	}
	if i := slices.IndexFunc(c.variants, func(v variant) bool { return v.key == name }); i >= 0 && c.stage != applying {
		m.close(c)
		return c.variants[i].open(m)
	}
	return nil
}

// forGit is the manifests and diffs of the plan.
func (c *change) forGit() string {
	if c.review == nil {
		return ""
	}
	return c.review.ForGit()
}

func (c *change) apply(m *model) tea.Cmd {
	if m.width < leastWidth || m.height < leastHeight {
		return nil
	}
	c.stage, c.variants = applying, nil
	c.progress(0, len(c.review.Steps))
	running := startApplying(c)
	m.applying, m.hasChanged = running, true
	return m.later(func() step {
		lines, failed := running.wait()
		return func(m *model) tea.Cmd {
			m.applying = nil
			m.page.cursor().Marks = nil
			if failed == 0 && len(lines) == 1 {
				m.close(c)
				return m.show(lines[0])
			}
			c.stage, c.top = ended, 0
			c.set(lines)
			return nil
		}
	})
}

func (c *change) draw(m *model, lines []string) {
	room := m.dialogRoom()
	box := views.Box{Title: views.Text(theme.Strong, c.title), Role: theme.Accent}
	if c.stage == planning || c.stage == applying {
		text := map[stage]string{planning: "Dry run on the server…", applying: "Applying…"}[c.stage]
		if c.ctx.Err() != nil {
			text = "Stopping after this object…"
		}
		if done, of := c.done.Load(), c.of.Load(); of > 1 {
			text += fmt.Sprintf("  %s %d/%d", views.Bar(float64(done)/float64(of), 20), done, of)
		}
		m.dialog(lines, box, room, m.padded([]views.Line{views.Text(theme.Plain, text)}, room))
		return
	}
	question := views.Text(theme.Muted, "Press enter to close.").Draw(m.theme, room)
	switch {
	case c.typing():
		question = c.line(m, "Type "+c.review.Phrase+" to confirm: ", room)
	case c.stage == confirming:
		question = views.Text(theme.Strong, "Apply? y/N").Draw(m.theme, room)
	}
	if c.stage == confirming && (len(c.review.Risks) > 0 || c.review.Steps[0].Verb == plan.Delete) {
		box.Role = theme.Bad
	}
	c.fit(room, len(lines)-4)
	box.Foot = c.position()
	m.dialog(lines, box, room, append(m.padded(c.visible(), room), strings.Repeat(" ", room+2), " "+question+" "))
}

func (c *change) hints(*model) []hint {
	var hints []hint
	switch {
	case c.stage == applying:
		return []hint{{"esc", "stop after this object"}}
	case c.typing():
		return []hint{{"enter", "apply"}, {"esc", "cancel"}, {"↑↓", "scroll"}}
	case c.stage == confirming:
		hints = []hint{{"y", "apply"}, {"n", "cancel"}}
	default:
		hints = []hint{{"esc", "close"}}
	}
	for _, v := range c.variants {
		hints = append(hints, v.hint)
	}
	if c.review != nil && len(c.review.Steps) > 0 && c.review.Steps[0].Verb != plan.Delete {
		hints = append(hints, hint{"c", "copy"}, hint{"ctrl+s", "save"})
	}
	return hints
}
