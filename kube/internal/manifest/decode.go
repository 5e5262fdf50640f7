package manifest

import (
	"bytes"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"regexp"

	documents "go.yaml.in/yaml/v2"
	nodes "go.yaml.in/yaml/v4"
	"sigs.k8s.io/yaml"

	"github.com/kytop/kytop/kube/words"
)

// fault is what is wrong with a document. Its line counts from the document's start, and its text quotes no value.
type fault struct {
	line int
	text string
}

// mayHoldSeveral finds what can end a document before its text does. The library would drop the rest in silence.
var mayHoldSeveral = regexp.MustCompile(`\A(\s*#.*\n|\s*\n|---.*\n)*[ {\[&!"']|\n\.\.\.`)

// decode gives a document as JSON. A stream of JSON objects is one document with several values.
func decode(document []byte) ([]json.RawMessage, *fault) {
	if values, isJSON := jsonStream(document); isJSON {
		return values, nil
	}
	value, err := yaml.YAMLToJSONStrict(document)
	if err != nil {
		var root nodes.Node
		unparsed := nodes.Unmarshal(document, &root)
		if repeated := repeatedKey(&root, ""); repeated != nil {
			return nil, repeated
		}
		// The strict reading also refuses a key that overrides a merged one, which is what a merge is for.
		if hasMerge(&root) {
			value, err = yaml.YAMLToJSON(document)
		}
		if err != nil {
			return nil, faultOf(err, unparsed, document)
		}
	}
	if mayHoldSeveral.Match(document) && goesOn(document) {
		return nil, &fault{line: 1, text: "more text follows the end of this document: check its indentation, or put --- between two objects"}
	}
	return []json.RawMessage{value}, nil
}

func jsonStream(document []byte) (values []json.RawMessage, isJSON bool) {
	if start := bytes.TrimSpace(document); !bytes.HasPrefix(start, []byte("{")) && !bytes.HasPrefix(start, []byte("[")) {
		return nil, false
	}
	for decoder := json.NewDecoder(bytes.NewReader(document)); ; {
		var value json.RawMessage
		if err := decoder.Decode(&value); err != nil {
			return values, errors.Is(err, io.EOF)
		}
		values = append(values, value)
	}
}

// goesOn asks the parser beneath kubectl's library whether anything follows the first document.
func goesOn(document []byte) bool {
	decoder := documents.NewDecoder(bytes.NewReader(document))
	return decoder.Decode(new(unread)) == nil && !errors.Is(decoder.Decode(new(unread)), io.EOF)
}

// unread takes any YAML and builds nothing of it.
type unread struct{}

func (*unread) UnmarshalYAML(func(any) error) error { return nil }

func isMergeKey(key *nodes.Node) bool { return key.Kind == nodes.ScalarNode && key.Tag == "!!merge" }

func hasMerge(node *nodes.Node) bool {
	for _, child := range node.Content {
		if isMergeKey(child) || hasMerge(child) {
			return true
		}
	}
	return false
}

// repeatedKey finds a key that one map has twice, which is most often two objects with no --- between them.
func repeatedKey(node *nodes.Node, path string) *fault {
	seen := map[string]bool{}
	for i, child := range node.Content {
		place := path
		switch {
		case node.Kind == nodes.SequenceNode:
			place = fmt.Sprintf("%s[%d]", path, i)
		case node.Kind != nodes.MappingNode:
		case i%2 == 1:
			place = words.Join(".", path, node.Content[i-1].Value)
		case child.Kind != nodes.ScalarNode, isMergeKey(child):
		case seen[child.Value]:
			return &fault{line: child.Line, text: alreadySet(child.Value, path)}
		default:
			seen[child.Value] = true
		}
		if found := repeatedKey(child, place); found != nil {
			return found
		}
	}
	return nil
}

func alreadySet(key, path string) string {
	return words.Join(" in ", fmt.Sprintf("key %q already set", key), path)
}
