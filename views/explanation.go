package views

import (
	"cmp"
	"encoding/json"
	"fmt"
	"slices"
	"strings"
	"time"

	"github.com/kytop/kytop/kube"
	"github.com/kytop/kytop/kube/plan"
	"github.com/kytop/kytop/kube/policy"
	"github.com/kytop/kytop/kube/unstable"
	"github.com/kytop/kytop/kube/words"
	"github.com/kytop/kytop/theme"
)

type applicabilityItem struct {
	Policy     string      `json:"policy"`
	PolicyKind string      `json:"policyKind"`
	Rule       string      `json:"rule"`
	Applies    string      `json:"applies"`
	Reason     string      `json:"reason"`
	Mode       policy.Mode `json:"mode"`
	Does       policy.Job  `json:"does"`
	Result     string      `json:"result"`
	ResultAt   *time.Time  `json:"resultAt"`
	// Standing is kytop's own judgement of the object as it is now.
	Standing  unstable.Standing `json:"standing"`
	Fields    []unstable.Field  `json:"fields"`
	Remark    string            `json:"remark"`
	Generates []offspringItem   `json:"generates"`
}

type offspringItem struct {
	identity
	Exists string `json:"exists"`
	Reason string `json:"reason"`
}

type makerItem struct {
	Policy      string   `json:"policy"`
	PolicyKind  string   `json:"policyKind"`
	Rule        string   `json:"rule"`
	Trigger     identity `json:"trigger"`
	Synchronize bool     `json:"synchronize"`
}

func offspringOf(a kube.Applicability) (items []offspringItem, phrases []string) {
	for _, each := range a.Offspring {
		items = append(items, offspringItem{identity: identify(each.Object), Exists: each.Exists, Reason: each.Reason})
		phrases = append(phrases, each.String())
	}
	return list(items), phrases
}

var (
	appliesRoles = map[string]theme.Role{kube.Yes: theme.Strong, kube.No: theme.Muted, kube.Unknown: theme.Warn}
	resultRoles  = map[string]theme.Role{"pass": theme.Good, "fail": theme.Bad, "error": theme.Bad, "warn": theme.Warn, "skip": theme.Muted}
)

func ruleMode(a kube.Applicability) Span {
	if a.Mode == policy.None {
		return muted(string(a.Rule.Job))
	}
	return modeSpan(a.Mode)
}

// Explanation lists the rules that reach a request or, with all, every rule.
func Explanation(in Input, answer kube.Explanation, all bool) *Sheet {
	type row = kube.Applicability
	rows := slices.DeleteFunc(slices.Clone(answer.Rules), func(a row) bool { return a.Applies == kube.No && !all })
	sheet := table[row, applicabilityItem]{
		columns: []column[row]{
			{Column{Title: "APPLIES"}, func(a row) Span { return plain(a.Applies) }},
			{Column{Title: "POLICY"}, func(a row) Span { return plain(a.Policy.Key()) }},
			{Column{Title: "KIND", Wide: true}, func(a row) Span { return plain(a.Policy.Kind) }},
			{Column{Title: "RULE"}, func(a row) Span { return orDash(a.Rule.Name) }},
			{Column{Title: "MODE"}, ruleMode},
			{Column{Title: "RESULT"}, func(a row) Span { return orDash(resultOf(a)) }},
			{Column{Title: "REASON"}, func(a row) Span {
				_, offspring := offspringOf(a)
				return plain(words.Join("; ", append(offspring, a.Reason, unstable.FieldSentence(a.Fields, fieldsInACell), a.Remark)...))
			}},
		},
		item: func(a row) *applicabilityItem {
			offspring, _ := offspringOf(a)
			return &applicabilityItem{
				Policy: a.Policy.Key(), PolicyKind: a.Policy.Kind, Rule: a.Rule.Name, Applies: a.Applies, Reason: a.Reason,
				Mode: a.Mode, Does: a.Rule.Job, Result: a.Result, ResultAt: stamp(a.ResultAt),
				Standing: a.Standing, Fields: list(a.Fields), Remark: a.Remark, Generates: offspring,
			}
		},
		detail: func(a row) []Line { return applicabilityLines(in, a) },
	}.show(in, rows)
	sheet.Title, sheet.Headline = "Explain "+answer.Object.String(), explanationHeadline(answer)
	sheet.Caveats, sheet.Problems = slices.Concat(answer.Caveats, unstable.ReleaseCaveats(in.Snapshot)), answer.Problems
	if len(answer.OnlyPods) > 0 {
		sheet.Caveats = append([]string{"its Pods are also reached by " + words.List(answer.OnlyPods, 5)}, sheet.Caveats...)
	}
	sheet.Extra = map[string]json.RawMessage{
		"object":      plan.Value(identify(answer.Object)),
		"operation":   plan.Value(answer.Operation),
		"user":        plan.Value(answer.User),
		"onlyPods":    plan.Value(list(answer.OnlyPods)),
		"generatedBy": plan.Value[*makerItem](nil),
	}
	if m := answer.Maker; m != nil {
		sheet.Headline += " " + m.String()
		sheet.Extra["generatedBy"] = plan.Value(makerItem{
			Policy: m.Policy.Key(), PolicyKind: m.Policy.Kind, Rule: m.Rule, Trigger: identify(m.Trigger), Synchronize: m.Synchronizes,
		})
	}
	return sheet
}

