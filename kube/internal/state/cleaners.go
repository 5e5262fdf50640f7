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
	"github.com/kytop/kytop/kube/internal/release"
	"github.com/kytop/kytop/kube/plan"
	"github.com/kytop/kytop/kube/ttl"
	"github.com/kytop/kytop/kube/words"
)

var noFilters = &admission.Config{}

// CleanupFilters is the ConfigMap, if cleanup policies obey it.
func CleanupFilters(s *Snapshot) *admission.Config {
	if ReleaseOf(s, admission.Cleanup).Does(release.CleanupIgnoresFilters) || s.Config.Name == "" {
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
	if stops := s.stopsAfterRun(cleaner); stops != "" && fate.WillDelete != No && run.State != ttl.RunNever && !cleaner.Paused {
		return lastRunFate(fate, stops, cleaner, now)
	}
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

// stopsAfterRun says why a cleaner's next run fails in a way that keeps Kyverno from scheduling another, or is empty.
func (s *Snapshot) stopsAfterRun(cleaner *ttl.Cleaner) string {
	running, stops := ReleaseOf(s, admission.Cleanup), release.CleanupStopsUnlisted
	if cleaner.Group() == api.CELGroup {
		stops = release.DeletingStopsUnlisted
	}
	unlistable := func(listing *preview.Listing) bool {
		if listing.Type.Kind == "" {
			return listing.Empty != ""
		}
		grant := s.Grant(admission.Cleanup, listing.Type.Ref)
		return slices.Contains(grant.Missing, "list") && !slices.Contains(grant.OnlyIn, cleaner.Namespace)
	}
	if !running.Does(stops) || !slices.ContainsFunc(s.listings(cleaner), unlistable) {
		return ""
	}
	return running.Says(stops)
}

// lastRunFate takes the fate that a cleaner would have if its runs went on. Its status does not show a run that failed.
func lastRunFate(fate Fate, why string, cleaner *ttl.Cleaner, now time.Time) Fate {
	when := "its next run is its last"
	fate.Brief, fate.Cause = "once more", cmp.Or(fate.Cause, ByRelease)
	switch {
	case cleaner.Run(now).State == ttl.RunMissed:
		fate.WillDelete, fate.Brief, when = No, "stopped", "it has stopped until it is edited or the cleanup controller restarts"
	case now.After(cleaner.Due):
		fate.WillDelete, fate.Brief, when = Unknown, "last run", "its last run may be over or under way"
	}
	fate.Reason = words.Join("; ", when+": "+why, fate.Reason)
	return fate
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
	case fate.WillDelete == Yes:
		return withRefusals(fate, run)
	}
	return fate
}

// withRefusals minds the rules that refuse the DELETE of what a run selects.
func withRefusals(fate Fate, run *preview.Run) Fate {
	refused := lists.Filter(run.Verdicts, func(v *preview.Verdict) bool { return v.Outcome == preview.Deleted && v.Guarded })
	if len(refused) == 0 {
		return fate
	}
	fate.Cause, fate.Brief = ByPolicy, "in part"
	fate.Reason = words.Join("; ", fate.Reason, refused[0].Object().String()+": "+refused[0].Obstacle)
	switch {
	case len(refused) < run.Count.Deleted+run.Count.Unknown:
	case lists.All(refused, func(v *preview.Verdict) bool { return v.WillDelete == No }):
		fate.WillDelete, fate.Brief = No, "refused"
	default:
		fate.WillDelete, fate.Brief = Unknown, "unknown"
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
		if running := ReleaseOf(s, admission.Cleanup); running.Unsure(release.CleanupIgnoresFilters) {
			return Fate{WillDelete: Unknown, Brief: "unknown", Reason: running.Says(release.CleanupIgnoresFilters)}
		}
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
