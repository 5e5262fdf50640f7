package views

import (
	"cmp"
	"encoding/json"
	"slices"
	"strings"

	"github.com/kytop/kytop/kube"
	"github.com/kytop/kytop/kube/admission"
	"github.com/kytop/kytop/kube/plan"
	"github.com/kytop/kytop/kube/words"
	"github.com/kytop/kytop/theme"
)

var exclusions = &Pane{
	Name: "exclusions", Help: "which namespaces Kyverno judges, and why not", Numbered: true,
	Needs: kube.Exclusions, Uses: kube.Policies,
	build: buildExclusions, still: true,
	legend: []meaning{
		{of: "never sent", is: "Status skipped: the webhooks' selectors leave the namespace out."},
		{of: "let through", is: "Status filtered: Kyverno gets its requests, and resourceFilters admit them."},
		{of: "partly judged", is: "Status partial: only some webhooks or kinds are left out."},
		{of: "IN AN OUTAGE", is: "A request that is sent to Kyverno fails while that is down, even if it would be let through."},
		{of: "SCANNED", is: "Whether background scans still report on it."},
	},
}

type exclusionItem struct {
	APIVersion      string           `json:"apiVersion"`
	Namespace       string           `json:"namespace"`
	Status          admission.Status `json:"status"`
	Reasons         []string         `json:"reasons"`
	BlockedInOutage *bool            `json:"blockedInOutage"`
	Scanned         bool             `json:"scanned"`
	ExcludedBy      []string         `json:"excludedByPolicies"`
	NativePolicies  []string         `json:"nativePolicies"`
	Drift           string           `json:"drift"`
}

var statusOrder = []admission.Status{admission.Unknown, admission.Partial, admission.Filtered, admission.Skipped, admission.Judged}

var statusMeanings = map[admission.Status]string{
	admission.Skipped:  "never sent to Kyverno, so an outage does not touch it",
	admission.Filtered: "sent to Kyverno and waved through, so it needs Kyverno to be up",
	admission.Partial:  "some of its requests are judged and some are not",
	admission.Judged:   "sent to Kyverno and judged",
	admission.Unknown:  "cannot be told",
}

// treatments say in a word or two what becomes of a namespace's requests.
var treatments = map[admission.Status]string{
	admission.Skipped:  "never sent",
	admission.Filtered: "let through",
	admission.Partial:  "partly judged",
	admission.Judged:   "judged",
	admission.Unknown:  "unknown",
}

func treatmentSpan(in Input, e admission.Exclusion) Span {
	return Span{treatments[e.Status], statusSpan(in, e).Role}
}

func exclusionTable(in Input) table[admission.Exclusion, exclusionItem] {
	return table[admission.Exclusion, exclusionItem]{
		fields: []field[admission.Exclusion]{
			{name: "ns", whole: true, value: func(e admission.Exclusion) string { return e.Namespace.Name }},
			{name: "status", whole: true, value: func(e admission.Exclusion) string { return string(e.Status) }},
			{name: "reason", prose: true, value: func(e admission.Exclusion) string { return strings.Join(e.Reasons, " ") }},
		},
		id:      func(e admission.Exclusion) uint64 { return idOf(e.Namespace.UID) },
		item:    func(e admission.Exclusion) *exclusionItem { return describeExclusion(in, e) },
		detail:  func(e admission.Exclusion) []Line { return exclusionDetail(in, e) },
		target:  func(e admission.Exclusion) Target { return Target{Object: e.Namespace.Ref} },
		caption: func(e admission.Exclusion) string { return statusMeanings[e.Status] },
	}
}

// exclusionRows puts platform namespaces that are judged first, and then those that Kyverno leaves alone.
func exclusionRows(in Input) ([]admission.Exclusion, Line) {
	rows := slices.DeleteFunc(slices.Clone(in.Exclusions), func(e admission.Exclusion) bool {
		return in.Namespace != "" && e.Namespace.Name != in.Namespace
	})
	rank := func(e admission.Exclusion) int {
		if exposed(in, e) {
			return -1
		}
		return slices.Index(statusOrder, e.Status)
	}
	slices.SortStableFunc(rows, func(a, b admission.Exclusion) int { return rank(a) - rank(b) })
	counts := map[admission.Status]int{}
	for _, row := range rows {
		counts[row.Status]++
	}
	var summary []Span
	for _, status := range statusOrder {
		summary = append(summary, counted(counts[status], treatments[status], theme.Muted))
	}
	return rows, Dotted(summary...)
}

func exposed(in Input, e admission.Exclusion) bool {
	return e.Status == admission.Judged && len(in.Webhooks) > 0 && in.Platform(e.Namespace)
}

func statusSpan(in Input, e admission.Exclusion) Span {
	if exposed(in, e) {
		return warn("judged")
	}
	roles := map[admission.Status]theme.Role{admission.Skipped: theme.Muted, admission.Filtered: theme.Info, admission.Judged: theme.Good}
	return Span{string(e.Status), cmp.Or(roles[e.Status], theme.Warn)}
}

