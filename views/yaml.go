package views

import (
	"regexp"
	"strconv"
	"strings"

	yaml "go.yaml.in/yaml/v4"

	"github.com/kytop/kytop/kube"
	"github.com/kytop/kytop/kube/unstable"
	"github.com/kytop/kytop/kube/words"
	"github.com/kytop/kytop/theme"
)

var yamlKey = regexp.MustCompile(`^(\s*(?:- )*)([\w./+()=<^"'-]+:(?: |$))?(.*)$`)

// YAML colours a document, a line at a time.
func YAML(text string) []Line {
	var lines []Line
	for line := range strings.Lines(text) {
		parts := yamlKey.FindStringSubmatch(strings.TrimRight(line, "\r\n"))
		value := plain(parts[3])
		if _, err := strconv.ParseFloat(value.Text, 64); err == nil || value.Text == "true" || value.Text == "false" ||
			value.Text == "null" {
			value.Role = theme.Warn
		}
		lines = append(lines, Line{muted(parts[1]), {parts[2], theme.Info}, value})
	}
	return lines
}

var failedPath = regexp.MustCompile(`failed at path (/\S*)`)

// FailingLine finds the line of a document that a message's path leads to, or as near as
// exists, since the field at fault is often missing. It is -1 when the message gives no path.
func FailingLine(document, message string) int {
	found := failedPath.FindStringSubmatch(message)
	var root yaml.Node
	if found == nil || yaml.Unmarshal([]byte(document), &root) != nil || len(root.Content) == 0 {
		return -1
	}
	return lineAt(&root, found[1])
}

// MarkedYAML colours a document and marks each field at fault, or else the path in Kyverno's message. First is the top mark's line, or -1.
func MarkedYAML(document, message string, found kube.Diagnosis) (lines []Line, first int) {
	lines, marks := YAML(document), map[int][]string{}
	var root yaml.Node
	if len(found.Fields) > 0 && yaml.Unmarshal([]byte(document), &root) == nil && len(root.Content) > 0 {
		for _, each := range found.Fields {
			at := lineAt(&root, plainPath(each))
			if marks[at] = append(marks[at], ""); each.Value == nil {
				marks[at] = append(marks[at], each.Path.LastKey()+" is missing")
			}
		}
	} else if at := FailingLine(document, message); at >= 0 && found.Standing != unstable.Mended {
		marks[at] = nil
	}
	first = -1
	for at := len(lines) - 1; at >= 0; at-- {
		if notes, marked := marks[at]; marked {
			lines[at], first = lines[at].Then(theme.Bad, words.Join(": ", "  # ← fails here", words.Join(", ", notes...))), at
		}
	}
	return lines, first
}

// plainPath is written as Kyverno's messages write a path.
func plainPath(f unstable.Field) (path string) {
	for _, step := range f.Path {
		if step.InList {
			path += "/" + strconv.Itoa(step.Index)
		} else {
			path += "/" + step.Key
		}
	}
	return path
}

func lineAt(root *yaml.Node, path string) int {
	node, line, rest := root.Content[0], 1, strings.TrimSuffix(path, "/")+"/"
	for moved := true; moved; {
		moved = false
		for i := 0; i < len(node.Content) && !moved; i++ {
			name, child := strconv.Itoa(i), node.Content[i]
			at := child.Line
			if node.Kind == yaml.MappingNode {
				i++
				name, child = child.Value, node.Content[i]
			}
			// Matching by prefix copes with label keys, which hold slashes.
			if strings.HasPrefix(rest, "/"+name+"/") {
				node = child
				line = at
				rest = rest[len(name)+1:]
				moved = true
			}
		}
	}
	return line - 1
}
