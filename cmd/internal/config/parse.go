package config

import (
	"bytes"
	"errors"
	"fmt"
	"io"
	"regexp"
	"strconv"
	"strings"

	yaml "go.yaml.in/yaml/v4"
	"k8s.io/apimachinery/pkg/util/validation"

	"github.com/kytop/kytop/kube/ttl"
	"github.com/kytop/kytop/theme"
)

// mistake is a fault at one place in the file.
type mistake struct {
	line        int
	key, reason string
}

func (m *mistake) Error() string {
	return strings.Replace(fmt.Sprintf("line %d: %s: %s", m.line, m.key, m.reason), ": : ", ": ", 1)
}

type setting struct {
	name string
	read func(c *Config, value *yaml.Node) error
}

// notAPattern finds lists in one string, regular expressions, and a dash that was meant to start a list item.
var notAPattern = regexp.MustCompile(`^$|^-|[,;|\[\]{}^$\s]|^[^.]*\.\*|\.\*$`)

var settings = []setting{
	{name: "version", read: func(_ *Config, value *yaml.Node) error {
		if number, err := strconv.ParseFloat(strings.TrimPrefix(strings.TrimSpace(value.Value), "v"), 64); err != nil || number != version {
			return fmt.Errorf("this kytop reads version %d, not %q", version, value.Value)
		}
		return nil
	}},
	{name: "readOnlyContexts", read: func(c *Config, value *yaml.Node) error {
		return eachText(value, func(pattern string) error {
			// These would match nothing, and so leave a context writable without a word.
			if notAPattern.MatchString(pattern) {
				return fmt.Errorf("%q is not one pattern: list each on its own, "+
					"with only * and ? as wildcards (? also stands for a space or a dot)", pattern)
			}
			c.readOnlyContexts = append(c.readOnlyContexts, pattern)
			return nil
		})
	}},
	{name: "fleetContexts", read: func(c *Config, value *yaml.Node) error {
		return eachText(value, func(pattern string) error {
			c.FleetContexts = append(c.FleetContexts, pattern)
			return nil
		})
	}},
	{name: "ownerLabel", read: func(c *Config, value *yaml.Node) error {
		c.OwnerLabel = strings.TrimSpace(value.Value)
		return CheckLabelKey(c.OwnerLabel)
	}},
	{name: "theme", read: func(c *Config, value *yaml.Node) error {
		c.Theme.Name = strings.NewReplacer("colour", "color", "-", "").Replace(strings.ToLower(strings.TrimSpace(value.Value)))
		return theme.CheckName(c.Theme.Name)
	}},
	{name: "ascii", read: func(c *Config, value *yaml.Node) error { return readBool(value, &c.Theme.ASCII) }},
	{name: "bell", read: func(c *Config, value *yaml.Node) error { return readBool(value, &c.Bell) }},
	{name: "probe", read: func(c *Config, value *yaml.Node) error {
		var probe bool
		err := readBool(value, &probe)
		c.NoProbe = !probe
		return err
	}},
	{name: "traffic", read: func(c *Config, value *yaml.Node) error {
		var traffic bool
		err := readBool(value, &traffic)
		c.NoTraffic = !traffic
		return err
	}},
	{name: "colors", read: func(c *Config, value *yaml.Node) error {
		c.Theme.Colors = map[string]string{}
		return eachEntry(value, func(key, value *yaml.Node) error {
			role := strings.ToLower(key.Value)
			c.Theme.Colors[role] = strings.TrimSpace(value.Value)
			return theme.CheckColor(role, c.Theme.Colors[role])
		})
	}},
	{name: "keys", read: func(c *Config, value *yaml.Node) error {
		c.Keys, c.keyLines = map[string][]string{}, map[string]int{}
		return eachEntry(value, func(key, value *yaml.Node) error {
			action := strings.ToLower(key.Value)
			c.Keys[action], c.keyLines[action] = nil, key.Line
			return eachText(value, func(name string) error {
				c.Keys[action] = append(c.Keys[action], name)
				return nil
			})
		})
	}},
	{name: "ttlPresets", read: func(c *Config, value *yaml.Node) error {
		return eachText(value, func(preset string) error {
			when, err := ttl.ParseWhen(preset)
			c.Presets = append(c.Presets, preset)
			if err == nil && when.By == 0 {
				return fmt.Errorf("%q is a time, and a preset is a duration such as 4h", preset)
			}
			return err
		})
	}},
}

