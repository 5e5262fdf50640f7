package views

import (
	"cmp"
	"iter"
	"slices"
	"strings"

	"github.com/kytop/kytop/kube"
	"github.com/kytop/kytop/kube/report"
	"github.com/kytop/kytop/kube/unstable"
	"github.com/kytop/kytop/kube/words"
	"github.com/kytop/kytop/theme"
)

var violations = &Pane{
	Name: "violations", Help: "what violates policy, worst first", Numbered: true,
	Needs: kube.Reports, Uses: kube.Owners | kube.Policies | kube.Exclusions,
	Groupings: Groupings(),
	build:     buildViolations, still: true,
	legend: []meaning{
		{of: "A row", is: "One workload that breaks one rule. Its Pods' results are rolled up."},
		{of: "MODE", is: "The rule's mode in that namespace."},
		{of: "PASS", is: "The share of a group's results that pass, whatever the filter."},
		{of: "never refused", is: "Admission does not apply the policy to it, even in Enforce."},
		{of: "not mutated yet", is: "A mutating policy would change it. That is no violation."},
		{of: "Filters", is: "note:never finds a note, and label:team=shop a label of the workload or else of its Namespace."},
		{of: "new", is: "It appeared after kytop started."},
		{of: "stale", is: "A scan should have refreshed it, so it may no longer hold."},
		{of: "old", is: "It is on a revision with no replicas."},
	},
}

var violationsCard = card(violations, buildViolationsCard)

func buildViolations(in Input) *Sheet {
	kept, since := keepViolations(in), compareExport(in)
	var sheet *Sheet
	if in.By != "" {
		sheet = groupTable(in, kept.groups).show(in, kept.groups)
		sheet.Severity = func(row int) string { return kept.groups[row].severity }
		sheet.Title = "Violations by " + in.By
		if sheet.Len == 0 {
			sheet.Total = kept.total
		}
	} else {
		sheet = findingTable(in, since).show(in, kept.rows)
		sheet.Severity = func(row int) string { return severityOf(kept.rows[row].Check) }
		sheet.Total = kept.total
		if in.Raw {
			sheet.Title = "Raw results"
		}
	}
	if in.Within != "" {
		sheet.Title = cmp.Or(sheet.Title, "Violations") + " › " + in.Drilled()
	}
	finishViolations(in, sheet, kept)
	sheet.Counted = gatedViolations(in, kept.rows, since)
	if since != nil && kept.err == nil {
		since.addComparison(in, sheet, kept)
	}
	if in.Diagnoser != nil {
		sheet.addRemedies(*in.Diagnoser)
	}
	if len(kept.shadows) > 0 && in.Within == "" {
		sheet.Notes = append(sheet.Notes, Text(theme.Muted, "The results of "+words.Count(len(kept.shadows), "shadow")+" are left out: kytop policy compare shows them."))
	}
	if count := len(denialsIn(in)); count > 0 && !in.Printed {
		sheet.Notes = append(sheet.Notes, Text(theme.Muted, words.Count(count, "blocked request")+" left no report: see :denials"))
	}
	if !in.Raw || since != nil || in.NeedsLabels() {
		sheet.Problems = in.Problems(kube.Owners, in.Namespace)
	}
	if in.NeedsLabels() {
		sheet.Problems = append(sheet.Problems, unstable.LabelProblems(in.Snapshot, in.Namespace)...)
	}
	return sheet
}

// gatedViolations leaves out old revisions, which run nothing, and whatever an earlier export has.
func gatedViolations(in Input, rows []finding, since *comparedExport) iter.Seq[string] {
	return func(yield func(string) bool) {
		for _, f := range rows {
			if !f.Old && since.changeOf(in, f) != unstable.StillFails && !yield(severityOf(f.Check)) {
				return
			}
		}
	}
}

func finishViolations(in Input, sheet *Sheet, kept *keptViolations) {
	counts := kept.counts
	sheet.kept.violations = kept
	sheet.Err = kept.err
	sheet.Caveats = in.ReportCaveats(in.Now)
	var fixed, trend Span
	if len(in.Trend) > 0 && in.Live(kube.Reports) && in.whole() && in.Filter == "" {
		fixed = counted(in.Reports.Fixed, "fixed", theme.Good)
		if low, high := slices.Min(in.Trend), slices.Max(in.Trend); low != high {
			trend = Span{trendline(in.Trend, low), theme.Info}
		}
	}
	var old Span
	if counts.old > 0 {
		old = muted(words.Count(counts.old, "old revision"))
	}
	live := bad(words.Count(counts.workloads, "failing workload"))
	switch {
	case counts.workloads == 0 && counts.stale > 0:
		live = warn("failing workloads unknown")
	case counts.workloads == 0:
		live.Role = theme.Good
	}
	// Results are counted only where they are the rows.
	var results report.Tally
	if in.Raw {
		results = counts.Tally
	}
	sheet.Summary = Dotted(
		live, counted(results.Fail, "fail", theme.Bad), counted(results.Warn, "warn", theme.Warn), counted(results.Error, "error", theme.Bad),
		counted(counts.unmutated, "not mutated yet", theme.Muted), counted(counts.fresh, "new", theme.Match), fixed, old,
		counted(counts.stale, "stale", theme.Warn), trend)
	switch {
	case !in.Served(kube.Reports):
		sheet.Empty, sheet.Summary = "No report API is installed, so violations are unknown.", nil
	case counts.old > 0 && in.Printed:
		sheet.Empty = "No live workload is failing. Old revisions are set aside: kytop get violations lists them, without --by or --per-workload."
	case counts.old > 0:
		sheet.Empty = "No live workload is failing. Old revisions are set aside: press r to see them."
	case len(sheet.Caveats) > 0:
		sheet.Empty = "No violations are reported, which does not prove that there are none."
	default:
		sheet.Empty = "Clean: no violations."
	}
}

// trendline squeezes the whole trend into a few cells, measured from its lowest point.
func trendline(trend []int, low int) string {
	const cells = 12
	points := make([]int, min(len(trend), cells))
	for i := range points {
		points[i] = trend[(i+1)*len(trend)/len(points)-1] - low
	}
	return sparkline(points, 0, cells)
}

func buildViolationsCard(in Input) *Sheet {
	in.By = "policy"
	kept := keepViolations(in)
	t := groupTable(in, kept.groups)
	for i, c := range t.columns {
		if unit := strings.ToLower(c.Title); c.Right {
			t.columns[i].cell = func(g *group) Span {
				cell := c.cell(g)
				if cell.Text == "1" {
					return Span{"1 " + strings.TrimSuffix(unit, "s") + " ", cell.Role}
				}
				return Span{cell.Text + " " + unit, cell.Role}
			}
		}
	}
	sheet := t.show(in, kept.groups)
	finishViolations(in, sheet, kept)
	if stopped := in.ReportingStopped(in.Now); stopped != "" && in.Served(kube.Reports) {
		sheet.Notes = []Line{Text(theme.Warn, "! "+stopped)}
	}
	return sheet
}
