package admission

import (
	"encoding/json"
	"regexp"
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
	return &Failure{plan.Ref{APIVersion: about.APIVersion, Kind: about.Kind, Namespace: about.Namespace, Name: about.Name}, FailedWebhook(event.Message), event.Message, at}, nil
}
