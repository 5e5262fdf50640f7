package views

import (
	"cmp"
	"encoding/json"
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

type attemptItem struct {
	identity
	// TemplateOf is the workload, for a Pod that kytop made from its template.
	TemplateOf string          `json:"templateOf"`
	Operation  string          `json:"operation"`
	Outcome    string          `json:"outcome"`
	By         string          `json:"by"`
	Message    string          `json:"message"`
	Denials    json.RawMessage `json:"denials"`
	Warnings   []string        `json:"warnings"`
	Mutations  json.RawMessage `json:"mutations"`
	// Unjudged are the rules in Audit of which kytop cannot tell whether the object violates them.
	Violations []triedRuleItem `json:"violations"`
	Unjudged   []triedRuleItem `json:"unjudged"`
}

type triedRuleItem struct {
	Policy  string           `json:"policy"`
	Rule    string           `json:"rule"`
	Mode    policy.Mode      `json:"mode"`
	Message string           `json:"message"`
	Reason  string           `json:"reason"`
	Fields  []unstable.Field `json:"fields"`
}

func triedRules(violations []unstable.Violation) []triedRuleItem {
	items := []triedRuleItem{}
	for _, each := range violations {
		items = append(items, triedRuleItem{
			Policy: each.Policy, Rule: each.Rule, Mode: each.Mode, Message: each.Message, Reason: each.Reason, Fields: list(each.Fields),
		})
	}
	return items
}

func attemptSpan(a kube.Attempt) Span {
	role := theme.Warn
	switch a.Outcome() {
	case kube.Admitted:
		role = theme.Good
	case kube.Denied:
		role = theme.Bad
	}
	return Span{string(a.Outcome()), role}
}

func attemptName(a kube.Attempt) string {
	if a.TemplateOf.Name != "" {
		return "a Pod of " + a.TemplateOf.String()
	}
	return a.Object.String()
}

// attemptReason is the first reason for a refusal, for a table.
func attemptReason(a kube.Attempt) string {
	if len(a.Denials) == 0 {
		return a.Message
	}
	return words.Join(": ", a.Denials[0].Policy, a.Denials[0].Message)
}

// Trial lists what the cluster said to each dry run.
func Trial(in Input, trial kube.Trial) *Sheet {
	type row = kube.Attempt
	sheet := table[row, attemptItem]{
		columns: []column[row]{
			{Column{Title: "OUTCOME"}, attemptSpan},
			{Column{Title: "OPERATION"}, func(a row) Span { return plain(a.Operation) }},
			{Column{Title: "OBJECT"}, func(a row) Span { return plain(attemptName(a)) }},
			{Column{Title: "WARNINGS"}, func(a row) Span { return number(len(a.Warnings)) }},
			{Column{Title: "MUTATIONS"}, func(a row) Span { return number(len(a.Mutations)) }},
			{Column{Title: "VIOLATIONS"}, func(a row) Span { return number(len(a.Violations)) }},
			{Column{Title: "BY"}, func(a row) Span { return plain(string(a.By)) }},
			{Column{Title: "REASON"}, func(a row) Span { return plain(attemptReason(a)) }},
		},
		item: func(a row) *attemptItem {
			return &attemptItem{
				identity: identify(a.Object), TemplateOf: words.Join("/", a.TemplateOf.Kind, a.TemplateOf.Name), Operation: a.Operation,
				Outcome: string(a.Outcome()), By: string(a.By), Message: attemptReason(a),
				Denials: plan.Value(list(a.Denials)), Warnings: list(a.Warnings), Mutations: plan.Value(list(a.Mutations)),
				Violations: triedRules(a.Violations), Unjudged: triedRules(a.Unjudged),
			}
		},
		detail: attemptLines,
	}.show(in, trial.Attempts)
	counts, violating := map[string]int{}, 0
	for _, attempt := range trial.Attempts {
		counts[string(attempt.Outcome())]++
		if attempt.Outcome() == kube.Admitted && len(attempt.Violations) > 0 {
			violating++
		}
		problem := kube.Problem{Source: attempt.Object.GroupResource(), Reason: attempt.Message, State: sourceFailed}
		if attempt.Unanswered() && in.Printed && !slices.Contains(sheet.Problems, problem) {
			sheet.Problems = append(sheet.Problems, problem)
		}
	}
	sheet.Title, sheet.Detailed, sheet.Caveats = "Dry run", true, trial.Caveats
	sheet.Headline = fmt.Sprintf("Dry run on %s: %d admitted, %d denied, %s", in.Cluster.Context,
		counts[string(kube.Admitted)], counts[string(kube.Denied)], words.Count(counts[string(kube.Errored)], "error"))
	if unknown := counts[kube.Unknown]; unknown > 0 {
		sheet.Headline += fmt.Sprintf(", %d unknown", unknown)
	}
	sheet.Headline += "."
	if violating > 0 {
		sheet.Headline += fmt.Sprintf(" %d would be stored with violations.", violating)
	}
	if !trial.Doubtful {
		sheet.Headline += " Nothing was changed."
	}
	return sheet
}

func attemptLines(a kube.Attempt) []Line {
	outcome, indent := attemptSpan(a), plain(strings.Repeat(" ", 10))
	lines := []Line{{{fmt.Sprintf("%-10s", outcome.Text), outcome.Role}, {a.Operation + " " + attemptName(a), theme.Strong}}}
	if a.Message != "" {
		lines = append(lines, Line{indent, warn(words.Join(": ", a.By.Name(), a.Message))})
	}
	for _, denial := range a.Denials {
		who := words.Join(", rule ", words.Join(": ", "by "+a.By.Name(), denial.Policy), denial.Rule)
		lines = append(lines, Line{indent, bad(who)}, Line{indent, plain("  "), plain(denial.Message)})
	}
	lines = append(lines, violationLines(indent, a)...)
	for _, warning := range a.Warnings {
		lines = append(lines, Line{indent, warn("warning: " + warning)})
	}
	for i, mutation := range a.Mutations {
		if i == 0 || mutation.Policy != a.Mutations[i-1].Policy {
			lines = append(lines, Line{indent, muted(mutatedBy(mutation.Policy))})
		}
		if mutation.Before != nil {
			lines = append(lines, Line{indent, bad("- "), bad(fieldText(mutation.Path, mutation.Before))})
		}
		if mutation.After != nil {
			lines = append(lines, Line{indent, good("+ "), good(fieldText(mutation.Path, mutation.After))})
		}
	}
	return lines
}

func mutatedBy(policy string) string {
	if policy == kube.Unknown {
		return "mutated, and by which policy or webhook is unknown:"
	}
	return "mutated by " + policy + ":"
}

func violationLines(indent Span, a kube.Attempt) (lines []Line) {
	deeper := plain(indent.Text + "  ")
	for _, each := range a.Violations {
		if !each.Denies {
			lines = append(lines, Line{indent, warn("violates " + words.Join(", rule ", each.Policy, each.Rule)), muted(inMode(each.Mode))})
			if text := words.Join(" ", each.Message, sentence(each.Reason)); text != "" {
				lines = append(lines, Line{deeper, plain(text)})
			}
		}
		lines = append(lines, fieldLines(deeper, each.Fields)...)
	}
	for _, each := range a.Unjudged {
		name := cmp.Or(words.Join(", rule ", each.Policy, each.Rule), "a policy in Audit")
		lines = append(lines, Line{indent, muted("whether it violates " + name + " is unknown: " + each.Reason)})
	}
	return lines
}

func inMode(mode policy.Mode) string {
	if mode == policy.Enforce {
		return " (Enforce lets this request through)"
	}
	return " (" + string(mode) + ")"
}

// fieldText puts a map or a list on the lines below its path.
func fieldText(path string, value json.RawMessage) string {
	text := strings.TrimSpace(plan.YAML(value))
	if value[0] == '{' || value[0] == '[' {
		return path + ":\n  " + strings.ReplaceAll(text, "\n", "\n  ")
	}
	return path + ": " + text
}
