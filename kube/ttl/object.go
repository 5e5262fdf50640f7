// Package ttl holds the rules of Kyverno's TTL label and plans changes to it.
package ttl

import (
	"encoding/json"
	"slices"
	"time"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	"github.com/kytop/kytop/kube/plan"
)

const (
	// Label is the key that Kyverno's cleanup controller looks for.
	Label = "cleanup.kyverno.io/ttl"
	// LabelPath is the JSON pointer of the label.
	LabelPath = "/metadata/labels/cleanup.kyverno.io~1ttl"

	propagationAnnotation = "cleanup.kyverno.io/propagation-policy"
)

// State is where an object stands in its life.
type State string

// The states of a labelled object.
const (
	Active      State = "active"
	Expired     State = "expired"
	Invalid     State = "invalid"
	Terminating State = "terminating"
)

// Object is any object, reduced to what its TTL depends on.
type Object struct {
	plan.Meta
	Reading
	Labelled bool
	// Annotated is the value of an annotation with the label's key, which Kyverno ignores.
	Annotated   string
	Propagation string
	// PropagationIgnored means that the cluster's Kyverno does not read it. A delete by kytop honours it all the same.
	PropagationIgnored bool
	Finalizers         []string
	Owners             []plan.Ref
	Labels             map[string]string
}

// Decode reduces an object or its metadata.
func Decode(kind plan.Ref, raw []byte) (*Object, error) {
	var wire metav1.PartialObjectMetadata
	if err := json.Unmarshal(raw, &wire); err != nil {
		return nil, err
	}
	object := &Object{
		Meta:       plan.MetaOf(kind, &wire.ObjectMeta),
		Annotated:  wire.Annotations[Label],
		Finalizers: wire.Finalizers,
		Labels:     wire.Labels,
	}
	if value, found := wire.Labels[Label]; found {
		object.Labelled, object.Reading = true, Read(value, object.Created)
	}
	if policy := wire.Annotations[propagationAnnotation]; slices.Contains([]string{"Foreground", "Background", "Orphan"}, policy) {
		object.Propagation = policy
	}
	for _, owner := range wire.OwnerReferences {
		object.Owners = append(object.Owners, plan.Ref{
			APIVersion: owner.APIVersion,
			Kind:       owner.Kind,
			Name:       owner.Name,
			UID:        string(owner.UID),
		})
	}
	return object, nil
}

// State derives the object's state at a moment of the API server's clock.
func (o *Object) State(now time.Time) State {
	switch {
	case o.Deleting:
		return Terminating
	case !o.Valid:
		return Invalid
	case now.After(o.Deadline):
		return Expired
	}
	return Active
}

// Holds reports whether Kyverno's deleting o takes other with it, as its Namespace or its owner.
func (o *Object) Holds(other *Object) bool {
	if o.IsNamespace() && other.Namespace == o.Name {
		return true
	}
	orphans := o.Propagation == "Orphan" && !o.PropagationIgnored
	return !orphans && slices.ContainsFunc(other.Owners, func(owner plan.Ref) bool { return owner.UID == o.UID })
}
