// Package printer writes a sheet in one of the output formats.
package printer

import (
	"bufio"
	"encoding/json"
	"fmt"
	"io"
	"maps"
	"regexp"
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
		_, err = buffered.WriteString(plan.YAML(plan.Value(document(sheet))))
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

func items(sheet *views.Sheet) []json.RawMessage {
	all := make([]json.RawMessage, 0, sheet.Len)
	for row := range sheet.Len {
		if item := sheet.Item(row); item != nil {
			all = append(all, item)
		}
	}
	return all
}

func document(sheet *views.Sheet) map[string]json.RawMessage {
	fields := map[string]json.RawMessage{
		"items":    plan.Value(items(sheet)),
		"problems": plan.Value(append([]kube.Problem{}, sheet.Problems...)),
		"caveats":  plan.Value(append([]string{}, sheet.Caveats...)),
	}
	maps.Copy(fields, sheet.Extra)
	return fields
}

// obeyed finds the controls that JSON leaves as they are and a terminal would act on.
var obeyed = regexp.MustCompile(`[\x7f-\x9f\x{61c}\x{200e}\x{200f}\x{202a}-\x{202e}\x{2066}-\x{2069}]`)

func escaped(control string) string { return fmt.Sprintf(`\u%04x`, []rune(control)[0]) }

func printJSON(out io.Writer, sheet *views.Sheet) error {
	raw, err := json.MarshalIndent(document(sheet), "", "  ")
	fmt.Fprintln(out, obeyed.ReplaceAllStringFunc(string(raw), escaped))
	return err
}

// cells gives the titles and then each row, as clean text, without the columns that are empty throughout.
func cells(sheet *views.Sheet, wide bool) [][]string {
	rows := make([][]string, sheet.Len+1)
	spans := make([][]views.Span, sheet.Len)
	for row := range spans {
		spans[row] = sheet.Cells(row)
	}
	for i, column := range sheet.Columns {
		if column.Drawn || column.Wide && !wide || !slices.ContainsFunc(spans, func(row []views.Span) bool { return row[i].Text != "" }) {
			continue
		}
		rows[0] = append(rows[0], column.Title)
		for row := range spans {
			rows[row+1] = append(rows[row+1], views.Clean(spans[row][i].Text))
		}
	}
	return rows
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
	widths := make([]int, len(rows[0]))
	for _, row := range rows {
		for i, cell := range row {
			widths[i] = min(max(widths[i], ansi.StringWidth(cell)), widestPadding)
		}
	}
	for _, row := range rows {
		var line strings.Builder
		for i, cell := range row {
			line.WriteString(cell + strings.Repeat(" ", max(widths[i]-ansi.StringWidth(cell), 0)+2))
		}
		fmt.Fprintln(out, strings.TrimRight(line.String(), " "))
	}
}
