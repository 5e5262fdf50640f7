package manifest

import (
	"bytes"
	"encoding/json"
	"errors"
	"fmt"
	"regexp"

	"github.com/go-json-experiment/json/jsontext"
	"go.yaml.in/yaml/v4"
)

// Largest is the size of the largest file, or folder of files, that is read.
const Largest = 32 << 20

// The other limits keep a parser's time and memory in proportion. The API server itself takes no request over 3 MiB.
const (
	mostValues        = 3_000_000
	mostValuesAtOnce  = 1_000_000
	mostObjects       = 50_000
	largestObject     = 3 << 20
	mostKeys          = 20_000
	deepest           = 200
	largestWhenCopied = 2 * Largest
)

// budget is what has been read so far.
type budget struct{ bytes, values, objects int }

func (b *budget) admitFile(text []byte) error {
	b.bytes, b.values = b.bytes+len(text), b.values+countValues(text)
	switch {
	case b.bytes > Largest:
		return fmt.Errorf("it is over the limit of %d MiB", Largest>>20)
	case b.values > mostValues:
		return fmt.Errorf("it is over the limit of %d lines and list items", mostValues)
	}
	return nil
}

func (b *budget) spent() bool {
	return b.bytes > Largest || b.values > mostValues || b.objects > mostObjects
}

func (b *budget) admitObjects(count int) error {
	b.objects += count
	if b.objects > mostObjects {
		return fmt.Errorf("it is over the limit of %d objects", mostObjects)
	}
	return nil
}

// countValues bounds how many values text can hold without parsing it: each comes after one of these marks.
func countValues(text []byte) int {
	count := 0
	for _, mark := range []string{"\n", ",", "[", "{", "- -", "? ?"} {
		count += bytes.Count(text, []byte(mark))
	}
	// A line may end in a carriage return alone.
	return count + bytes.Count(text, []byte("\r")) - bytes.Count(text, []byte("\r\n"))
}

var anchor = regexp.MustCompile(`(^|[\s\[{,:])&[\w-]`)

func admitDocument(document []byte) error {
	if countValues(document) > mostValuesAtOnce {
		return fmt.Errorf("a document is over the limit of %d lines and list items: split it with ---", mostValuesAtOnce)
	}
	// Turning YAML into JSON copies whatever an alias stands for. What does not parse is reported when it is decoded.
	var root yaml.Node
	if anchor.Match(document) && yaml.Unmarshal(document, &root) == nil && copiedSize(&root, map[*yaml.Node]int{}) > largestWhenCopied {
		return fmt.Errorf("its aliases expand to over the limit of %d MiB", largestWhenCopied>>20)
	}
	return nil
}

func copiedSize(node *yaml.Node, sizes map[*yaml.Node]int) int {
	if node.Alias != nil {
		return sizes[node.Alias]
	}
	// A value costs about this much in memory, however short it is.
	const overhead = 16
	size := len(node.Value) + overhead
	for _, child := range node.Content {
		size = min(size+copiedSize(child, sizes), largestWhenCopied+1)
	}
	if node.Anchor != "" {
		sizes[node] = size
	}
	return size
}

// admitShape goes over the tokens once, before anything is built from them. It also finds a key that JSON repeats.
func admitShape(value json.RawMessage) error {
	decoder := jsontext.NewDecoder(bytes.NewBuffer(value), jsontext.AllowInvalidUTF8(true))
	for {
		_, err := decoder.ReadToken()
		if wrong, is := errors.AsType[*jsontext.SyntacticError](err); is && errors.Is(err, jsontext.ErrDuplicateName) {
			return errors.New(alreadySet(wrong.JSONPointer.LastToken(), pathOf(wrong.JSONPointer.Parent())))
		}
		if err != nil {
			return err
		}
		depth := decoder.StackDepth()
		// A map's length counts its keys and its values.
		switch kind, length := decoder.StackIndex(depth); {
		case depth == 0:
			return nil
		case depth > deepest:
			return fmt.Errorf("it is nested over the limit of %d levels", deepest)
		case kind == '{' && length > 2*mostKeys:
			return fmt.Errorf("a map is over the limit of %d keys", mostKeys)
		}
	}
}
