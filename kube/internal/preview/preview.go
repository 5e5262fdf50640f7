// Package preview works out what a run of a cleanup policy does with each object, by the rules of Kyverno's two controllers.
// It does no I/O: package forecast reads the objects.
package preview

import (
	"time"

	"github.com/kytop/kytop/kube/internal/release"
	"github.com/kytop/kytop/kube/plan"
	"github.com/kytop/kytop/kube/ttl"
)

// Outcome is what a policy decides about an object, whatever the controller's rights.
type Outcome string

// Errors means that a condition fails on the object, which Kyverno then leaves.
const (
	Deleted Outcome = "deleted"
	Errors  Outcome = "error"
	Unknown Outcome = "unknown"
	Kept    Outcome = "kept"
)

// Verdict is what a run does with one object. It is small, as there can be very many, and holds nothing of the object's data.
type Verdict struct {
	Type                 *plan.Ref
	Namespace, Name, UID string
	Outcome              Outcome
	Reason               string
	// Sequel is nil where no run could delete the object. Verdicts share it, so it is replaced and never changed.
	*Sequel
}

// Object names what the verdict is about.
func (v *Verdict) Object() plan.Ref {
	object := *v.Type
	object.Namespace, object.Name, object.UID = v.Namespace, v.Name, v.UID
	return object
}

// SetGoesWith gives the verdict a sequel of its own.
func (v *Verdict) SetGoesWith(text string) {
	v.Sequel = new(*v.Sequel)
	v.GoesWith = text
}

// Sequels holds each distinct sequel once.
type Sequels map[Sequel]*Sequel

// Shared is the one copy of a sequel.
func (s Sequels) Shared(sequel Sequel) *Sequel {
	if s[sequel] == nil {
		s[sequel] = new(sequel)
	}
	return s[sequel]
}

// Sequel is what follows if a run decides to delete an object.
type Sequel struct {
	// Later is set for an object that the next run keeps, to a run by which it is old enough to go.
	Later time.Time
	// WillDelete is "yes", "no" or "unknown": whether the controller may do it. Obstacle says why not.
	WillDelete, Obstacle string
	// Guarded means that the obstacle is a policy which refuses the DELETE, or may.
	Guarded bool
	// GoesWith says what goes with the object, or stays behind. Recreated says what will only create it again.
	GoesWith, Recreated string
}

// Count is a number of objects for each outcome.
type Count struct{ Deleted, Errors, Unknown, Kept int }

// Add counts one object.
func (c *Count) Add(outcome Outcome) {
	switch outcome {
	case Deleted:
		c.Deleted++
	case Errors:
		c.Errors++
	case Unknown:
		c.Unknown++
	case Kept:
		c.Kept++
	}
}

// Run is one run of one policy, foreseen.
type Run struct {
	Cleaner *ttl.Cleaner
	Release release.Release
	// At is the moment at which conditions are judged, and ReadAt when the objects were read.
	At, ReadAt time.Time
	Listings   []*Listing
	// Verdicts may leave out the objects that are kept. Count and KeptFor, which is by reason, have them all.
	Verdicts []*Verdict
	Count    Count
	KeptFor  map[string]int
	// Selected counts the objects that reach its conditions, and Filtered those that resourceFilters keep from it, such as Filter.
	Selected, Filtered int
	Filter             string
	// InUse are the Namespaces to be deleted in which Pods still run.
	InUse []string
	// Partial means that some namespaces were not read.
	Partial bool
}

// Unread says why some of the run's objects are not known, or is empty.
func (r *Run) Unread() string {
	for _, listing := range r.Listings {
		if listing.Unread != "" {
			return listing.Unread
		}
	}
	return ""
}

// In is the run as far as it concerns one namespace, less what it keeps. An empty name stands for all.
func (r *Run) In(namespace string) *Run {
	if namespace == "" {
		return r
	}
	part := *r
	part.Verdicts, part.Count, part.KeptFor, part.Partial = nil, Count{}, nil, true
	for _, verdict := range r.Verdicts {
		if verdict.Object().Home() == namespace {
			part.Verdicts = append(part.Verdicts, verdict)
			part.Count.Add(verdict.Outcome)
		}
	}
	return &part
}