func explanationHeadline(answer kube.Explanation) string {
	counts := map[string]int{}
	for _, rule := range answer.Rules {
		counts[rule.Applies]++
	}
	subject := answer.Object.String()
	if answer.Pods {
		subject = "a Pod of " + subject
	}
	headline := fmt.Sprintf("%s of %s by %s is reached by %d of %s", answer.Operation, subject, cmp.Or(answer.User, "you"),
		counts[kube.Yes], words.Count(len(answer.Rules), "rule"))
	if counts[kube.Unknown] > 0 {
		headline += fmt.Sprintf(", and perhaps by %d more", counts[kube.Unknown])
	}
	return headline + "."
}

// applicabilityLines is a row for a narrow screen, with the reason beneath it.
func applicabilityLines(in Input, a kube.Applicability) []Line {
	mode := ruleMode(a)
	line := Line{
		{fmt.Sprintf("%-9s", a.Applies), appliesRoles[a.Applies]}, {fmt.Sprintf("%-10s", mode.Text), mode.Role},
		{words.Join(" / ", a.Policy.Key(), a.Rule.Name), appliesRoles[a.Applies]},
	}
	if !a.ResultAt.IsZero() {
		line = line.Then(resultRoles[a.Result], "  "+a.Result+", "+words.Span(in.Now.Sub(a.ResultAt))+" ago")
	} else if result := resultOf(a); result != "" {
		line = line.Then(resultRoles[cmp.Or(a.Result, string(a.Standing))], "  result: "+result)
	}
	lines, indent := []Line{line}, plain(strings.Repeat(" ", 19))
	if a.Reason != "" {
		lines = append(lines, Line{indent, muted(a.Reason)})
	}
	for _, each := range a.Offspring {
		lines = append(lines, Line{indent, {each.String(), map[string]theme.Role{kube.Yes: theme.Good, kube.No: theme.Warn}[each.Exists]}})
	}
	lines = append(lines, fieldLines(indent, a.Fields)...)
	if a.Remark != "" {
		lines = append(lines, Line{indent, plain(a.Remark)})
	}
	return lines
}

// resultOf is Kyverno's or, where it has none, kytop's own.
func resultOf(a kube.Applicability) string {
	switch {
	case a.Result != "":
		return a.Result
	case a.Standing == unstable.Passes, a.Standing == unstable.Fails:
		return "would " + string(a.Standing)
	}
	return ""
}

// Lines is the whole of a sheet whose rows have details, for a pager.
func (s *Sheet) Lines() []Line {
	lines := []Line{Text(theme.Strong, s.Headline), {}}
	for row := range s.Len {
		lines = append(lines, s.Detail(row)...)
	}
	lines = append(lines, Line{})
	for _, caveat := range s.Caveats {
		lines = append(lines, Line{warn("! "), muted(caveat)})
	}
	return append(lines, s.AllNotes()...)
}
