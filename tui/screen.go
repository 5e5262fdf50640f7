package tui

import (
	"cmp"
	"fmt"
	"image"
	"slices"
	"strings"
	"time"

	tea "charm.land/bubbletea/v2"
	"github.com/charmbracelet/x/ansi"

	"github.com/kytop/kytop/kube"
	"github.com/kytop/kytop/theme"
	"github.com/kytop/kytop/views"
)

const leastWidth, leastHeight = 40, 10

func (m *model) View() tea.View {
	if !m.unchanged {
		m.view = tea.NewView(m.theme.Finish(strings.Join(m.frame(), "\n")))
		m.view.AltScreen, m.view.MouseMode = true, tea.MouseModeCellMotion
	}
	return m.view
}

func (m *model) frame() []string {
	m.clicks = m.clicks[:0]
	if m.width < leastWidth || m.height < leastHeight {
		// A dialog that cannot be read must not be confirmed, so confirmation checks the size too.
		return []string{views.Text(theme.Warn, fmt.Sprintf("kytop needs %dx%d", leastWidth, leastHeight)).Draw(m.theme, m.width)}
	}
	var lines []string
	if m.onFleet() {
		lines = m.fleetHead()
	} else {
		lines = []string{m.header(), m.tabs()}
	}
	if len(m.page.sheets) > 1 {
		banner, count := m.banner(), checkupLine(m.status.checkup)
		// An outage's own words matter more than the count.
		if banner[0].Role == theme.Bad && banner.Width()+count.Width() > m.width {
			count = nil
		}
		lines = append(lines, banner.Draw(m.theme, m.width-count.Width())+count.Draw(m.theme, count.Width()))
	}
	lines = append(lines, m.body(len(lines), m.height-len(lines)-1)...)
	// News is set into the bottom edge, where it hides no row and no key.
	if last := len(lines) - 1; time.Now().Before(m.announcement.until) {
		news := m.announcement.line
		// The rest of a caption beneath would read as part of the news.
		rest := ansi.TruncateLeft(ansi.Strip(lines[last]), 1+news.Width(), "")
		if end := strings.IndexAny(rest, "─…"); end >= 0 {
			news = slices.Clone(news).Then(theme.Border, strings.Repeat("─", ansi.StringWidth(rest[:end])+1))
		}
		width := min(news.Width(), m.width-2)
		lines[last] = m.overwrite(lines[last], 1, width, news.Draw(m.theme, width))
	}
	for _, open := range m.overlays {
		open.draw(m, lines[2:])
	}
	return append(lines, m.footer())
}

func (m *model) header() string {
	cluster, health := m.snapshot.Cluster, m.status.health
	verdict, role := cmp.Or(health.Verdict, kube.Unknown), views.VerdictRole(health)
	badge := " ● " + strings.ToUpper(verdict) + " "
	var flags views.Line
	if cluster.As != "" {
		// A ServiceAccount's name is long, and its end is the part that differs.
		user := []rune(cluster.As)
		if over := len(user) - max(m.width/5, 8); over > 1 {
			user = append([]rune("…"), user[over:]...)
		}
		flags = flags.Then(theme.Info, " as "+string(user)+" ")
	}
	if cluster.ReadOnly != "" {
		flags = flags.Then(theme.Info, " read-only ")
	}
	if count := len(m.status.warnings); count > 0 {
		flags = flags.Then(theme.Warn, fmt.Sprintf(" !%d ", count))
	}
	link := views.Line{{Text: " "}, m.status.link, {Text: " "}}
	scope := cmp.Or(m.scope(), "all namespaces")
	if m.status.confined != "" && scope == m.status.confined {
		scope += " only (no wider access)"
	}
	var version string
	if m.snapshot.Version() != "" {
		version = "Kyverno " + m.snapshot.Version()
	}
	room := max(0, m.width-flags.Width()-link.Width()-views.Text(role, badge).Width())
	// An EKS or GKE context differs from its neighbours at its end, so that is the part to keep.
	name := []rune(cluster.Context)
	if over := len(name) - max(room-20, 8); over > 0 {
		name = append([]rune("…"), name[over:]...)
	}
	left := append(views.Text(theme.Accent, " kytop  "), views.Dotted(
		views.Span{Text: string(name), Role: theme.Strong}, views.Span{Text: scope}, views.Span{Text: version, Role: theme.Muted})...)
	if left.Width() > room && version != "" {
		left = left[:len(left)-2]
	}
	return left.Draw(m.theme, room) + flags.Draw(m.theme, flags.Width()) + m.theme.Badge(role, badge) + link.Draw(m.theme, link.Width())
}

