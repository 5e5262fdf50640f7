package report

import (
	"cmp"
	"encoding/json"
	"regexp"
	"strings"
	"time"

	corev1 "k8s.io/api/core/v1"

	"github.com/kytop/kytop/kube/plan"
)

// Denial is a request that Kyverno blocked. It leaves no report, only an Event: Kyverno's own, or that of the controller that sent it.
type Denial struct {
	Event, Policy, Object plan.Ref
	// Workload is what made the object, or else the object itself.
	Workload      plan.Ref
	Rule, Message string
	At            time.Time
	Count         int
	// Errored means that the rule could not be evaluated, and not that the object failed it.
	Errored bool
	// Doubt says why the request may have been admitted after all, or is empty.
	Doubt string
}

var violation = regexp.MustCompile(`(?s)^(?P<kind>\S+) (?:(?P<namespace>\S*)/)?(?P<name>\S*): ` +
	`(?:\[(?P<rule>.*?)\] )?(?P<result>\w+)(?P<blocked> \(blocked\))?(?:; (?P<message>.*))?$`)

// DecodeDenial returns nil for an Event about a request that was let through. Kyverno calls
// some admitted requests blocked, so what it returns is still to be checked against the policy.
func DecodeDenial(kind plan.Ref, raw []byte) (*Denial, error) {
	var event corev1.Event
	if err := json.Unmarshal(raw, &event); err != nil {
		return nil, err
	}
	parts := violation.FindStringSubmatch(event.Message)
	part := func(name string) string {
		if parts == nil {
			return ""
		}
		return parts[violation.SubexpIndex(name)]
	}
	denial := &Denial{
		Event:   plan.MetaOf(kind, &event.ObjectMeta).Ref,
		Policy:  referredTo(event.InvolvedObject),
		Object:  plan.Ref{Kind: part("kind"), Namespace: part("namespace"), Name: part("name")},
		Rule:    part("rule"),
		Message: cmp.Or(strings.TrimSpace(part("message")), event.Message),
		Errored: part("result") == "error",
	}
	// A mutation that errors refuses the request too, though its Event says "Resource Passed".
	failedMutation := denial.Errored && strings.HasSuffix(denial.Policy.Kind, "MutatingPolicy") &&
		event.ReportingController == "kyverno-admission"
	if part("blocked") == "" && event.Action != "Resource Blocked" && !failedMutation {
		return nil, nil
	}
	denial.At, denial.Count = LastSeen(&event)
	if event.Related != nil {
		denial.Object = referredTo(*event.Related)
	}
	return denial, nil
}

func referredTo(about corev1.ObjectReference) plan.Ref {
	return plan.Ref{APIVersion: about.APIVersion, Kind: about.Kind, Namespace: about.Namespace, Name: about.Name, UID: string(about.UID)}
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
