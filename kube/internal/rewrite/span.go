package rewrite

import (
	"cmp"
	"encoding/json"
	"regexp"
	"strings"

	"github.com/go-json-experiment/json/jsontext"

	"github.com/kytop/kytop/kube/internal/lists"
	"github.com/kytop/kytop/kube/plan"
)

// written is a value on its way into a file. Its YAML may have comments.
type written struct {
	value json.RawMessage
	yaml  string
}

func writtenOf(value json.RawMessage) written {
	return written{value: value, yaml: plan.HandwrittenYAML(value)}
}

// inline means that the spot lies between brackets, and not on lines of its own.
func (s spot) inline() bool { return s.isJSON || s.list != nil && isFlow(s.list) }

// span is where the spot's text lies. It leaves out the comments before and after.
func (s spot) span() (start, end int, err error) {
	start = s.offset(s.node)
	switch {
	case s.inline():
		end, err = flowEnd(s.text[:s.end], start)
		return start, end, err
	case s.list == nil:
		start = lineStart(s.text, start)
		return start, s.blockEnd(start, 0), nil
	}
	indent := s.list.Column - 1
	dash := strings.Repeat(" ", indent) + "-"
	for start = lineStart(s.text, start); !strings.HasPrefix(s.text[start:], dash); start = lineStart(s.text, start-1) {
		if start <= s.start {
			return 0, 0, errLayout
		}
	}
	return start, s.blockEnd(start, indent), nil
}

// blockEnd is the end of the last line that belongs to a document, or to an item whose dash has some indent.
func (s spot) blockEnd(start, indent int) int {
	end := nextLine(s.text, start)
	for at := end; at < s.end; at = nextLine(s.text, at) {
		line := s.text[at:nextLine(s.text, at)]
		switch content := strings.TrimSpace(line); {
		case content == "", content[0] == '#' && indentOf(line) <= indent:
		case indentOf(line) <= indent && (s.list != nil || strings.HasPrefix(line, "...")):
			return end
		default:
			end = at + len(line)
		}
	}
	return end
}

// flowToken is quoted text, a comment, plain text, or one other character.
var flowToken = regexp.MustCompile(`\A(?s:"(?:[^"\\]|\\.)*"|'(?:[^']|'')*'|#[^\n]*|` +
	`[^\s\[\]{},:](?:[^\s\[\]{},:]|:[^\s\[\]{},"']| +[^\s\[\]{},:#])*|.)`)

// flowEnd finds the end of the value that starts at a position between brackets.
func flowEnd(text string, at int) (int, error) {
	for depth := 0; at < len(text); {
		token := flowToken.FindString(text[at:])
		switch at += len(token); token {
		case "{", "[":
			depth++
		case "}", "]":
			depth--
		}
		if depth == 0 {
			return at, nil
		}
	}
	return 0, errLayout
}

// replaced puts some values in the spot's place or, if it is kept, after it.
func (s spot) replaced(values []written, keep bool) (edit, error) {
	start, end, err := s.span()
	if err != nil {
		return edit{}, err
	}
	old := s.text[start:end]
	if s.inline() {
		return edit{start: start, end: end, text: s.inlined(start, old, values, keep)}, nil
	}
	parts, separator := lists.Map(values, func(each written) string { return each.yaml }), "---\n"
	if s.list != nil {
		parts, separator = lists.Map(parts, func(text string) string { return asItem(text, strings.Repeat(" ", s.list.Column-1)) }), ""
	}
	if keep {
		parts = append([]string{strings.TrimSuffix(old, "\n") + "\n"}, parts...)
	}
	return edit{start: start, end: end, text: strings.Join(parts, separator)}, nil
}

var leadingComments = regexp.MustCompile(`\A(#.*\n)*`)

func asItem(text, indent string) string {
	comments := leadingComments.FindString(text)
	return indented(comments, indent, indent) + indented(text[len(comments):], indent+"- ", indent+"  ")
}

// inlined writes JSON, which is YAML too. A file that holds one value can hold several only as a List.
func (s spot) inlined(start int, old string, values []written, keep bool) string {
	before := s.text[lineStart(s.text, start):start]
	margin, unit := before[:len(before)-len(strings.TrimLeft(before, " \t"))], ""
	if _, rest, isSpread := strings.Cut(old, "\n"); isSpread {
		unit = cmp.Or(strings.TrimPrefix(rest[:len(rest)-len(strings.TrimLeft(rest, " \t"))], margin), "  ")
	}
	all := lists.Map(values, func(each written) json.RawMessage { return each.value })
	if s.list == nil {
		if keep {
			all = append([]json.RawMessage{json.RawMessage(old)}, all...)
		}
		if len(all) > 1 {
			return formatted([]byte(`{"apiVersion":"v1","kind":"List","items":`+string(plan.Value(all))+`}`), margin, unit)
		}
		return formatted(all[0], margin, unit)
	}
	parts, separator := lists.Map(all, func(value json.RawMessage) string { return formatted(value, margin, unit) }), ", "
	if unit != "" {
		separator = ",\n" + margin
	}
	if keep {
		return old + separator + strings.Join(parts, separator)
	}
	var comments strings.Builder
	for _, each := range s.comments() {
		comments.WriteString(each.text + "\n" + margin + "  ")
	}
	return comments.String() + strings.Join(parts, separator)
}

func formatted(value []byte, margin, unit string) string {
	var options []jsontext.Options
	if unit != "" {
		options = append(options, jsontext.WithIndentPrefix(margin), jsontext.WithIndent(unit))
	}
	// The value is valid, and what is written is read back before it is used.
	text, _ := jsontext.AppendFormat(nil, value, options...)
	return string(text)
}
