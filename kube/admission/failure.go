package admission

import (
	"encoding/json"
	"time"

	corev1 "k8s.io/api/core/v1"

	"github.com/kytop/kytop/kube/internal/cause"
	"github.com/kytop/kytop/kube/plan"
	"github.com/kytop/kytop/kube/report"
)

// Failure is a controller's complaint that the API server could not call a Kyverno webhook.
type Failure struct {
	Object           plan.Ref
	Webhook, Message string
	At               time.Time
}

// FailedWebhook is the Kyverno webhook that an error message says could not be called, or empty.
func FailedWebhook(message string) string { return cause.FailedWebhook(message) }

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

// The commonest causes. There are more, which String describes.
const (
	CauseOther       = Cause(cause.CallFails)
	CauseNoEndpoints = Cause(cause.NoEndpoints)
	CauseRefused     = Cause(cause.Refused)
	CauseTimeout     = Cause(cause.Timeout)
	CauseCertificate = Cause(cause.Untrusted)
)

// CauseOf reads the API server's error, which gives the cause only as text.
func CauseOf(message string) Cause { return Cause(cause.OfCall(message).Broad()) }

func (c Cause) String() string { return cause.Call(c).String() }
