package views

import (
	"cmp"
	"fmt"
	"slices"

	"github.com/kytop/kytop/kube"
	"github.com/kytop/kytop/kube/plan"
	"github.com/kytop/kytop/kube/words"
	"github.com/kytop/kytop/theme"
)

type policyCostItem struct {
	Policy string `json:"policy"`
	identity
	Evaluations  int64    `json:"evaluations"`
	Failures     *int64   `json:"failures"`
	Errors       *int64   `json:"errors"`
	TotalSeconds *float64 `json:"totalSeconds"`
	MeanSeconds  *float64 `json:"meanSeconds"`
	P99Seconds   *float64 `json:"p99Seconds"`
	P99MoreThan  bool     `json:"p99MoreThan"`
}

func policyOfCost(c kube.Cost) plan.Ref {
	if c.Policy != nil {
		return c.Policy.Ref
	}
	return plan.Ref{Kind: c.Kind, Namespace: c.Namespace, Name: c.Name}
}

func failedSpan(c kube.Cost) Span {
	if c.Refused == nil {
		return muted("unknown")
	}
	return number(int(*c.Refused + *c.Errors))
}

func policyCostSheet(in Input) *Sheet {
	type row = kube.Cost
	key := func(c row) string { return cmp.Or(policyOfCost(c).Key(), "(unnamed)") }
	total, mean := func(c row) float64 { return orZero(c.Seconds) }, func(c row) float64 { return orZero(c.Mean) }
	rows, rank := in.PolicyCosts(), total
	if in.Printed {
		rank = mean
	}
	slices.SortStableFunc(rows, func(a, b row) int { return cmp.Compare(rank(b), rank(a)) })
	var all float64
	for _, c := range rows {
		all += total(c)
	}
	sheet := table[row, policyCostItem]{
		columns: []column[row]{
			{Column{Title: "POLICY", Least: 18}, func(c row) Span { return plain(key(c)) }},
			{Column{Title: "KIND", Least: 16, Spare: 2}, func(c row) Span { return muted(c.Kind) }},
			{Column{Title: "TIME", Right: true}, func(c row) Span { return lengthSpan(c.Seconds) }},
			{Column{Drawn: true, Spare: 1}, func(c row) Span { return shareBar(total(c), all) }},
			{Column{Title: "EVALUATED", Right: true}, func(c row) Span { return number(int(c.Count)) }},
			{Column{Title: "FAILED", Right: true}, failedSpan},
			{Column{Title: "MEAN", Right: true}, func(c row) Span { return lengthSpan(c.Mean) }},
			{Column{Title: "P99", Right: true}, func(c row) Span { return quantileSpan(c.P99, c.Timeout) }},
		},
		fields: []field[row]{
			{name: "policy", value: key},
			{name: "kind", whole: true, value: func(c row) string { return c.Kind }},
			largestFirst("time", total), largestFirst("mean", mean),
			largestFirst("evaluations", func(c row) float64 { return float64(c.Count) }),
		},
		id:      costID,
		caption: func(c row) string { return c.Kind },
		target: func(c row) Target {
			if c.Policy == nil {
				return Target{Copy: key(c)}
			}
			return Target{Object: c.Policy.Ref, Policy: c.Policy}
		},
		item: func(c row) *policyCostItem {
			p99 := boundOf(c.P99)
			return &policyCostItem{
				Policy: key(c), identity: identify(policyOfCost(c)), Evaluations: c.Count, Failures: c.Refused, Errors: c.Errors,
				TotalSeconds: c.Seconds, MeanSeconds: c.Mean, P99Seconds: p99.seconds, P99MoreThan: p99.moreThan,
			}
		},
		detail: func(c row) []Line { return policyCostDetail(in, c) },
	}.sheet(in, rows)
	sheet.Empty = "No policy was evaluated in this window."
	return sheet
}

func policyCostDetail(in Input, c kube.Cost) []Line {
	lines := facts(fact(c.Kind, Span{policyOfCost(c).Key(), theme.Strong}))
	if c.Policy != nil {
		lines = policyDetail(in, c.Policy, describePolicy(in, c.Policy, &keptPolicies{}))
	} else if c.Shared != "" {
		lines = append(lines, Text(theme.Muted, c.Shared))
	} else if in.Live(kube.Policies) {
		lines = append(lines, Text(theme.Muted, "It has been deleted since."))
	}
	var results, timeout string
	if c.Refused != nil {
		results = fmt.Sprintf(": %d fail, %d error", *c.Refused, *c.Errors)
	}
	if c.Timeout > 0 {
		timeout = ", and its webhook times out at " + c.Timeout.String()
	}
	return slices.Concat(lines, heading("Cost in the last "+words.Span(in.Load().Window)), facts(
		fact("Evaluations", plain(fmt.Sprint(c.Count, results))),
		fact("Time", plain(lengthSpan(c.Seconds).Text+" in all, "+lengthSpan(c.Mean).Text+" on average")),
		fact("Latency", plain(fmt.Sprintf("p50 %s, p99 %s%s", c.P50, c.P99, timeout))),
	))
}
