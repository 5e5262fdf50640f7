package state

import (
	"path"
	"slices"
	"strings"

	"github.com/kytop/kytop/kube/exception"
	"github.com/kytop/kytop/kube/internal/api"
	"github.com/kytop/kytop/kube/internal/lists"
	"github.com/kytop/kytop/kube/internal/match"
	"github.com/kytop/kytop/kube/plan"
	"github.com/kytop/kytop/kube/policy"
	"github.com/kytop/kytop/kube/ttl"
)

// An original is an object of the old kinds that a migration replaces. One that is gone is known from its successors, and has no UID.

func isOld(object plan.Ref) bool { return object.Group() == api.LegacyGroup }

// originalOf reads an origin annotation, which names an object in the successor's own namespace.
func originalOf(successor plan.Ref, convertedFrom string) plan.Ref {
	kind, name, _ := strings.Cut(convertedFrom, "/")
	return plan.Ref{Kind: kind, Namespace: successor.Namespace, Name: name}
}

// OriginalOf names what a policy was converted from. The name is empty if it was not.
func OriginalOf(p *policy.Policy) plan.Ref {
	return plan.Ref{Kind: p.Origin.Kind, Namespace: p.Namespace, Name: p.Origin.Name}
}

// Replaced lists the originals that are gone, and have a successor.
func Replaced(s *Snapshot) []plan.Ref {
	var named, standing []plan.Ref
	for _, p := range s.Policies {
		named, standing = append(named, OriginalOf(p)), append(standing, p.Ref)
	}
	for _, c := range s.Cleaners {
		named, standing = append(named, originalOf(c.Ref, c.ConvertedFrom)), append(standing, c.Ref)
	}
	var gone []plan.Ref
	for _, original := range named {
		is := func(other plan.Ref) bool { return other.String() == original.String() }
		if original.Name != "" && !slices.ContainsFunc(standing, is) && !slices.ContainsFunc(gone, is) {
			gone = append(gone, original)
		}
	}
	return gone
}

// Originals lists the policies and cleanup policies of the old kinds in a namespace, or in all.
func Originals(s *Snapshot, namespace string) []plan.Ref {
	var all []plan.Ref
	for _, p := range s.Policies {
		all = append(all, p.Ref)
	}
	for _, c := range s.Cleaners {
		all = append(all, c.Ref)
	}
	return lists.Filter(all, func(object plan.Ref) bool { return isOld(object) && (namespace == "" || object.Namespace == namespace) })
}

// Unfinished lists the originals that are gone and have left exceptions behind, as an interrupted cutover does.
func Unfinished(s *Snapshot, namespace string) []plan.Ref {
	return lists.Filter(Replaced(s), func(gone plan.Ref) bool {
		return (namespace == "" || gone.Namespace == namespace) && len(LeftoverExceptions(s, gone)) > 0
	})
}

// LeftoverExceptions are the old exceptions to a replaced policy that are carried over, and that no other policy needs.
func LeftoverExceptions(s *Snapshot, gone plan.Ref) []*exception.Exception {
	successors := lists.Filter(s.Policies, func(p *policy.Policy) bool { return OriginalOf(p).String() == gone.String() })
	return lists.Filter(s.Exceptions, func(e *exception.Exception) bool {
		carried := slices.ContainsFunc(TwinsOf(s, successors), func(twin *exception.Exception) bool { return OldTwin(s, twin) == e })
		return carried && slices.Contains(e.Policies(), gone.Key()) && Outlived(s, e, nil)
	})
}

// Outlived reports whether every policy that an old exception names has been replaced, or is among those that are about to be.
func Outlived(s *Snapshot, e *exception.Exception, going []plan.Ref) bool {
	replaced := slices.Concat(Replaced(s), going)
	return s.Live(Policies) && lists.All(e.Policies(), func(key string) bool {
		return slices.ContainsFunc(replaced, func(original plan.Ref) bool {
			return original.Key() == key && (original.Kind == "ClusterPolicy" || original.Kind == "Policy")
		})
	})
}

// TwinsOf lists the converted exceptions to some successors.
func TwinsOf(s *Snapshot, successors []*policy.Policy) []*exception.Exception {
	return lists.Filter(s.Exceptions, func(e *exception.Exception) bool {
		return e.ConvertedFrom != "" && slices.ContainsFunc(successors, func(p *policy.Policy) bool { return IsFor(e, p) })
	})
}

// IsFor reports whether an exception of the new kind is meant for a policy. It names a namespaced one without the
// namespace, so one that was converted says which in its condition.
func IsFor(e *exception.Exception, p *policy.Policy) bool {
	if e.Legacy() || !e.Names(p, "") {
		return false
	}
	return p.Namespace == "" || e.ConvertedFrom == "" || slices.ContainsFunc(e.Scope.Conditions, func(condition match.Expression) bool {
		return strings.Contains(condition.Expression, "request.namespace == '"+p.Namespace+"'")
	})
}

// OldTwin finds the exception that another was converted from, or nil.
func OldTwin(s *Snapshot, twin *exception.Exception) *exception.Exception {
	return lists.Find(s.Exceptions, func(e *exception.Exception) bool {
		return e.Legacy() && e.String() == originalOf(twin.Ref, twin.ConvertedFrom).String()
	})
}

// CleanerSuccessors lists the DeletingPolicies that were converted from a cleanup policy.
func CleanerSuccessors(s *Snapshot, old plan.Ref) []*ttl.Cleaner {
	return lists.Filter(s.Cleaners, func(c *ttl.Cleaner) bool {
		return !isOld(c.Ref) && originalOf(c.Ref, c.ConvertedFrom).String() == old.String()
	})
}

// FindOriginal takes a policy or a cleanup policy of the old kinds, also by its successor's name, or one that has been replaced.
// Scope is the namespace that the user gave, and home the one to assume without that.
func FindOriginal(s *Snapshot, typed, scope, home string) (plan.Ref, error) {
	old, err := s.FindOldPolicy(typed, home)
	if err == nil {
		return old.Ref, nil
	}
	oldCleaners := lists.Filter(s.Cleaners, func(c *ttl.Cleaner) bool { return isOld(c.Ref) })
	if cleaner, notFound := s.FindCleaner(oldCleaners, typed, scope); notFound == nil {
		return cleaner.Ref, nil
	}
	prefix, name := path.Split(strings.ToLower(strings.TrimSpace(typed)))
	prefix = strings.TrimSuffix(prefix, "/")
	kind, _ := s.basis.Catalog.Resolve(prefix)
	gone := lists.Find(Replaced(s), func(original plan.Ref) bool {
		here := original.Namespace == "" || original.Namespace == home
		return original.Name == name && (here && (prefix == "" || kind.Kind == original.Kind) || prefix != "" && prefix == original.Namespace)
	})
	if gone.Name == "" || !s.Live(Policies|Cleaners) {
		return plan.Ref{}, err
	}
	return gone, nil
}
