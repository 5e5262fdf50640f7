// Package field names a field of an object as people do, and says what it holds.
package field

import (
	"encoding/json"
	"regexp"
	"slices"
	"strconv"
	"strings"

	"github.com/kytop/kytop/kube/internal/notation"
)

// Step leads into a map by a key, or into a list by an index.
type Step struct {
	Key    string
	InList bool
	Index  int
	// Name is what the item of a list calls itself, if that tells it from the others.
	Name string
}

// Path leads from the top of an object to a field.
type Path []Step

// Keys is a path through maps alone.
func Keys(keys ...string) (path Path) {
	for _, key := range keys {
		path = append(path, Step{Key: key})
	}
	return path
}

// Then is a copy with one more step.
func (p Path) Then(step Step) Path { return append(slices.Clip(p), step) }

// Holds reports whether another path is this one, or leads through it.
func (p Path) Holds(other Path) bool { return len(p) <= len(other) && slices.Equal(p, other[:len(p)]) }

// LastKey is the name of the field, or of the list that it is an item of.
func (p Path) LastKey() string {
	for _, step := range slices.Backward(p) {
		if !step.InList {
			return step.Key
		}
	}
	return ""
}

var plainKey = regexp.MustCompile(`^[\w-]+$`)

func (p Path) String() string {
	var text strings.Builder
	for i, step := range p {
		switch {
		case step.InList && step.Name != "":
			text.WriteString("[" + step.Name + "]")
		case step.InList:
			text.WriteString("[" + strconv.Itoa(step.Index) + "]")
		case !plainKey.MatchString(step.Key):
			text.WriteString("[" + strconv.Quote(step.Key) + "]")
		case i > 0:
			text.WriteString("." + step.Key)
		default:
			text.WriteString(step.Key)
		}
	}
	return text.String()
}

// Short starts at the list of containers, if the path leads through one. Everyone knows where that is.
func (p Path) Short() string {
	start := slices.IndexFunc(p, func(step Step) bool {
		return step.Key == "containers" || step.Key == "initContainers" || step.Key == "ephemeralContainers"
	})
	return p[max(start, 0):].String()
}

// Pointer is the path as a JSON pointer.
func (p Path) Pointer() (pointer string) {
	for _, step := range p {
		if step.InList {
			pointer += "/" + strconv.Itoa(step.Index)
		} else {
			pointer += "/" + notation.PointerStep(step.Key)
		}
	}
	return pointer
}

// Field is one that decided a check.
type Field struct {
	Path Path
	// Value is nil if the field is missing. A secret in it is masked.
	Value json.RawMessage
}

// MarshalJSON writes the path as text.
func (f Field) MarshalJSON() ([]byte, error) {
	return json.Marshal(struct {
		Path    string          `json:"path"`
		Value   json.RawMessage `json:"value"`
		Missing bool            `json:"missing"`
	}{Path: f.Path.String(), Value: f.Value, Missing: f.Value == nil})
}

// longestShown is the length of JSON beyond which a value does not fit into a sentence.
const longestShown = 160

func (f Field) String() string {
	switch {
	case f.Value == nil:
		return f.Path.Short() + " is missing"
	case len(f.Value) > longestShown:
		return f.Path.Short() + " is " + strings.ToValidUTF8(string(f.Value[:longestShown]), "") + "…"
	}
	return f.Path.Short() + " is " + string(f.Value)
}

// Union has each field of two lists once.
func Union(some, more []Field) []Field {
	all := slices.Clone(some)
	for _, each := range more {
		if !slices.ContainsFunc(some, func(known Field) bool { return slices.Equal(known.Path, each.Path) }) {
			all = append(all, each)
		}
	}
	return all
}

// Sentence names some fields, and counts those past the most.
func Sentence(fields []Field, most int) string {
	parts := make([]string, 0, most+1)
	for _, each := range fields[:min(len(fields), most)] {
		parts = append(parts, each.String())
	}
	if len(fields) > most {
		parts = append(parts, "and "+strconv.Itoa(len(fields)-most)+" more")
	}
	return strings.Join(parts, "; ")
}
