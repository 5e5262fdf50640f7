package backup

import (
	"bufio"
	"bytes"
	"cmp"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"strings"

	"golang.org/x/text/encoding/unicode"
	"golang.org/x/text/transform"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	utilyaml "k8s.io/apimachinery/pkg/util/yaml"
	"sigs.k8s.io/yaml"

	"github.com/kytop/kytop/kube/plan"
)

// Entry is one object of a file. Read and Parse strip it to what its author wrote.
type Entry struct {
	plan.Ref
	// Line is where its document starts.
	Line     int
	Labels   map[string]string
	Manifest json.RawMessage
}

// Parse reads manifests with kubectl's own decoders: a backup, or any YAML or JSON. Any fault rejects the whole file.
func Parse(reader io.Reader) ([]Entry, error) {
	var all parser
	return all.parse(reader, "")
}

// parser holds what counts across the files of a folder.
type parser struct {
	budget
	// places has where each object was first seen.
	places map[string]string
	// asWritten keeps each object whole, and takes one whose name is to be generated.
	asWritten bool
}

var lineEnds = strings.NewReplacer("\r\n", "\n", "\r", "\n")

func (p *parser) parse(reader io.Reader, file string) ([]Entry, error) {
	text, err := io.ReadAll(io.LimitReader(transform.NewReader(reader, unicode.BOMOverride(transform.Nop)), Largest+1))
	if err = cmp.Or(err, p.admitFile(text)); err != nil {
		return nil, err
	}
	// The library splits documents only at line feeds, and would drop all but the first of a file with bare carriage returns.
	text = []byte(lineEnds.Replace(string(text)))
	written := 0
	_, _ = fmt.Sscanf(strings.TrimSpace(string(text[:min(len(text), 80)])), header, &written)
	if written > format {
		return nil, fmt.Errorf("line 1: it has format %d, which needs a newer kytop", written)
	}
	var entries []Entry
	documents := utilyaml.NewYAMLReader(bufio.NewReader(bytes.NewReader(text)))
	for line := 1; ; {
		document, err := documents.Read()
		if errors.Is(err, io.EOF) {
			return entries, nil
		}
		if err != nil {
			return nil, fmt.Errorf("line %d: %w", line, err)
		}
		found, err := p.entriesOf(document, line, file)
		if err != nil {
			return nil, err
		}
		entries = append(entries, found...)
		// The reader has dropped the separator that follows.
		line += bytes.Count(document, []byte("\n")) + 1
	}
}

func (p *parser) entriesOf(document []byte, line int, file string) ([]Entry, error) {
	if err := admitDocument(document); err != nil {
		return nil, fmt.Errorf("line %d: %w", line, err)
	}
	values, err := decode(document)
	if err != nil {
		return nil, located(err, document, line)
	}
	var entries []Entry
	for _, value := range values {
		objects, err := p.objectsOf(value)
		for i := 0; err == nil && i < len(objects); i++ {
			var entry Entry
			entry, err = p.entryOf(objects[i], line)
			err = cmp.Or(err, p.claim(entry, file))
			entries = append(entries, entry)
		}
		if err != nil {
			return nil, fmt.Errorf("line %d: %w", line, err)
		}
	}
	return entries, nil
}

// decode gives a document as JSON. A stream of JSON objects is one document with several values.
func decode(document []byte) ([]json.RawMessage, error) {
	// A key given twice is most often two objects with no --- between them. A merge key repeats keys on purpose.
	if !utilyaml.IsJSONBuffer(document) && !bytes.Contains(document, []byte("<<")) {
		value, err := yaml.YAMLToJSONStrict(document)
		return []json.RawMessage{value}, err
	}
	var values []json.RawMessage
	for decoder := utilyaml.NewYAMLOrJSONDecoder(bytes.NewReader(document), len(document)); ; {
		var value json.RawMessage
		if err := decoder.Decode(&value); errors.Is(err, io.EOF) {
			return values, nil
		} else if err != nil {
			return nil, err
		}
		values = append(values, value)
	}
}

// located counts the parser's line, which is within the document, from the start of the file.
func located(err error, document []byte, start int) error {
	message := strings.Join(strings.Fields(err.Error()), " ")
	line := 1
	if _, after, found := strings.Cut(message, "line "); found {
		if number, rest, found := strings.Cut(after, ": "); found {
			_, _ = fmt.Sscan(number, &line)
			message = rest
		}
	}
	lines := bytes.Split(document, []byte("\n"))
	if line >= 1 && line <= len(lines) && bytes.HasPrefix(lines[line-1], []byte("\t")) {
		message = "the line is indented with a tab, and YAML takes only spaces"
	}
	return fmt.Errorf("line %d: %s", start+line-1, strings.TrimPrefix(message, "yaml: "))
}

// objectsOf opens a List or a bare array.
func (p *parser) objectsOf(value json.RawMessage) ([]json.RawMessage, error) {
	if len(value) == 0 || string(value) == "null" {
		return nil, nil
	}
	if err := admitShape(value); err != nil {
		return nil, err
	}
	var list struct {
		Kind  string
		Items json.RawMessage
	}
	switch {
	case value[0] == '[':
		list.Items = value
	case json.Unmarshal(value, &list) != nil:
		return nil, errors.New("this is not a Kubernetes object")
	case !strings.HasSuffix(list.Kind, "List"):
		return []json.RawMessage{value}, p.admitObjects(1)
	}
	var items []json.RawMessage
	if list.Items != nil && json.Unmarshal(list.Items, &items) != nil {
		return nil, errors.New("the items of a List must be a list")
	}
	return items, p.admitObjects(len(items))
}

func (p *parser) entryOf(object json.RawMessage, line int) (Entry, error) {
	var head metav1.PartialObjectMetadata
	if err := json.Unmarshal(object, &head); err != nil {
		return Entry{}, err
	}
	named := head.Name != "" || p.asWritten && head.GenerateName != ""
	if head.APIVersion == "" || head.Kind == "" || !named {
		return Entry{}, errors.New("an object needs apiVersion, kind and metadata.name")
	}
	entry := Entry{Ref: plan.Ref{APIVersion: head.APIVersion, Kind: head.Kind, Namespace: head.Namespace, Name: head.Name}, Line: line}
	if len(object) > largestObject {
		return entry, fmt.Errorf("%s is over the limit of %d MiB for one object", entry, largestObject>>20)
	}
	if p.asWritten {
		entry.Manifest, entry.Labels = object, head.Labels
		return entry, nil
	}
	var err error
	if entry.Manifest, err = Authored(object); err == nil {
		// Stripping makes a relative TTL absolute, so the labels are read again.
		err = json.Unmarshal(entry.Manifest, &head)
	}
	entry.Labels = head.Labels
	return entry, err
}

// claim refuses an object that was seen before.
func (p *parser) claim(entry Entry, file string) error {
	key := entry.Group() + " " + entry.String()
	if first, twice := p.places[key]; twice && entry.Name != "" {
		return fmt.Errorf("%s is on %s already", entry, first)
	}
	if p.places == nil {
		p.places = map[string]string{}
	}
	p.places[key] = strings.TrimSuffix(fmt.Sprintf("line %d of %s", entry.Line, file), " of ")
	return nil
}
