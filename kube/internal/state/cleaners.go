package state

import (
	"cmp"
	"fmt"
	"slices"
	"strings"
	"time"

	"github.com/kytop/kytop/kube/admission"
	"github.com/kytop/kytop/kube/internal/api"
	"github.com/kytop/kytop/kube/internal/lists"
	"github.com/kytop/kytop/kube/internal/reach"
	"github.com/kytop/kytop/kube/plan"
	"github.com/kytop/kytop/kube/ttl"
	"github.com/kytop/kytop/kube/words"
)

const candidatesNamed = 8

// Selection counts the objects that a cleaner selects. It names only a few, as there can be very many.
type Selection struct {
	count int
	names []string
	// protected are selected too, and filter is one of the resourceFilters that keep them.
	protected int
	filter    string
}

// Add counts an object, as protected if a filter is named.
func (c *Selection) Add(name, filter string) {
	if filter != "" {
		*c = c.Plus(Selection{protected: 1, filter: filter})
	} else if c.count++; len(c.names) < candidatesNamed {
		c.names = append(c.names, name)
	}
}

// Plus joins two selections.
func (c Selection) Plus(other Selection) Selection {
	names := slices.Concat(c.names, other.names)
	return Selection{
		count:     c.count + other.count,
		names:     names[:min(len(names), candidatesNamed)],
		protected: c.protected + other.protected,
		filter:    cmp.Or(c.filter, other.filter),
	}
}

// Candidates describes what a cleaner's next run could delete.
func (s *Snapshot) Candidates(cleaner *ttl.Cleaner) string {
	found, known := s.basis.Selected[cleaner]
	if !known {
		return "unknown"
	}
	text := "none"
	if found.count > 0 {
		text = "at most " + words.Count(found.count, "object") + ", as conditions and exclusions are not evaluated: " +
			strings.Join(found.names, ", ")
	}
	if unnamed := found.count - len(found.names); unnamed > 0 {
		text += fmt.Sprintf(" and %d more", unnamed)
	}
	if found.protected > 0 {
		text += fmt.Sprintf("; resourceFilters such as %s protect %s", found.filter, words.Count(found.protected, "other object"))
	}
	return text
}

var noFilters = &admission.Config{}

// CleanupFilters is the ConfigMap, if cleanup policies obey it. They do from 1.14 on.
func CleanupFilters(s *Snapshot) *admission.Config {
	if minor := s.Install.Controller(admission.Cleanup).Minor(); minor != 0 && minor < 14 || s.Config.Name == "" {
		return noFilters
	}
	return s.Config
}

// ProtectingFilter follows the cleanup controllers, which pass an object's kind where a filter expects its subresource.
func ProtectingFilter(config *admission.Config, object plan.Ref) string {
	return config.FilterOf(object, object.Kind)
}

// protectedType names a filter that keeps a cleaner from every object of a type that it could select, or is empty.
func (s *Snapshot) protectedType(cleaner *ttl.Cleaner, resource api.Resource) string {
	// A name that no real object has shows that the filter takes every name.
	const anyName = "any name"
	if filter := ProtectingFilter(CleanupFilters(s), resource.In(cmp.Or(cleaner.Namespace, anyName), anyName)); filter != "" {
		return filter
	}
	if !resource.Namespaced || cleaner.Namespace != "" || !s.Live(Namespaces) {
		return ""
	}
	var filter string
	for _, namespace := range s.NamespaceNames() {
		if reach.CleanerSelects(cleaner, s.request(resource.In(namespace, ""))).Answer == reach.No {
			continue
		}
		filter = ProtectingFilter(CleanupFilters(s), resource.In(namespace, anyName))
		if filter == "" {
			return ""
		}
	}
	return filter
}

// Deletes lists the types that a cleaner names.
func (s *Snapshot) Deletes(cleaner *ttl.Cleaner) []plan.Ref { return TypesOf(s, cleaner.Targets) }

// CleanerFate says whether a cleanup policy will really delete, whatever its status says.
func (s *Snapshot) CleanerFate(cleaner *ttl.Cleaner, now time.Time) Fate {
	run, fate := cleaner.Run(now), s.fateOfTypes(cleaner)
	switch reason := words.Join("; ", run.Reason, fate.Reason); {
	case run.State == ttl.RunScheduled:
		return fate
	case run.State == ttl.RunNever:
		return Fate{WillDelete: No, Brief: "never runs", Reason: run.Reason}
	case run.State == ttl.RunConstant:
		return Fate{WillDelete: fate.WillDelete, Brief: "every second", Reason: reason, Cause: fate.Cause}
	case fate.WillDelete == No:
		fate.Reason = reason
		return fate
	default:
		return Fate{WillDelete: Unknown, Brief: "missed runs", Reason: reason, Cause: fate.Cause}
	}
}

// fateOfTypes takes the best of a cleaner's types, since a run passes over one that it cannot delete. The reason names the rest.
func (s *Snapshot) fateOfTypes(cleaner *ttl.Cleaner) Fate {
	var fates []Fate
	var reasons []string
	for _, resource := range s.basis.Catalog.Selected(cleaner.Targets) {
		fate := s.fateOfType(cleaner, resource)
		fates = append(fates, fate)
		if fate.Reason != "" && !slices.Contains(reasons, fate.Reason) {
			reasons = append(reasons, fate.Reason)
		}
	}
	if len(fates) == 0 {
		return Fate{WillDelete: Unknown, Brief: "unknown", Reason: "its kinds are wildcards or are not served, so rights cannot be checked"}
	}
	order := []string{Yes, Unknown, No}
	slices.SortStableFunc(fates, func(a, b Fate) int { return slices.Index(order, a.WillDelete) - slices.Index(order, b.WillDelete) })
	best, worst := fates[0], fates[len(fates)-1]
	best.Reason = strings.Join(reasons, "; ")
	if best.WillDelete == Yes && worst.WillDelete != Yes {
		best.Brief, best.Cause = "in part", worst.Cause
	}
	if found := s.basis.Selected[cleaner]; best.WillDelete != No && found.count == 0 && found.protected > 0 {
		return filteredFate("everything that it selects now", found.filter)
	}
	return best
}

func (s *Snapshot) fateOfType(cleaner *ttl.Cleaner, resource api.Resource) Fate {
	if filter := s.protectedType(cleaner, resource); filter != "" {
		return filteredFate("the "+resource.GroupResource()+" that it selects", filter)
	}
	// Unlike a TTL, a schedule needs no watch.
	grant := s.Grant(admission.Cleanup, resource.Ref)
	grant.Missing = lists.Without(grant.Missing, func(verb string) bool { return verb == "watch" })
	if cleaner.Namespace != "" && slices.Contains(grant.OnlyIn, cleaner.Namespace) {
		grant.Missing = nil
	}
	fate := FateGiven(s, grant, resource.Ref)
	if fate.WillDelete == Yes && !Known(s, Config) {
		return Fate{WillDelete: Unknown, Brief: "unknown", Reason: "Kyverno's resourceFilters cannot be read"}
	}
	return fate
}

func filteredFate(what, filter string) Fate {
	return Fate{WillDelete: No, Brief: "filtered", Reason: "resourceFilters " + filter + " protects " + what, Cause: ByFilter}
}
