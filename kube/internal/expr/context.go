package expr

import (
	"cmp"
	"encoding/json"
	"errors"
	"regexp"
	"slices"
	"strings"

	"github.com/kytop/kytop/kube/internal/match"
)

var wordPattern = remembered(func(word string) *regexp.Regexp { return regexp.MustCompile(`\b` + regexp.QuoteMeta(word) + `\b`) })

// loadContext loads the entries whose names a query holds. An entry may read those before it.
func (s *substituter) loadContext(query string) error {
	for {
		i := slices.IndexFunc(s.pending, func(entry match.ContextEntry) bool { return s.names(query, entry) })
		if i < 0 {
			return nil
		}
		s.spend(product(valueWork, len(s.pending)))
		entry, later := s.pending[i], slices.Clone(s.pending[i+1:])
		s.pending = s.pending[:i]
		value, err := s.load(entry)
		s.pending = append(s.pending, later...)
		if err != nil {
			// It stays pending, so that every condition which reads it ends the same way.
			s.pending = append(s.pending, entry)
			return err
		}
		s.values[entry.Name] = value
	}
}

func (s *substituter) names(query string, entry match.ContextEntry) bool {
	s.spend(1 + len(query)/valueWork)
	if !strings.Contains(query, entry.Name) {
		return false
	}
	s.spend(product(len(query), len(entry.Name)))
	return wordPattern(entry.Name).MatchString(query)
}

func (s *substituter) load(entry match.ContextEntry) (any, error) {
	switch {
	case entry.Variable == nil:
		return nil, unknownError{needs: entry.Source() + " for the variable " + entry.Name}
	case strings.Contains(entry.Name, "."):
		return nil, unknownError{needs: "the variable " + entry.Name + ", whose name is a path"}
	}
	fallback, err := s.operand(entry.Variable.Default)
	if err != nil {
		return nil, err
	}
	value, err := s.variableValue(entry.Variable, fallback)
	if err == nil && value == nil {
		err = errors.New("the variable is null")
	}
	if err != nil {
		return nil, err
	}
	// Kyverno stores it as JSON, which turns integers into floats.
	s.spend(product(scanWork, weight(value, s.limit)))
	var stored any
	encoded, err := json.Marshal(value)
	err = cmp.Or(err, json.Unmarshal(encoded, &stored))
	return stored, err
}

func (s *substituter) variableValue(variable *match.Variable, fallback any) (any, error) {
	filledIn, err := s.substituteText(variable.JMESPath)
	query, isText := filledIn.(string)
	if err != nil || !isText {
		return nil, cmp.Or(err, errWrongType)
	}
	value, err := s.operand(variable.Value)
	switch {
	case err != nil:
		return nil, err
	case query == "" && value == nil:
		return fallback, nil
	case query == "":
		return value, nil
	case value != nil:
		value, err = s.compile(query).search(value, s.subject.Now, s.budget)
	default:
		value, err = s.query(query)
		if value == nil && err == nil {
			return fallback, nil
		}
	}
	if _, unknown := errors.AsType[unknownError](err); err != nil && !unknown && fallback != nil {
		return fallback, nil
	}
	return value, err
}