// CheckLabelKey refuses what can be no label's key, whatever its letter case.
func CheckLabelKey(key string) error {
	if len(validation.IsQualifiedName(strings.ToLower(key))) > 0 {
		return fmt.Errorf("%q is not the key of a label, such as team or example.com/owner", key)
	}
	return nil
}

// plainKey makes readOnlyContexts, read-only-contexts and READ_ONLY_CONTEXTS one key.
func plainKey(key string) string {
	return strings.NewReplacer("-", "", "_", "", "colour", "color").Replace(strings.ToLower(key))
}

func parse(text []byte) (Config, error) {
	var config Config
	decoder := yaml.NewDecoder(bytes.NewReader(text))
	for seen := false; ; {
		var document yaml.Node
		switch err := decoder.Decode(&document); {
		case errors.Is(err, io.EOF):
			return config, nil
		case err != nil:
			return config, syntaxMistake(text, err)
		case document.Content[0].Tag == "!!null":
			continue
		case seen:
			return config, &mistake{line: document.Line, key: "", reason: "a second document starts here: the config is one"}
		}
		seen = true
		if err := eachEntry(document.Content[0], config.set); err != nil {
			return config, located(err, document.Content[0].Line, "")
		}
	}
}

func (c *Config) set(key, value *yaml.Node) error {
	var names []string
	for _, s := range settings {
		names = append(names, s.name)
		if plainKey(s.name) == plainKey(key.Value) {
			return s.read(c, value)
		}
	}
	return fmt.Errorf("there is no such key: use %s", strings.Join(names, ", "))
}

// located gives an error a place, and adds a parent key to one that has a place already.
func located(err error, line int, key string) error {
	if inner, placed := errors.AsType[*mistake](err); placed {
		return &mistake{line: inner.line, key: strings.Trim(key+"."+inner.key, "."), reason: inner.reason}
	}
	return &mistake{line: line, key: key, reason: err.Error()}
}

func eachEntry(mapping *yaml.Node, visit func(key, value *yaml.Node) error) error {
	if mapping.Kind != yaml.MappingNode && mapping.Tag != "!!null" {
		return errors.New("expected lines of the form key: value")
	}
	lines := map[string]int{}
	for i := 0; i < len(mapping.Content); i += 2 {
		key := mapping.Content[i]
		if first, twice := lines[plainKey(key.Value)]; twice {
			return &mistake{line: key.Line, key: key.Value, reason: fmt.Sprintf("it is set on line %d already", first)}
		}
		lines[plainKey(key.Value)] = key.Line
		if err := visit(key, mapping.Content[i+1]); err != nil {
			return located(err, key.Line, key.Value)
		}
	}
	return nil
}

// eachText takes a list, or a single value as a list of one.
func eachText(value *yaml.Node, visit func(string) error) error {
	items := value.Content
	if value.Kind != yaml.SequenceNode && value.Tag != "!!null" {
		items = []*yaml.Node{value}
	}
	for _, item := range items {
		if item.Kind != yaml.ScalarNode {
			return &mistake{line: item.Line, key: "", reason: "expected a list of plain values"}
		}
		if err := visit(strings.TrimSpace(item.Value)); err != nil {
			return located(err, item.Line, "")
		}
	}
	return nil
}

func readBool(value *yaml.Node, into *bool) error {
	on, known := map[string]bool{
		"true":  true,
		"yes":   true,
		"on":    true,
		"false": false,
		"no":    false,
		"off":   false,
	}[strings.ToLower(value.Value)]
	*into = on
	if !known {
		return fmt.Errorf("%q is neither true nor false", value.Value)
	}
	return nil
}

var topLevelKey = regexp.MustCompile(`^\x{feff}?([A-Za-z][\w-]*)`)

// syntaxMistake adds the key that the parser's message lacks.
func syntaxMistake(text []byte, err error) error {
	found := &mistake{line: 1, reason: err.Error()}
	if fault, ok := errors.AsType[*yaml.LoadError](err); ok {
		found.line, found.reason = max(fault.Mark.Line, 1), fault.Message
	}
	if strings.Contains(found.reason, "anchor") || strings.Contains(found.reason, "alphabetic or numeric") {
		found.reason = `a pattern that starts with * needs quotes, as in "*-prod"`
	}
	lines := strings.Split(string(text), "\n")
	if strings.HasPrefix(strings.TrimLeft(lines[min(found.line, len(lines))-1], " "), "\t") {
		found.reason = "the line is indented with a tab, and YAML takes only spaces"
	}
	for _, line := range lines[:min(found.line, len(lines))] {
		if key := topLevelKey.FindStringSubmatch(line); key != nil {
			found.key = key[1]
		}
	}
	return found
}
