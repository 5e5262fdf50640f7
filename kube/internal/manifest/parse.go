// Package manifest reads files of Kubernetes objects with kubectl's own decoders, within limits, and names the line of each fault.
package manifest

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
	utilyaml "k8s.io/apimachinery/pkg/util/yaml"

	"github.com/kytop/kytop/kube/internal/strict"
	"github.com/kytop/kytop/kube/plan"
)

// Entry is one object of a file.
type Entry struct {
	plan.Ref
	// Line is where its document starts.
	Line     int
	Labels   map[string]string
	Manifest json.RawMessage
}

// Reader reads YAML or JSON. Any fault rejects the whole input. Its zero value keeps each object as it is written.
type Reader struct {
	// Admit, if set, may refuse a file by its text.
	Admit func(text []byte) error
	// Strip, if set, takes from each object what is not to be kept. Each then needs a name, and not only a generateName.
	Strip func(object json.RawMessage) (json.RawMessage, error)
	// Only, if set, has Sift parse a folder's file only if it has one of these lower-case words.
	Only []string
	// Lenient has Sift go on past a folder's file that has a fault. It then also checks the fields of the old kinds.
	Lenient bool
}

// Parse reads one stream.
func (r Reader) Parse(stream io.Reader) ([]Entry, error) {
	all := parser{Reader: r}
	return all.parse(stream, "")
}

// parser holds what counts across the files of a folder.
type parser struct {
	Reader
	budget
	// places has where each object was first seen.
	places map[string]string
}

var lineEnds = strings.NewReplacer("\r\n", "\n", "\r", "\n")

func textOf(reader io.Reader) ([]byte, error) {
	return io.ReadAll(io.LimitReader(transform.NewReader(reader, unicode.BOMOverride(transform.Nop)), Largest+1))
}

func withLineFeeds(text []byte) []byte { return []byte(lineEnds.Replace(string(text))) }

func (p *parser) parse(reader io.Reader, file string) ([]Entry, error) {
	text, err := textOf(reader)
	if err = cmp.Or(err, p.admitFile(text)); err != nil {
		return nil, err
	}
	// The library splits documents only at line feeds, and would drop all but the first of a file with bare carriage returns.
	text = withLineFeeds(text)
	if p.Admit != nil {
		if err := p.Admit(text); err != nil {
			return nil, err
		}
	}
	var entries []Entry
	documents := utilyaml.NewYAMLReader(bufio.NewReader(bytes.NewReader(text)))
	for line := 1; ; {
		document, err := documents.Read()
		if errors.Is(err, io.EOF) {
			return entries, nil
		}
		if err != nil {
			// The library's own words would quote the rest of the line.
			return nil, fmt.Errorf("line %d: from here on, a line starts with --- and has more than a comment after it", line)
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
	values, fault := decode(document)
	if fault != nil {
		return nil, fmt.Errorf("line %d: %s", line+fault.line-1, fault.text)
	}
	var entries []Entry
	for _, value := range values {
		if len(value) == 0 || string(value) == "null" {
			continue
		}
		var objects []json.RawMessage
		err := cmp.Or(admitShape(value), p.admitObjects(1))
		if err == nil {
			objects, err = p.objectsOf(value)
		}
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

func (p *parser) entryOf(object json.RawMessage, line int) (Entry, error) {
	read, err := headOf(object)
	if err != nil {
		return Entry{}, err
	}
	meta := read.Metadata
	named := meta.Name != "" || p.Strip == nil && meta.GenerateName != ""
	if read.APIVersion == "" || read.Kind == "" || !named {
		return Entry{}, errors.New("an object needs apiVersion, kind and metadata.name, in just that letter case")
	}
	entry := Entry{Ref: plan.Ref{APIVersion: read.APIVersion, Kind: read.Kind, Namespace: meta.Namespace, Name: meta.Name}, Line: line}
	if len(object) > largestObject {
		return entry, fmt.Errorf("%s is over the limit of %d MiB for one object", entry, largestObject>>20)
	}
	if p.Strip == nil {
		entry.Manifest, entry.Labels = object, meta.Labels
		return entry, nil
	}
	// The server checks the spec, but never sees what stripping takes away.
	if err := strict.CheckEnvelope(entry.Ref, object); err != nil {
		return entry, fmt.Errorf("%s: %w", entry, err)
	}
	if entry.Manifest, err = p.Strip(object); err != nil {
		// The library's own words would quote the whole object.
		return entry, fmt.Errorf("%s cannot be read as a Kubernetes object", entry)
	}
	// Stripping makes a relative TTL absolute, so the labels are read again.
	read, err = headOf(entry.Manifest)
	entry.Labels = read.Metadata.Labels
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
