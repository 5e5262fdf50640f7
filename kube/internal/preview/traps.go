package preview

import (
	"cmp"
	"fmt"
	"regexp"
	"slices"
	"strings"

	"k8s.io/kube-openapi/pkg/validation/strfmt"

	"github.com/kytop/kytop/kube/internal/expr"
	"github.com/kytop/kytop/kube/internal/lists"
	"github.com/kytop/kytop/kube/internal/match"
	"github.com/kytop/kytop/kube/internal/release"
	"github.com/kytop/kytop/kube/ttl"
	"github.com/kytop/kytop/kube/words"
)

// TrapKind is a way in which a policy does not do what it seems to.
type TrapKind string

// The last two are no mistakes in themselves, but seldom meant.
const (
	NeverTrue       TrapKind = "never-true"
	AlwaysTrue      TrapKind = "always-true"
	ListsNothing    TrapKind = "lists-nothing"
	ExcludesNothing TrapKind = "excludes-nothing"
	IgnoredSelector TrapKind = "ignored-selector"
	FirstObject     TrapKind = "first-object"
	ConditionErrors TrapKind = "errors"
	WholeKind       TrapKind = "whole-kind"
	NamespaceInUse  TrapKind = "namespace-in-use"
)

// Trap is one such way, in one policy. Its message follows the policy's name.
type Trap struct {
	Kind    TrapKind
	Message string
}

// Sweeping reports whether the policy deletes too much, rather than being written wrongly.
func (t Trap) Sweeping() bool { return t.Kind == WholeKind || t.Kind == NamespaceInUse }

func trap(kind TrapKind, format string, args ...any) Trap {
	return Trap{Kind: kind, Message: fmt.Sprintf(format, args...)}
}

// WrittenTraps are those that the policy's text shows, with no object read.
func WrittenTraps(c *ttl.Cleaner, listings []*Listing, running release.Release) (traps []Trap) {
	for _, listing := range listings {
		if listing.Empty != "" {
			traps = append(traps, trap(ListsNothing, "has a rule that lists nothing: %s", listing.Empty))
		}
	}
	if c.Scope.ExcludesAll {
		traps = append(traps, trap(ListsNothing, "has an exclude with neither any nor all, which excludes everything"))
	}
	sparesNothing := func(rule match.ResourceRule) bool {
		asCreate := slices.Contains(rule.Operations, match.Create) && !running.May(release.DeletingHasNoOperation)
		return !slices.Contains(rule.Operations, "*") && !asCreate
	}
	if c.Scope.Constraints != nil && slices.ContainsFunc(c.Scope.Constraints.ExcludeResourceRules, sparesNothing) {
		traps = append(traps, trap(ExcludesNothing, `has an entry in excludeResourceRules that excludes nothing: it needs operations: ["*"]`))
	}
	if selectsNamespacesByLabel(c, listings) && running.May(release.DeletingIgnoresOwnLabels) {
		traps = append(traps, trap(IgnoredSelector, "has a namespaceSelector that does not see a Namespace's own labels, so write objectSelector: %s",
			running.Says(release.DeletingIgnoresOwnLabels)))
	}
	for _, entry := range contextOf(c.Scope) {
		if entry.OfFirstObject {
			traps = append(traps, trap(FirstObject, "works out the variable %s for the first object only, and judges all the others by it", entry.Name))
		}
	}
	for _, comparison := range comparisonsOf(c.Scope) {
		traps = append(traps, trapsInComparison(comparison)...)
	}
	for _, text := range expressionsOf(c.Scope) {
		if found := daysInCall.FindStringSubmatch(text); found != nil {
			traps = append(traps, unreadableLength(found[1]))
		}
	}
	return traps
}

func selectsNamespacesByLabel(c *ttl.Cleaner, listings []*Listing) bool {
	return c.Scope.Constraints != nil && c.Scope.Constraints.NamespaceSelector.Size() > 0 &&
		slices.ContainsFunc(listings, func(l *Listing) bool { return l.Type.IsNamespace() })
}

// days is a duration with a unit that Go lacks.
const days = `(?:\d+(?:\.\d+)?[dw])+(?:\d+[hms])*`

var (
	quotedDays = regexp.MustCompile(`^"(` + days + `)"$`)
	daysInCall = regexp.MustCompile(`(?:\bduration\(|\btime_add\(.*,)\s*['"]-?(` + days + `)['"]\s*\)`)
)

func trapsInComparison(c match.Comparison) []Trap {
	length := quotedDays.FindSubmatch(c.Value)
	switch text := c.String(); {
	case length != nil && strings.Contains(c.Operator, "Than"):
		return []Trap{unreadableLength(string(length[1]))}
	case strings.Contains(text, "request.object") && strings.Contains(text, "{{") && !strings.Contains(text, "||"):
		return []Trap{trap(NeverTrue, "has a condition that can never be true: a cleanup policy has no request.object, so write target")}
	case strings.Contains(text, "{{"):
		return nil
	}
	constant := expr.Conditions(match.Comparisons{All: []match.Comparison{c}}, nil, expr.Subject{Object: expr.NewDocument(nil)}, expr.CleanupPolicy)
	if constant.Truth == expr.True {
		return []Trap{trap(AlwaysTrue, "has a condition that is always true, as nothing in it stands between {{ and }}: %s", c)}
	}
	return []Trap{trap(NeverTrue, "has a condition that can never be true, as nothing in it stands between {{ and }}: %s", c)}
}

func unreadableLength(text string) Trap {
	instead := "hours"
	if length, err := strfmt.ParseDuration(text); err == nil && !strings.Contains(text, ".") {
		instead = fmt.Sprintf("%gh", length.Hours())
	}
	return trap(NeverTrue, "has a condition that can never be true: Kyverno does not read %s as a duration, so write %s", text, instead)
}

// Traps are all that the run shows.
func (r *Run) Traps() []Trap {
	return append(WrittenTraps(r.Cleaner, r.Listings, r.Release), r.FoundTraps()...)
}

// FoundTraps are those that only the objects show.
func (r *Run) FoundTraps() (traps []Trap) {
	if first := lists.Find(r.Verdicts, func(v *Verdict) bool { return v.Outcome == Errors }); first != nil {
		effect := "No run counts as done"
		if r.Count.Deleted > 0 {
			effect = "It still deletes " + words.Count(r.Count.Deleted, "other") + ", but no run counts as done"
		}
		traps = append(traps, trap(ConditionErrors, "has a condition that fails on %s, such as %s. %s, so the policy looks as if it never ran",
			words.Count(r.Count.Errors, "object"), first.Object(), effect))
	}
	for _, listing := range r.Listings {
		if listing.Deleted > 0 && listing.Deleted == listing.Listed && !r.Partial {
			where := "in " + cmp.Or(r.Cleaner.Namespace, "the cluster")
			traps = append(traps, trap(WholeKind, "would delete every %s %s that no resource filter protects: %d in all", listing.Type.Kind, where, listing.Deleted))
		}
	}
	if len(r.InUse) > 0 {
		traps = append(traps, trap(NamespaceInUse, "would delete %s in use, with Pods that have not finished: %s",
			words.Count(len(r.InUse), "Namespace"), words.List(r.InUse, 5)))
	}
	return traps
}
