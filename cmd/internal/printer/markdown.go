package printer

import (
	"cmp"
	"fmt"
	"io"
	"regexp"
	"slices"
	"strings"

	"github.com/kytop/kytop/kube/words"
	"github.com/kytop/kytop/views"
)

// The at sign and the colon of a URL are there because ticket systems turn them into mentions and links.
var markdownSyntax = regexp.MustCompile("[\\\\`*_\\[\\]<>|&~$@#!]|://")

func escape(text string) string {
	return markdownSyntax.ReplaceAllString(strings.TrimSpace(views.Clean(text)), `\$0`)
}

// printMarkdown says where and when the rows are from, and what limits them, since a ticket is read without kytop.
func printMarkdown(out io.Writer, sheet *views.Sheet, in views.Input) {
	scope := []string{"Context " + in.Cluster.Context, cmp.Or(in.Namespace, "all namespaces"), words.Stamp(in.Now)}
	if in.Filter != "" {
		scope = append(scope, "filter "+in.Filter)
	}
	fmt.Fprintf(out, "## %s\n\n%s\n\n", escape(sheet.Title), escape(strings.Join(scope, ", ")))
	for line := range strings.Lines(sheet.Headline) {
		fmt.Fprintf(out, "%s\n\n", escape(line))
	}
	if len(sheet.Summary) > 0 {
		fmt.Fprintf(out, "%s\n\n", escape(sheet.Summary.String()))
	}
	if sheet.Len > 0 {
		for i, row := range slices.Collect(cells(sheet, true)) {
			for j, cell := range row {
				row[j] = escape(cell)
			}
			fmt.Fprintf(out, "| %s |\n", strings.Join(row, " | "))
			if i == 0 {
				fmt.Fprintf(out, "|%s\n", strings.Repeat(" --- |", len(row)))
			}
		}
	} else if sheet.Empty != "" {
		fmt.Fprintln(out, escape(sheet.Empty))
	}
	for i, note := range sheet.AllNotes() {
		if i == 0 {
			fmt.Fprintln(out)
		}
		fmt.Fprintf(out, "- %s\n", escape(strings.TrimPrefix(note.String(), "! ")))
	}
	printRemedies(out, sheet.Remedies)
}

func printRemedies(out io.Writer, remedies []views.Remedy) {
	if len(remedies) > 0 {
		fmt.Fprint(out, "\n### What to change\n")
	}
	for _, remedy := range remedies {
		fmt.Fprintf(out, "\n**%s**\n\n", escape(remedy.Workload))
		for _, step := range remedy.Steps {
			fmt.Fprintf(out, "- %s\n", escape(words.Join(": ", step.Rule, step.Message)))
			for _, fact := range step.Facts {
				fmt.Fprintf(out, "  - %s\n", escape(fact))
			}
			// It is one line that starts with kubectl, so nothing in it can end the block.
			if step.Command != "" {
				fmt.Fprintf(out, "\n  ```sh\n  %s\n  ```\n\n", views.Clean(step.Command))
			}
		}
	}
}
