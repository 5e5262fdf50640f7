package plan

import (
	"bytes"
	"encoding/json"
	"fmt"
	"maps"
	"regexp"
	"slices"
	"strings"

	"go.yaml.in/yaml/v4"
)

// YAML writes a JSON value as kubectl would, in a form that reads back to the same value whatever its text holds.
// Parsing the JSON as YAML does not do: that rejects some control characters and turns others into spaces.
func YAML(value json.RawMessage) string {
	decoder := json.NewDecoder(bytes.NewReader(value))
	decoder.UseNumber()
	var decoded any
	if decoder.Decode(&decoded) != nil {
		return string(value) + "\n"
	}
	return dump(yamlNode(decoded), value)
}

// HandwrittenYAML is YAML that keeps the order of the keys, and has each short list of words on one line.
func HandwrittenYAML(value json.RawMessage) string {
	if !json.Valid(value) {
		return string(value) + "\n"
	}
	decoder := json.NewDecoder(bytes.NewReader(value))
	decoder.UseNumber()
	return dump(orderedNode(decoder), value)
}

// longestFlow is how many bytes of words a list may have on one line.
const longestFlow = 72

// orderedNode reads one value of valid JSON.
func orderedNode(decoder *json.Decoder) *yaml.Node {
	token, _ := decoder.Token()
	opening, isOpening := token.(json.Delim)
	if !isOpening {
		return yamlNode(token)
	}
	node, length := &yaml.Node{Kind: yaml.MappingNode}, 0
	for decoder.More() {
		item := orderedNode(decoder)
		node.Content, length = append(node.Content, item), length+len(item.Value)
		if item.Kind != yaml.ScalarNode {
			length += longestFlow
		}
	}
	_, _ = decoder.Token()
	if opening == '[' {
		node.Kind = yaml.SequenceNode
		if length < longestFlow {
			node.Style = yaml.FlowStyle
		}
	}
	return node
}

func dump(node *yaml.Node, value json.RawMessage) string {
	text, err := yaml.Dump(node, yaml.WithIndent(2), yaml.WithCompactSeqIndent(true), yaml.WithLineWidth(-1))
	if err != nil {
		return string(value) + "\n"
	}
	return directionMarks.ReplaceAllStringFunc(string(text), func(mark string) string { return fmt.Sprintf(`\u%04x`, []rune(mark)[0]) })
}

func yamlNode(value any) *yaml.Node {
	switch value := value.(type) {
	case map[string]any:
		node := &yaml.Node{Kind: yaml.MappingNode}
		for _, key := range slices.Sorted(maps.Keys(value)) {
			node.Content = append(node.Content, yamlNode(key), yamlNode(value[key]))
		}
		return node
	case []any:
		node := &yaml.Node{Kind: yaml.SequenceNode}
		for _, item := range value {
			node.Content = append(node.Content, yamlNode(item))
		}
		return node
	case string:
		return &yaml.Node{Kind: yaml.ScalarNode, Value: value, Style: yamlStyle(value)}
	}
	return &yaml.Node{Kind: yaml.ScalarNode, Value: string(Value(value))}
}

var (
	// directionMarks are valid YAML that a terminal would obey. They are only ever in double quotes, where they can be escaped.
	directionMarks = regexp.MustCompile(`[\x{61c}\x{200e}\x{200f}\x{202a}-\x{202e}\x{2066}-\x{2069}]`)
	// A word or a quantity is never taken for a number or a date. The encoder quotes what else it must.
	safeLine  = regexp.MustCompile(`^(([A-Za-z/(]|<[a-z]|\?\*)[ -~]*|\d+(m|h|d|[KMGT]i))$`)
	safeBlock = regexp.MustCompile(`^[!-~][ -~\n]*[!-~]\n?$`)
	keywords  = []string{"y", "n", "yes", "no", "on", "off", "true", "false", "null"}
)

func yamlStyle(text string) yaml.Style {
	switch {
	case safeLine.MatchString(text) && !slices.Contains(keywords, strings.ToLower(text)):
		return 0
	case safeBlock.MatchString(text) && strings.Contains(text, "\n"):
		return yaml.LiteralStyle
	}
	return yaml.DoubleQuotedStyle
}
