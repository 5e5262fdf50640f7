package state

import (
	"slices"

	"github.com/kytop/kytop/kube/admission"
	"github.com/kytop/kytop/kube/internal/match"
	"github.com/kytop/kytop/kube/internal/podspec"
	"github.com/kytop/kytop/kube/internal/reach"
	"github.com/kytop/kytop/kube/policy"
	"github.com/kytop/kytop/kube/words"
)

// Defects says in a phrase each why a policy cannot work as written, though it may be ready. The doctor has the evidence.
func Defects(s *Snapshot, p *policy.Policy) []string {
	var defects []string
	add := func(defect string) {
		if !slices.Contains(defects, defect) {
			defects = append(defects, defect)
		}
	}
	if unready := whyUnready(s, p); unready != "" {
		add(unready)
	}
	for _, fault := range RegistryFaults(s, p) {
		add("cannot judge images: " + fault.Cause.String())
	}
	for _, lack := range s.CannotGenerate(p) {
		if len(lack.Verbs) > 0 {
			add("cannot generate: " + lack.String())
		}
	}
	blocked, _ := BlockedLookups(s, p)
	for _, lookup := range BeyondLacks(s, p, blocked) {
		add("cannot read: " + lookup.String())
	}
	for _, unseen := range UnseenSources(s, p) {
		add("clones go stale: " + unseen.String())
	}
	for _, freeze := range Freezes(s, p) {
		whom := "freezes Pods that lack its mutation"
		if freeze.Repeats() {
			whom = "freezes Pods"
		}
		add(whom + ": it writes " + freeze.Fields() + " on UPDATE too")
	}
	return defects
}

// WithDefects adds to the rules that may apply to a request what will go wrong with them. The document is the object's, or nil.
func WithDefects(s *Snapshot, rules []Applicability, request reach.Request, document []byte) []Applicability {
	for i, row := range rules {
		if row.Applies == No {
			continue
		}
		notes := []string{row.Reason, freezeNote(row, request, document)}
		blocked, _ := BlockedLookups(s, row.Policy)
		for _, lookup := range blocked {
			here := !lookup.InOwnNamespace || slices.Contains(lookup.Namespaces, request.Namespace)
			if lookup.Rule.Name == row.Rule.Name && lookup.Component == admission.Admission && here {
				notes = append(notes, "for "+lookup.For+", "+lookup.String())
			}
		}
		rules[i].Reason = words.Join("; ", notes...)
	}
	return rules
}

func freezeNote(row Applicability, request reach.Request, document []byte) string {
	if request.Operation != match.Update || request.GroupResource() != "pods" || len(row.Rule.Uses.Immutable) == 0 || document == nil {
		return ""
	}
	writes := "it writes " + Freeze{Policy: row.Policy, Rule: row.Rule}.Fields() + ", which cannot change in a Pod"
	switch change := podspec.Changes(row.Rule.Uses.Immutable, document); {
	case change == podspec.Changed && row.Applies == Yes:
		return writes + ", so the API server refuses every UPDATE of this one"
	case change != podspec.Unchanged:
		return writes + ", so the API server refuses the UPDATE if that changes this one"
	}
	return ""
}
