package views

import (
	"fmt"
	"strings"
	"time"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	"github.com/kytop/kytop/kube"
	"github.com/kytop/kytop/kube/admission"
	"github.com/kytop/kytop/kube/words"
	"github.com/kytop/kytop/theme"
)

var webhooks = &Pane{
	Name: "webhooks", Help: "each webhook, and what it does when Kyverno is down", Numbered: true, Global: true,
	Needs: kube.Webhooks | kube.Backends, Uses: kube.Namespaces | kube.Proof | kube.Failures,
	build: buildWebhooks, still: true,
	legend: []meaning{
		{of: "ON FAIL", is: "The failurePolicy. It is a setting, not a count of failures."},
		{of: "Fail", is: "Requests are refused while the webhook cannot be called."},
		{of: "Ignore", is: "They are admitted unchecked."},
		{of: "BACKEND", is: "Whether its Service has a ready endpoint that answers."},
		{of: "CA", is: "The time until the certificate in its caBundle expires."},
	},
}

type webhookItem struct {
	APIVersion     string            `json:"apiVersion"`
	Kind           string            `json:"kind"`
	Configuration  string            `json:"configuration"`
	Name           string            `json:"name"`
	FailurePolicy  string            `json:"failurePolicy"`
	TimeoutSeconds int               `json:"timeoutSeconds"`
	Backend        admission.Backend `json:"backend"`
	Service        string            `json:"service"`
	CAExpiresAt    *time.Time        `json:"caExpiresAt"`
	Operations     []string          `json:"operations"`
	Resources      []string          `json:"resources"`
	WhenDown       string            `json:"whenDown"`
}

func buildWebhooks(in Input) *Sheet {
	type hook = admission.Webhook
	broken, working := splitBroken(in)
	rows := append(broken, working...)
	label := "WEBHOOK"
	if in.Printed {
		label = "CONFIGURATION"
	}
	sheet := table[hook, webhookItem]{
		columns: []column[hook]{
			{Column{Title: label, Least: 18}, func(w hook) Span { return plain(webhookLabel(in, w)) }},
			{Column{Title: "NAME", Spare: 5}, func(w hook) Span { return muted(w.Name) }},
			{Column{Title: "ON FAIL"}, failureSpan},
			{Column{Title: "TIMEOUT", Right: true, Spare: 2}, func(w hook) Span { return muted(words.Span(w.Timeout)) }},
			{Column{Title: "BACKEND"}, backendSpan},
			{Column{Title: "CA", Right: true}, func(w hook) Span { return caSpan(w, in.Now) }},
			{Column{Title: "WHEN KYVERNO IS DOWN", Least: 24, Prose: true}, func(w hook) Span { return plain(whenDown(in, w)) }},
			{Column{Title: "OPERATIONS", Wide: true, Spare: 4}, func(w hook) Span { return muted(strings.Join(w.Operations(), ",")) }},
			{Column{
				Title: "INTERCEPTS",
				Wide:  true,
				Spare: 3,
				Least: 30,
				Prose: true,
			}, func(w hook) Span { return muted(strings.Join(w.Resources(), ",")) }},
		},
		fields: []field[hook]{
			{name: "name", value: func(w hook) string { return w.Name }},
			{name: "configuration", value: func(w hook) string { return w.Configuration.Name }},
			{name: "policy", whole: true, value: hook.FailurePolicy},
			{name: "backend", whole: true, value: func(w hook) string { return string(w.Backend) }},
			{name: "resource", prose: true, value: func(w hook) string { return strings.Join(w.Resources(), " ") }},
		},
		id: func(w hook) uint64 { return idOf(w.Configuration.Name + "/" + w.Name) },
		item: func(w hook) *webhookItem {
			config := w.Configuration
			return &webhookItem{
				APIVersion:     config.APIVersion,
				Kind:           config.Kind,
				Configuration:  config.Name,
				Name:           w.Name,
				FailurePolicy:  w.FailurePolicy(),
				TimeoutSeconds: int(w.Timeout.Seconds()),
				Backend:        w.Backend,
				Service:        w.Service.Key(),
				CAExpiresAt:    stamp(w.CAExpires),
				Operations:     list(w.Operations()),
				Resources:      list(w.Resources()),
				WhenDown:       w.WhenDown(),
			}
		},
		detail: func(w hook) []Line { return webhookDetail(in, w) },
		target: func(w hook) Target { return Target{Object: w.Configuration.Ref} },
		caption: func(w hook) string {
			return w.Name + ", timeout " + words.Span(w.Timeout) + ": " + strings.Join(w.Resources(), ", ")
		},
	}.sheet(in, rows)
	sheet.Summary, sheet.Notes = closedShare(in.Webhooks, "block requests while Kyverno is down"), facts(outageLine(in, in.DescribeBlock))
	sheet.Empty = "There are no Kyverno webhooks, so Kyverno judges nothing and can block nothing."
	return sheet
}

