// Package uses finds what a rule needs beside the request: the objects that it reads, clones and changes.
// What a variable or an expression decides is left out, so that nothing here is a guess.
//
// It searches untyped JSON, so it is a decoding edge: nothing untyped leaves it.
package uses

import (
	"regexp"

	"github.com/kytop/kytop/kube/internal/match"
	"github.com/kytop/kytop/kube/internal/podspec"
)

// Rule is what one rule uses.
type Rule struct {
	Lookups []Lookup
	// Followed are the sources of clones that are kept in step with them.
	Followed []Objects
	// Patched are the existing objects that it changes.
	Patched []Objects
	// Immutable are its writes to what cannot change in a Pod.
	Immutable []podspec.Write
	// Registry means that it reads the data of an image.
	Registry bool
	// TellsOperations means that a condition of the rule may tell an UPDATE, or a scan, from a CREATE.
	TellsOperations bool
}

// Objects are some of one type. An empty namespace or name stands for all.
type Objects struct {
	Type            match.Target
	Namespace, Name string
}

// Lookup is a request that a controller makes for a rule.
type Lookup struct {
	Objects
	Verbs []string
	// InOwnNamespace means that the namespace is that of the object being judged.
	InOwnNamespace bool
	// Entry names the GlobalContextEntry that says what is read, in place of the fields above.
	Entry string
	Stage Stage
	// For is a phrase such as "the context entry owners".
	For string
	// HasDefault means that a failed request gives a default value, and no error.
	HasDefault bool
}

// Stage is when a lookup is made, which decides the controller that makes it.
type Stage int

// The stages.
const (
	// Judging is at admission, and in a background scan if the rule has one.
	Judging Stage = iota
	// Triggering is at admission, to decide whether there is work for the background controller.
	Triggering
	// Following is at admission, to find the clones of a source that has changed.
	Following
	InBackground
)

var (
	get  = []string{"get"}
	list = []string{"list"}
)

var tellsOperations = regexp.MustCompile(`request\.\??operation|oldObject|(deletion|creation)Timestamp|metadata\.\??(uid|resourceVersion)`)
