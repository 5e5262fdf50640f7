package rewrite

import (
	"encoding/json"
	"iter"
	"strings"
	"unicode/utf8"

	"go.yaml.in/yaml/v4"

	"github.com/kytop/kytop/kube/internal/lists"
)

// document is one YAML document, or one value of a JSON stream.
type document struct {
	// text is the whole file's.
	text       string
	start, end int
	// line is the number of its first line, and lines has where each starts.
	line   int
	lines  []int
	root   *yaml.Node
	isJSON bool
}

// likeYAML takes from JSON what the parser refuses, tabs and surrogate pairs, and moves nothing.
var likeYAML = strings.NewReplacer("\t", " ", `\ud`, `\u1`, `\uD`, `\u1`)

// documentsOf splits a file as kubectl does. It leaves out empty documents, and reports whether the others all parse.
func documentsOf(text string) (documents []*document, parses bool) {
	parses = true
	line, counted := 1, 0
	for start, end := range pieces(text) {
		line, counted = line+strings.Count(text[counted:start], "\n"), start
		d := &document{text: text, start: start, end: end, line: line, isJSON: json.Valid([]byte(text[start:end]))}
		var parsed yaml.Node
		body := text[start:end]
		if d.isJSON {
			body = likeYAML.Replace(body)
		}
		if yaml.Unmarshal([]byte(body), &parsed) != nil {
			parses = false
			continue
		}
		if len(parsed.Content) == 0 || parsed.Content[0].Tag == "!!null" {
			continue
		}
		for at := start; at < end; at = nextLine(text, at) {
			d.lines = append(d.lines, at)
		}
		d.root, documents = parsed.Content[0], append(documents, d)
	}
	return documents, parses
}

func pieces(text string) iter.Seq2[int, int] {
	return func(yield func(start, end int) bool) {
		for start, at := 0, 0; ; at = nextLine(text, at) {
			if at < len(text) && !strings.HasPrefix(text[at:], "---") {
				continue
			}
			for _, end := range valueEnds(text, start, at) {
				if !yield(start, end) {
					return
				}
				start = end
			}
			if at == len(text) {
				return
			}
			start = nextLine(text, at)
		}
	}
}

// valueEnds has one end for a YAML document, and one for each value of a JSON stream.
func valueEnds(text string, start, end int) (ends []int) {
	if !strings.HasPrefix(strings.TrimSpace(text[start:end]), "{") {
		return []int{end}
	}
	for decoder := json.NewDecoder(strings.NewReader(text[start:end])); decoder.More(); {
		if decoder.Decode(new(json.RawMessage)) != nil {
			return []int{end}
		}
		ends = append(ends, start+int(decoder.InputOffset()))
	}
	return ends
}

func (d *document) offset(node *yaml.Node) int {
	at := d.lines[min(max(node.Line, 1), len(d.lines))-1]
	for range node.Column - 1 {
		_, size := utf8.DecodeRuneInString(d.text[at:d.end])
		at += size
	}
	return at
}

func (d *document) lineOf(node *yaml.Node) int { return d.line + node.Line - 1 }

// pairs are the keys and values of a map. Any other node has none.
func pairs(node *yaml.Node) iter.Seq2[*yaml.Node, *yaml.Node] {
	return func(yield func(key, value *yaml.Node) bool) {
		for i := 0; node.Kind == yaml.MappingNode && i+1 < len(node.Content); i += 2 {
			if !yield(node.Content[i], node.Content[i+1]) {
				return
			}
		}
	}
}

// lookup follows some keys, and gives an empty node if one is missing.
func lookup(node *yaml.Node, keys ...string) *yaml.Node {
	if node.Alias != nil {
		node = node.Alias
	}
	if len(keys) == 0 {
		return node
	}
	for key, value := range pairs(node) {
		if key.Value == keys[0] {
			return lookup(value, keys[1:]...)
		}
	}
	return &yaml.Node{}
}

func items(node *yaml.Node) []*yaml.Node {
	if node.Kind != yaml.SequenceNode {
		return nil
	}
	return node.Content
}

func texts(list *yaml.Node) []string {
	return lists.Map(items(list), func(item *yaml.Node) string { return lookup(item).Value })
}

func isFlow(node *yaml.Node) bool { return node.Style&yaml.FlowStyle != 0 }

// spot is a whole document, or an item of a list in one.
type spot struct {
	*document
	node *yaml.Node
	// list is nil for a whole document.
	list *yaml.Node
}

// objects opens the Lists of a document as package manifest does, so that the spots are in the order of the entries.
func (s spot) objects() (spots []spot) {
	list, kind := s.node, lookup(s.node, "kind").Value
	if list.Kind != yaml.SequenceNode {
		nameless := lookup(s.node, "metadata", "name").Value+lookup(s.node, "metadata", "generateName").Value == ""
		if kind != "List" && (!nameless || !strings.HasSuffix(kind, "List")) {
			return []spot{s}
		}
		list = lookup(s.node, "items")
	}
	for _, item := range items(list) {
		spots = append(spots, spot{document: s.document, node: item, list: list}.objects()...)
	}
	return spots
}

func (d *document) whole() spot { return spot{document: d, node: d.root} }
