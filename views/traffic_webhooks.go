package views

import (
	"cmp"
	"fmt"

	"github.com/kytop/kytop/kube"
	"github.com/kytop/kytop/kube/words"
	"github.com/kytop/kytop/theme"
)

type webhookCostItem struct {
	Name           string   `json:"name"`
	Calls          int64    `json:"calls"`
	Denied         *int64   `json:"denied"`
	FailedOpen     int64    `json:"failedOpen"`
	FailedClosed   *int64   `json:"failedClosed"`
	Timeouts       *int64   `json:"timeouts"`
	TimeoutsAtMost int64    `json:"timeoutsAtMost"`
	TimeoutSeconds *float64 `json:"timeoutSeconds"`
	P50Seconds     *float64 `json:"p50Seconds"`
	P50MoreThan    bool     `json:"p50MoreThan"`
	P99Seconds     *float64 `json:"p99Seconds"`
	P99MoreThan    bool     `json:"p99MoreThan"`
}

func describeWebhookCost(c kube.Cost) *webhookCostItem {
	p50, p99 := boundOf(c.P50), boundOf(c.P99)
	item := &webhookCostItem{
		Name: c.Name, Calls: c.Count, Denied: c.Refused, FailedOpen: c.FailedOpen, FailedClosed: c.Errors,
		TimeoutsAtMost: c.MostTimeouts, TimeoutSeconds: secondsOf(c.Timeout),
		P50Seconds: p50.seconds, P50MoreThan: p50.moreThan, P99Seconds: p99.seconds, P99MoreThan: p99.moreThan,
	}
	if c.LeastTimeouts == c.MostTimeouts {
		item.Timeouts = &c.MostTimeouts
	}
	return item
}

func webhookCostSheet(in Input, calls kube.Calls) *Sheet {
	type row = kube.Cost
	sheet := table[row, webhookCostItem]{
		columns: []column[row]{
			{Column{Title: "WEBHOOK", Least: 24}, func(c row) Span { return plain(c.Name) }},
			{Column{Title: "CALLS", Right: true}, func(c row) Span { return number(int(c.Count)) }},
			{Column{Title: "DENIED", Right: true, Spare: 2}, func(c row) Span { return countSpan(c.Refused) }},
			{Column{Title: "P50", Right: true, Spare: 3}, func(c row) Span { return quantileSpan(c.P50, c.Timeout) }},
			{Column{Title: "P99", Right: true}, func(c row) Span { return quantileSpan(c.P99, c.Timeout) }},
			{Column{Title: "TIMED OUT", Right: true}, timeoutsSpan},
			{Column{Title: "LET THROUGH", Right: true}, func(c row) Span { return alarming(c.FailedOpen) }},
			{Column{Title: "BLOCKED", Right: true, Spare: 1}, func(c row) Span { return alarming(*c.Errors) }},
		},
		fields: []field[row]{{name: "name", value: func(c row) string { return c.Name }}},
		id:     costID,
		target: func(c row) Target { return Target{Copy: c.Name} },
		item:   describeWebhookCost,
		detail: func(c row) []Line {
			return facts(
				fact("Webhook", Span{c.Name, theme.Strong}),
				fact("Calls", plain(fmt.Sprintf("%d in %s, of which %d were denied", c.Count, words.Span(calls.Window), *c.Refused))),
				fact("Latency", plain(fmt.Sprintf("p50 %s, p99 %s", c.P50, c.P99))),
				fact("Timed out", timeoutsSpan(c)),
				fact("Let through", plain(fmt.Sprintf("%d, as the call failed under the failure policy Ignore", c.FailedOpen))),
				fact("Blocked", plain(fmt.Sprintf("%d, as the call failed under the failure policy Fail", *c.Errors))),
				fact("Measured on", plain(words.Count(calls.Servers, "API server")+". Others may answer at the same address.")),
			)
		},
	}.sheet(in, calls.Webhooks)
	sheet.Empty = "The API server that answered called no webhook of Kyverno's in this window."
	if calls.Unknown != "" {
		unknown := &kube.Problem{Source: "the API server's view", State: sourceFailed, Reason: calls.Unknown}
		sheet.Problems = []kube.Problem{*cmp.Or(calls.Problem, unknown)}
	}
	return sheet
}
