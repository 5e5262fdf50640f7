package tui

import (
	"fmt"
	"maps"
	"regexp"
	"slices"
	"strings"
	"unicode/utf8"

	tea "charm.land/bubbletea/v2"

	"github.com/kytop/kytop/theme"
	"github.com/kytop/kytop/views"
)

// binding is one action. The same record drives dispatch, the footer, help and the key reference.
type binding struct {
	// name is how the config file refers to it.
	name string
	keys []string
	help string
	// hint is its word in the footer, if it has one.
	hint string
	// relevant, if set, keeps the hint out of the footer until there is cause for it. An urgent one then leads the footer.
	relevant func(m *model) bool
	urgent   bool
	// hintPanes, if set, are the only ones whose footer has room for the hint.
	hintPanes []string
	// panes are those it works in. None means all.
	panes []string
	// overList means that it acts on the whole list or its marks, and so not from one row's detail.
	// overDetail means that it works from a detail although it needs no row.
	overList, overDetail bool
	// moves means that it only goes to another row, card or pane. Help sums those up.
	moves bool
	// yields means that it is newer than config format 1, so its key gives way to a config that already uses it.
	yields bool
	// unfit says why it does not apply to a row, and blocked why it cannot be done now.
	unfit, blocked func(m *model, row views.Target) string
	run            func(m *model, row views.Target) tea.Cmd
}

func (b binding) appliesTo(pane *views.Pane) bool {
	if pane == fleetPane {
		return slices.Contains(fleetActions, b.name)
	}
	return b.panes == nil || slices.Contains(b.panes, pane.Name)
}

// aim picks the sheet that the action is for: the focused one or, on the overview, the card that it works in.
func (b binding) aim(m *model) (part int, unfit, blocked string) {
	p := m.page
	part = p.focus
	if !b.appliesTo(p.parts()[part]) {
		for i, card := range p.parts()[:p.shown] {
			if b.appliesTo(card) {
				part = i
			}
		}
	}
	focus := p.focus
	defer func() { p.focus = focus }()
	p.focus = part
	if b.unfit != nil {
		unfit = b.unfit(m, p.target(part))
	}
	if unfit == "" && b.blocked != nil {
		blocked = b.blocked(m, p.target(part))
	}
	return part, unfit, blocked
}

func (m *model) bound(key string) (binding, bool) {
	i := slices.IndexFunc(m.keys, func(b binding) bool { return slices.Contains(b.keys, key) })
	if i < 0 {
		return binding{}, false
	}
	return m.keys[i], true
}

func (m *model) dispatch(key string) tea.Cmd {
	b, found := m.bound(key)
	if !found {
		return nil
	}
	if m.onFleet() && !b.appliesTo(m.page.pane) {
		return m.notify(theme.Muted, key+" works on one cluster: open one with enter.")
	}
	if !b.appliesTo(m.page.pane) {
		return m.notify(theme.Muted, fmt.Sprintf("%s works in: %s", key, strings.Join(b.panes, ", ")))
	}
	part, unfit, blocked := b.aim(m)
	m.page.focus = part
	if unfit != "" || blocked != "" {
		return m.notify(theme.Warn, fmt.Sprintf("%s is unavailable: %s%s", key, unfit, blocked))
	}
	return b.run(m, m.page.target(part))
}

var keyName = regexp.MustCompile(`^((ctrl|alt|shift)\+)*` +
	`([^\sA-Z]|up|down|left|right|enter|esc|tab|space|backspace|delete|insert|home|end|pgup|pgdown|f\d\d?)$`)

// remap applies the user's keys, and refuses two actions on one key.
func remap(custom map[string][]string) ([]binding, error) {
	all := bindings()
	owners := map[string]string{"ctrl+c": "quit", "ctrl+z": "suspend"}
	for _, name := range slices.Sorted(maps.Keys(custom)) {
		i := slices.IndexFunc(all, func(b binding) bool { return b.name == name })
		if i < 0 {
			return nil, &KeyError{Action: name, Reason: "there is no such action: see kytop keys"}
		}
		all[i].keys = nil
		for _, key := range custom[name] {
			// Case matters only in a single letter.
			if utf8.RuneCountInString(key) != 1 {
				key = strings.ToLower(key)
				if !keyName.MatchString(key) {
					return nil, &KeyError{Action: name, Reason: fmt.Sprintf("%q is not a key such as x, X, ctrl+x or f2", key)}
				}
			}
			all[i].keys = append(all[i].keys, key)
		}
		if len(all[i].keys) == 0 {
			return nil, &KeyError{Action: name, Reason: "it needs at least one key"}
		}
	}
	for i, b := range all {
		if b.yields && custom[b.name] == nil {
			all[i].keys = slices.DeleteFunc(slices.Clone(b.keys), func(key string) bool {
				return slices.ContainsFunc(all, func(other binding) bool {
					return other.name != b.name && slices.Contains(other.keys, key)
				})
			})
		}
	}
	all = slices.DeleteFunc(all, func(b binding) bool { return len(b.keys) == 0 })
	for _, b := range all {
		for _, key := range b.keys {
			if other, taken := owners[key]; taken && other != b.name {
				if custom[b.name] == nil {
					other, b.name = b.name, other
				}
				return nil, &KeyError{Action: b.name, Reason: fmt.Sprintf("%q clashes with the key of %s", key, other)}
			}
			owners[key] = b.name
		}
	}
	return all, nil
}

// KeyError is a fault in the keys given for an action.
type KeyError struct{ Action, Reason string }

func (e *KeyError) Error() string { return "keys." + e.Action + ": " + e.Reason }

// KeyReference is a Markdown table of the bindings, with the user's keys applied.
func KeyReference(custom map[string][]string) (string, error) {
	all, err := remap(custom)
	var table strings.Builder
	table.WriteString("| Keys | Action | Does | Where |\n| --- | --- | --- | --- |\n")
	for _, b := range all {
		where := strings.Join(b.panes, ", ")
		if where == "" {
			where = "everywhere"
		}
		fmt.Fprintf(&table, "| `%s` | %s | %s | %s |\n", strings.Join(b.keys, "` `"), b.name, b.help, where)
	}
	return table.String(), err
}

// The actions that a pager takes over, with whatever keys they have.
const (
	backAction   = "back"
	quitAction   = "quit"
	filterAction = "filter"
	copyAction   = "copy"
)
