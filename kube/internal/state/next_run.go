package state

import (
	"fmt"
	"slices"
	"strings"

	"github.com/kytop/kytop/kube/admission"
	"github.com/kytop/kytop/kube/internal/lists"
	"github.com/kytop/kytop/kube/internal/preview"
	"github.com/kytop/kytop/kube/internal/reach"
	"github.com/kytop/kytop/kube/plan"
	"github.com/kytop/kytop/kube/ttl"
	"github.com/kytop/kytop/kube/words"
)

// CleanupWorld is what the snapshot knows that a cleanup run depends on.
func CleanupWorld(s *Snapshot) preview.World {
	world := preview.World{
		Filters:       CleanupFilters(s),
		FiltersUnread: !Known(s, Config),
		Registry:      s.Config.Registry(),
		Namespaces:    map[string]preview.Namespace{},
		Release:       ReleaseOf(s, admission.Cleanup),
	}
	guards := s.guarding()
	world.Admit = func(request reach.Request) (willDelete, obstacle string) {
		fate := guards.fate(request)
		return fate.WillDelete, fate.Reason
	}
	if controller := s.Install.Controller(admission.Cleanup); controller != nil {
		world.ProtectsManaged = controller.Enabled("protectManagedResources", false)
	}
	for _, exclusion := range s.Exclusions {
		world.Namespaces[exclusion.Namespace.Name] = preview.Namespace{Labels: exclusion.Namespace.Labels}
	}
	return world
}

func (s *Snapshot) listings(cleaner *ttl.Cleaner) []*preview.Listing {
	if s.basis.Catalog == nil {
		return nil
	}
	return preview.Listings(cleaner, s.basis.Catalog)
}

// Traps are the ways in which a cleanup policy does not do what it seems to. Until its next run is known, only its text shows any.
func (s *Snapshot) Traps(cleaner *ttl.Cleaner) []preview.Trap {
	if run := s.NextRun(cleaner); run != nil {
		return run.Traps()
	}
	return preview.WrittenTraps(cleaner, s.listings(cleaner), ReleaseOf(s, admission.Cleanup))
}

// NextRun is what a cleanup policy's next run would do, or nil until the feed Candidates has worked that out.
func (s *Snapshot) NextRun(cleaner *ttl.Cleaner) *preview.Run {
	return lists.Find(s.basis.Runs, func(run *preview.Run) bool {
		return run.Cleaner.UID == cleaner.UID && run.Cleaner.Generation == cleaner.Generation
	})
}

// Candidates describes in a line what a cleaner's next run would delete.
func (s *Snapshot) Candidates(cleaner *ttl.Cleaner) string {
	const mostNamed = 8
	run := s.NextRun(cleaner)
	if run == nil || run.Unread() != "" {
		return "unknown"
	}
	var names []string
	for _, verdict := range run.Verdicts {
		if verdict.Outcome == preview.Deleted && len(names) < mostNamed {
			names = append(names, verdict.Object().Key())
		}
	}
	text := "none"
	if len(names) > 0 {
		text = words.Count(run.Count.Deleted, "object") + ": " + strings.Join(names, ", ")
	}
	if unnamed := run.Count.Deleted - len(names); unnamed > 0 {
		text += fmt.Sprintf(" and %d more", unnamed)
	}
	if run.Count.Unknown > 0 {
		text += "; it is unknown for " + words.Count(run.Count.Unknown, "object")
	}
	if run.Filtered > 0 {
		text += fmt.Sprintf("; resourceFilters such as %s protect %s", run.Filter, words.Count(run.Filtered, "other object"))
	}
	return text
}

// FatesIn says for the objects of one type in a run whether the controller, with some rights, may delete them.
func FatesIn(s *Snapshot, run *preview.Run, resource plan.Ref, grant Grant) func(*preview.Verdict) Fate {
	ofType, now := FateGiven(s, grant, resource), run.ReadAt
	if schedule := run.Cleaner.Run(now); schedule.State == ttl.RunNever {
		ofType = Fate{WillDelete: No, Reason: schedule.Reason}
	}
	stops := s.stopsAfterRun(run.Cleaner)
	if stops != "" && ofType.WillDelete != No && now.After(run.Cleaner.Due) {
		ofType = lastRunFate(Fate{}, stops, run.Cleaner, now)
	}
	outage := slices.ContainsFunc(s.Webhooks, func(hook admission.Webhook) bool { return hook.FailsClosed && hook.Broken(now) != "" })
	return func(verdict *preview.Verdict) Fate {
		if immortal(verdict.Object()) {
			return immortalFate
		}
		if stops != "" && !verdict.Later.IsZero() {
			return Fate{WillDelete: No, Reason: "the policy will have stopped by then: " + stops}
		}
		if outage && ofType.WillDelete == Yes {
			if hook, blocked := s.blockedBy("DELETE", verdict.Object(), now); blocked {
				return blockedFate(hook, now)
			}
		}
		if verdict.Outcome == preview.Unknown && ofType.WillDelete == Yes {
			return Fate{WillDelete: Unknown}
		}
		return ofType
	}
}
