package views

import (
	"slices"
	"strings"

	"github.com/kytop/kytop/kube/unstable"
)

// labelPrefix starts a grouping or a filter's field that names a label, as in label:team.
const labelPrefix = "label:"

// NeedsLabels reports whether the query groups or filters by a label, which the session then has to read.
func (q Query) NeedsLabels() bool { return len(q.labelKeys()) > 0 }

func (q Query) labelKeys() (keys []string) {
	names := []string{q.By}
	for _, entry := range parseWithin(q.Within) {
		names = append(names, entry.by)
	}
	for _, t := range parseFilter(q.Filter) {
		names = append(names, t.field)
	}
	for _, name := range names {
		if key, isLabel := strings.CutPrefix(name, labelPrefix); isLabel && !slices.Contains(keys, key) {
			keys = append(keys, key)
		}
	}
	return keys
}

// labelTerm reads KEY=VALUE,VALUE. A key alone asks for any value, and KEY= for none.
func labelTerm(text string, negated bool) term {
	key, values, hasValues := strings.Cut(strings.ReplaceAll(text, `"`, ""), "=")
	if !hasValues {
		values = "?*"
	}
	values = strings.ReplaceAll(strings.TrimPrefix(values, "="), ","+key+"=", ",")
	key, unequal := strings.CutSuffix(key, "!")
	return term{field: labelPrefix + key, values: strings.Split(values, ","), negated: negated != unequal}
}

func labelFields(in Input) (fields []field[finding]) {
	labels := unstable.LabelsOf(in.Snapshot)
	for _, key := range in.labelKeys() {
		value := func(f finding) string { return labels.Of(f.Workload, key) }
		fields = append(fields, field[finding]{name: labelPrefix + key, whole: true, prose: true, onlyByName: true, value: value})
	}
	return fields
}

// mistypedLabels lists the keys and values that nothing in the cluster has.
func mistypedLabels(in Input) (mistakes []string) {
	if len(unstable.LabelProblems(in.Snapshot, in.Namespace)) > 0 {
		return nil
	}
	labels := unstable.LabelsOf(in.Snapshot)
	for _, t := range append(parseFilter(in.Filter), term{field: in.By, values: []string{"?*"}}) {
		key, isLabel := strings.CutPrefix(t.field, labelPrefix)
		for _, value := range t.values {
			one := term{field: t.field, values: []string{value}}
			if isLabel && !t.negated && value != "" && !matchesAny(field[string]{whole: true}, one, labels.Values(key)) {
				mistakes = append(mistakes, "no workload or Namespace has the label "+strings.TrimSuffix(key+"="+value, "=?*"))
			}
		}
	}
	return mistakes
}
