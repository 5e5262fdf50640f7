// Package printer writes a sheet in one of the output formats.
package printer

import (
	"bufio"
	"encoding/json"
	"fmt"
	"io"
	"iter"
	"maps"
	"slices"
	"strings"

	"github.com/charmbracelet/x/ansi"

	"github.com/kytop/kytop/kube"
	"github.com/kytop/kytop/kube/plan"
	"github.com/kytop/kytop/views"
)

// Formats lists the output formats.
func Formats() []string { return []string{"table", "wide", "json", "yaml", "csv", "markdown"} }

// Print writes the sheet that was built from in.
func Print(out io.Writer, format string, sheet *views.Sheet, in views.Input) error {
	buffered := bufio.NewWriter(out)
	var err error
	switch format {
	case "json":
		err = printJSON(buffered, sheet)
	case "yaml":
		_, err = buffered.WriteString(plan.YAML(plan.Value(document(sheet, slices.AppendSeq([]json.RawMessage{}, items(sheet))))))
	case "csv":
		err = printCSV(buffered, sheet)
	case "markdown":
		printMarkdown(buffered, sheet, in)
	default:
		if sheet.Detailed && format == "table" {
			printDetails(buffered, sheet)
		} else {
			printTable(buffered, sheet, format == "wide")
		}
	}
	if err != nil {
		return err
	}
	return buffered.Flush()
}

// items yields the rows that are items, one at a time, as there can be very many.
func items(sheet *views.Sheet) iter.Seq[json.RawMessage] {
	return func(yield func(json.RawMessage) bool) {
		for row := range sheet.Len {
			if item := sheet.Item(row); item != nil && !yield(item) {
				return
			}
		}
	}
}

func document(sheet *views.Sheet, all []json.RawMessage) map[string]json.RawMessage {
	fields := map[string]json.RawMessage{
		"items":    plan.Value(all),
		"problems": plan.Value(append([]kube.Problem{}, sheet.Problems...)),
		"caveats":  plan.Value(append([]string{}, sheet.Caveats...)),
	}
	maps.Copy(fields, sheet.Extra)
	return fields
}

// cells yields the titles and then each row, as clean text, without the columns that are empty throughout.
func cells(sheet *views.Sheet, wide bool) iter.Seq[[]string] {
	filled := make([]bool, len(sheet.Columns))
	for row := range sheet.Len {
		for i, span := range sheet.Cells(row) {
			filled[i] = filled[i] || span.Text != ""
		}
	}
	var shown []int
	var titles []string
	for i, column := range sheet.Columns {
		if filled[i] && !column.Drawn && (wide || !column.Wide) {
			shown, titles = append(shown, i), append(titles, column.Title)
		}
	}
	return func(yield func([]string) bool) {
		for row, more := 0, yield(titles); more && row < sheet.Len; row++ {
			spans, texts := sheet.Cells(row), make([]string, len(shown))
			for i, column := range shown {
				texts[i] = views.Clean(spans[column].Text)
			}
			more = yield(texts)
		}
	}
}

// printDetails folds no line, so that commands can be copied whole.
func printDetails(out io.Writer, sheet *views.Sheet) {
	for row := range sheet.Len {
		if row > 0 {
			fmt.Fprintln(out)
		}
		for _, line := range sheet.Detail(row) {
			indent := ""
			for part := range strings.Lines(line.String()) {
				fmt.Fprintln(out, indent+strings.TrimRight(views.Clean(part), " "))
				indent = strings.Repeat(" ", line[:len(line)-1].Width())
			}
		}
	}
}

// widestPadding keeps one huge cell from widening its column in every row.
const widestPadding = 100

func printTable(out io.Writer, sheet *views.Sheet, wide bool) {
	if sheet.Len == 0 {
		return
	}
	rows := cells(sheet, wide)
	widths := make([]int, len(sheet.Columns))
	for row := range rows {
		for i, cell := range row {
			widths[i] = min(max(widths[i], ansi.StringWidth(cell)), widestPadding)
		}
	}
	for row := range rows {
		var line strings.Builder
		for i, cell := range row {
			line.WriteString(cell + strings.Repeat(" ", max(widths[i]-ansi.StringWidth(cell), 0)+2))
		}
		fmt.Fprintln(out, strings.TrimRight(line.String(), " "))
	}
}
