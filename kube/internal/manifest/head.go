package manifest

import (
	"bytes"
	"encoding/json"
	"errors"
	"fmt"
	"strconv"
	"strings"

	exact "github.com/go-json-experiment/json"
	"github.com/go-json-experiment/json/jsontext"

	"github.com/kytop/kytop/kube/words"
)

// head is what says which object a value is. As for kubectl, a key in another letter case is another key.
type head struct {
	APIVersion string `json:"apiVersion"`
	Kind       string `json:"kind"`
	Metadata   struct {
		Name         string            `json:"name"`
		GenerateName string            `json:"generateName"`
		Namespace    string            `json:"namespace"`
		Labels       map[string]string `json:"labels"`
		// Annotations are read only to refuse a value that is no text.
		Annotations map[string]string `json:"annotations"`
	} `json:"metadata"`
	Items json.RawMessage `json:"items"`
}

func headOf(value json.RawMessage) (read head, err error) {
	if !bytes.HasPrefix(value, []byte("{")) {
		return read, errors.New("this is not a Kubernetes object")
	}
	err = exact.Unmarshal(value, &read, jsontext.AllowInvalidUTF8(true))
	// The library's own words would quote the value.
	if wrong, is := errors.AsType[*exact.SemanticError](err); is {
		return read, fmt.Errorf("%s has the wrong type: put quotes around a number or a truth value that is meant as text", pathOf(wrong.JSONPointer))
	}
	return read, err
}

// isList tells a List from an object of a custom kind such as AllowList, which has a name.
func (h head) isList() bool {
	nameless := h.Metadata.Name+h.Metadata.GenerateName == ""
	return h.Kind == "List" || strings.HasSuffix(h.Kind, "List") && nameless
}

// objectsOf opens a List or a bare array, and the Lists within it.
func (p *parser) objectsOf(value json.RawMessage) ([]json.RawMessage, error) {
	list := value
	if !bytes.HasPrefix(value, []byte("[")) {
		read, err := headOf(value)
		switch {
		case err != nil:
			return nil, err
		case !read.isList():
			return []json.RawMessage{value}, nil
		case read.Items == nil:
			return nil, fmt.Errorf("a %s needs items, or else metadata.name", read.Kind)
		}
		list = read.Items
	}
	var items, objects []json.RawMessage
	if json.Unmarshal(list, &items) != nil {
		return nil, errors.New("the items of a List must be a list")
	}
	if err := p.admitObjects(max(len(items)-1, 0)); err != nil {
		return nil, err
	}
	for _, item := range items {
		found, err := p.objectsOf(item)
		if err != nil {
			return nil, err
		}
		objects = append(objects, found...)
	}
	return objects, nil
}

// pathOf writes a JSON pointer as kubectl names a field.
func pathOf(pointer jsontext.Pointer) (path string) {
	for token := range pointer.Tokens() {
		if _, err := strconv.Atoi(token); err == nil {
			path += "[" + token + "]"
		} else {
			path = words.Join(".", path, token)
		}
	}
	return path
}
