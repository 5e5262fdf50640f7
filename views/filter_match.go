package views

import (
	"path"
	"strings"

	"github.com/sahilm/fuzzy"

	"github.com/kytop/kytop/kube/report"
)

// closeness is how well a row matches.
type closeness uint8

const (
	missed closeness = iota
	scattered
	exact
)

func (f *field[T]) compare(t *term, text string) closeness {
	text = strings.ToLower(text)
	for _, value := range t.values {
		switch {
		case t.field != "" && strings.ContainsAny(value, "*?"):
			if matched, _ := path.Match(strings.ReplaceAll(value, "/", " "), strings.ReplaceAll(text, "/", " ")); matched {
				return exact
			}
		case t.field != "" && f.whole:
			if text == value {
				return exact
			}
		case strings.Contains(text, value):
			return exact
		case t.field == "" && !t.negated && !f.prose && holdsInOrder(text, value):
			return scattered
		}
	}
	return missed
}

// holdsInOrder is a fuzzy match without its score, which would allocate for each row.
func holdsInOrder(text, word string) bool {
	for _, r := range word {
		at := strings.IndexRune(text, r)
		if at < 0 {
			return false
		}
		text = text[at+1:]
	}
	return true
}

// scatteredIn gives the bytes of text that a word matches fuzzily.
func scatteredIn(word, text string) []int {
	for _, match := range fuzzy.FindNoSort(word, []string{text}) {
		return match.MatchedIndexes
	}
	return nil
}

// matcher gives how well a row's best field matches a term.
func matcher[T any](fields []field[T], t term) func(T) closeness {
	var judges, ofCheck []func(T) closeness
	var checkOf func(T) *report.Check
	for i := range fields {
		if judge := fields[i].judge(&t); fields[i].check == nil {
			judges = append(judges, judge)
		} else {
			ofCheck, checkOf = append(ofCheck, judge), fields[i].check
		}
	}
	if checkOf != nil {
		judges = append(judges, remembering(checkOf, func(row T) closeness { return closest(ofCheck, row) }))
	}
	return func(row T) closeness {
		if t.negated {
			return exact - closest(judges, row)
		}
		return closest(judges, row)
	}
}

func closest[T any](judges []func(T) closeness, row T) closeness {
	best := missed
	for i := 0; i < len(judges) && best != exact; i++ {
		best = max(best, judges[i](row))
	}
	return best
}

func (f *field[T]) judge(t *term) func(T) closeness {
	judge := func(row T) closeness { return f.compare(t, f.value(row)) }
	if f.unique {
		return judge
	}
	return remembering(f.value, judge)
}

// remembering judges once for each key, as 100,000 rows share a few hundred.
func remembering[T any, K comparable](keyOf func(T) K, judge func(T) closeness) func(T) closeness {
	remembered := map[K]closeness{}
	var last K
	var found closeness
	return func(row T) closeness {
		// Neighbouring rows share most values, and comparing is cheaper than hashing.
		if key := keyOf(row); key != last || len(remembered) == 0 {
			var known bool
			if found, known = remembered[key]; !known {
				found = judge(row)
				remembered[key] = found
			}
			last = key
		}
		return found
	}
}
