package rewrite

import (
	"bytes"
	"cmp"
	"errors"
	"slices"
	"strings"

	"golang.org/x/text/encoding"
	"golang.org/x/text/encoding/unicode"
)

// edit replaces a part of a file's Text, which has line feeds and no byte order mark.
type edit struct {
	start, end int
	text       string
}

var errLayout = errors.New("kytop cannot edit this layout without changing something else")

func encodingOf(content []byte) encoding.Encoding {
	switch {
	case bytes.HasPrefix(content, []byte("\xef\xbb\xbf")):
		return unicode.UTF8BOM
	case bytes.HasPrefix(content, []byte("\xff\xfe")):
		return unicode.UTF16(unicode.LittleEndian, unicode.UseBOM)
	case bytes.HasPrefix(content, []byte("\xfe\xff")):
		return unicode.UTF16(unicode.BigEndian, unicode.UseBOM)
	}
	return encoding.Nop
}

// edited keeps a file's encoding, and the ending of each line that it keeps. New lines get the commonest ending.
func edited(content []byte, edits []edit) ([]byte, error) {
	stored, err := encodingOf(content).NewDecoder().Bytes(content)
	if err != nil {
		return nil, err
	}
	ending := commonestEnding(stored)
	var result []byte
	// The position in the text, and in what is stored.
	at, read := 0, 0
	advance := func(to int) []byte {
		from := read
		for ; at < to; at++ {
			if bytes.HasPrefix(stored[read:], []byte("\r\n")) {
				read++
			}
			read++
		}
		return stored[from:read]
	}
	for _, each := range slices.SortedStableFunc(slices.Values(edits), func(a, b edit) int { return cmp.Compare(a.start, b.start) }) {
		if each.start < at {
			return nil, errLayout
		}
		result = append(append(result, advance(each.start)...), strings.ReplaceAll(each.text, "\n", ending)...)
		advance(each.end)
	}
	return encodingOf(content).NewEncoder().Bytes(append(result, stored[read:]...))
}

// commonestEnding is never a carriage return alone, after which kubectl would not see a new document start.
func commonestEnding(text []byte) string {
	if 2*bytes.Count(text, []byte("\r\n")) > bytes.Count(text, []byte("\n")) {
		return "\r\n"
	}
	return "\n"
}

// indented puts one prefix before the first line, and another before each further line that has text.
func indented(text, first, further string) string {
	var result strings.Builder
	for line := range strings.Lines(text) {
		if line != "\n" {
			result.WriteString(first)
		}
		result.WriteString(line)
		first = further
	}
	return result.String()
}

func indentOf(line string) int { return len(line) - len(strings.TrimLeft(line, " ")) }

func lineStart(text string, at int) int { return strings.LastIndexByte(text[:at], '\n') + 1 }

// nextLine is where the line after a position starts, or else the end.
func nextLine(text string, at int) int {
	if length := strings.IndexByte(text[at:], '\n'); length >= 0 {
		return at + length + 1
	}
	return len(text)
}
