package expr

import (
	"encoding/base64"
	"encoding/json"
	"errors"
	"maps"
	"math"
	"reflect"
	"regexp"
	"slices"
	"strconv"
	"strings"
	"sync"

	"github.com/blang/semver/v4"
	jmespath "github.com/kyverno/go-jmespath"
)

// builtinFunctions come with the library.
var builtinFunctions = strings.Fields(`abs avg ceil contains ends_with floor join keys length map max max_by merge min min_by
	not_null reverse sort sort_by starts_with sum to_array to_number to_string type values`)

// function is one of those that Kyverno adds to JMESPath.
type function struct {
	takes []jmespath.JpType
	call  func(args arguments) (any, error)
}

// arguments have been checked against the types that their function takes.
type arguments []any

func (a arguments) text(i int) string { return a[i].(string) }

func texts(count int) []jmespath.JpType {
	return slices.Repeat([]jmespath.JpType{jmespath.JpString}, count)
}

func ofText[R any](call func(string) R) function {
	return function{takes: texts(1), call: func(a arguments) (any, error) { return call(a.text(0)), nil }}
}

func ofTexts[R any](call func(a, b string) R) function {
	return function{takes: texts(2), call: func(a arguments) (any, error) { return call(a.text(0), a.text(1)), nil }}
}

var (
	errWrongType = errors.New("an argument has the wrong type")
	twoValues    = []jmespath.JpType{jmespath.JpAny, jmespath.JpAny}
)

// functions lists those of Kyverno's that kytop has. Each pays for any work that is out of proportion to its arguments.
func (m *machine) functions() map[string]function {
	functions := map[string]function{
		"compare":       ofTexts(strings.Compare),
		"equal_fold":    ofTexts(strings.EqualFold),
		"trim":          ofTexts(m.trim),
		"trim_prefix":   ofTexts(strings.TrimPrefix),
		"split":         ofTexts(m.split),
		"to_upper":      ofText(strings.ToUpper),
		"to_lower":      ofText(strings.ToLower),
		"base64_encode": ofText(func(text string) string { return base64.StdEncoding.EncodeToString([]byte(text)) }),
		"base64_decode": {takes: texts(1), call: func(a arguments) (any, error) {
			decoded, err := base64.StdEncoding.DecodeString(a.text(0))
			return string(decoded), err
		}},
		"parse_json": {takes: texts(1), call: func(a arguments) (parsed any, err error) {
			m.spend(product(scanWork, len(a.text(0))))
			err = json.Unmarshal([]byte(a.text(0)), &parsed)
			return parsed, err
		}},
		"replace_all":    {takes: texts(3), call: m.replaceAll},
		"join":           {takes: []jmespath.JpType{jmespath.JpString, jmespath.JpArray}, call: m.join},
		"to_boolean":     {takes: texts(1), call: toBoolean},
		"semver_compare": {takes: texts(2), call: semverCompare},
		"label_match":    {takes: []jmespath.JpType{jmespath.JpObject, jmespath.JpObject}, call: labelMatch},
		"lookup":         {takes: twoValues, call: lookup},
		"regex_match":    matcher(m.matchesRegexp),
		"pattern_match":  matcher(func(pattern, text string) (bool, error) { return m.matches(pattern, text), nil }),
		"add":            arithmetic(func(a, b float64) float64 { return a + b }),
		"subtract":       arithmetic(func(a, b float64) float64 { return a - b }),
		"multiply":       arithmetic(func(a, b float64) float64 { return a * b }),
		"divide":         arithmetic(func(a, b float64) float64 { return a / b }),
	}
	maps.Copy(functions, m.timeFunctions())
	return functions
}

var addedFunctions = sync.OnceValue(func() map[string]function { return new(machine).functions() })

func hasFunction(name string) bool {
	// Kyverno replaces the library's sum with one that takes quantities and durations too.
	return name != "sum" && (slices.Contains(builtinFunctions, name) || addedFunctions()[name].call != nil)
}

// join is the library's, once it has been paid for.
func (m *machine) join(a arguments) (any, error) {
	m.spend(product(len(a.text(0)), len(a[1].([]any))))
	return jmespath.DefaultFunctionCaller.CallFunction("join", a, nil)
}

func (m *machine) split(text, separator string) []any {
	m.spend(product(valueWork, strings.Count(text, separator)))
	return anyList(strings.Split(text, separator))
}

func (m *machine) trim(text, letters string) string {
	m.spend(product(len(text), len(letters)/valueWork))
	return strings.Trim(text, letters)
}

func (m *machine) matchesRegexp(pattern, text string) (bool, error) {
	m.spendOnRegexp(pattern, len(text))
	return regexp.MatchString(pattern, text)
}

func (m *machine) replaceAll(a arguments) (any, error) {
	m.spend(product(strings.Count(a.text(0), a.text(1)), len(a.text(2))))
	return strings.ReplaceAll(a.text(0), a.text(1), a.text(2)), nil
}

func toBoolean(a arguments) (any, error) {
	word := strings.ToLower(a.text(0))
	if word != "true" && word != "false" {
		return nil, errWrongType
	}
	return word == "true", nil
}

func semverCompare(a arguments) (any, error) {
	// Kyverno takes what is no version for 0.0.0.
	version, _ := semver.Parse(a.text(0))
	within, err := semver.ParseRange(a.text(1))
	if err != nil {
		return nil, err
	}
	return within(version), nil
}

func labelMatch(a arguments) (any, error) {
	for key, wanted := range a[0].(map[string]any) {
		if found, has := a[1].(map[string]any)[key]; !has || !reflect.DeepEqual(found, wanted) {
			return false, nil
		}
	}
	return true, nil
}

func lookup(a arguments) (any, error) {
	fields, isMap := a[0].(map[string]any)
	if key, isText := a[1].(string); isMap && isText {
		return fields[key], nil
	}
	list, isList := a[0].([]any)
	index, isNumber := a[1].(float64)
	switch {
	case !isList || !isNumber || index != math.Trunc(index):
		return nil, errWrongType
	case index < 0 || index >= float64(len(list)):
		return nil, nil
	}
	return list[int(index)], nil
}

// matcher tests a text or a number against a pattern.
func matcher(matches func(pattern, text string) (bool, error)) function {
	return function{takes: []jmespath.JpType{jmespath.JpString, jmespath.JpAny}, call: func(a arguments) (any, error) {
		switch value := a[1].(type) {
		case string:
			return matches(a.text(0), value)
		case float64:
			return matches(a.text(0), strconv.FormatFloat(value, 'f', -1, 32))
		}
		return nil, errWrongType
	}}
}

func arithmetic(operate func(a, b float64) float64) function {
	return function{takes: twoValues, call: func(a arguments) (any, error) {
		left, leftIsNumber := a[0].(float64)
		right, rightIsNumber := a[1].(float64)
		_, leftIsText := a[0].(string)
		_, rightIsText := a[1].(string)
		switch result := operate(left, right); {
		case leftIsText || rightIsText:
			return nil, unknownError{needs: "arithmetic on quantities or durations, which kytop lacks"}
		case !leftIsNumber || !rightIsNumber || math.IsInf(result, 0) || math.IsNaN(result):
			return nil, errWrongType
		default:
			return result, nil
		}
	}}
}
