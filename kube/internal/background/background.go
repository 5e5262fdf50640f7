// Package background reads what the background controller leaves of its work on generate and mutate-existing rules.
package background

import (
	"cmp"
	"encoding/json"
	"regexp"
	"strings"
	"time"

	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/utils/ptr"

	"github.com/kytop/kytop/kube/internal/lists"
	"github.com/kytop/kytop/kube/plan"
	"github.com/kytop/kytop/kube/report"
)

// Sampled is how many UpdateRequests are read. Each holds the whole object that triggered it, and there can be millions.
const Sampled = 200

// Work is a sample of the UpdateRequests, and the errors that outlast them.
type Work struct {
	Requests []*Request
	// Total is the number of all UpdateRequests, or -1 if the server does not say.
	Total int
	// Errors come newest first.
	Errors []*Error
	// Pods are those that some rule may freeze.
	Pods Census
}

// Request is an UpdateRequest, less the admission request in it.
type Request struct {
	plan.Meta
	// Policy is NAME or NAMESPACE/NAME. Type is generate, mutate, cel-generate or cel-mutate.
	Policy, Type string
	// State is Pending, Failed, Completed or Skip. It is empty until the admission controller has set it.
	State   string
	Retries int
	Message string
	Trigger plan.Ref
}

// DecodeRequest reduces an UpdateRequest.
func DecodeRequest(kind plan.Ref, raw []byte) (*Request, error) {
	var wire struct {
		Metadata metav1.ObjectMeta
		Spec     struct {
			Policy, RequestType string
			Resource            plan.Ref
			RuleContext         []struct{ Trigger plan.Ref }
		}
		Status struct {
			State, Message string
			RetryCount     int
		}
	}
	if err := json.Unmarshal(raw, &wire); err != nil {
		return nil, err
	}
	trigger := cmp.Or(lists.First(wire.Spec.RuleContext).Trigger, wire.Spec.Resource)
	return &Request{
		Meta: plan.MetaOf(kind, &wire.Metadata), Policy: wire.Spec.Policy, Type: wire.Spec.RequestType,
		State: wire.Status.State, Retries: wire.Status.RetryCount, Message: shown(trigger, wire.Status.Message),
		Trigger: trigger,
	}, nil
}

// Error is an Event about a rule that failed in the background.
type Error struct {
	Policy, Trigger plan.Ref
	Message         string
	At              time.Time
}

// DecodeError returns nil for an Event of another controller.
func DecodeError(_ plan.Ref, raw []byte) (*Error, error) {
	var event corev1.Event
	if err := json.Unmarshal(raw, &event); err != nil {
		return nil, err
	}
	about := func(object corev1.ObjectReference) plan.Ref {
		return plan.Ref{APIVersion: object.APIVersion, Kind: object.Kind, Namespace: object.Namespace, Name: object.Name}
	}
	source := cmp.Or(event.ReportingController, event.Source.Component)
	if source != "kyverno-generate" && source != "kyverno-mutate" || !strings.HasSuffix(event.InvolvedObject.Kind, "Policy") {
		return nil, nil
	}
	failure := &Error{Policy: about(event.InvolvedObject), Trigger: about(ptr.Deref(event.Related, corev1.ObjectReference{})), Message: event.Message}
	failure.Message = shown(failure.Trigger, failure.Message)
	failure.At, _ = report.LastSeen(&event)
	return failure, nil
}

var refusedRight = regexp.MustCompile(`cannot \w+ resource \\?"([\w/.-]+)\\?" in API group \\?"([\w.-]*)\\?"`)

// RefusedType finds the type on which a message says that RBAC refused something.
func RefusedType(message string) (group, resource string, found bool) {
	parts := refusedRight.FindStringSubmatch(message)
	if parts == nil {
		return "", "", false
	}
	return parts[2], parts[1], true
}
