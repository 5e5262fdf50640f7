package backup

import (
	"bytes"
	"cmp"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"strings"

	nodes "go.yaml.in/yaml/v4"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"sigs.k8s.io/yaml"

	"github.com/kytop/kytop/kube/plan"
)

// Largest is the size of the largest file that is read.
const Largest = 32 << 20

// Entry is one object of a file, stripped to what its author wrote.
type Entry struct {
	plan.Ref
	Line     int
	Labels   map[string]string
	Manifest json.RawMessage
}

// Parse reads a backup, or what kubectl get prints as YAML or JSON. Any fault rejects the whole file.
func Parse(reader io.Reader) ([]Entry, error) {
	text, err := io.ReadAll(io.LimitReader(reader, Largest+1))
	if err != nil {
		return nil, err
	}
	if len(text) > Largest {
		return nil, fmt.Errorf("it is over the limit of %d MiB", Largest>>20)
	}
	written := 0
	_, _ = fmt.Sscanf(strings.TrimLeft(string(text[:min(len(text), 80)]), "\ufeff \r\n"), header, &written)
	if written > format {
		return nil, fmt.Errorf("line 1: it has format %d, which needs a newer kytop", written)
	}
	var entries []Entry
	for decoder := nodes.NewDecoder(bytes.NewReader(text)); ; {
		var document nodes.Node
		if err := decoder.Decode(&document); errors.Is(err, io.EOF) {
			break
		} else if err != nil {
			// A byte that is not text has an offset and no line.
			fault := &nodes.LoadError{}
			errors.As(err, &fault)
			return nil, withLine(err, 1+bytes.Count(text[:min(fault.Mark.Index, len(text))], []byte("\n")))
		}
		found, err := entriesOf(document.Content[0])
		if entries = append(entries, found...); err != nil {
			return nil, err
		}
	}
	lines := map[string]int{}
	for _, entry := range entries {
		key := entry.Group() + " " + entry.String()
		if first, twice := lines[key]; twice {
			return nil, fmt.Errorf("line %d: %s is on line %d already", entry.Line, entry, first)
		}
		lines[key] = entry.Line
	}
	return entries, nil
}

// withLine keeps the parser's line number if it gave one.
func withLine(err error, line int) error {
	message := strings.TrimSpace(strings.NewReplacer("yaml: ", "", "construct errors:", "").Replace(err.Error()))
	if !strings.HasPrefix(message, "line ") {
		message = fmt.Sprintf("line %d: %s", line, message)
	}
	return errors.New(message)
}

func entriesOf(node *nodes.Node) ([]Entry, error) {
	if node.Tag == "!!null" {
		return nil, nil
	}
	var list struct {
		Kind  string
		Items []nodes.Node
	}
	var err error
	switch node.Kind {
	case nodes.SequenceNode:
		err = node.Decode(&list.Items)
	case nodes.MappingNode:
		if err = node.Decode(&list); err == nil && !strings.HasSuffix(list.Kind, "List") {
			entry, err := entryOf(node)
			return []Entry{entry}, err
		}
	default:
		err = errors.New("this is not a Kubernetes object")
	}
	if err != nil {
		return nil, withLine(err, node.Line)
	}
	var entries []Entry
	for i := range list.Items {
		entry, err := entryOf(&list.Items[i])
		if entries = append(entries, entry); err != nil {
			return nil, err
		}
	}
	return entries, nil
}

// entryOf goes back through text, so that values are typed as kubectl would type them.
func entryOf(node *nodes.Node) (Entry, error) {
	// Decoding is what notices a key given twice.
	if err := node.Decode(new(map[string]any)); err != nil {
		return Entry{}, withLine(err, node.Line)
	}
	var head metav1.PartialObjectMetadata
	text, err := nodes.Marshal(node)
	raw, conversionErr := yaml.YAMLToJSON(text)
	if err = cmp.Or(err, conversionErr, json.Unmarshal(raw, &head)); err == nil && (head.APIVersion == "" || head.Kind == "" || head.Name == "") {
		err = errors.New("an object needs apiVersion, kind and metadata.name")
	}
	if err == nil {
		raw, err = Authored(raw)
	}
	if err = cmp.Or(err, json.Unmarshal(raw, &head)); err != nil {
		return Entry{}, fmt.Errorf("line %d: %w", node.Line, err)
	}
	return Entry{plan.Ref{APIVersion: head.APIVersion, Kind: head.Kind, Namespace: head.Namespace, Name: head.Name}, node.Line, head.Labels, raw}, nil
}
