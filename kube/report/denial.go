package report

import (
	"encoding/json"
	"regexp"
	"strings"
	"time"

	corev1 "k8s.io/api/core/v1"

	"github.com/kytop/kytop/kube/plan"
)

// Denial is a request that Kyverno blocked. It leaves no report, only an Event.
type Denial struct {
	Event, Policy, Object plan.Ref
	Rule, Message         string
	At                    time.Time
	Count                 int
}

var blocked = regexp.MustCompile(`(?s)^(\S+) (?:(\S*)/)?(\S*): (?:\[(.*?)\] )?\w+ \(blocked\)(?:; (.*))?$`)

// DecodeDenial returns nil for an Event about a request that was let through.
func DecodeDenial(kind plan.Ref, raw []byte) (*Denial, error) {
	var event corev1.Event
	if err := json.Unmarshal(raw, &event); err != nil {
		return nil, err
	}
	parts := blocked.FindStringSubmatch(event.Message)
	if parts == nil && event.Action != "Resource Blocked" {
		return nil, nil
	}
	about := event.InvolvedObject
	denial := &Denial{
		Event:   plan.MetaOf(kind, &event.ObjectMeta).Ref,
		Policy:  plan.Ref{APIVersion: about.APIVersion, Kind: about.Kind, Namespace: about.Namespace, Name: about.Name},
		Message: event.Message,
	}
	denial.At, denial.Count = LastSeen(&event)
	if parts != nil {
		denial.Object = plan.Ref{Kind: parts[1], Namespace: parts[2], Name: parts[3]}
		denial.Rule, denial.Message = parts[4], strings.TrimSpace(parts[5])
	}
	if related := event.Related; related != nil {
		denial.Object = plan.Ref{APIVersion: related.APIVersion, Kind: related.Kind, Namespace: related.Namespace, Name: related.Name}
	}
	return denial, nil
}

// LastSeen gives when an Event last happened and how often, whichever of the two Event APIs wrote it.
func LastSeen(event *corev1.Event) (time.Time, int) {
	switch {
	case event.Series != nil:
		return event.Series.LastObservedTime.UTC(), int(event.Series.Count)
	case !event.LastTimestamp.IsZero():
		return event.LastTimestamp.UTC(), max(int(event.Count), 1)
	case !event.EventTime.IsZero():
		return event.EventTime.UTC(), 1
	}
	return event.CreationTimestamp.UTC(), 1
}
