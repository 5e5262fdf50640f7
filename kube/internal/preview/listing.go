package preview

import (
	"fmt"
	"maps"
	"regexp"
	"slices"
	"strings"

	"github.com/kytop/kytop/kube/internal/api"
	"github.com/kytop/kytop/kube/internal/lists"
	"github.com/kytop/kytop/kube/internal/match"
	"github.com/kytop/kytop/kube/plan"
	"github.com/kytop/kytop/kube/ttl"
)

// Listing is one list that a run asks the API server for.
type Listing struct {
	// Type is not set if the list gives nothing, which Empty explains, or if that cannot be told, which Unread does.
	Type          api.Resource
	Empty, Unread string
	// Listed counts its objects that no filter protects, and Deleted those of them that go.
	Listed, Deleted int
	// alsoAs is another version in which the run lists the same objects.
	alsoAs string
}

// Has reports whether an object is of the listing's type.
func (l *Listing) Has(object plan.Ref) bool {
	return object.APIVersion == l.Type.APIVersion && object.Resource == l.Type.Resource
}

// InTwoVersions reports whether the run lists the same objects once more.
func (l *Listing) InTwoVersions() bool { return l.alsoAs != "" }

// Listings resolves what a policy names as its controller does, which is more literally than admission.
func Listings(c *ttl.Cleaner, catalog *api.Catalog) []*Listing {
	var named []Listing
	for _, kind := range c.Scope.Match.Kinds() {
		named = append(named, listingOfKind(kind, catalog))
	}
	if c.Scope.Constraints != nil {
		for _, rule := range c.Scope.Constraints.ResourceRules {
			named = append(named, listingsOfRule(rule, catalog)...)
		}
	}
	if len(named) == 0 {
		return []*Listing{{Empty: "it names no kind under match.any, match.all or matchConstraints.resourceRules"}}
	}
	var listings []*Listing
	for _, each := range named {
		if each.Type.Kind != "" && c.Namespace != "" && !each.Type.Namespaced {
			each = Listing{Empty: "a namespaced policy cannot list " + each.Type.GroupResource() + ", which are in no namespace"}
		}
		twin := lists.Find(listings, func(l *Listing) bool {
			return l.Type.GroupResource() == each.Type.GroupResource() && l.Empty == each.Empty && l.Unread == each.Unread
		})
		if twin == nil {
			listings = append(listings, &each)
		} else if twin.Type.APIVersion != each.Type.APIVersion {
			twin.alsoAs = each.Type.APIVersion
		}
	}
	return listings
}

var versionLike = regexp.MustCompile(`^(v\d((alpha|beta)\d)?|\*)$`)

// splitKind reads a kind selector as the controller does for a list. What it takes for a subresource stays in the kind.
func splitKind(text string) (apiVersion, kind string) {
	parts := strings.Split(text, "/")
	switch {
	case len(parts) > 1 && versionLike.MatchString(parts[0]):
		return parts[0], strings.Join(parts[1:], "/")
	case len(parts) > 2:
		return parts[0] + "/" + parts[1], strings.Join(parts[2:], "/")
	}
	return "", text
}

func listingOfKind(text string, catalog *api.Catalog) Listing {
	apiVersion, kind := splitKind(text)
	found, served := catalog.Exactly(apiVersion, kind, "")
	if prefix, anyVersion := strings.CutSuffix(apiVersion, "*"); anyVersion || apiVersion == "" {
		found = lists.Find(catalog.Resources, func(r api.Resource) bool { return r.Kind == kind && strings.HasPrefix(r.APIVersion, prefix) })
		served = found.Kind != ""
	}
	meant, resolves := catalog.Resolve(kind)
	switch {
	case served:
		return listingOf(found)
	case match.IsPattern(kind):
		return Listing{Empty: fmt.Sprintf("the kind %q is a wildcard, which the controller takes literally", text)}
	case resolves:
		return Listing{Empty: fmt.Sprintf("the kind %q selects nothing: write %s/%s", text, meant.APIVersion, meant.Kind)}
	}
	return unserved(fmt.Sprintf("the kind %q", text), catalog, func(group string) bool {
		return !strings.Contains(apiVersion, "/") || strings.HasPrefix(apiVersion, group+"/")
	})
}

func listingsOfRule(rule match.ResourceRule, catalog *api.Catalog) (listings []Listing) {
	if len(rule.APIGroups) == 0 || len(rule.APIVersions) == 0 || len(rule.Resources) == 0 {
		return []Listing{{Empty: "a resource rule lacks apiGroups, apiVersions or resources"}}
	}
	for _, group := range rule.APIGroups {
		for _, version := range rule.APIVersions {
			for _, resource := range rule.Resources {
				listings = append(listings, listingOfResource(group, version, resource, catalog))
			}
		}
	}
	// A rule for several groups names every resource in each of them, and only some of those pairs are meant.
	if len(rule.APIGroups) > 1 && slices.ContainsFunc(listings, func(l Listing) bool { return l.Type.Kind != "" }) {
		return lists.Filter(listings, func(l Listing) bool { return l.Empty == "" })
	}
	return listings
}

func listingOfResource(group, version, resource string, catalog *api.Catalog) Listing {
	apiVersion := strings.TrimPrefix(group+"/"+version, "/")
	if match.IsPattern(apiVersion + resource) {
		return Listing{Empty: fmt.Sprintf("%s/%s has a wildcard, which the controller takes literally", apiVersion, resource)}
	}
	if found, served := catalog.Exactly(apiVersion, "", resource); served {
		return listingOf(found)
	}
	return unserved(apiVersion+"/"+resource, catalog, func(other string) bool { return other == group })
}

func listingOf(resource api.Resource) Listing {
	if !resource.Can("list") {
		return Listing{Empty: resource.GroupResource() + " cannot be listed"}
	}
	return Listing{Type: resource}
}

// unserved is not sure of it while a group that might have the type does not answer.
func unserved(what string, catalog *api.Catalog, mayBeIn func(group string) bool) Listing {
	for _, group := range slices.Sorted(maps.Keys(catalog.Unavailable)) {
		if mayBeIn(group) {
			return Listing{Unread: what + " was not found, and " + catalog.Unavailable[group]}
		}
	}
	return Listing{Empty: "the cluster does not serve " + what}
}
