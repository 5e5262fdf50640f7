package match

import (
	"slices"
	"strings"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	"github.com/kytop/kytop/kube/plan"
)

// Answer is ordered, so that min is "and" and max is "or".
type Answer int

// Maybe means that the answer depends on something that is not known of the request.
const (
	No Answer = iota
	Maybe
	Yes
)

// If turns a certainty into an answer.
func If(holds bool) Answer {
	if holds {
		return Yes
	}
	return No
}

// Not leaves Maybe as it is.
func (a Answer) Not() Answer { return Yes - a }

// The operations of an admission request.
const (
	Create  = "CREATE"
	Update  = "UPDATE"
	Delete  = "DELETE"
	Connect = "CONNECT"
)

// Request is what is known of an admission request. An empty kind, name or operation stands for any.
type Request struct {
	plan.Ref
	Operation       string
	NamespaceLabels map[string]string
	// Labels count only if LabelsKnown is set.
	Labels      map[string]string
	LabelsKnown bool
	// namePrefix is how the name starts, if it is not known whole.
	namePrefix string
}

// keptOfName is how much of a workload's name its Pods' names are sure to start with.
const keptOfName = 47

// AsPod is the request for one of a workload's future Pods, of which only the namespace and the start of the name are known.
func (r Request) AsPod() Request {
	pod := plan.Ref{APIVersion: "v1", Kind: "Pod", Resource: "pods", Namespace: r.Namespace}
	return Request{Ref: pod, Operation: r.Operation, NamespaceLabels: r.NamespaceLabels, namePrefix: r.Name[:min(len(r.Name), keptOfName)]}
}

// With is the same request with another operation.
func (r Request) With(operation string) Request {
	r.Operation = operation
	return r
}

// ObjectSelected evaluates an ordinary object selector. A missing one selects everything.
func (r Request) ObjectSelected(selector *metav1.LabelSelector) Answer {
	switch {
	case selector.Size() == 0:
		return Yes
	case !r.LabelsKnown:
		return Maybe
	}
	return If(Labels(selector, r.Labels))
}

// NamespaceSelected evaluates an ordinary namespace selector, which objects outside namespaces always pass.
func (r Request) NamespaceSelected(selector *metav1.LabelSelector) Answer {
	return If(selector.Size() == 0 || r.Home() == "" || Labels(selector, r.NamespaceLabels))
}

func (r Request) operationIn(operations []string) Answer {
	switch {
	case slices.Contains(operations, "*"):
		return Yes
	case r.Operation == "" && len(operations) > 0:
		return Maybe
	}
	return If(slices.Contains(operations, r.Operation))
}

// nameIn passes every name if there are no patterns.
func (r Request) nameIn(patterns []string) Answer {
	switch {
	case len(patterns) == 0, slices.Contains(patterns, "*"):
		return Yes
	case r.Name == "":
		return min(Maybe, If(slices.ContainsFunc(patterns, r.mayBeNamed)))
	}
	return If(AnyName(patterns, r.Name))
}

func (r Request) mayBeNamed(pattern string) bool {
	literal := pattern[:strings.IndexAny(pattern+"*", "*?")]
	return strings.HasPrefix(literal, r.namePrefix) || strings.HasPrefix(r.namePrefix, literal)
}
