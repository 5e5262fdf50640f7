package reach

import (
	"slices"
	"strings"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	"github.com/kytop/kytop/kube/internal/expr"
	"github.com/kytop/kytop/kube/internal/match"
	"github.com/kytop/kytop/kube/plan"
	"github.com/kytop/kytop/kube/words"
)

// Request is what is known of an admission request.
type Request struct {
	expr.Subject
	// NamespaceLabels has only the name label if NamespaceUnread is set.
	NamespaceLabels map[string]string
	NamespaceUnread bool
	// Labels count only if LabelsKnown is set, and annotations only if the object is known.
	Labels      map[string]string
	LabelsKnown bool
	annotations map[string]string
	// Workload is what made the object, or the object itself. It is empty if that is not known.
	Workload plan.Ref
	// namePrefix is how the name starts, if it is not known whole.
	namePrefix string
}

// About is a request of which only the object's type and name are known.
func About(object plan.Ref) Request { return Request{Subject: expr.Subject{Ref: object}} }

// WithObject adds the object itself.
func (r Request) WithObject(metadata *metav1.ObjectMeta, raw []byte) Request {
	r.Object = expr.NewDocument(raw)
	r.Labels, r.LabelsKnown = metadata.Labels, true
	r.annotations = metadata.Annotations
	if r.IsNamespace() {
		r.NamespaceLabels, r.NamespaceUnread = metadata.Labels, false
	}
	return r
}

// With is the same request with another operation.
func (r Request) With(operation string) Request {
	r.Operation = operation
	return r
}

// keptOfName is how much of a workload's name its Pods' names are sure to start with.
const keptOfName = 47

// AsPod is the request for one of a workload's future Pods, of which only the namespace and the start of the name are known.
func (r Request) AsPod() Request {
	r.namePrefix = r.Name[:min(len(r.Name), keptOfName)]
	r.Ref = plan.Ref{APIVersion: "v1", Kind: "Pod", Resource: "pods", Namespace: r.Namespace}
	r.Object, r.annotations = nil, nil
	r.Labels, r.LabelsKnown = nil, false
	return r
}

func (r Request) version() string { return r.APIVersion[strings.Index(r.APIVersion, "/")+1:] }

// operationIn passes every operation if the list has a "*".
func (r Request) operationIn(operations []string) Verdict {
	switch {
	case slices.Contains(operations, "*"), slices.Contains(operations, r.Operation):
		return reached
	case r.Operation == "" && len(operations) > 0:
		return maybe(PolicyScope, "it depends on the operation")
	}
	return no(PolicyScope, "it is for "+strings.Join(operations, " and ")+", not "+r.Operation)
}

// nameIn passes every name if there are no patterns.
func (r Request) nameIn(patterns []string) Verdict {
	switch {
	case len(patterns) == 0, slices.Contains(patterns, "*"), r.Name != "" && match.AnyName(patterns, r.Name):
		return reached
	case r.Name == "" && slices.ContainsFunc(patterns, r.mayBeNamed):
		return maybe(PolicyScope, "it depends on the object's name")
	}
	return no(PolicyScope, "it is only for objects named "+words.List(patterns, mostNamed))
}

// mostNamed is how many entries of a list a reason spells out.
const mostNamed = 4

func (r Request) mayBeNamed(pattern string) bool {
	literal := pattern[:strings.IndexAny(pattern+"*", "*?")]
	return strings.HasPrefix(literal, r.namePrefix) || strings.HasPrefix(r.namePrefix, literal)
}

// convertedFrom is the doubt about a rule that names another version of the type.
func (r Request) convertedFrom(versions string) Verdict {
	return maybe(PolicyScope, "it names version "+versions+", to which the API server may convert "+r.APIVersion)
}
