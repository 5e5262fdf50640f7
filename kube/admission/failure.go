package admission

import (
	"encoding/json"
	"regexp"
	"slices"
	"strings"
	"time"

	corev1 "k8s.io/api/core/v1"

	"github.com/kytop/kytop/kube/plan"
	"github.com/kytop/kytop/kube/report"
)

// Failure is a controller's complaint that the API server could not call a Kyverno webhook.
type Failure struct {
	Object           plan.Ref
	Webhook, Message string
	At               time.Time
}

var failedCall = regexp.MustCompile(`failed calling webhook "([^"]*kyverno[^"]*)"`)

// FailedWebhook is the Kyverno webhook that an error message says could not be called, or empty.
func FailedWebhook(message string) string {
	return append(failedCall.FindStringSubmatch(message), "", "")[1]
}

// DecodeFailure returns nil for an Event about anything else.
func DecodeFailure(_ plan.Ref, raw []byte) (*Failure, error) {
	var event corev1.Event
	if err := json.Unmarshal(raw, &event); err != nil || FailedWebhook(event.Message) == "" {
		return nil, err
	}
	about := event.InvolvedObject
	at, _ := report.LastSeen(&event)
	return &Failure{
		Object:  plan.Ref{APIVersion: about.APIVersion, Kind: about.Kind, Namespace: about.Namespace, Name: about.Name},
		Webhook: FailedWebhook(event.Message),
		Message: event.Message,
		At:      at,
	}, nil
}

// Cause is why the API server could not call a webhook.
type Cause int

// The causes that the API server's errors tell apart.
const (
	CauseOther Cause = iota
	CauseNoEndpoints
	CauseRefused
	CauseTimeout
	CauseCertificate
)

// CauseOf reads the API server's error, which gives the cause only as text.
func CauseOf(message string) Cause {
	says := func(phrases ...string) bool {
		return slices.ContainsFunc(phrases, func(phrase string) bool { return strings.Contains(message, phrase) })
	}
	switch {
	case says("x509:", "tls: ", "unable to load root certificates"):
		return CauseCertificate
	case says("no endpoints available", `" not found`):
		return CauseNoEndpoints
	case says("connection refused", "connection reset", "EOF"):
		return CauseRefused
	case says("deadline exceeded", "Timeout exceeded", "i/o timeout", "timed out", "no route to host"):
		return CauseTimeout
	}
	return CauseOther
}

func (c Cause) String() string {
	return [...]string{
		CauseOther:       "the call fails",
		CauseNoEndpoints: "its Service has no endpoint",
		CauseRefused:     "the connection is refused",
		CauseTimeout:     "the call times out",
		CauseCertificate: "it does not trust Kyverno's certificate",
	}[c]
}
