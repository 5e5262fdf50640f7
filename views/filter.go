package views

import (
	"cmp"
	"fmt"
	"maps"
	"regexp"
	"slices"
	"strings"

	"github.com/kytop/kytop/kube/plan"
	"github.com/kytop/kytop/kube/report"
)

// field is something of a row that can be searched, named in a filter and sorted by.
type field[T any] struct {
	name  string
	value func(T) string
	// whole fields must match in full, so that kind:Job leaves CronJob alone.
	whole bool
	// prose is searched for exact text only: almost any word is a fuzzy match in a long message.
	prose bool
	// onlyByName fields are not searched for bare words.
	onlyByName bool
	// unique values are not worth remembering a match for.
	unique bool
	// check, if set, gives what the value depends on alone. All such fields of a row are then judged at once.
	check func(T) *report.Check
	// rank orders the values, if not the alphabet.
	rank func(string) int
}

func objectFields[T any](object func(T) *plan.Ref) []field[T] {
	return []field[T]{
		{name: "ns", whole: true, value: func(row T) string { return object(row).Home() }},
		{name: "kind", whole: true, value: func(row T) string { return object(row).Kind }},
		{name: "name", unique: true, value: func(row T) string { return object(row).Name }},
	}
}

// term is one part of a filter: a fuzzy word, or values of a field of which one must match.
type term struct {
	field   string
	values  []string
	negated bool
}

var (
	filterTerm   = regexp.MustCompile(`(!?)(?:([A-Za-z]+):)?(?:"([^"]*)"?|(\S*))`)
	fieldAliases = map[string]string{"namespace": "ns", "sev": "severity", "msg": "message", "workload": "name", "notes": "note"}
)

func parseFilter(text string) []term {
	var terms []term
	for _, found := range filterTerm.FindAllStringSubmatch(strings.ToLower(text), -1) {
		next := term{field: cmp.Or(fieldAliases[found[2]], found[2]), negated: found[1] != "", values: []string{found[3]}}
		if next.field+":" == labelPrefix && found[3]+found[4] != "" {
			next = labelTerm(found[3]+found[4], next.negated)
		} else if found[3] == "" {
			// A slash parts words, so that namespace/name finds its row.
			next.values = strings.FieldsFunc(found[4], func(r rune) bool { return r == ',' || r == '/' && next.field == "" })
		}
		same := slices.IndexFunc(terms, func(t term) bool { return t.field == next.field && t.negated == next.negated })
		switch {
		case next.field == "":
			for _, word := range next.values {
				terms = append(terms, term{values: []string{word}, negated: next.negated})
			}
		case same >= 0:
			terms[same].values = append(terms[same].values, next.values...)
		default:
			terms = append(terms, next)
		}
	}
	return terms
}

func searchWords(filter string) []string {
	var words []string
	for _, t := range parseFilter(filter) {
		if t.field == "" && !t.negated {
			words = append(words, t.values...)
		}
	}
	return words
}

func named[T any](fields []field[T], name string) ([]field[T], error) {
	var names []string
	for i, f := range fields {
		names = append(names, f.name)
		if strings.EqualFold(f.name, cmp.Or(fieldAliases[name], name)) {
			return fields[i : i+1], nil
		}
	}
	return nil, fmt.Errorf("there is no field %q: use %s, or put the text in double quotes", name, strings.Join(names, ", "))
}

// arrange filters and sorts. Rows that hold each word exactly come before fuzzy matches; otherwise the order is kept.
func arrange[T any](fields []field[T], rows []T, query Query) ([]T, error) {
	var matchers []func(T) closeness
	for _, t := range parseFilter(query.Filter) {
		searched := slices.DeleteFunc(slices.Clone(fields), func(f field[T]) bool { return f.onlyByName })
		if t.field != "" {
			var err error
			if searched, err = named(fields, t.field); err != nil {
				return nil, err
			}
		}
		if len(t.values) > 0 {
			matchers = append(matchers, matcher(searched, t))
		}
	}
	if len(matchers) > 0 {
		var matched [exact + 1][]T
		for _, row := range rows {
			worst := exact
			for i := 0; i < len(matchers) && worst != missed; i++ {
				worst = min(worst, matchers[i](row))
			}
			if worst != missed {
				matched[worst] = append(matched[worst], row)
			}
		}
		rows = append(matched[exact], matched[scattered]...)
	}
	return sorted(fields, rows, query.Sort)
}

func sorted[T any](fields []field[T], rows []T, name string) ([]T, error) {
	if name == "" {
		return rows, nil
	}
	by, err := named(fields, strings.ToLower(name))
	if err != nil {
		return nil, err
	}
	buckets := map[string][]T{}
	for _, row := range rows {
		buckets[by[0].value(row)] = append(buckets[by[0].value(row)], row)
	}
	values := slices.Sorted(maps.Keys(buckets))
	if rank := by[0].rank; rank != nil {
		slices.SortStableFunc(values, func(a, b string) int { return rank(a) - rank(b) })
	}
	ordered := make([]T, 0, len(rows))
	for _, value := range values {
		ordered = append(ordered, buckets[value]...)
	}
	return ordered, nil
}
