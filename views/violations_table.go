package views

import (
	"cmp"
	"fmt"
	"slices"
	"strings"
	"time"

	"github.com/kytop/kytop/kube/policy"
	"github.com/kytop/kytop/kube/unstable"
	"github.com/kytop/kytop/kube/words"
	"github.com/kytop/kytop/theme"
)

type violationItem struct {
	Severity string `json:"severity"`
	Result   string `json:"result"`
	Policy   string `json:"policy"`
	Rule     string `json:"rule"`
	identity
	Message     string     `json:"message"`
	Source      string     `json:"source"`
	Category    string     `json:"category"`
	Timestamp   *time.Time `json:"timestamp"`
	Workload    string     `json:"workload"`
	Results     int        `json:"results"`
	OldRevision bool       `json:"oldRevision"`
	Stale       bool       `json:"stale"`
	NotJudged   bool       `json:"notJudged"`
	// Change is there only in a comparison with an export.
	Change unstable.Shift `json:"change,omitempty"`
}

// modeOf is the mode of a finding's rule in its namespace, or empty if its policy is not known.
func modeOf(in Input, f finding) policy.Mode {
	p := in.PolicyOf(f.Check)
	if p == nil {
		return ""
	}
	if rule, found := p.Rule(f.Authored); found {
		return p.RuleModeIn(rule, in.Place(f.Subject.Namespace))
	}
	return p.ModeIn(in.Place(f.Subject.Namespace))
}

func findingMode(in Input, f finding) Span {
	if p := in.PolicyOf(f.Check); p != nil && p.Mode() == policy.None {
		return modeOrJob(p)
	}
	return modeSpan(modeOf(in, f))
}

// unmutated reports whether a result is a scan's "mutation is not applied", which is all that a mutating kind fails with.
func unmutated(f finding) bool {
	return f.Outcome == "fail" && (f.Source == "KyvernoMutatingPolicy" || f.Source == "MutatingAdmissionPolicy")
}

func findingTable(in Input, since *comparedExport) table[finding, violationItem] {
	stale := in.Staleness(in.Now).Of
	describe := func(f finding) *violationItem {
		item := &violationItem{
			Severity: f.Severity, Result: f.Outcome, Policy: f.Policy, Rule: ruleOf(in, f), identity: identify(*shown(in, f)),
			Message: f.Message, Source: f.Source, Category: f.Category, Workload: f.Workload.Kind + "/" + f.Workload.Name,
			Results: len(members(in, f)), OldRevision: f.Old, Stale: stale(f.Result), NotJudged: neverRefused(in, f),
			Change: since.changeOf(in, f),
		}
		if f.At != 0 {
			item.Timestamp = stamp(time.Unix(min(max(f.At, 1), lastSecond), 0))
		}
		return item
	}
	t := table[finding, violationItem]{
		columns: []column[finding]{
			{Column{Title: "SEVERITY"}, func(f finding) Span { return severitySpan(f.Severity) }},
			{Column{Title: "RESULT", Spare: 4}, func(f finding) Span { return muted(f.Outcome) }},
			{Column{Title: "KIND", Least: 10, Spare: 1}, func(f finding) Span { return muted(shown(in, f).Kind) }},
			{Column{Title: "OBJECT", Least: 26}, func(f finding) Span { return plain(shown(in, f).Key()) }},
			{Column{Title: "POLICY", Least: 16}, func(f finding) Span { return plain(f.Policy) }},
			{Column{Title: "RULE", Least: 12, Spare: 3}, func(f finding) Span { return muted(ruleOf(in, f)) }},
			{Column{Title: "MODE", Spare: 5}, func(f finding) Span { return findingMode(in, f) }},
			{Column{Title: "NOTE"}, func(f finding) Span { return findingNotes(in, f, stale(f.Result)) }},
			{Column{Title: "SOURCE", Wide: true, Spare: 7}, func(f finding) Span { return muted(f.Source) }},
			{Column{Title: "MESSAGE", Wide: true, Least: 24, Prose: true, Spare: 6}, func(f finding) Span {
				return muted(strings.TrimPrefix(f.Message, "validation error: "))
			}},
		},
		fields: violationFields(in),
		id: func(f finding) uint64 {
			if in.Raw {
				return f.ID
			}
			return f.FaultID
		},
		item: describe,
		caption: func(f finding) string {
			return shown(in, f).Name + ": " + strings.TrimPrefix(f.Message, "validation error: ")
		},
		detail: func(f finding) []Line { return findingDetail(in, f, describe(f)) },
		target: func(f finding) Target {
			return Target{
				Object:  *f.Subject,
				Finding: f,
				Policy:  in.PolicyOf(f.Check),
				Copy:    fmt.Sprintf("%s violates %s: %s", shown(in, f), f.Policy, f.Message),
			}
		},
	}
	if since != nil {
		change := column[finding]{Column{Title: "CHANGE"}, func(f finding) Span { return plain(string(since.changeOf(in, f))) }}
		t.columns = slices.Insert(t.columns, 0, change)
	}
	return t
}

// lastSecond is the end of the year 9999, past which JSON has no times.
const lastSecond = 253402300799

func findingDetail(in Input, f finding, item *violationItem) []Line {
	p := cmp.Or(in.PolicyOf(f.Check), &policy.Policy{})
	var mode, seen, unjudged, old string
	mode = string(modeOf(in, f))
	if mode != "" && f.Subject.Namespace != "" {
		mode += " in " + f.Subject.Namespace
	}
	if item.Timestamp != nil {
		seen = words.Span(in.Now.Sub(*item.Timestamp)) + " ago"
		if item.Stale {
			seen += ": stale, since scans should have refreshed it. It may no longer be true."
		}
	}
	if item.NotJudged {
		unjudged = "admission does not apply this policy to it, so Enforce would not refuse it"
	}
	var mutation string
	if unmutated(f) {
		mutation = "the policy would change this object, and does so when it is next admitted. Nothing refuses it."
	}
	if f.Old {
		old = "a ReplicaSet with no replicas: it runs nothing"
	}
	var objects []string
	for _, member := range members(in, f) {
		objects = append(objects, member.Subject.Kind+" "+member.Subject.Name)
	}
	lines := facts(
		fact(item.Kind, Span{shown(in, f).Key(), theme.Strong}),
		fact("Result", Span{words.Join(", ", f.Outcome, f.Severity), severitySpan(f.Severity).Role}),
		fact("Message", plain(f.Message)),
		fact("Policy", plain(words.Join(": ", f.Policy, p.Title))),
		fact("Description", plain(strings.TrimSpace(p.Description))),
		fact("Mode", Span{mode, modeRoles[modeOf(in, f)]}),
		fact("No violation", plain(mutation)),
		fact("Never refused", warn(unjudged)),
		fact("Old revision", plain(old)),
		fact("Reported", plain(seen)),
		fact("Source", plain(words.Join(", ", f.Source, f.Category))),
		fact("Results on", plain(words.List(objects, 12))),
	)
	if rule := p.RuleText(f.Authored, f.Validation); rule != "" {
		lines = slices.Concat(lines, heading(strings.TrimSpace("Rule "+f.Authored)), YAML(rule))
	}
	return lines
}
