package replay

import (
	"cmp"
	"context"
	"encoding/json"
	"slices"
	"strings"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/client-go/kubernetes/scheme"

	"github.com/kytop/kytop/kube/admission"
	"github.com/kytop/kytop/kube/internal/api"
	"github.com/kytop/kytop/kube/internal/lists"
	"github.com/kytop/kytop/kube/internal/match"
	"github.com/kytop/kytop/kube/internal/state"
	"github.com/kytop/kytop/kube/plan"
	"github.com/kytop/kytop/kube/policy"
	"github.com/kytop/kytop/kube/report"
)

const (
	// mostObjects bounds the dry runs, of which there are three to eight for each object.
	mostObjects = 24
	// listed is how many objects of a type are looked at, in all namespaces and in each that a rule names.
	listed              = 100
	mostNamedNamespaces = 3
)

// role is what an object is to the old policy.
type role int

const (
	violator role = iota
	compliant
	bystander
	excepted
	// unreported objects are selected, and have no result.
	unreported
)

type candidate struct {
	plan.Ref
	role role
}

// object is a chosen candidate, read whole.
type object struct {
	plan.Ref
	document json.RawMessage
}

// sample reads the objects to send requests about, and says why there are none of some type.
func (r Recorder) sample(ctx context.Context, old *policy.Policy) (objects []object, lacking []string) {
	types, lacking := r.typesOf(ctx, old)
	candidates := r.reported(old, types)
	for _, resource := range types {
		for _, collection := range collectionsOf(old, resource) {
			found, err := r.list(ctx, old, collection)
			if candidates = append(candidates, found...); err != nil {
				lacking = append(lacking, collection.GroupResource()+" cannot be listed")
			}
		}
	}
	chosen := choose(lists.Without(candidates, r.neverSent), mostObjects)
	objects = make([]object, len(chosen))
	r.Env.InParallel(ctx, len(chosen), func(i int) {
		if document, err := r.Env.Client.Get(ctx, chosen[i].Ref, ""); err == nil {
			objects[i] = object{Ref: chosen[i].Ref, document: document}
		}
	})
	return lists.Without(objects, func(o object) bool { return o.document == nil }), slices.Compact(lacking)
}

// typesOf lists what the policy judges, and the two types that every cluster has as bystanders.
func (r Recorder) typesOf(ctx context.Context, old *policy.Policy) (types []api.Resource, lacking []string) {
	wanted := []api.Resource{api.Pods, api.ConfigMaps}
	for _, rule := range old.Rules {
		wanted = append(wanted, state.JudgedTypes(r.Snapshot, rule)...)
	}
	// A rule for kinds with a wildcard shows only in its results what it judges.
	for sighting := range r.Snapshot.Reports.Sightings(report.PolicyKey{Source: old.Source(), Policy: old.Key()}) {
		known := slices.ContainsFunc(wanted, func(other api.Resource) bool { return other.Kind == sighting.Subject.Kind })
		if known || len(wanted) >= mostObjects {
			continue
		}
		if resource, served := state.CatalogOf(r.Snapshot).FindKind(sighting.Subject.APIVersion, sighting.Subject.Kind); served {
			wanted = append(wanted, resource)
		}
	}
	for _, resource := range wanted {
		switch {
		case slices.ContainsFunc(types, func(other api.Resource) bool { return other.GroupResource() == resource.GroupResource() }):
		case api.Uncountable(resource.Ref):
			lacking = append(lacking, "there can be too many "+resource.GroupResource()+" to list")
		case !r.honoursDryRuns(ctx, resource):
			lacking = append(lacking, "another server than Kubernetes' own may serve "+resource.GroupResource()+", and act on a dry run")
		default:
			types = append(types, resource)
		}
	}
	return types, lacking
}

// honoursDryRuns holds for what the API server stores itself. An aggregated API is free to ignore the option.
func (r Recorder) honoursDryRuns(ctx context.Context, resource api.Resource) bool {
	builtIn := scheme.Scheme.IsGroupRegistered(resource.Group())
	if builtIn || resource.Kind == api.CRDs.Kind {
		return true
	}
	_, err := r.Env.Client.Get(ctx, api.CRDs.In("", resource.GroupResource()), api.MetadataOnly)
	return err == nil
}

