package match

import (
	"reflect"
	"slices"
	"strings"

	rbacv1 "k8s.io/api/rbac/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	"github.com/kytop/kytop/kube/internal/lists"
	"github.com/kytop/kytop/kube/plan"
)

// Resources is the resource description of a kyverno.io match or exclude block.
type Resources struct {
	Kinds             []string              `json:"kinds,omitempty"`
	Namespaces        []string              `json:"namespaces,omitempty"`
	Name              string                `json:"name,omitempty"`
	Names             []string              `json:"names,omitempty"`
	Operations        []string              `json:"operations,omitempty"`
	Annotations       map[string]string     `json:"annotations,omitempty"`
	Selector          *metav1.LabelSelector `json:"selector,omitempty"`
	NamespaceSelector *metav1.LabelSelector `json:"namespaceSelector,omitempty"`
}

// Term is one entry of a block.
type Term struct {
	Resources    Resources        `json:"resources,omitzero"`
	Subjects     []rbacv1.Subject `json:"subjects,omitempty"`
	Roles        []string         `json:"roles,omitempty"`
	ClusterRoles []string         `json:"clusterRoles,omitempty"`
}

// ByUser reports whether the term depends on who sends the request.
func (t Term) ByUser() bool { return len(t.Subjects)+len(t.Roles)+len(t.ClusterRoles) > 0 }

// Block is a kyverno.io match or exclude block, in any of its three forms.
type Block struct {
	Term
	Any []Term `json:"any,omitempty"`
	All []Term `json:"all,omitempty"`
}

// Terms lists every entry of the block.
func (b Block) Terms() []Term { return slices.Concat([]Term{b.Term}, b.Any, b.All) }

// Read lists the entries of the first form that is present, which is the only one that Kyverno reads.
func (b Block) Read() []Term {
	switch {
	case len(b.Any) > 0:
		return b.Any
	case len(b.All) > 0:
		return b.All
	}
	return []Term{b.Term}
}

// Kinds lists the kind selectors that the block names, each once.
func (b Block) Kinds() []string {
	var kinds []string
	for _, term := range b.Terms() {
		kinds = append(kinds, term.Resources.Kinds...)
	}
	slices.Sort(kinds)
	return slices.Compact(kinds)
}

// Constraints is the matchConstraints of a policies.kyverno.io kind.
type Constraints struct {
	NamespaceSelector    *metav1.LabelSelector `json:"namespaceSelector"`
	ObjectSelector       *metav1.LabelSelector `json:"objectSelector"`
	ResourceRules        []ResourceRule        `json:"resourceRules"`
	ExcludeResourceRules []ResourceRule        `json:"excludeResourceRules"`
}

// ResourceRule is one entry of the constraints.
type ResourceRule struct {
	APIGroups     []string `json:"apiGroups"`
	APIVersions   []string `json:"apiVersions"`
	Operations    []string `json:"operations"`
	Resources     []string `json:"resources"`
	ResourceNames []string `json:"resourceNames"`
	// Scope is "Namespaced", "Cluster", or for both "*" or empty.
	Scope string `json:"scope"`
}

// Takes reports whether the rule names an object's type itself, not only its subresources.
func (r ResourceRule) Takes(object plan.Ref) bool {
	if r.Scope == "Namespaced" && object.Namespace == "" && object.Name != "" || r.Scope == "Cluster" && object.Namespace != "" {
		return false
	}
	return (slices.Contains(r.APIGroups, "*") || slices.Contains(r.APIGroups, object.Group())) &&
		slices.ContainsFunc(r.Resources, func(resource string) bool {
			resource = strings.TrimSuffix(resource, "/*")
			return resource == "*" || resource == object.Resource
		})
}

// Target is something a policy selects: by kind selector in kyverno.io, by resource elsewhere.
type Target struct {
	Kind            string
	Group, Resource string
}

func (t Target) String() string { return t.Kind + t.Resource }

// Targets lists the kinds that the block names.
func (b Block) Targets() []Target {
	var targets []Target
	for _, kind := range b.Kinds() {
		targets = append(targets, Target{Kind: kind})
	}
	return targets
}

// Targets lists the resources that the constraints name.
func (c Constraints) Targets() []Target {
	var targets []Target
	for _, rule := range c.ResourceRules {
		for _, group := range rule.APIGroups {
			for _, resource := range rule.Resources {
				targets = append(targets, Target{Group: group, Resource: resource})
			}
		}
	}
	return targets
}

// Outright reports whether the target names one whole type, with no wildcard and no subresource.
func (t Target) Outright() bool {
	if t.Kind == "" {
		return !IsPattern(t.Group+t.Resource) && !strings.Contains(t.Resource, "/")
	}
	kind := ParseKind(t.Kind)
	return !IsPattern(kind.Kind) && Name(kind.Subresource, "")
}

// Wild reports whether the target takes types by a pattern.
func (t Target) Wild() bool {
	if t.Kind == "" {
		resource, _, _ := strings.Cut(t.Resource, "/")
		return IsPattern(resource)
	}
	return IsPattern(ParseKind(t.Kind).Kind)
}

// HasEmptyLists reports a block that some releases take to select everything: it has an entry such as namespaces: [],
// which a Helm template over an empty list writes.
func (b Block) HasEmptyLists() bool {
	onlyEmptyLists := func(term Term) bool { return term.Empty() && !reflect.ValueOf(term).IsZero() }
	if len(b.Any) > 0 {
		return slices.ContainsFunc(b.Any, onlyEmptyLists)
	}
	return lists.All(b.Read(), onlyEmptyLists)
}
