package tui

import (
	"fmt"
	"slices"
	"strings"

	tea "charm.land/bubbletea/v2"

	"github.com/kytop/kytop/theme"
	"github.com/kytop/kytop/views"
)

// commandBar lists what can follow that which is typed.
type commandBar struct {
	input
	commands, arguments []completion
	// selected is -1 until an arrow is pressed. Until then enter runs only what is typed.
	selected int
}

type completion struct{ text, help string }

var commandKey = binding{
	name: "command", keys: []string{":"}, hint: "more", help: "list and open the other panes, a context or a namespace",
	run: plainly(func(m *model) tea.Cmd {
		m.open(newCommandBar(m))
		return nil
	}),
}

// newCommandBar lists first what has no key of its own.
func newCommandBar(m *model) *commandBar {
	bar := &commandBar{input: newInput(""), selected: -1}
	var tabs []completion
	for _, pane := range views.Panes() {
		entry := completion{text: pane.Name, help: pane.Help}
		if pane.Numbered {
			tabs = append(tabs, entry)
		} else {
			bar.commands = append(bar.commands, entry)
		}
	}
	switches := []completion{{text: "ctx", help: "switch to another context"}, {text: "ns", help: "narrow the view to a namespace, or to all"}}
	bar.commands = slices.Concat(bar.commands, switches, tabs)
	for _, short := range []string{"cpol", "polr", "polex"} {
		bar.commands = append(bar.commands, completion{text: short, help: "the same as " + views.Find(short).Name})
	}
	for _, name := range m.options.Contexts {
		bar.arguments = append(bar.arguments, completion{text: "ctx " + name})
	}
	for _, name := range append([]string{"all"}, m.snapshot.NamespaceNames()...) {
		bar.arguments = append(bar.arguments, completion{text: "ns " + name})
	}
	return bar
}

func (c *commandBar) offered() []completion {
	typed, among := strings.ToLower(strings.TrimLeft(c.field.Value(), " ")), c.commands
	if strings.Contains(typed, " ") {
		among = c.arguments
	}
	return slices.DeleteFunc(slices.Clone(among), func(each completion) bool { return !strings.HasPrefix(strings.ToLower(each.text), typed) })
}

func (c *commandBar) press(m *model, key tea.KeyPressMsg) tea.Cmd {
	switch offered := c.offered(); key.String() {
	case "esc":
		return m.close(c)
	case "up":
		c.selected = max(c.selected-1, -1)
	case "down":
		c.selected = min(c.selected+1, len(offered)-1)
	case "tab":
		if len(offered) > 0 {
			c.complete(offered[max(c.selected, 0)].text)
		}
	case "enter":
		text := c.text()
		if c.selected >= 0 {
			text = offered[c.selected].text
		}
		m.close(c)
		verb, argument, _ := strings.Cut(text, " ")
		return m.command(strings.ToLower(verb), strings.TrimSpace(argument))
	default:
		return c.enter(m, key)
	}
	return nil
}

// complete goes on to the argument, for a command that takes one.
func (c *commandBar) complete(text string) {
	if slices.ContainsFunc(c.arguments, func(each completion) bool { return strings.HasPrefix(each.text, text+" ") }) {
		text += " "
	}
	c.field.SetValue(text)
	c.field.CursorEnd()
	c.selected = -1
}

func (c *commandBar) enter(m *model, message tea.Msg) tea.Cmd {
	c.selected = -1
	return c.input.enter(m, message)
}

func (c *commandBar) draw(m *model, lines []string) {
	offered := c.offered()
	if len(offered) == 0 {
		return
	}
	const mostListed, edges = 8, 2
	room, height := m.dialogRoom(), min(len(offered), mostListed, len(lines)-edges)
	first := max(0, c.selected-height+1)
	var body []views.Line
	for i, each := range offered[first : first+height] {
		pointer, role := "  ", theme.Plain
		if first+i == c.selected {
			pointer, role = "› ", theme.Strong
		}
		body = append(body, views.Text(theme.Accent, pointer).Then(role, fmt.Sprintf("%-16s", each.text)).Then(theme.Muted, each.help))
	}
	box := views.Box{Caption: views.Text(theme.Muted, "tab completes, ↑↓ chooses"), Role: theme.Accent, Width: room + 2*edges, Height: height + edges}
	if more := len(offered) - first - height; more > 0 {
		box.Foot = views.Text(theme.Muted, fmt.Sprintf("%d more", more))
	}
	below := lines[len(lines)-box.Height:]
	for i, line := range box.Draw(m.theme, m.padded(body, room)) {
		below[i] = m.overwrite(below[i], 0, box.Width, line)
	}
}

func (c *commandBar) hints(*model) []hint { return nil }
func (c *commandBar) bar(m *model) string { return c.line(m, " :", m.width) }
