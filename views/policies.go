package views

import (
	"cmp"
	"fmt"
	"slices"
	"strings"

	"github.com/kytop/kytop/kube"
	"github.com/kytop/kytop/kube/plan"
	"github.com/kytop/kytop/kube/policy"
	"github.com/kytop/kytop/kube/unstable"
	"github.com/kytop/kytop/kube/words"
	"github.com/kytop/kytop/theme"
)

var policies = &Pane{
	Name: "policies", Help: "each admission policy, with the mode that is in force", Numbered: true,
	Needs: kube.Policies, Uses: kube.Reports | kube.Owners | kube.Exclusions | kube.Denials,
	build: buildPolicies, still: true,
	legend: []meaning{
		{of: "MODE", is: "Enforce refuses what violates the policy. Audit only reports it."},
		{of: "Mixed", is: "Its rules differ. Uncertain means that kytop cannot tell."},
		{of: "mutates", is: "It changes or generates objects, so it has no mode."},
		{of: "(inert)", is: "Admission never calls it. The note says why."},
		{of: "(bypassed)", is: "Requests that it is about get past it. The note says why."},
		{of: "ON FAIL", is: "While Kyverno is down, Fail refuses requests and Ignore admits them."},
		{of: "FAILING", is: "The workloads that violate it. That is unknown if no report covers the policy."},
	},
}

type policyItem struct {
	identity
	Mode          policy.Mode `json:"mode"`
	Summary       string      `json:"summary"`
	Inert         string      `json:"inert"`
	Bypassed      string      `json:"bypassed"`
	Native        bool        `json:"native"`
	Ready         *bool       `json:"ready"`
	FailurePolicy string      `json:"failurePolicy"`
	Background    bool        `json:"background"`
	Violations    *int        `json:"violations"`
	Workloads     *int        `json:"workloads"`
	ManagedBy     string      `json:"managedBy"`
	Notes         []string    `json:"notes"`
	// Defects are those of the notes that say why the policy cannot work as written.
	Defects []string `json:"defects"`
	// comparison is set for an old policy that has a shadow.
	comparison *kube.Comparison
}

func describePolicy(in Input, p *policy.Policy, kept *keptPolicies) *policyItem {
	item := &policyItem{
		identity: identify(p.Ref), Mode: p.Mode(), Summary: p.Summary(), Inert: in.Inert(p), Native: p.Native,
		FailurePolicy: in.FailurePolicy(p), Background: p.Background, ManagedBy: p.Manager,
	}
	var elsewhere, native string
	qualifier := p.Qualifier()
	if in.EffectiveIn != "" {
		item.Mode, elsewhere = in.ModeIn(p, in.EffectiveIn)
	}
	if p.Native {
		native = "native: holds while Kyverno is down"
	}
	item.Defects = list(unstable.Defects(in.Snapshot, p))
	dangers := hazards(in, p, item.Defects)
	if p.Mode() == policy.None && len(dangers) > 0 {
		// "Only mutates" would read as harmless.
		qualifier = ""
	}
	var shadow string
	if old := in.Shadowed(p); old != nil {
		shadow = "shadow of " + old.String()
	} else if item.comparison = kept.comparisons[p]; item.comparison != nil {
		shadow = "shadow: " + item.comparison.Headline()
	}
	var bypassed string
	// While its webhook blocks every write, nothing gets past it.
	if in.Live(kube.Verdict) && item.Inert == "" && p.Ready != "" && len(in.Blocking(in.Now)) == 0 {
		item.Bypassed = in.Bypassed(p, in.Now)
	}
	if item.Bypassed != "" {
		bypassed = "bypassed: " + item.Bypassed
	}
	notes := slices.Concat([]string{item.Inert, bypassed, elsewhere, shadow}, dangers, []string{qualifier, native}, in.Drift(p))
	item.Notes = slices.Compact(slices.DeleteFunc(notes, func(note string) bool { return note == "" }))
	if p.Ready != "" {
		item.Ready = new(p.Ready == "True")
	}
	// Zero is claimed only for a policy that reports would show violations of.
	if count := in.Tally(p).Violations(); len(in.Problems(kube.Reports, in.Namespace)) == 0 && (count > 0 || in.Tally(p).Results() > 0) {
		item.Violations, item.Workloads = &count, new(kept.failing[p])
	}
	return item
}

// hazards lists what can go wrong with a policy although it is ready and has no mode to warn of it.
func hazards(in Input, p *policy.Policy, defects []string) []string {
	found := slices.Clone(defects)
	if count := in.MutationErrors(p); count > 0 {
		found = append(found, "refuses requests: its mutation errors ("+words.Count(count, "error")+" seen)")
	} else if in.RefusesOnError(p) {
		found = append(found, "refuses a request if its mutation errors")
	}
	return found
}

func readySpan(p *policy.Policy) Span {
	switch p.Ready {
	case "True":
		return muted("yes")
	case "False":
		return bad("no")
	}
	return warn("pending")
}

func policyModeSpan(item *policyItem) Span {
	if item.Inert != "" && item.Mode != policy.None && item.Mode != policy.Audit {
		return warn(string(item.Mode) + " (inert)")
	}
	if item.Bypassed != "" && item.Mode != policy.None {
		return bad(string(item.Mode) + " (bypassed)")
	}
	return modeSpan(item.Mode)
}

func policyNoteSpan(item *policyItem) Span {
	if len(item.Defects) > 0 {
		return warn(strings.Join(item.Notes, "; "))
	}
	return muted(strings.Join(item.Notes, "; "))
}

