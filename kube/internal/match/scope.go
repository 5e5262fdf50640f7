package match

import (
	"slices"
	"strings"
)

// The operations of an admission request.
const (
	Create  = "CREATE"
	Update  = "UPDATE"
	Delete  = "DELETE"
	Connect = "CONNECT"
)

// Scope is what a rule, an exception or a cleanup policy selects by its own terms. Package reach evaluates it.
type Scope struct {
	// Match, Exclude, Comparisons and Context belong to the kyverno.io kinds.
	Match, Exclude Block
	// ExcludesAll is a cleanup policy's exclude that has neither any nor all.
	ExcludesAll bool
	Comparisons Comparisons
	Context     []ContextEntry
	// CELPreconditions are those of a kyverno.io rule that validates in CEL.
	CELPreconditions []Expression
	// Constraints and Variables belong to the policies.kyverno.io kinds.
	Constraints *Constraints
	Variables   []Expression
	// Conditions are the match conditions. A kyverno.io policy has them for all its rules.
	Conditions []Expression
	// Controllers are the kinds to which autogen applies the rule, if it is about Pods.
	Controllers []string
	Check       Check
}

// Check is what matching needs to know of a rule's check.
type Check struct {
	// InCEL makes autogen rewrite the rule as CEL.
	InCEL bool
	// PodSecurity lets an exception exempt from single controls.
	PodSecurity bool
	// IgnoresDelete means that it gives no result on a DELETE.
	IgnoresDelete bool
	// Decisive means that it passes or fails every object that it reaches, and never skips one.
	Decisive bool
	// UnlessEarlier means that the rule does not run once an earlier one has, as the policy has applyRules: One.
	UnlessEarlier bool
	// Images are the entries of a verifyImages rule, unless it has extractors of its own.
	Images []Images
}

// Images are the patterns of the images that one entry of verifyImages takes and leaves out.
type Images struct{ ImageReferences, SkipImageReferences []string }

// Conditional reports whether the scope has a condition, which can read any part of an object.
func (s Scope) Conditional() bool {
	annotated := func(term Term) bool { return len(term.Resources.Annotations) > 0 }
	return len(s.Conditions)+len(s.CELPreconditions)+len(s.Comparisons.Any)+len(s.Comparisons.All) > 0 ||
		slices.ContainsFunc(slices.Concat(s.Match.Terms(), s.Exclude.Terms()), annotated)
}

// ReadsRoles reports whether the scope may depend on the user's roles.
func (s Scope) ReadsRoles() bool {
	byRole := func(term Term) bool { return len(term.Roles)+len(term.ClusterRoles) > 0 }
	mentionsRoles := func(c Comparison) bool {
		return strings.Contains(strings.ToLower(string(c.Key)+string(c.Value)), "roles")
	}
	return slices.ContainsFunc(slices.Concat(s.Match.Terms(), s.Exclude.Terms()), byRole) ||
		slices.ContainsFunc(slices.Concat(s.Comparisons.Any, s.Comparisons.All), mentionsRoles)
}
