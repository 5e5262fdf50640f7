package views

import (
	"strings"

	"github.com/kytop/kytop/kube"
	"github.com/kytop/kytop/kube/unstable"
	"github.com/kytop/kytop/kube/words"
	"github.com/kytop/kytop/theme"
)

// mostFields is how many fields one violation spells out.
const mostFields = 12

// fieldLines has a line for each field.
func fieldLines(indent Span, fields []unstable.Field) (lines []Line) {
	for _, each := range fields[:min(len(fields), mostFields)] {
		lines = append(lines, Line{indent, {each.String(), theme.Strong}})
	}
	if len(fields) > mostFields {
		lines = append(lines, Line{indent, muted(unstable.FieldSentence(fields[mostFields:], 0))})
	}
	return lines
}

// Diagnosis says what to change for one violation. The key is the one that copies the patch.
func Diagnosis(found kube.Diagnosis, copyKey string) []Line {
	lines := findingLines(found)
	if found.Command != "" {
		lines = append(lines, Line{good(passesWith(found)), muted(" Press " + copyKey + " to copy that patch.")})
	}
	for _, note := range found.Notes {
		lines = append(lines, Text(theme.Muted, note))
	}
	return lines
}

// findingLines say what kytop has found in the object.
func findingLines(found kube.Diagnosis) (lines []Line) {
	switch {
	case found.Standing == unstable.Mended:
		lines = append(lines, Text(theme.Good, sentence(found.Standing.Remark())))
	case found.Standing.Remark() != "":
		lines = append(lines, Text(theme.Warn, sentence(found.Standing.Remark())))
	case len(found.Fields) > 0:
		lines = fieldLines(Span{}, found.Fields)
	case found.Reason != "":
		lines = append(lines, Text(theme.Muted, "kytop cannot name the fields: "+found.Reason+"."))
	case found.Standing == unstable.Fails:
		lines = append(lines, Text(theme.Muted, "No field of the object decides this rule."))
	}
	return lines
}

// sentence gives a phrase its capital and its full stop.
func sentence(phrase string) string {
	switch {
	case phrase == "":
		return ""
	case strings.HasPrefix(phrase, "kytop"):
		return phrase + "."
	}
	return strings.ToUpper(phrase[:1]) + phrase[1:] + "."
}

func passesWith(found kube.Diagnosis) string {
	texts := make([]string, len(found.Changes))
	for i, change := range found.Changes {
		texts[i] = change.Path.Short() + ": " + string(change.Value)
	}
	return "It passes with " + words.List(texts, fieldsInACell) + "."
}