func buildPolicies(in Input) *Sheet {
	type row = *policy.Policy
	rows := slices.DeleteFunc(slices.Clone(in.Policies), func(p row) bool {
		return in.Namespace != "" && p.Namespace != "" && p.Namespace != in.Namespace
	})
	described, kept := map[row]*policyItem{}, keepPolicies(in)
	modes := map[policy.Mode]int{}
	for _, p := range rows {
		described[p] = describePolicy(in, p, kept)
		modes[described[p].Mode]++
	}
	sheet := table[row, policyItem]{
		columns: []column[row]{
			{Column{Title: "POLICY", Least: 22}, func(p row) Span { return plain(p.Key()) }},
			{Column{Title: "KIND", Least: 16, Spare: 2}, func(p row) Span { return muted(p.Kind) }},
			{Column{Title: "MODE"}, func(p row) Span {
				if in.MutationErrors(p) > 0 && p.Mode() == policy.None && !in.Printed {
					return bad("errors")
				}
				if p.Mode() == policy.None {
					return modeOrJob(p)
				}
				return policyModeSpan(described[p])
			}},
			{Column{Title: "READY"}, readySpan},
			{Column{Title: "ON FAIL", Spare: 1}, func(p row) Span { return muted(described[p].FailurePolicy) }},
			{Column{Title: "FAILING"}, func(p row) Span {
				switch count := described[p].Workloads; {
				case count != nil && *count > 0:
					return plain(words.Count(*count, "workload"))
				case count != nil:
					return muted("none")
				case p.Mode() == policy.None:
					return Span{}
				}
				return muted("unknown")
			}},
			{Column{Title: "MANAGED BY", Wide: true, Spare: 3}, func(p row) Span { return muted(p.Manager) }},
			{Column{Title: "NOTE", Least: 18, Prose: true}, func(p row) Span { return policyNoteSpan(described[p]) }},
		},
		fields: append(objectFields(func(p row) *plan.Ref { return &p.Ref }),
			field[row]{name: "mode", whole: true, value: func(p row) string { return string(described[p].Mode) }}),
		id:      func(p row) uint64 { return idOf(p.UID) },
		item:    func(p row) *policyItem { return described[p] },
		detail:  func(p row) []Line { return policyDetail(in, p, described[p]) },
		target:  func(p row) Target { return Target{Object: p.Ref, Policy: p} },
		caption: func(p row) string { return strings.Join(append([]string{p.Kind}, described[p].Notes...), "; ") },
	}.sheet(in, rows)
	sheet.kept.policies = kept
	for _, mode := range []policy.Mode{policy.Enforce, policy.Mixed, policy.Uncertain, policy.Audit} {
		sheet.Summary = append(sheet.Summary, counted(modes[mode], string(mode), modeRoles[mode]))
	}
	sheet.Summary = Dotted(append(sheet.Summary, counted(modes[policy.None], "mutating or generating", theme.Muted))...)
	if readiness := in.Readiness(); readiness != "" {
		sheet.Notes = []Line{{muted(readiness + ". kytop policy convert rewrites the others in CEL.")}}
	}
	sheet.Empty = "There are no admission policies. Apply one and it appears here."
	if !in.Served(kube.Policies) {
		sheet.Empty = "Kyverno's policy CRDs are not installed."
	}
	if in.EffectiveIn != "" {
		sheet.Problems = in.Problems(kube.Exclusions, in.EffectiveIn)
		if _, found := in.Exclusion(in.EffectiveIn); !found && len(sheet.Problems) == 0 {
			sheet.Caveats = []string{
				fmt.Sprintf("namespace %q does not exist: these are the modes it would have with no labels", in.EffectiveIn),
			}
		}
	}
	return sheet
}

func policyDetail(in Input, p *policy.Policy, item *policyItem) []Line {
	tally := in.Tally(p)
	var results, bypassed string
	if item.Violations != nil {
		results = fmt.Sprintf("%d fail, %d warn, %d error, %d pass, %d excepted",
			tally.Fail, tally.Warn, tally.Error, tally.Pass, tally.Excepted)
	}
	if in.Live(kube.Verdict) {
		bypassed = in.Bypassed(p, in.Now)
	}
	lines := facts(
		fact(p.Kind, Span{p.Key(), theme.Strong}),
		fact("Title", plain(p.Title)),
		fact("Description", plain(strings.TrimSpace(p.Description))),
		fact("Mode", Span{item.Summary, modeRoles[p.Mode()]}),
		fact("Inert", warn(item.Inert)),
		fact("Mind", warn(strings.Join(hazards(in, p, item.Defects), "\n"))),
		fact("Version", warn(strings.Join(in.Drift(p), "\n"))),
		fact("Bypassed", bad(bypassed)),
		fact("In an outage", plain("it "+in.InOutage(p))),
		fact("Ready", Span{words.Join(": ", readySpan(p).Text, p.NotReady), readySpan(p).Role}),
		fact("Severity", plain(p.Severity)),
		fact("Results", plain(cmp.Or(results, "unknown"))),
		fact("Managed by", plain(p.Manager)),
	)
	lines = append(lines, heading("Rules")...)
	for _, rule := range p.Rules {
		var targets []string
		for _, target := range rule.Targets {
			targets = append(targets, target.String())
		}
		lines = append(lines, Line{
			Span{fmt.Sprintf("%-10s", p.RuleMode(rule)), modeRoles[p.RuleMode(rule)]},
			plain(fmt.Sprintf("%s %s: %s", cmp.Or(rule.Name, p.Name), rule.Job, words.List(targets, 8))),
		})
	}
	if item.comparison != nil {
		lines = append(lines, comparisonLines(*item.comparison)...)
	}
	return lines
}

// modeOrJob says what a policy without a mode does instead, such as "mutates".
func modeOrJob(p *policy.Policy) Span {
	if p.Mode() == policy.None && len(p.Rules) > 0 {
		return muted(string(p.Rules[0].Job))
	}
	return modeSpan(p.Mode())
}
