package expr

import (
	"encoding/json"
	"maps"
	"regexp"
	"slices"
	"strings"

	kjson "k8s.io/apimachinery/pkg/util/json"

	"github.com/kytop/kytop/kube/internal/match"
	"github.com/kytop/kytop/kube/internal/notation"
)

// mostSubstitutions is a bound, since a value from the object may hold variables again.
const mostSubstitutions = 256

// innermostVariable finds a {{ }} that holds no other and is not escaped, with the character before it.
var innermostVariable = regexp.MustCompile(`(^|[^\\])(` + notation.Variable + `)`)

var braces = strings.NewReplacer("{{", "", "}}", "")

// substituter fills in the {{ }} of a kyverno.io policy for one subject.
type substituter struct {
	*facts
	*budget
	subject Subject
	// pending are the context entries that nothing has read yet. Kyverno loads each on first use.
	pending       []match.ContextEntry
	substitutions int
}

func newSubstituter(context []match.ContextEntry, subject Subject, dialect Dialect, b *budget) *substituter {
	s := &substituter{facts: subject.facts(dialect), budget: b, subject: subject, pending: slices.Clone(context)}
	if subject.creates(dialect) {
		s.lacks(needsServerField, "request.object.status")
		for _, field := range serverFields {
			s.lacks(needsServerField, "request.object.metadata."+field)
		}
	}
	return s
}

// operand reads a key or a value as it stands in a policy.
func (s *substituter) operand(raw json.RawMessage) (any, error) {
	s.spend(valueWork + len(raw))
	var value any
	if len(raw) > 0 {
		if err := kjson.Unmarshal(raw, &value); err != nil {
			return nil, err
		}
	}
	if whole, is := value.(int64); is {
		return float64(whole), nil
	}
	return s.substitute(value)
}

func (s *substituter) substitute(value any) (_ any, err error) {
	switch value := value.(type) {
	case string:
		return s.substituteText(value)
	case []any:
		for i := 0; i < len(value) && err == nil; i++ {
			value[i], err = s.substitute(value[i])
		}
	case map[string]any:
		for _, key := range slices.Sorted(maps.Keys(value)) {
			if strings.Contains(key, "{{") {
				return nil, unknownError{needs: "a variable in a map's key, which kytop does not fill in"}
			}
			if value[key], err = s.substitute(value[key]); err != nil {
				return nil, err
			}
		}
	}
	return value, err
}

// substituteText keeps the type of a variable that is the whole text.
func (s *substituter) substituteText(text string) (any, error) {
	if strings.Contains(text, "$(") {
		return nil, unknownError{needs: "a $( ) reference, which kytop does not follow"}
	}
	for strings.Contains(text, "{{") {
		s.spend(product(scanWork, len(text)))
		whole, variables := text, findVariables(text)
		if len(variables) == 0 {
			break
		}
		for _, found := range variables {
			before, variable := found[1], found[2]
			value, err := s.resolve(strings.TrimSpace(braces.Replace(variable)))
			if err != nil || variable == whole {
				return value, err
			}
			s.spend(len(text))
			text = strings.Replace(text, before+variable, before+asText(value), 1)
			s.substitutions++
			if s.substitutions > mostSubstitutions {
				return nil, errTooCostly
			}
		}
	}
	return strings.ReplaceAll(text, `\{{`, "{{"), nil
}

func findVariables(text string) [][]string { return innermostVariable.FindAllStringSubmatch(text, -1) }

func asText(value any) string {
	if text, is := value.(string); is {
		return text
	}
	// It was decoded from JSON, so it encodes.
	encoded, _ := json.Marshal(value)
	return string(encoded)
}

func (s *substituter) resolve(variable string) (any, error) {
	if variable == "@" || strings.HasPrefix(variable, "-") {
		return nil, unknownError{needs: "a form of variable that kytop does not fill in"}
	}
	if s.subject.Operation == match.Delete {
		variable = strings.ReplaceAll(variable, "request.object", "request.oldObject")
	}
	return s.query(variable)
}

func (s *substituter) query(text string) (any, error) {
	if err := s.loadContext(text); err != nil {
		return nil, err
	}
	compiled := s.compile(text)
	for _, path := range compiled.reads {
		if i := slices.IndexFunc(s.gaps, func(each gap) bool { return overlaps(each.path, path) }); i >= 0 {
			return nil, unknownError{needs: s.gaps[i].needs}
		}
		if overlaps(path, []string{"images"}) && s.values["images"] == nil {
			images, err := s.subject.imagesVariable()
			if err != nil {
				return nil, err
			}
			if images = s.subject.SeenImages.with(images); images != nil {
				s.values["images"] = images
			}
		}
	}
	return compiled.search(s.values, s.subject.Now, s.budget)
}
