// Package theme turns colour roles into terminal styles.
package theme

import (
	"cmp"
	"fmt"
	"maps"
	"regexp"
	"slices"
	"strings"

	"charm.land/lipgloss/v2"
)

// Role is what a piece of text means. Only this package knows what that looks like.
type Role uint8

// The roles. Selection is a background.
const (
	Plain Role = iota
	Muted
	Good
	Warn
	Bad
	Info
	Accent
	Match
	Border
	Strong
	Selection
	roleCount
)

var roleNames = map[string]Role{
	"muted": Muted, "good": Good, "warn": Warn, "bad": Bad, "info": Info,
	"accent": Accent, "match": Match, "border": Border, "selection": Selection,
}

type palette [roleCount]string

var (
	dark = palette{
		Muted: "#8b93a3", Good: "#7fd08a", Warn: "#e8bf6a", Bad: "#ff7b80", Info: "#6fc7d9",
		Accent: "#82aaff", Match: "#ff9ee0", Border: "#4a5162", Selection: "#2d3548",
	}
	light = palette{
		Muted: "#5f6672", Good: "#17742f", Warn: "#8a5a00", Bad: "#c4212c", Info: "#0b6e80",
		Accent: "#1f56c9", Match: "#a3178a", Border: "#aab1bd", Selection: "#dde5f5",
	}
	// These set blue against orange, which the common kinds of colour blindness tell apart.
	darkColourBlind  = palette{Good: "#56b4e9", Warn: "#f0e442", Bad: "#ff8f3c", Info: "#c8ccd4", Accent: "#d6a4f0", Match: "#ffffff"}
	lightColourBlind = palette{Good: "#0063a0", Warn: "#6f6200", Bad: "#b84a00", Info: "#3c424c", Accent: "#7b3fa0", Match: "#000000"}
)

// Options chooses a theme.
type Options struct {
	// Name is "auto", "dark", "light", "colorblind" or "none". Empty means auto.
	Name string
	// Colors overrides roles, by their names.
	Colors map[string]string
	ASCII  bool
}

// Names lists the themes.
func Names() []string { return []string{"auto", "dark", "light", "colorblind", "none"} }

// CheckName says what is wrong with a theme's name.
func CheckName(name string) error {
	if names := Names(); !slices.Contains(names, name) {
		return fmt.Errorf("%q is not one of %s", name, strings.Join(names, ", "))
	}
	return nil
}

var colour = regexp.MustCompile(`^(#[0-9a-fA-F]{6}|#[0-9a-fA-F]{3}|1?\d?\d|2[0-4]\d|25[0-5])$`)

// CheckColor says what is wrong with an override.
func CheckColor(role, value string) error {
	if _, known := roleNames[role]; !known {
		return fmt.Errorf("it is not one of the roles %s", strings.Join(slices.Sorted(maps.Keys(roleNames)), ", "))
	}
	if !colour.MatchString(value) {
		return fmt.Errorf(`%q is neither a quoted hex colour such as "#ff8800" nor a number from 0 to 255`, value)
	}
	return nil
}

// Theme holds each role's escape sequences, worked out once, as styling is on the path of every key.
type Theme struct {
	ascii                  bool
	plain, selected, badge [roleCount][2]string
}

// New builds a theme for a terminal with a dark or a light background.
func New(options Options, darkBackground bool) *Theme {
	colours, blind := light, lightColourBlind
	if options.Name == "dark" || options.Name != "light" && darkBackground {
		colours, blind = dark, darkColourBlind
	}
	for role := range roleCount {
		if options.Name == "colorblind" {
			colours[role] = cmp.Or(blind[role], colours[role])
		}
	}
	for name, value := range options.Colors {
		colours[roleNames[name]] = value
	}
	if options.Name == "none" {
		colours = palette{}
	}
	t := &Theme{ascii: options.ASCII}
	for role := range roleCount {
		style := lipgloss.NewStyle().Bold(role == Strong || role == Match || role == Bad && colours[role] == "")
		if colours[role] != "" {
			style = style.Foreground(lipgloss.Color(colours[role]))
		}
		selected := style.Reverse(true)
		if colours[Selection] != "" {
			selected = style.Background(lipgloss.Color(colours[Selection]))
		}
		t.plain[role], t.selected[role], t.badge[role] = ends(style), ends(selected), ends(style.Reverse(true).Bold(true))
	}
	return t
}

func ends(style lipgloss.Style) [2]string {
	open, closing, _ := strings.Cut(style.Render("§"), "§")
	return [2]string{open, closing}
}

// Paint styles text, which must be safe for the terminal already.
func (t *Theme) Paint(role Role, text string) string {
	return t.plain[role][0] + text + t.plain[role][1]
}

// AppendPainted is Paint for a line of many spans, which may be the selected one.
func (t *Theme) AppendPainted(line []byte, role Role, text string, selected bool) []byte {
	style := t.plain[role]
	if selected {
		style = t.selected[role]
	}
	return append(append(append(line, style[0]...), text...), style[1]...)
}

// Badge styles text as a filled label.
func (t *Theme) Badge(role Role, text string) string {
	return t.badge[role][0] + text + t.badge[role][1]
}
