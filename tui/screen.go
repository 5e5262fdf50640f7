package tui

import (
	"cmp"
	"fmt"
	"image"
	"slices"
	"strings"

	tea "charm.land/bubbletea/v2"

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
	m.page.showOnly(m.page.pane.SheetsOn(m.height))
	var banner []views.Line
	if len(m.page.sheets) > 1 {
		banner = m.banner()
	}
	// News has a line of its own while it lasts, so that it hides nothing.
	var news []string
	if line := m.announcement.lineAt(m.session.Now()); line != nil {
		news = []string{line.Draw(m.theme, m.width)}
	}
	top := len(lines) + len(banner)
	body := m.body(top, m.height-top-1, len(news))
	lines = slices.Concat(lines, m.drawBanner(banner), body, news)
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
var shortTitles = map[string]string{"webhooks": "Webh…", "exclusions": "Excl…"}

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

// body leaves some lines at its end free. Only the lowest cards give those up, so that no row moves.
func (m *model) body(top, height, free int) []string {
	lines := make([]string, height-free)
	p := m.page
	for i, place := range views.Arrange(p.sheets[:p.shown], m.width, height) {
		place.Min.Y, place.Max.Y = min(place.Min.Y, len(lines)), min(place.Max.Y, len(lines))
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
