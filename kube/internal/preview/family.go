package preview

import (
	"maps"
	"slices"
	"strings"

	"github.com/kytop/kytop/kube/internal/api"
	"github.com/kytop/kytop/kube/internal/lists"
	"github.com/kytop/kytop/kube/internal/release"
	"github.com/kytop/kytop/kube/plan"
	"github.com/kytop/kytop/kube/ttl"
	"github.com/kytop/kytop/kube/words"
)

// Family has the owned objects that were seen, by the UID of each owner.
type Family map[string][]dependent

type dependent struct {
	kind, uid string
	owners    []string
}

// Add notes an object if something owns it.
func (f Family) Add(o *Object) {
	owners := o.Owners()
	for _, owner := range owners {
		f[owner] = append(f[owner], dependent{kind: o.Kind, uid: o.UID, owners: owners})
	}
}

var (
	revisions   = api.Builtin("apps/v1", "ControllerRevision", "controllerrevisions", true)
	statefulSet = api.Builtin("apps/v1", "StatefulSet", "statefulsets", true)
	secrets     = api.Builtin("v1", "Secret", "secrets", true)

	// owned has the types that Kubernetes' own controllers make for each type, however far down.
	owned = map[string][]api.Resource{
		"deployments.apps":       {api.ReplicaSets, api.Pods},
		"replicasets.apps":       {api.Pods},
		"replicationcontrollers": {api.Pods},
		"statefulsets.apps":      {api.Pods, revisions, api.Claims},
		"daemonsets.apps":        {api.Pods, revisions},
		"cronjobs.batch":         {api.Jobs, api.Pods},
		"jobs.batch":             {api.Pods},
		"services":               {api.EndpointSlices},
	}
	// ownedByOperators is where the dependents of a custom resource usually are.
	ownedByOperators = []api.Resource{
		api.Deployments, statefulSet, api.ReplicaSets, api.Jobs, api.Pods, api.Services, api.ConfigMaps, secrets, api.Claims,
	}
)

// DependentTypes lists where to look for what an object owns.
func DependentTypes(owner plan.Ref) []api.Resource {
	if group := owner.Group(); strings.Contains(group, ".") && !strings.HasSuffix(group, ".k8s.io") && !api.Uncountable(owner) {
		return ownedByOperators
	}
	return owned[owner.GroupResource()]
}

// Describe says what goes with each object that the run deletes, or stays behind.
func (f Family) Describe(r *Run) {
	deleted := lists.Filter(r.Verdicts, func(v *Verdict) bool { return v.Outcome == Deleted && len(f[v.UID]) > 0 })
	going := map[string]bool{}
	for _, verdict := range deleted {
		going[verdict.UID] = true
	}
	for _, verdict := range deleted {
		counts := map[string]int{}
		orphans := ttl.Orphans(verdict.Object(), r.Cleaner.Propagation)
		if r.Release.Does(release.IgnoresPropagation) {
			orphans = ttl.Orphans(verdict.Object(), "")
		}
		f.count(verdict.UID, going, !orphans, map[string]bool{}, counts)
		var parts []string
		for _, kind := range slices.Sorted(maps.Keys(counts)) {
			parts = append(parts, words.Count(counts[kind], kind))
		}
		switch {
		case len(parts) == 0:
		case orphans:
			verdict.SetGoesWith("it leaves " + strings.Join(parts, ", ") + " behind without an owner")
		default:
			verdict.SetGoesWith("it takes its dependents with it: " + strings.Join(parts, ", "))
		}
	}
}

// count passes over a dependent that has another owner which stays, as the garbage collector does.
func (f Family) count(owner string, going map[string]bool, deep bool, seen map[string]bool, counts map[string]int) {
	for _, each := range f[owner] {
		if seen[each.uid] || !lists.All(each.owners, func(uid string) bool { return going[uid] || seen[uid] }) {
			continue
		}
		seen[each.uid] = true
		counts[each.kind]++
		if deep {
			f.count(each.uid, going, deep, seen, counts)
		}
	}
}
