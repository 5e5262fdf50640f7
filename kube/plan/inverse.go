package plan

import (
	"encoding/json"
	"errors"
	"fmt"
	"slices"
	"strings"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
)

// Inverse reverses an applied create or patch, given the object as it is now.
// It refuses if what the step wrote has changed since. Other fields may have.
func (s Step) Inverse(current json.RawMessage) (Step, error) {
	var wire metav1.PartialObjectMetadata
	if err := json.Unmarshal(current, &wire); err != nil {
		return Step{}, err
	}
	object := MetaOf(s.Object, &wire.ObjectMeta)
	// A create whose answer was lost has no UID, and is known by its content.
	lost := s.Verb == Create && s.Object.UID == ""
	switch {
	case lost && !Holds(Lookup(current, "/spec"), Lookup(s.Manifest, "/spec")), !lost && object.UID != s.Object.UID:
		return Step{}, errors.New("it has been replaced by another object of that name")
	case object.Deleting:
		return Step{}, errors.New("it is being deleted")
	case s.Verb == Create && !lost && object.Generation != s.Generation:
		return Step{}, errors.New("it has been edited since")
	case s.Verb == Create:
		return Step{Verb: Delete, Object: object.Ref, ResourceVersion: object.ResourceVersion, Summary: "deleted again"}, nil
	}
	differs := func(c Change) bool { return !Same(Lookup(current, c.Path), c.Before) }
	if !slices.ContainsFunc(s.Changes, differs) {
		return Step{}, errors.New("it is already as it was before")
	}
	for _, anchor := range s.Anchors {
		if !Same(Lookup(current, anchor.Path), anchor.Value) {
			return Step{}, fmt.Errorf("rule %s has been moved or renamed since", anchor.Value)
		}
	}
	inverse := Step{Verb: Patch, Object: s.Object, Anchors: s.Anchors, Generation: object.Generation}
	for _, change := range s.Changes {
		if now := Lookup(current, change.Path); !Same(now, change.After) {
			return Step{}, fmt.Errorf("%s has changed since", change.Field())
		}
		inverse.Change(current, change.Path, change.Before)
	}
	return inverse, nil
}

// Change is Set for a field of the whole object that may lie in a map which does not exist yet, such as its labels.
func (s *Step) Change(current json.RawMessage, path string, value json.RawMessage) {
	s.Set(current, path, value)
	if !strings.HasPrefix(path, "/metadata/") || value == nil || Lookup(current, path) != nil {
		return
	}
	// The generation ignores metadata, and a patch cannot test that a key is still absent.
	_ = json.Unmarshal(Lookup(current, "/metadata/resourceVersion"), &s.ResourceVersion)
	if parent := path[:strings.LastIndex(path, "/")]; Lookup(current, parent) == nil && !slices.Contains(s.Parents, parent) {
		s.Parents = append(s.Parents, parent)
	}
}
