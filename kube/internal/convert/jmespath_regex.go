package convert

import (
	"cmp"
	"fmt"
	"regexp"
	"strconv"
	"strings"

	c "github.com/kytop/kytop/kube/internal/celtree"
)

// regexReplacing is regex_replace_all, which expands groups such as $1 in the replacement, or its literal twin.
func regexReplacing(expands bool) func(*query, []value) value {
	return func(q *query, args []value) value {
		source, isWritten := args[0].text()
		pattern, err := regexp.Compile(source)
		switch {
		case err != nil:
			return q.unknown("a regular expression that is not valid")
		case !isWritten:
			q.mayErr("a variable gives a regular expression that is not valid")
			pattern = nil
		}
		pieces := args[2].pieces
		if pieces == nil {
			pieces = []value{args[2]}
		}
		var replacement []*c.Expr
		for i, piece := range pieces {
			written, isWritten := piece.text()
			written = strings.ReplaceAll(written, `\`, `\\`)
			switch {
			case isWritten && expands:
				replacement = append(replacement, c.Text(q.withGroups(written, pattern, i < len(pieces)-1)))
			case isWritten:
				replacement = append(replacement, c.Text(written))
			case piece.mayBeWild():
				if expands {
					q.differs("Kyverno reads a $ in the value of a variable in regex_replace_all's replacement as a group. The new policy keeps it.")
				}
				replacement = append(replacement, c.Method(piece.printed(), "replace", c.Text(`\`), c.Text(`\\`)))
			default:
				replacement = append(replacement, piece.printed())
			}
		}
		return textFrom(c.Call("regex.replace", args[1].printed(), args[0].cel, c.Plus(replacement...)), args[1], args[2])
	}
}

var groupForm = regexp.MustCompile(`\$(?:\$|([\pL\p{Nd}_]+)|\{([\pL\p{Nd}_]+)\}|\z)`)

// withGroups turns Go's $1 and ${name} into CEL's \1. Go takes a group that the pattern lacks for empty, and $1x for one named 1x.
func (q *query) withGroups(replacement string, pattern *regexp.Regexp, goesOn bool) string {
	const lastGroup = 9
	return groupForm.ReplaceAllStringFunc(replacement, func(reference string) string {
		found := groupForm.FindStringSubmatch(reference)
		name := cmp.Or(found[1], found[2])
		if goesOn && found[2] == "" && reference != "$$" && strings.HasSuffix(replacement, reference) {
			q.differs("Kyverno reads the variable after %s as a part of that group's name. The new policy keeps the two apart.", reference)
		}
		if name == "" {
			return "$"
		}
		group, err := strconv.Atoi(name)
		switch isNumber := err == nil && name == strconv.Itoa(group); {
		case pattern == nil && !isNumber:
			q.unsupported("a named group of a regular expression that is not written out")
		case !isNumber:
			group = pattern.SubexpIndex(name)
		}
		if group < 0 || pattern != nil && group > pattern.NumSubexp() {
			return ""
		}
		if group > lastGroup {
			q.unsupported("a replacement with a group beyond the ninth, which CEL cannot name")
		}
		return fmt.Sprint(`\`, group)
	})
}
