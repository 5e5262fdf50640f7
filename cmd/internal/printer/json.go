package printer

import (
	"bytes"
	"cmp"
	"encoding/json"
	"fmt"
	"io"
	"maps"
	"slices"
	"unicode"
	"unicode/utf8"

	"github.com/kytop/kytop/views"
)

// printJSON writes each item as it is made, so that a long list is never held whole.
func printJSON(out io.Writer, sheet *views.Sheet) (err error) {
	var indented bytes.Buffer
	write := func(lead, indent string, value json.RawMessage) {
		indented.Reset()
		err = cmp.Or(err, json.Indent(&indented, value, indent, "  "))
		fmt.Fprint(out, lead)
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
		fmt.Fprint(out, end)
	}
	fmt.Fprint(out, "\n}\n")
	return err
}

// obeyed reports the controls that JSON leaves as they are and a terminal would act on.
func obeyed(r rune) bool { return r >= 0x7f && (r <= 0x9f || unicode.Is(unicode.Bidi_Control, r)) }

func writeEscaped(out io.Writer, text []byte) {
	for {
		at := bytes.IndexFunc(text, obeyed)
		if at < 0 {
			fmt.Fprintf(out, "%s", text)
			return
		}
		control, size := utf8.DecodeRune(text[at:])
		fmt.Fprintf(out, `%s\u%04x`, text[:at], control)
		text = text[at+size:]
	}
}
