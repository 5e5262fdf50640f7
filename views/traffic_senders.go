package views

import (
	"cmp"
	"fmt"

	"github.com/kytop/kytop/kube"
	"github.com/kytop/kytop/kube/words"
)

// senderItem has null for the kind or the namespace if it stands for all of them.
type senderItem struct {
	Kind        *string  `json:"kind"`
	Namespace   *string  `json:"namespace"`
	Requests    int64    `json:"requests"`
	Denied      *int64   `json:"denied"`
	MeanSeconds *float64 `json:"meanSeconds"`
	P99Seconds  *float64 `json:"p99Seconds"`
	P99MoreThan bool     `json:"p99MoreThan"`
}

func senderSheet(in Input, load kube.Load) *Sheet {
	type row = kube.Cost
	byKind, byNamespace := in.By != trafficByNamespace, in.By != trafficByKind
	rows, hidden := in.SenderCosts(byKind, byNamespace)
	total := totalCount(rows)
	namespace := func(c row) string {
		if !byNamespace {
			return ""
		}
		return cmp.Or(c.Namespace, "(cluster-wide)")
	}
	rate := func(c row) string { return perSecond(float64(c.Count)/load.Window.Seconds(), load.Partial) }
	t := table[row, senderItem]{
		columns: []column[row]{
			{Column{Title: "KIND", Least: 16}, func(c row) Span { return plain(c.Kind) }},
			{Column{Title: "NAMESPACE", Least: 16}, func(c row) Span { return plain(namespace(c)) }},
			{Column{Title: "REQUESTS", Right: true}, func(c row) Span { return number(int(c.Count)) }},
			{Column{Drawn: true, Spare: 2}, func(c row) Span { return shareBar(float64(c.Count), float64(total)) }},
			{Column{Title: "SHARE", Right: true}, func(c row) Span { return plain(percent(c.Count, total)) }},
			{Column{Title: "RATE", Right: true, Spare: 1}, func(c row) Span { return plain(rate(c)) }},
			{Column{Title: "DENIED", Right: true}, func(c row) Span { return countSpan(c.Refused) }},
		},
		fields: []field[row]{
			{name: "kind", whole: true, value: func(c row) string { return c.Kind }},
			{name: "ns", whole: true, value: func(c row) string { return c.Namespace }},
			largestFirst("denied", func(c row) float64 { return float64(orZero(c.Refused)) }),
		},
		id:     costID,
		target: func(c row) Target { return Target{Copy: words.Join(" ", c.Kind, c.Namespace)} },
		item: func(c row) *senderItem {
			p99 := boundOf(c.P99)
			item := &senderItem{Requests: c.Count, Denied: c.Refused, MeanSeconds: c.Mean, P99Seconds: p99.seconds, P99MoreThan: p99.moreThan}
			if byKind {
				item.Kind = &c.Kind
			}
			if byNamespace {
				item.Namespace = &c.Namespace
			}
			return item
		},
		detail: func(c row) []Line {
			return facts(
				fact("Kind", plain(c.Kind)),
				fact("Namespace", plain(namespace(c))),
				fact("Requests", plain(fmt.Sprintf("%d in %s, or %s", c.Count, words.Span(load.Window), rate(c)))),
				fact("Denied", countSpan(c.Refused)),
			)
		},
	}
	if !byNamespace {
		t.columns = append(t.columns, column[row]{Column{Title: "P99", Right: true}, func(c row) Span { return quantileSpan(c.P99, load.Timeout) }})
	}
	sheet := t.sheet(in, rows)
	sheet.Empty = "Kyverno was sent no request in this window."
	if hidden != "" {
		sheet.Problems = []kube.Problem{{Source: "metrics", State: sourcePartial, Reason: "Kyverno's metricsExposure drops the label " + hidden}}
	}
	return sheet
}
