package convert

import (
	"fmt"
	"slices"
	"strings"

	"github.com/kytop/kytop/kube/internal/lists"
	"github.com/kytop/kytop/kube/plan"
	"github.com/kytop/kytop/kube/policy"
	"github.com/kytop/kytop/kube/words"
)

// Conversion is the result for some policies.
type Conversion struct {
	Items []Item
	// Notes hold for the conversion as a whole, and so are said once.
	Notes []string
	// LeftOut says of each object that was passed over why it was.
	LeftOut []string
}

// Exact reports whether every rule is.
func (c Conversion) Exact() bool {
	return lists.All(c.Items, func(item Item) bool { return item.Status == Exact })
}

// Summary counts the rules by their status.
func (c Conversion) Summary() string {
	count := func(status Status) int {
		return len(lists.Filter(c.Items, func(item Item) bool { return item.Status == status }))
	}
	return fmt.Sprintf("%s: %d exact, %d differs, %d manual", words.Count(len(c.Items), "rule"), count(Exact), count(Differs), count(Manual))
}

// YAML is the new objects as one file. Exceptions come first, so that kubectl apply leaves no moment without them.
func (c Conversion) YAML() string {
	var exceptions, policies []string
	// A policy that serves several rules is among the objects of each, and copies of one may come out the same.
	printed := map[string]bool{}
	for _, item := range c.Items {
		for _, object := range item.Objects {
			switch document := plan.HandwrittenYAML(object.Manifest); {
			case printed[document]:
			case object.Kind == "PolicyException":
				exceptions, printed[document] = append(exceptions, document), true
			default:
				policies, printed[document] = append(policies, document), true
			}
		}
	}
	return strings.Join(slices.Concat(exceptions, policies), "---\n")
}

// commonNotes are the differences that all conversions have.
func commonNotes(items []Item) []string {
	converted := lists.Without(items, func(item Item) bool { return item.Status == Manual })
	validates := func(object Object) bool { return strings.TrimPrefix(object.Kind, "Namespaced") == "ValidatingPolicy" }
	rules := lists.Filter(converted, func(item Item) bool {
		return slices.ContainsFunc(item.Objects, validates)
	})
	audits := func(object Object) bool {
		return validates(object) && slices.Contains(ModeOf(object).ValidationActions, string(policy.Audit))
	}
	var notes []string
	if len(rules) > 0 {
		notes = append(notes,
			"Each policy is right in both modes: switch it with validationActions. It passes the update of an object that failed already "+
				"wherever Enforce did, even in Audit. Scans still report that object.",
			"Where the old rule reports an error because a field is missing, the new policy reports a failure. "+
				"Where it skips, the new one may pass.")
	}
	if slices.ContainsFunc(rules, func(item Item) bool { return slices.ContainsFunc(item.Objects, audits) }) {
		notes = append(notes, "Kyverno ran an Audit rule after it had answered, and runs the new policy before. "+
			"A slow one now delays the request.")
	}
	if len(converted) > 0 {
		notes = append(notes, "The new policies name the API groups and versions that are served today, and the old ones followed the cluster. "+
			"Add a later one yourself.")
	}
	return notes
}
