package printer

import (
	"bytes"
	"encoding/csv"
	"encoding/json"
	"io"
	"strings"

	"github.com/kytop/kytop/views"
)

// printCSV has a column for each field of the JSON items, in the same order.
func printCSV(out io.Writer, sheet *views.Sheet) error {
	header, err := fieldNames(sheet.Blank)
	if err != nil {
		return err
	}
	// A failed write is kept, and reported after the flush.
	records := csv.NewWriter(out)
	_ = records.Write(header)
	for item := range items(sheet) {
		var fields map[string]json.RawMessage
		if err := json.Unmarshal(item, &fields); err != nil {
			return err
		}
		record := make([]string, len(header))
		for i, name := range header {
			record[i] = inert(flatten(fields[name]))
		}
		_ = records.Write(record)
	}
	records.Flush()
	return records.Error()
}

func fieldNames(object json.RawMessage) ([]string, error) {
	var names []string
	decoder := json.NewDecoder(bytes.NewReader(object))
	_, err := decoder.Token()
	for err == nil && decoder.More() {
		var name json.Token
		if name, err = decoder.Token(); err == nil {
			names, err = append(names, name.(string)), decoder.Decode(new(json.RawMessage))
		}
	}
	return names, err
}

func flatten(value json.RawMessage) string {
	var text string
	var texts []string
	switch {
	case json.Unmarshal(value, &text) == nil:
		return text
	case json.Unmarshal(value, &texts) == nil:
		return strings.Join(texts, "; ")
	}
	return string(value)
}

// inert keeps a cell from being read as a formula by a spreadsheet, or as a command by a terminal.
func inert(cell string) string {
	lines := strings.Split(strings.ReplaceAll(cell, "\r\n", "\n"), "\n")
	for i, line := range lines {
		lines[i] = views.Clean(line)
	}
	cell = strings.Join(lines, "\n")
	if start := strings.TrimSpace(cell); start != "" && strings.ContainsAny(start[:1], "=+-@") {
		return "'" + cell
	}
	return cell
}