func numbered() []*views.Pane {
	return slices.DeleteFunc(views.Panes(), func(pane *views.Pane) bool { return !pane.Numbered })
}

// shortTitles let all the tabs fit 80 columns.
var shortTitles = map[string]string{"overview": "Home", "webhooks": "Hooks", "exclusions": "Excluded"}

// tabs closes up on a narrow screen, then shortens some names, and then drops those of all but the open pane.
func (m *model) tabs() string {
	var line views.Line
	for _, spacing := range []struct {
		before, after string
		named, short  bool
	}{{before: "  ", after: " ", named: true}, {before: " ", named: true}, {before: " ", named: true, short: true}, {before: " "}} {
		line, m.clicks = nil, m.clicks[:0]
		for i, pane := range numbered() {
			start, name, role := line.Width(), spacing.after+pane.Title(), theme.Muted
			if spacing.short {
				name = cmp.Or(shortTitles[pane.Name], name)
			}
			number := spacing.before + fmt.Sprint(i+1)
			if i == 0 {
				number = " 1"
			}
			if pane == m.page.pane {
				role = theme.Strong
			} else if !spacing.named {
				name = ""
			}
			line = append(line, views.Span{Text: number, Role: theme.Accent}, views.Span{Text: name, Role: role})
			m.clicks = append(m.clicks, clickable{
				area: image.Rect(start, 1, line.Width(), 2),
				act:  func(m *model, _ int) tea.Cmd { return m.openPane(pane) },
			})
		}
		if line.Width() <= m.width {
			break
		}
	}
	return line.Draw(m.theme, m.width)
}

// banner is the overview's first line, and holds the most urgent fact there is.
func (m *model) banner() views.Line {
	health, warnings := m.status.health, m.status.warnings
	switch role := views.VerdictRole(health); {
	case m.snapshot.Offline != "":
		return views.Text(theme.Bad, " ! Not live, so writes are off: "+m.snapshot.Offline)
	case m.snapshot.Loading(kube.Verdict|kube.Proof) && !health.Doubted && role != theme.Bad:
		return views.Text(theme.Muted, " Reading the cluster…")
	case role == theme.Bad, health.Verdict == kube.Unknown:
		return views.Text(role, " ! "+health.Reason)
	case len(warnings) > 0:
		return views.Text(theme.Warn, " ! "+strings.Join(warnings, "; "))
	}
	return views.Text(theme.Muted, " "+health.Reason)
}

func (m *model) body(top, height int) []string {
	lines := make([]string, height)
	p := m.page
	for i, place := range views.Arrange(p.sheets, m.width, height) {
		drawn := p.sheets[i].Draw(m.theme, &p.cursors[i], i == p.focus, place.Dx(), place.Dy())
		for y, line := range drawn.Lines {
			lines[place.Min.Y+y] += line
		}
		if i == p.focus {
			m.pageRows = max(drawn.Rows, 1)
		}
		m.clicks = append(m.clicks, clickable{area: place.Add(image.Pt(0, top)), act: func(m *model, y int) tea.Cmd {
			p.focus = i
			if y >= drawn.RowsAt && y < drawn.RowsAt+drawn.Rows && drawn.FirstRow+y-drawn.RowsAt < p.sheet().Len {
				p.cursor().MoveTo(p.sheet(), drawn.FirstRow+y-drawn.RowsAt)
			}
			return nil
		}})
	}
	return lines
}
