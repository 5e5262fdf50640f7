package rewrite

import (
	"fmt"
	"regexp"
	"slices"
	"strconv"
	"strings"

	"go.yaml.in/yaml/v4"
)

// comment is one line's.
type comment struct {
	text string
	// after is what precedes it on its line.
	after string
	// about has the keys and indexes that lead to the node which it follows on its line, or else precedes.
	about []string
}

var (
	commentStart = regexp.MustCompile(`(^|[ \t\n])#`)
	marker       = regexp.MustCompile(`#kytop(\d+)kytop`)
)

// comments are those within a spot. The parser loses some, so it is only asked which # are not part of a value.
func (s spot) comments() (found []comment) {
	start, end, err := s.span()
	if err != nil || s.isJSON || !strings.Contains(s.text[start:end], "#") {
		return nil
	}
	text := s.text[start:end]
	marks := commentStart.FindAllStringIndex(text, -1)
	inValues, places := marksInValues(text, marks), placesIn(s.node, nil)
	line, done := s.line+strings.Count(s.text[s.start:start], "\n"), 0
	for i, mark := range marks {
		at := mark[1] - 1
		if inValues[i] || at < done {
			continue
		}
		line, done = line+strings.Count(text[done:at], "\n"), at+len(strings.TrimSuffix(text[at:nextLine(text, at)], "\n"))
		each := comment{text: strings.TrimRight(text[at:done], " \t"), after: strings.TrimSpace(text[lineStart(text, at):at])}
		// The last place that starts on this line or before, or for a comment alone the first after it.
		index, _ := slices.BinarySearchFunc(places, line+1, func(p place, line int) int { return s.lineOf(p.node) - line })
		if each.after != "" || index == len(places) {
			index--
		}
		if index >= 0 {
			each.about = places[index].path
		}
		found = append(found, each)
	}
	return found
}

// marksInValues numbers each #, and looks for the numbers in the parsed text.
func marksInValues(text string, marks [][]int) map[int]bool {
	var marked strings.Builder
	done := 0
	for i, mark := range marks {
		fmt.Fprintf(&marked, "%skytop%dkytop", text[done:mark[1]], i)
		done = mark[1]
	}
	var root yaml.Node
	// What does not parse alone has each # taken for a comment, which loses none.
	_ = yaml.Unmarshal([]byte(marked.String()+text[done:]), &root)
	inValues := map[int]bool{}
	var visit func(node *yaml.Node)
	visit = func(node *yaml.Node) {
		for _, found := range marker.FindAllStringSubmatch(node.Value, -1) {
			number, _ := strconv.Atoi(found[1])
			inValues[number] = true
		}
		for i, child := range node.Content {
			if i > 0 && slices.Contains(yamlInText, node.Content[i-1].Value) {
				var inner yaml.Node
				if yaml.Unmarshal([]byte(child.Value), &inner) == nil {
					child = &inner
				}
			}
			visit(child)
		}
	}
	visit(&root)
	return inValues
}

// yamlInText are the fields whose text is itself YAML, and so has comments.
var yamlInText = []string{"patchesJson6902", "patch"}

// place is a key, or an item of a list.
type place struct {
	node *yaml.Node
	path []string
}

func placesIn(node *yaml.Node, path []string) (places []place) {
	add := func(start, value *yaml.Node, name string) {
		further := append(slices.Clip(path), name)
		places = append(append(places, place{node: start, path: further}), placesIn(value, further)...)
	}
	for key, value := range pairs(node) {
		add(key, value, key.Value)
	}
	for i, item := range items(node) {
		add(item, item, strconv.Itoa(i))
	}
	return places
}

// alone is the comment on a line of its own, where it needs to say what it followed.
func (c comment) alone() string {
	subject := strings.TrimSuffix(strings.TrimLeft(c.after, "- "), ":")
	if subject == "" {
		return c.text
	}
	return c.text + " (" + subject + ")"
}

// above puts all of a spot's comments before the first of the values that replace it.
func (s spot) above(values []written) []written {
	var lines strings.Builder
	for _, each := range s.comments() {
		lines.WriteString(each.alone() + "\n")
	}
	if len(values) == 0 {
		return []written{{yaml: lines.String()}}
	}
	values[0].yaml = lines.String() + values[0].yaml
	return values
}
