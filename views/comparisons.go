package views

import (
	"cmp"
	"fmt"
	"strconv"

	"github.com/kytop/kytop/kube"
	"github.com/kytop/kytop/kube/plan"
	"github.com/kytop/kytop/kube/words"
)

// Compared is an old policy with its comparison, or with why there is none.
type Compared struct {
	Old plan.Ref
	kube.Comparison
	Err error
}

// agreement is a comparison in one word.
type agreement string

const (
	agrees      agreement = "agree"
	differs     agreement = "differ"
	undecided   agreement = "unknown"
	notCompared agreement = "not compared"
)

func (c Compared) agreement() agreement {
	switch {
	case c.Err != nil, c.Incomparable:
		return notCompared
	case c.Unknown != "":
		return undecided
	case c.Differ > 0:
		return differs
	}
	return agrees
}

func (c Compared) reason() string {
	if c.Err != nil {
		return c.Err.Error()
	}
	var first string
	if len(c.Differences) > 0 {
		first = "such as on " + c.Differences[0].Object.String()
	}
	return words.Join("; ", append([]string{cmp.Or(c.Unknown, first)}, caveatsOf(c.Comparison)...)...)
}

type comparedItem struct {
	identity
	Result agreement `json:"result"`
	// Agree and Differ are null unless the answer is known.
	Agree       *int             `json:"agree"`
	Differ      *int             `json:"differ"`
	Reason      string           `json:"reason"`
	LeftBehind  []string         `json:"leftBehind"`
	Differences []differenceItem `json:"differences"`
}

func describeCompared(c Compared) *comparedItem {
	item := &comparedItem{
		identity: identify(c.Old), Result: c.agreement(), Reason: c.reason(), LeftBehind: list(c.LeftBehind), Differences: []differenceItem{},
	}
	if item.Result == agrees || item.Result == differs {
		item.Agree, item.Differ = &c.Agree, &c.Differ
	}
	for _, d := range c.Differences {
		item.Differences = append(item.Differences, *describeDifference(d))
	}
	return item
}

// Comparisons has a row for each old policy.
func Comparisons(in Input, rows []Compared) *Sheet {
	counted := func(count *int) Span {
		if count == nil {
			return orDash("")
		}
		return plain(strconv.Itoa(*count))
	}
	sheet := table[Compared, comparedItem]{
		columns: []column[Compared]{
			{Column{Title: "POLICY"}, func(c Compared) Span { return plain(c.Old.Key()) }},
			{Column{Title: "KIND"}, func(c Compared) Span { return plain(c.Old.Kind) }},
			{Column{Title: "RESULT"}, func(c Compared) Span { return plain(string(c.agreement())) }},
			{Column{Title: "AGREE", Right: true}, func(c Compared) Span { return counted(describeCompared(c).Agree) }},
			{Column{Title: "DIFFER", Right: true}, func(c Compared) Span { return counted(describeCompared(c).Differ) }},
			{Column{Title: "REASON"}, func(c Compared) Span { return plain(c.reason()) }},
		},
		item: describeCompared,
	}.show(in, rows)
	counts := map[agreement]int{}
	for _, row := range rows {
		counts[row.agreement()]++
	}
	sheet.Title, sheet.Empty = "Comparisons", "There is no policy of the old kinds."
	sheet.Headline = fmt.Sprintf("%s: %d agree, %d differ, %d unknown, %d not compared.",
		words.Count(len(rows), "old policy"), counts[agrees], counts[differs], counts[undecided], counts[notCompared])
	if counts[undecided] > 0 {
		reason := "whether they agree is unknown for " + words.Count(counts[undecided], "policy")
		sheet.Problems = []kube.Problem{{Source: "reports", Reason: reason, State: "partial"}}
	}
	return sheet
}
