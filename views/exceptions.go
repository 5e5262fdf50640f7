package views

import (
	"cmp"
	"slices"
	"strings"
	"time"

	"github.com/kytop/kytop/kube"
	"github.com/kytop/kytop/kube/exception"
	"github.com/kytop/kytop/kube/plan"
	"github.com/kytop/kytop/kube/words"
	"github.com/kytop/kytop/theme"
)

var exceptions = &Pane{
	Name: "exceptions", Help: "each PolicyException: what it covers, when it ends and whether it has any effect",
	Needs: kube.Exceptions | kube.Policies | kube.Controllers,
	build: buildExceptions,
	legend: []meaning{
		{of: "EXPIRES", is: "The time until its TTL runs out."},
		{of: "EFFECT", is: "Whether Kyverno applies it. WHY gives the reason."},
		{of: "COVERS", is: "What it exempts."},
	},
}

type exceptionItem struct {
	identity
	Policies      []string   `json:"policies"`
	Rules         []string   `json:"rules"`
	Covers        string     `json:"covers"`
	Conditions    []string   `json:"conditions"`
	ExpiresAt     *time.Time `json:"expiresAt"`
	Effective     string     `json:"effective"`
	Reason        string     `json:"reason"`
	Justification string     `json:"justification"`
}

func buildExceptions(in Input) *Sheet {
	type row = *exception.Exception
	rows := slices.DeleteFunc(slices.Clone(in.Exceptions), func(e row) bool { return in.Namespace != "" && e.Namespace != in.Namespace })
	effect := func(e row) Span {
		switch effect := in.Effect(e, in.Now).Effective; effect {
		case kube.Yes:
			return good(effect)
		default:
			return warn(effect)
		}
	}
	expiry := func(e row) Span {
		switch {
		case e.Labelled:
			return labelled{e.Object}.left(in)
		case e.ExpiresAt.After(in.Now):
			return plain(countdown(e.ExpiresAt.Sub(in.Now)))
		case !e.ExpiresAt.IsZero():
			return warn("lapsed")
		}
		return muted("never")
	}
	reason := func(e row) string { return in.Effect(e, in.Now).Reason }
	sheet := table[row, exceptionItem]{
		columns: []column[row]{
			{Column{Title: "EXCEPTION", Least: 26}, func(e row) Span { return plain(e.Key()) }},
			{Column{Title: "POLICY", Least: 16}, func(e row) Span { return plain(words.List(e.Policies(), 2)) }},
			{Column{Title: "EXPIRES", Right: true}, expiry},
			{Column{Title: "EFFECT"}, effect},
			{Column{Title: "WHY", Least: 30, Prose: true, Spare: 1}, func(e row) Span { return muted(reason(e)) }},
			{Column{Title: "COVERS", Least: 30, Prose: true, Spare: 2}, func(e row) Span { return muted(e.Covers) }},
		},
		fields: append(objectFields(func(e row) *plan.Ref { return &e.Ref }),
			field[row]{name: "policy", value: func(e row) string { return strings.Join(e.Policies(), " ") }},
			field[row]{name: "effect", whole: true, value: func(e row) string { return effect(e).Text }},
			field[row]{name: "covers", prose: true, value: func(e row) string { return e.Covers }}),
		id:      func(e row) uint64 { return idOf(e.UID) },
		caption: reason,
		item: func(e row) *exceptionItem {
			return &exceptionItem{
				identity:      identify(e.Ref),
				Policies:      list(e.Policies()),
				Rules:         list(e.Rules()),
				Covers:        e.Covers,
				Conditions:    list(e.Expressions()),
				ExpiresAt:     stamp(cmp.Or(e.Deadline, e.ExpiresAt)),
				Effective:     effect(e).Text,
				Reason:        reason(e),
				Justification: e.Reason,
			}
		},
		detail: func(e row) []Line {
			return facts(
				fact("Exception", Span{e.Key() + " (" + e.Group() + ")", theme.Strong}),
				fact("Policies", plain(strings.Join(e.Policies(), ", "))),
				fact("Rules", plain(strings.Join(e.Rules(), ", "))),
				fact("Covers", plain(e.Covers)),
				fact("Expires", expiry(e)),
				fact("Has effect", Span{effect(e).Text + ": " + reason(e), effect(e).Role}),
				fact("Reason given", plain(e.Reason)),
				fact("Managed by", plain(e.Manager)),
			)
		},
		target: func(e row) Target { return Target{Object: e.Ref, TTL: e.Object, Exception: e} },
	}.sheet(in, rows)
	sheet.Empty = "There are no exceptions. Make one with x on a violation, or kytop except."
	return sheet
}
