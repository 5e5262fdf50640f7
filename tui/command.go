package tui

import (
	"slices"
	"strings"

	tea "charm.land/bubbletea/v2"

	"github.com/kytop/kytop/kube"
	"github.com/kytop/kytop/theme"
	"github.com/kytop/kytop/views"
)

type commandBar struct{ input }

var commandKey = binding{
	name: "command", keys: []string{":"}, help: "run a command: ctx [NAME], ns [NAME or all], fleet [PATTERNS], or a pane's name",
	run: plainly(func(m *model) tea.Cmd {
		bar := &commandBar{newInput("")}
		suggestions := []string{"ctx", "ns"}
		for _, pane := range views.Panes() {
			suggestions = append(suggestions, pane.Name)
		}
		for command, names := range map[string][]string{"ctx ": m.options.Contexts, "ns ": m.snapshot.NamespaceNames()} {
			for _, name := range names {
				suggestions = append(suggestions, command+views.Clean(name))
			}
		}
		bar.field.ShowSuggestions = true
		bar.field.SetSuggestions(suggestions)
		m.open(bar)
		return nil
	}),
}

func (c *commandBar) draw(*model, []string) {}
func (c *commandBar) hints(*model) []hint   { return nil }
func (c *commandBar) bar(m *model) string   { return c.line(m, " :", m.width) }

func (c *commandBar) press(m *model, key tea.KeyPressMsg) tea.Cmd {
	switch key.String() {
	case "esc":
		return m.close(c)
	case "enter":
		m.close(c)
		verb, argument, _ := strings.Cut(c.text(), " ")
		return m.command(strings.ToLower(verb), strings.TrimSpace(argument))
	}
	return c.enter(m, key)
}

func (m *model) command(verb, argument string) tea.Cmd {
	switch pane := views.Find(verb); {
	case verb == "":
		return nil
	case verb == "q", verb == "quit":
		return tea.Quit
	case (verb == "ctx" || verb == "context") && argument == "":
		return m.choose("Context", m.options.Contexts, (*model).switchContext)
	case verb == "ctx", verb == "context":
		return m.switchContext(argument)
	case (verb == "ns" || verb == "namespace") && m.onFleet():
		return m.notify(theme.Muted, "The fleet covers all namespaces.")
	case (verb == "ns" || verb == "namespace") && argument == "":
		return m.choose("Namespace", append([]string{"all"}, m.snapshot.NamespaceNames()...), (*model).switchNamespace)
	case verb == "ns", verb == "namespace":
		return m.switchNamespace(strings.ToLower(argument))
	case pane == fleetPane:
		return m.fleetCommand(argument)
	case pane != nil:
		return m.openPane(pane)
	}
	return m.notify(theme.Warn, "There is no command "+verb+": try ctx, ns or a pane's name.")
}

func (m *model) switchNamespace(name string) tea.Cmd {
	switch {
	case name == "all":
		name = ""
	case m.snapshot.Live(kube.Namespaces) && !slices.Contains(m.snapshot.NamespaceNames(), name):
		return m.notify(theme.Warn, "There is no namespace "+name+".")
	}
	m.namespace = name
	return m.rebuild()
}
