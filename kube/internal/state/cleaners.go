package state

import (
	"cmp"
	"slices"
	"strings"
	"time"

	"github.com/kytop/kytop/kube/admission"
	"github.com/kytop/kytop/kube/internal/api"
	"github.com/kytop/kytop/kube/internal/lists"
	"github.com/kytop/kytop/kube/internal/preview"
	"github.com/kytop/kytop/kube/internal/reach"
	"github.com/kytop/kytop/kube/plan"
	"github.com/kytop/kytop/kube/ttl"
	"github.com/kytop/kytop/kube/words"
)

var noFilters = &admission.Config{}

// CleanupFilters is the ConfigMap, if cleanup policies obey it. They do from 1.14 on.
func CleanupFilters(s *Snapshot) *admission.Config {
	if minor := s.Install.Controller(admission.Cleanup).Minor(); minor != 0 && minor < 14 || s.Config.Name == "" {
		return noFilters
	}
	return s.Config
}

// protectedType names a filter that keeps a cleaner from every object of a type that it could select, or is empty.
func (s *Snapshot) protectedType(cleaner *ttl.Cleaner, resource api.Resource) string {
	// A name that no real object has shows that the filter takes every name.
	const anyName = "any name"
	if filter := preview.ProtectingFilter(CleanupFilters(s), resource.In(cmp.Or(cleaner.Namespace, anyName), anyName)); filter != "" {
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
		filter = preview.ProtectingFilter(CleanupFilters(s), resource.In(namespace, anyName))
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
	case cleaner.Paused:
		return Fate{WillDelete: No, Brief: "paused", Reason: run.Reason}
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
	for _, listing := range s.listings(cleaner) {
		fate := s.fateOfListing(cleaner, listing)
		fates = append(fates, fate)
		if fate.Reason != "" && !slices.Contains(reasons, fate.Reason) {
			reasons = append(reasons, fate.Reason)
		}
	}
	if len(fates) == 0 {
		return Fate{WillDelete: Unknown, Brief: "unknown", Reason: "the cluster's types are not known"}
	}
	order := []string{Yes, Unknown, No}
	slices.SortStableFunc(fates, func(a, b Fate) int { return slices.Index(order, a.WillDelete) - slices.Index(order, b.WillDelete) })
	best, worst := fates[0], fates[len(fates)-1]
	best.Reason = strings.Join(reasons, "; ")
	if best.WillDelete == Yes && worst.WillDelete != Yes {
		best.Brief, best.Cause = "in part", worst.Cause
	}
	return withObjects(best, s.NextRun(cleaner))
}

// withObjects corrects a policy's fate by what its next run would find, if that is known.
func withObjects(fate Fate, run *preview.Run) Fate {
	permitted := func(v *preview.Verdict) bool { return v.Sequel != nil && v.WillDelete == Yes }
	switch {
	case run == nil || run.Unread() != "":
	case fate.WillDelete != No && run.Filtered > 0 && run.Selected == 0:
		return filteredFate("everything that it selects now", run.Filter)
	case fate.WillDelete == No && fate.Cause == ByRBAC && slices.ContainsFunc(run.Verdicts, permitted):
		fate.WillDelete, fate.Brief = Yes, "in part"
	}
	return fate
}

func (s *Snapshot) fateOfListing(cleaner *ttl.Cleaner, listing *preview.Listing) Fate {
	switch {
	case listing.Empty != "":
		return Fate{WillDelete: No, Brief: "lists nothing", Reason: listing.Empty}
	case listing.Unread != "":
		return Fate{WillDelete: Unknown, Brief: "unknown", Reason: listing.Unread}
	}
	resource := listing.Type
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
