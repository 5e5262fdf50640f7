package tui

import (
	"slices"
	"strings"

	tea "charm.land/bubbletea/v2"

	"github.com/kytop/kytop/kube"
	"github.com/kytop/kytop/theme"
	"github.com/kytop/kytop/views"
)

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
	return m.notify(theme.Warn, "There is no command "+verb+": press : to list them.")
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