func describeExclusion(in Input, e admission.Exclusion) *exclusionItem {
	item := &exclusionItem{
		APIVersion: "v1", Namespace: e.Namespace.Name, Status: e.Status, Reasons: list(e.Reasons), Drift: e.Drift,
		ExcludedBy: []string{}, NativePolicies: []string{},
	}
	if e.Status != admission.Unknown {
		item.BlockedInOutage = &e.BlockedInOutage
	}
	// Scans ignore the webhooks' selectors, and by default the filters too.
	reports := in.Install.Controller(admission.Reports)
	item.Scanned = reports != nil && (reports.Enabled("skipResourceFilters", true) ||
		!in.Config.Filters(plan.Ref{APIVersion: "v1", Kind: "Pod", Namespace: e.Namespace.Name}))
	for _, p := range in.Policies {
		switch place := in.Place(e.Namespace.Name); {
		case p.Namespace != "" && p.Namespace != place.Name:
		case p.Excludes(place):
			item.ExcludedBy = append(item.ExcludedBy, p.Key())
		case p.Native && (e.Status == admission.Skipped || e.Status == admission.Filtered):
			item.NativePolicies = append(item.NativePolicies, p.Key())
		}
	}
	return item
}

func exclusionWhy(in Input, e admission.Exclusion) Span {
	item := describeExclusion(in, e)
	why := muted("")
	parts := item.Reasons
	if exposed(in, e) {
		parts, why.Role = append(parts, "a platform namespace: it should be skipped"), theme.Warn
	}
	if item.Drift != "" {
		parts, why.Role = append([]string{"drift: " + item.Drift}, parts...), theme.Warn
	}
	if len(item.NativePolicies) > 0 {
		parts = append(parts, "still judged natively by "+words.List(item.NativePolicies, 2))
	}
	if len(item.ExcludedBy) > 0 {
		parts = append(parts, "excluded by policy "+words.List(item.ExcludedBy, 2))
	}
	why.Text = strings.Join(parts, "; ")
	return why
}

func outageSpan(e admission.Exclusion) Span {
	switch {
	case e.Status == admission.Unknown:
		return warn("unknown")
	case e.BlockedInOutage:
		return plain("writes fail")
	}
	return good("writes work")
}

func buildExclusions(in Input) *Sheet {
	t := exclusionTable(in)
	t.columns = []column[admission.Exclusion]{
		{Column{Title: "NAMESPACE", Least: 18}, func(e admission.Exclusion) Span { return plain(e.Namespace.Name) }},
		{Column{Title: "REQUESTS ARE"}, func(e admission.Exclusion) Span { return treatmentSpan(in, e) }},
		{Column{Title: "IN AN OUTAGE"}, outageSpan},
		{Column{Title: "SCANNED", Wide: true, Spare: 1}, func(e admission.Exclusion) Span {
			return muted(yesNo(describeExclusion(in, e).Scanned))
		}},
		{Column{Title: "WHY", Least: 28, Prose: true}, func(e admission.Exclusion) Span { return exclusionWhy(in, e) }},
	}
	// A printed table has the status as JSON and filters spell it.
	if in.Printed {
		t.columns[1] = column[admission.Exclusion]{Column{Title: "STATUS"}, func(e admission.Exclusion) Span { return statusSpan(in, e) }}
	}
	rows, summary := exclusionRows(in)
	sheet := t.sheet(in, rows)
	config := in.Config
	_, ignored := config.Selector(in.Version())
	sheet.Summary, sheet.Empty = summary, "There is no such namespace."
	sheet.Notes = facts(
		fact("Warning", warn(ignored)),
		fact("Warning", warn(config.IgnoredEntries(in.Version()))),
		fact("Exempt kinds", plain(strings.Join(config.Kinds(), ", "))),
		fact("Exempt users", plain(strings.Join(config.Users, ", "))),
		fact("Exempt groups", plain(strings.Join(config.Groups, ", "))),
		fact("Exempt roles", plain(strings.Join(slices.Concat(config.Roles, config.ClusterRoles), ", "))),
		fact("Never exempt", plain(judgedAnyway(config))),
	)
	sheet.Extra = map[string]json.RawMessage{
		"excludedKinds":        plan.Value(list(config.Kinds())),
		"excludedUsers":        plan.Value(list(config.Users)),
		"excludedGroups":       plan.Value(list(config.Groups)),
		"excludedRoles":        plan.Value(list(config.Roles)),
		"excludedClusterRoles": plan.Value(list(config.ClusterRoles)),
		"judgedAnyway":         plan.Value(list(config.Judged)),
	}
	return sheet
}

func judgedAnyway(config *admission.Config) string {
	if len(config.Judged) == 0 {
		return ""
	}
	return strings.Join(config.Judged, ", ") + " (judged even if its name, group or role is exempt)"
}

func exclusionDetail(in Input, e admission.Exclusion) []Line {
	item := describeExclusion(in, e)
	return facts(
		fact("Namespace", plain(item.Namespace)),
		fact("Status", Span{string(e.Status) + ": " + statusMeanings[e.Status], statusSpan(in, e).Role}),
		fact("Why", plain(strings.Join(item.Reasons, "\n"))),
		fact("In an outage", outageSpan(e)),
		fact("Scanned", plain(yesNo(item.Scanned))),
		fact("Drift", warn(item.Drift)),
		fact("Native", plain(strings.Join(item.NativePolicies, ", "))),
		fact("Excluded by", plain(strings.Join(item.ExcludedBy, ", "))),
	)
}
