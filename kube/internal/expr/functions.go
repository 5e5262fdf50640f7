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
	"time"

	"github.com/blang/semver/v4"
	jmespath "github.com/kyverno/go-jmespath"
	"k8s.io/utils/lru"

	"github.com/kytop/kytop/kube/internal/match"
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

// functionsAt lists those of Kyverno's functions that kytop has, for a moment that counts as now.
func functionsAt(now time.Time) map[string]function {
	functions := map[string]function{
		"compare":       ofTexts(strings.Compare),
		"equal_fold":    ofTexts(strings.EqualFold),
		"trim":          ofTexts(strings.Trim),
		"trim_prefix":   ofTexts(strings.TrimPrefix),
		"split":         ofTexts(func(text, separator string) []any { return anyList(strings.Split(text, separator)) }),
		"to_upper":      ofText(strings.ToUpper),
		"to_lower":      ofText(strings.ToLower),
		"base64_encode": ofText(func(text string) string { return base64.StdEncoding.EncodeToString([]byte(text)) }),
		"base64_decode": {takes: texts(1), call: func(a arguments) (any, error) {
			decoded, err := base64.StdEncoding.DecodeString(a.text(0))
			return string(decoded), err
		}},
		"parse_json": {takes: texts(1), call: func(a arguments) (parsed any, err error) {
			err = json.Unmarshal([]byte(a.text(0)), &parsed)
			return parsed, err
		}},
		"replace_all":    {takes: texts(3), call: replaceAll},
		"to_boolean":     {takes: texts(1), call: toBoolean},
		"semver_compare": {takes: texts(2), call: semverCompare},
		"label_match":    {takes: []jmespath.JpType{jmespath.JpObject, jmespath.JpObject}, call: labelMatch},
		"lookup":         {takes: twoValues, call: lookup},
		"regex_match":    matcher(regexp.MatchString),
		"pattern_match":  matcher(func(pattern, text string) (bool, error) { return match.Name(pattern, text), nil }),
		"add":            arithmetic(func(a, b float64) float64 { return a + b }),
		"subtract":       arithmetic(func(a, b float64) float64 { return a - b }),
		"multiply":       arithmetic(func(a, b float64) float64 { return a * b }),
		"divide":         arithmetic(func(a, b float64) float64 { return a / b }),
	}
	maps.Copy(functions, timeFunctionsAt(now))
	return functions
}

var addedFunctions = sync.OnceValue(func() map[string]function { return functionsAt(time.Time{}) })

func hasFunction(name string) bool {
	// Kyverno replaces the library's sum with one that takes quantities and durations too.
	return name != "sum" && (slices.Contains(builtinFunctions, name) || addedFunctions()[name].call != nil)
}

// callers keeps the functions of a few moments, since one run judges many objects at the same one.
var callers = lru.New(8)

func callerAt(now time.Time) *jmespath.FunctionCaller {
	if caller, known := callers.Get(now); known {
		return caller.(*jmespath.FunctionCaller)
	}
	caller := jmespath.NewFunctionCaller()
	for name, each := range functionsAt(now) {
		entry := jmespath.FunctionEntry{Name: name, Handler: func(args []any) (any, error) { return each.call(args) }}
		for _, taken := range each.takes {
			entry.Arguments = append(entry.Arguments, jmespath.ArgSpec{Types: []jmespath.JpType{taken}})
		}
		caller.Register(entry)
	}
	callers.Add(now, caller)
	return caller
}

func replaceAll(a arguments) (any, error) {
	if (strings.Count(a.text(0), a.text(1))+1)*len(a.text(2)) > longestText {
		return nil, errTooCostly
	}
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