// webhookLabel is short and tells webhooks apart, which their names do not: three share one.
func webhookLabel(in Input, w admission.Webhook) string {
	switch {
	case in.Printed:
		return w.Configuration.Name
	case w.Configuration.ForResources():
		return strings.Replace(w.Name, ".kyverno.svc", "", 1)
	}
	return strings.TrimSuffix(strings.TrimSuffix(strings.TrimPrefix(w.Configuration.Name, "kyverno-"), "-webhook-cfg"), "-validating")
}

func splitBroken(in Input) (broken, working []admission.Webhook) {
	for _, w := range in.Webhooks {
		if w.Broken(in.Now) != "" {
			broken = append(broken, w)
		} else {
			working = append(working, w)
		}
	}
	return broken, working
}

// whenDown is shorter on the screen than in print.
func whenDown(in Input, w admission.Webhook) string {
	resources := w.Resources()
	if in.Printed || len(resources) < 2 {
		return w.WhenDown()
	}
	if w.FailsClosed {
		return fmt.Sprintf("blocks %d resource types", len(resources))
	}
	return fmt.Sprintf("admits %d resource types unchecked", len(resources))
}

func failureSpan(w admission.Webhook) Span {
	if w.FailsClosed {
		return warn("Fail")
	}
	return Span{"Ignore", theme.Info}
}

func backendSpan(w admission.Webhook) Span {
	roles := map[admission.Backend]theme.Role{
		admission.BackendReady:   theme.Good,
		admission.BackendDown:    theme.Bad,
		admission.BackendMissing: theme.Bad,
		admission.BackendUnknown: theme.Warn,
	}
	return Span{string(w.Backend), roles[w.Backend]}
}

func caSpan(w admission.Webhook, now time.Time) Span {
	switch left := w.CAExpires.Sub(now); {
	case w.CAExpires.IsZero() && w.Service.Name != "":
		return bad("missing")
	case w.CAExpires.IsZero():
		return muted("none")
	case left < 0:
		return bad("expired")
	case w.CAExpiring(now):
		return warn("! " + words.Span(left))
	default:
		return muted(words.Span(left))
	}
}

// closedShare says how many of the webhooks fail closed.
func closedShare(hooks []admission.Webhook, whatTheyDo string) Line {
	if len(hooks) == 0 {
		return nil
	}
	closed := 0
	for _, w := range hooks {
		if w.FailsClosed {
			closed++
		}
	}
	return Text(theme.Muted, fmt.Sprintf("%d of %d %s", closed, len(hooks), whatTheyDo))
}

func outageLine(in Input, describe func([]admission.Webhook) string) Line {
	switch blocking, closed := in.Blocking(in.Now), in.FailClosed(); {
	case len(blocking) > 0:
		return Text(theme.Bad, "BLOCKING NOW: "+describe(blocking))
	case len(closed) > 0:
		return Text(theme.Plain, "An outage would block "+describe(closed))
	case len(in.Webhooks) > 0 && in.Live(kube.Webhooks):
		return Text(theme.Plain, "An outage would block no workload")
	}
	return nil
}

func webhookDetail(in Input, w admission.Webhook) []Line {
	_, namespaces := in.Reach([]admission.Webhook{w})
	var expiry, conditional, reach string
	if !w.CAExpires.IsZero() {
		expiry = words.Stamp(w.CAExpires) + " (" + caSpan(w, in.Now).Text + ")"
	}
	if w.Conditional {
		conditional = "an object selector or match conditions narrow it further"
	}
	if in.Live(kube.Namespaces) {
		reach = words.Count(len(namespaces), "namespace") + ": " + words.List(namespaces, 40)
	}
	return facts(
		fact("Webhook", plain(w.Name)),
		fact("Configuration", plain(w.Configuration.Name)),
		fact("Broken", bad(w.Broken(in.Now))),
		fact("Error", bad(w.CallError)),
		fact("On failure", failureSpan(w)),
		fact("When down", plain(w.WhenDown())),
		fact("Timeout", plain(words.Span(w.Timeout))),
		fact("Backend", backendSpan(w)),
		fact("Service", plain(w.Service.Key())),
		fact("CA expires", plain(expiry)),
		fact("Operations", plain(strings.Join(w.Operations(), ", "))),
		fact("Resources", plain(strings.Join(w.Resources(), ", "))),
		fact("Selector", plain(metav1.FormatLabelSelector(w.NamespaceSelector))),
		fact("Selects", plain(reach)),
		fact("Only some", plain(conditional)),
	)
}
