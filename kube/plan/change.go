package plan

import (
	"encoding/json"
	"slices"
	"strconv"
	"strings"

	jsonpatch "github.com/evanphx/json-patch/v5"
)

// Field is the value at a JSON pointer.
type Field struct {
	Path  string          `json:"path"`
	Value json.RawMessage `json:"value"`
}

// Change replaces one field. A nil side means that the field is absent.
type Change struct {
	Path   string          `json:"path"`
	Before json.RawMessage `json:"before,omitempty"`
	After  json.RawMessage `json:"after,omitempty"`
	// Default is what the server may put in place of a field that is removed.
	Default json.RawMessage `json:"default,omitempty"`
}

// Value encodes one side of a change. Only values that JSON can hold are ever passed.
func Value[T any](value T) json.RawMessage {
	raw, err := json.Marshal(value)
	if err != nil {
		panic(err)
	}
	return raw
}

var (
	escapePointer   = strings.NewReplacer("~", "~0", "/", "~1")
	unescapePointer = strings.NewReplacer("~1", "/", "~0", "~")
)

// Lookup returns the value at a JSON pointer, or nil.
func Lookup(document json.RawMessage, path string) json.RawMessage {
	for _, token := range strings.Split(path, "/")[1:] {
		var object map[string]json.RawMessage
		var array []json.RawMessage
		index, err := strconv.Atoi(token)
		switch {
		case json.Unmarshal(document, &object) == nil:
			document = object[unescapePointer.Replace(token)]
		case err == nil && json.Unmarshal(document, &array) == nil && index >= 0 && index < len(array):
			document = array[index]
		default:
			return nil
		}
	}
	if string(document) == "null" {
		return nil
	}
	return document
}

// Same reports whether two values are equal as JSON, or both absent.
func Same(a, b json.RawMessage) bool {
	if a == nil || b == nil {
		return a == nil && b == nil
	}
	return jsonpatch.Equal(a, b)
}

// Edit starts a patch of a custom resource. The generation guards it, since
// status writes move the resourceVersion without changing what was shown.
func Edit(object Meta) Step {
	return Step{Verb: Patch, Object: object.Ref, Generation: object.Generation, Manager: object.Manager}
}

// Set makes the step change one field of document, unless it holds that value already.
func (s *Step) Set(document json.RawMessage, path string, value json.RawMessage) {
	if before := Lookup(document, path); !Same(before, value) {
		s.Changes = append(s.Changes, Change{Path: path, Before: before, After: value})
	}
}

type operation struct {
	Op    string          `json:"op"`
	Path  string          `json:"path"`
	Value json.RawMessage `json:"value,omitempty"`
}

// JSONPatch is the request body of a patch step: its preconditions, then its changes.
func (s Step) JSONPatch() json.RawMessage {
	tests := []operation{{Op: "test", Path: "/metadata/uid", Value: Value(s.Object.UID)}}
	if s.ResourceVersion != "" {
		tests = append(tests, operation{Op: "test", Path: "/metadata/resourceVersion", Value: Value(s.ResourceVersion)})
	}
	if s.Generation != 0 {
		tests = append(tests, operation{Op: "test", Path: "/metadata/generation", Value: Value(s.Generation)})
	}
	for _, anchor := range s.Anchors {
		tests = append(tests, operation{Op: "test", Path: anchor.Path, Value: anchor.Value})
	}
	for _, change := range s.Changes {
		if change.Before != nil {
			tests = append(tests, operation{Op: "test", Path: change.Path, Value: change.Before})
		}
	}
	return Value(append(tests, s.writes()...))
}

// Preview applies the step's changes to a document, without its preconditions.
func (s Step) Preview(document json.RawMessage) (json.RawMessage, error) {
	patch, err := jsonpatch.DecodePatch(Value(s.writes()))
	if err != nil {
		return nil, err
	}
	return patch.Apply(document)
}

func (s Step) writes() []operation {
	var writes []operation
	for _, parent := range s.Parents {
		writes = append(writes, operation{Op: "add", Path: parent, Value: json.RawMessage("{}")})
	}
	for _, change := range s.Changes {
		if change.After == nil {
			writes = append(writes, operation{Op: "remove", Path: change.Path})
		} else {
			writes = append(writes, operation{Op: "add", Path: change.Path, Value: change.After})
		}
	}
	return writes
}

// Field is the last part of the change's path.
func (c Change) Field() string {
	return unescapePointer.Replace(c.Path[strings.LastIndex(c.Path, "/")+1:])
}

// Holds reports whether stored is what was sent, allowing for defaults that the server adds to objects.
func Holds(stored, sent json.RawMessage) bool {
	var storedFields, sentFields map[string]json.RawMessage
	var storedItems, sentItems []json.RawMessage
	switch {
	case json.Unmarshal(stored, &storedFields) == nil && json.Unmarshal(sent, &sentFields) == nil:
		for name, value := range sentFields {
			if string(value) != "null" && !Holds(storedFields[name], value) {
				return false
			}
		}
		return true
	case json.Unmarshal(stored, &storedItems) == nil && json.Unmarshal(sent, &sentItems) == nil:
		return slices.EqualFunc(storedItems, sentItems, Holds)
	}
	return Same(stored, sent)
}
