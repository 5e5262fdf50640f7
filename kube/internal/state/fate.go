package state

import (
	"fmt"
	"slices"
	"strings"
	"time"

	"github.com/kytop/kytop/kube/admission"
	"github.com/kytop/kytop/kube/internal/lists"
	"github.com/kytop/kytop/kube/internal/release"
	"github.com/kytop/kytop/kube/plan"
	"github.com/kytop/kytop/kube/ttl"
	"github.com/kytop/kytop/kube/words"
)

// Fate is whether Kyverno will really delete an object.
type Fate struct {
	// WillDelete is "yes", "no" or "unknown".
	WillDelete string
	// Brief is the reason in a word or two.
	Brief, Reason string
	// Cause is set where something that the user can mend keeps Kyverno from deleting.
	Cause Obstacle
}

// Obstacle is what keeps Kyverno from deleting.
type Obstacle int

// The obstacles that have a fix of their own.
const (
	ByRBAC Obstacle = iota + 1
	ByFilter
	// ByPolicy is an admission policy that refuses the DELETE, and ByRelease a fault of the release.
	ByPolicy
	ByRelease
)

// lateAfter allows for the cleanup controller's discovery, which runs once a minute.
const lateAfter = 3 * time.Minute

// Fate judges a labelled object.
func (s *Snapshot) Fate(object *ttl.Object, now time.Time) Fate {
	finalizers := strings.Join(object.Finalizers, ", ")
	switch {
	case object.Deleting && finalizers != "":
		return Fate{WillDelete: No, Brief: "finalizers", Reason: "being deleted, but held by finalizers: " + finalizers}
	case object.Deleting:
		return Fate{WillDelete: Yes, Reason: "being deleted"}
	case !object.Valid:
		return Fate{WillDelete: No, Brief: "invalid", Reason: fmt.Sprintf("Kyverno cannot parse %q, so it ignores the label", object.Value)}
	case immortal(object.Ref):
		return immortalFate
	}
	if fate := s.CleanupFate(object.Ref); fate.WillDelete != Yes {
		return fate
	}
	if hook, blocked := s.blockedBy("DELETE", object.Ref, now); blocked {
		return blockedFate(hook, now)
	}
	if running := ReleaseOf(s, admission.Cleanup); object.Namespace == "" && running.Does(release.TTLSkipsClusterScope) {
		return Fate{WillDelete: No, Brief: "old release", Reason: running.Says(release.TTLSkipsClusterScope), Cause: ByRelease}
	}
	admitted := s.guarding().fate(s.requestToDelete(object, now))
	switch {
	case admitted.WillDelete != Yes:
		return admitted
	case finalizers != "":
		return Fate{WillDelete: Yes, Brief: "finalizers", Reason: "it goes only once its finalizers let it: " + finalizers}
	case now.Sub(object.Deadline) > lateAfter:
		return Fate{WillDelete: Yes, Brief: "late", Reason: "the cleanup controller may delete it but has not: see its log"}
	}
	return admitted
}

func immortal(object plan.Ref) bool {
	return object.IsNamespace() && slices.Contains([]string{"default", "kube-system", "kube-public"}, object.Name)
}

var immortalFate = Fate{WillDelete: No, Brief: "immortal", Reason: "the API server refuses to delete this namespace"}

func blockedFate(hook admission.Webhook, now time.Time) Fate {
	return Fate{WillDelete: No, Brief: "blocked", Reason: fmt.Sprintf("webhook %s blocks the delete: %s", hook.Name, hook.Broken(now))}
}

// CleanupFate says whether the cleanup controller runs and may delete objects of a type.
func (s *Snapshot) CleanupFate(resource plan.Ref) Fate {
	return FateGiven(s, s.Grant(admission.Cleanup, resource), resource)
}

func FateGiven(s *Snapshot, grant Grant, resource plan.Ref) Fate {
	controller := s.Install.Controller(admission.Cleanup)
	switch {
	case !s.Live(Controllers):
		return Fate{
			WillDelete: Unknown,
			Brief:      "unknown",
			Reason:     "cannot see the cleanup controller: " + s.Problems(Controllers, "")[0].Reason,
		}
	case controller == nil:
		return Fate{WillDelete: No, Brief: "no controller", Reason: "no cleanup controller is installed"}
	case len(grant.Missing) > 0:
		reason := fmt.Sprintf("no %s on %s in the cleanup controller's RBAC", strings.Join(grant.Missing, ", "), resource.GroupResource())
		if len(grant.OnlyIn) > 0 {
			reason += fmt.Sprintf("; granted only in %s, must be cluster-wide", words.List(grant.OnlyIn, 3))
		}
		return Fate{WillDelete: No, Brief: "no RBAC", Reason: reason, Cause: ByRBAC}
	case controller.Ready == 0:
		return Fate{WillDelete: No, Brief: "not running", Reason: "the cleanup controller has no ready replica"}
	case s.Install.Stalled(admission.Cleanup):
		return Fate{WillDelete: No, Brief: "not running", Reason: "the cleanup controller has stopped renewing its lease"}
	case grant.Unknown != "":
		return Fate{WillDelete: Unknown, Brief: "unknown", Reason: "cannot tell the cleanup controller's rights: " + grant.Unknown}
	}
	return Fate{WillDelete: Yes}
}

// Outlived lists what lies in the given Namespaces and would still expire before they do after an extension.
func (s *Snapshot) Outlived(objects []*ttl.Object, when ttl.When, now time.Time) []*ttl.Object {
	var contents []*ttl.Object
	for _, holder := range objects {
		if step, err := ttl.Extend(holder, when, now); err == nil && holder.IsNamespace() {
			contents = append(contents, lists.Filter(s.TTLs, func(object *ttl.Object) bool {
				sooner := object.Valid && !object.Deleting && object.Deadline.Before(step.ValidUntil)
				return object.Namespace == holder.Name && sooner &&
					!slices.ContainsFunc(objects, func(chosen *ttl.Object) bool { return chosen.UID == object.UID })
			})...)
		}
	}
	return contents
}
