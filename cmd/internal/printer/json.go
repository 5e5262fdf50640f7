package printer

import (
	"bufio"
	"bytes"
	"cmp"
	"encoding/json"
	"fmt"
	"maps"
	"slices"
	"unicode"
	"unicode/utf8"

	"github.com/kytop/kytop/views"
)

// printJSON writes each item as it is made, so that a long list is never held whole.
func printJSON(out *bufio.Writer, sheet *views.Sheet) (err error) {
	var indented bytes.Buffer
	write := func(lead, indent string, value json.RawMessage) {
		indented.Reset()
		err = cmp.Or(err, json.Indent(&indented, value, indent, "  "))
		out.WriteString(lead)
		writeEscaped(out, indented.Bytes())
	}
	fields, before := document(sheet, nil), "{"
	for _, name := range slices.Sorted(maps.Keys(fields)) {
		fmt.Fprintf(out, "%s\n  %q: ", before, name)
		before = ","
		if name != "items" {
			write("", "  ", fields[name])
			continue
		}
		lead, end := "[\n    ", "[]"
		for item := range items(sheet) {
			write(lead, "    ", item)
			lead, end = ",\n    ", "\n  ]"
		}
		out.WriteString(end)
	}
	out.WriteString("\n}\n")
	return err
}

// obeyed reports the controls that JSON leaves as they are and a terminal would act on.
func obeyed(r rune) bool { return r >= 0x7f && (r <= 0x9f || unicode.Is(unicode.Bidi_Control, r)) }

func writeEscaped(out *bufio.Writer, text []byte) {
	for {
		at := bytes.IndexFunc(text, obeyed)
		if at < 0 {
			out.Write(text)
			return
		}
		control, size := utf8.DecodeRune(text[at:])
		fmt.Fprintf(out, `%s\u%04x`, text[:at], control)
		text = text[at+size:]
	}
}