func (r Recorder) reported(old *policy.Policy, types []api.Resource) (found []candidate) {
	roles := map[string]role{"pass": compliant, "skip": excepted}
	for sighting := range r.Snapshot.Reports.Sightings(report.PolicyKey{Source: old.Source(), Policy: old.Key()}) {
		resource := lists.Find(types, func(resource api.Resource) bool {
			return resource.Kind == sighting.Subject.Kind && resource.Group() == sighting.Subject.Group()
		})
		if resource.Kind != "" {
			// Any other outcome is a violation.
			found = append(found, candidate{Ref: resource.In(sighting.Subject.Namespace, sighting.Subject.Name), role: roles[sighting.Outcome]})
		}
	}
	return found
}

// collectionsOf starts with the namespaces that the policy names, which the first page of a large cluster may not reach.
func collectionsOf(old *policy.Policy, resource api.Resource) (collections []plan.Ref) {
	namespaces := strings.Fields(old.Namespace)
	for _, rule := range old.Rules {
		for _, term := range slices.Concat(rule.Scope.Match.Terms(), rule.Scope.Exclude.Terms()) {
			namespaces = append(namespaces, lists.Without(term.Resources.Namespaces, match.IsPattern)...)
		}
	}
	for _, namespace := range namespaces {
		if collection := resource.In(namespace, ""); resource.Namespaced && len(collections) < mostNamedNamespaces && !slices.Contains(collections, collection) {
			collections = append(collections, collection)
		}
	}
	return append(collections, resource.Ref)
}

func (r Recorder) list(ctx context.Context, old *policy.Policy, collection plan.Ref) (found []candidate, err error) {
	page, err := r.Env.Client.Page(ctx, api.Selection{Collection: collection, MetadataOnly: true}, listed, "", nil)
	for _, raw := range page.Items {
		var head metav1.PartialObjectMetadata
		if json.Unmarshal(raw, &head) != nil || head.DeletionTimestamp != nil {
			continue
		}
		each := candidate{Ref: plan.MetaOf(collection, &head.ObjectMeta).Ref, role: bystander}
		request := state.RequestAbout(r.Snapshot, each.Ref, r.Env.Client.Clock.Now()).With(match.Create)
		request.Labels, request.LabelsKnown = head.Labels, true
		if state.Judges(r.Snapshot, old, request) {
			each.role = unreported
		}
		found = append(found, each)
	}
	return found, err
}

// neverSent objects live where no webhook of Kyverno's looks, so they could show nothing.
func (r Recorder) neverSent(c candidate) bool {
	exclusion, _ := r.Snapshot.Exclusion(c.Home())
	return exclusion.Status == admission.Skipped
}

// choose takes one object of each role and kind in turn, each time from another namespace if there is one.
// An object that is there twice counts in its first role.
func choose(candidates []candidate, most int) []candidate {
	candidates = slices.Clone(candidates)
	slices.SortStableFunc(candidates, func(a, b candidate) int { return cmp.Compare(a.String(), b.String()) })
	candidates = slices.CompactFunc(candidates, func(a, b candidate) bool { return a.String() == b.String() })

	type group struct {
		role            role
		kind, namespace string
	}
	turns := map[plan.Ref]int{}
	takeTurns := func(groupOf func(candidate) group) {
		taken := map[group]int{}
		for _, c := range candidates {
			turns[c.Ref] = taken[groupOf(c)]
			taken[groupOf(c)]++
		}
		slices.SortStableFunc(candidates, func(a, b candidate) int { return turns[a.Ref] - turns[b.Ref] })
	}
	takeTurns(func(c candidate) group { return group{role: c.role, kind: c.Kind, namespace: c.Namespace} })
	takeTurns(func(c candidate) group { return group{role: c.role, kind: c.Kind} })
	// Pods come first among the kinds: most policies are about them, and they have the most subresources.
	slices.SortStableFunc(candidates, func(a, b candidate) int {
		return cmp.Or(turns[a.Ref]-turns[b.Ref], kindOrder(a)-kindOrder(b))
	})
	return candidates[:min(len(candidates), most)]
}

func kindOrder(c candidate) int {
	first := []string{api.Pods.Kind, api.ConfigMaps.Kind, api.Deployments.Kind}
	if i := slices.Index(first, c.Kind); i >= 0 {
		return i
	}
	return len(first)
}
