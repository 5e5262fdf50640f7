package cmd

import (
	"cmp"
	"errors"
	"fmt"
	"strings"

	"github.com/kytop/kytop/kube"
	"github.com/kytop/kytop/kube/unstable"
	"github.com/kytop/kytop/kube/words"
	"github.com/kytop/kytop/views"
)

// inPlace is policy convert --write.
func (c *converting) inPlace(dryRun bool) error {
	if c.readOnly && !dryRun {
		return errors.New("read-only (--readonly): only --dry-run is possible")
	}
	result, err := unstable.RewriteFiles(c.paths, c.version)
	if err != nil {
		return fmt.Errorf("%w; nothing was changed", err)
	}
	if !dryRun {
		if err := c.ending.insist(); err != nil {
			return err
		}
		if err := unstable.Store(result); err != nil {
			return err
		}
	}
	in := views.Input{Snapshot: &kube.Snapshot{}, Printed: true}
	sheet := views.Rewriting(in, result)
	if c.listing.format == "yaml" {
		c.printChanges(result, dryRun)
		err = c.printRemarks(result.Converted, sheet)
	} else {
		err = c.print(sheet, in, &c.listing)
	}
	for _, task := range result.Tasks {
		c.printNote("to do: " + task.String())
	}
	c.printNote(summaryOf(result, dryRun))
	return cmp.Or(err, findingsUnless(result.Exact() && len(result.Tasks) == 0))
}

func (c *converting) printChanges(result unstable.Rewritten, dryRun bool) {
	for _, change := range result.Changes {
		if !dryRun {
			c.printData(change.After.Path)
			continue
		}
		for line := range strings.Lines(change.Diff()) {
			fmt.Fprintln(c.stdout, views.Clean(strings.TrimSuffix(line, "\n")))
		}
	}
}

func summaryOf(result unstable.Rewritten, dryRun bool) string {
	counts := []string{words.Count(result.Rewritten, "policy") + " converted"}
	if result.Prepared > 0 {
		counts = append(counts, fmt.Sprintf("%d prepared for a second commit", result.Prepared))
	}
	counts = append(counts, fmt.Sprintf("%d left unchanged", result.Kept), words.Count(len(result.Tasks), "thing")+" to do")
	files := words.Count(len(result.Changes), "file")
	if dryRun {
		return fmt.Sprintf("Would rewrite %s: %s. Nothing was changed.", files, strings.Join(counts, ", "))
	}
	return fmt.Sprintf("Rewrote %s: %s.", files, strings.Join(counts, ", "))
}
