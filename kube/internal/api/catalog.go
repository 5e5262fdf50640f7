package api

import (
	"context"
	"errors"
	"fmt"
	"path"
	"slices"
	"strings"

	"k8s.io/apimachinery/pkg/runtime/schema"
	"k8s.io/apimachinery/pkg/version"
	"k8s.io/client-go/discovery"

	"github.com/kytop/kytop/kube/internal/lists"
	"github.com/kytop/kytop/kube/internal/match"
	"github.com/kytop/kytop/kube/plan"
)

// Resource is one served type. Its Ref has no namespace or name.
type Resource struct {
	plan.Ref
	Namespaced bool
	verbs      []string
	aliases    []string
}

// Builtin describes a type that every supported Kubernetes serves, so reading it need not wait for discovery.
func Builtin(apiVersion, kind, resource string, namespaced bool) Resource {
	return Resource{Ref: plan.Ref{APIVersion: apiVersion, Kind: kind, Resource: resource}, Namespaced: namespaced}
}

// In names the collection in a namespace, or one object in it.
func (r Resource) In(namespace, name string) plan.Ref {
	ref := r.Ref
	ref.Name = name
	if r.Namespaced {
		ref.Namespace = namespace
	}
	return ref
}

// Can reports whether the server offers all the verbs.
func (r Resource) Can(verbs ...string) bool {
	return lists.All(verbs, func(verb string) bool { return slices.Contains(r.verbs, verb) })
}

// Catalog is what the server serves.
type Catalog struct {
	// Resources holds each type once, in the best version that has it: no one version of kyverno.io has them all.
	Resources []Resource
	// Unavailable maps each API group that did not answer to the reason.
	Unavailable map[string]string
	served      map[[2]string]Resource
}

// Discover reads the catalog. A group that fails is noted and spoils nothing else.
func (c *Client) Discover(ctx context.Context) (*Catalog, error) {
	if err := c.Credentials.Ready(ctx); err != nil {
		return nil, err
	}
	ctx, cancel := context.WithTimeout(ctx, c.timeout)
	defer cancel()
	groups, lists, err := c.discovery.ServerGroupsAndResourcesWithContext(ctx)
	catalog := &Catalog{Unavailable: map[string]string{}, served: map[[2]string]Resource{}}
	if partial, ok := errors.AsType[*discovery.ErrGroupDiscoveryFailed](err); ok {
		for version := range partial.Groups {
			catalog.Unavailable[version.Group] = fmt.Sprintf("the API %s is registered but unavailable", version)
		}
	} else if err != nil {
		return nil, bare(err)
	}
	byVersion := map[string][]Resource{}
	for _, list := range lists {
		for _, from := range list.APIResources {
			if !strings.Contains(from.Name, "/") {
				resource := Builtin(list.GroupVersion, from.Kind, from.Name, from.Namespaced)
				resource.verbs = from.Verbs
				resource.aliases = append([]string{from.Name, from.SingularName, strings.ToLower(from.Kind)}, from.ShortNames...)
				byVersion[list.GroupVersion] = append(byVersion[list.GroupVersion], resource)
				catalog.served[[2]string{list.GroupVersion, from.Kind}] = resource
			}
		}
	}
	seen := map[string]bool{}
	for _, group := range groups {
		candidates := byVersion[group.PreferredVersion.GroupVersion]
		for _, version := range group.Versions {
			candidates = slices.Concat(candidates, byVersion[version.GroupVersion])
		}
		for _, resource := range candidates {
			if !seen[resource.GroupResource()] {
				seen[resource.GroupResource()] = true
				catalog.Resources = append(catalog.Resources, resource)
			}
		}
	}
	catalog.avoidLossyVersions()
	return catalog, nil
}

// avoidLossyVersions is for the CRDs of Kyverno 1.16, whose v1beta1 has another schema for a MutatingPolicy's mutations.
// A read in that version drops them, and any write erases them. The CRDs that mend it also bring v1.
func (c *Catalog) avoidLossyVersions() {
	stored, served := c.served[[2]string{CELGroup + "/v1alpha1", "MutatingPolicy"}]
	for i, resource := range c.Resources {
		if served && resource.Kind == stored.Kind && resource.APIVersion == CELGroup+"/v1beta1" {
			c.Resources[i] = stored
		}
	}
}

func (c *Catalog) first(wanted func(Resource) bool) (Resource, bool) {
	if c != nil {
		if i := slices.IndexFunc(c.Resources, wanted); i >= 0 {
			return c.Resources[i], true
		}
	}
	return Resource{}, false
}

// Find looks up a type by group and plural name.
func (c *Catalog) Find(group, resource string) (Resource, bool) {
	return c.first(func(r Resource) bool { return r.Resource == resource && r.Group() == group })
}

// FindKind looks up a type in the given version or, if that is not served, in the best one that is.
func (c *Catalog) FindKind(apiVersion, kind string) (Resource, bool) {
	if c == nil {
		return Resource{}, false
	}
	if resource, found := c.served[[2]string{apiVersion, kind}]; found {
		return resource, true
	}
	group := plan.Ref{APIVersion: apiVersion}.Group()
	return c.first(func(r Resource) bool { return r.Kind == kind && r.Group() == group })
}

// Resolve takes a type as kubectl does: a kind, plural or short name in any case, with an optional version and group.
func (c *Catalog) Resolve(typed string) (Resource, bool) {
	versioned, plain := schema.ParseResourceArg(strings.ToLower(typed))
	return c.first(func(r Resource) bool {
		inVersion := versioned != nil && r.Group() == versioned.Group &&
			c.served[[2]string{versioned.GroupVersion().String(), r.Kind}].Kind != ""
		return slices.Contains(r.aliases, plain.Resource) &&
			(inVersion || strings.HasPrefix(r.Group()+".", plain.Group+".") || plain.Group == "")
	})
}

// Selected lists the types that policies' targets name outright. Wildcards and subresources are left out.
func (c *Catalog) Selected(targets []match.Target) []Resource {
	var found []Resource
	for _, target := range targets {
		kind := match.ParseKind(target.Kind)
		kind.Version = "*"
		resource, ok := c.Find(target.Group, target.Resource)
		if target.Kind != "" && !match.IsPattern(kind.Kind) {
			resource, ok = c.first(func(r Resource) bool { return r.Kind == kind.Kind && kind.Matches(r.APIVersion, r.Kind) })
		}
		if ok && !slices.ContainsFunc(found, func(r Resource) bool { return r.Ref == resource.Ref }) {
			found = append(found, resource)
		}
	}
	return found
}

// Versions lists those in which a type is served, with the best one last.
func (c *Catalog) Versions(of Resource) []string {
	var versions []string
	for key, served := range c.served {
		if served.Kind == of.Kind && served.Group() == of.Group() {
			versions = append(versions, path.Base(key[0]))
		}
	}
	slices.SortFunc(versions, version.CompareKubeAwareVersionStrings)
	return versions
}

// Exactly looks up a type in one version, by its kind or by its plural name.
func (c *Catalog) Exactly(apiVersion, kind, resource string) (Resource, bool) {
	if best, found := c.Find(plan.Ref{APIVersion: apiVersion}.Group(), resource); found {
		kind = best.Kind
	}
	found, served := c.served[[2]string{apiVersion, kind}]
	return found, served
}
