package api

import (
	"slices"
	"strings"

	"k8s.io/apimachinery/pkg/runtime/schema"

	"github.com/kytop/kytop/kube/internal/lists"
	"github.com/kytop/kytop/kube/plan"
)

// Kyverno's two API groups: that of the old kinds, and that of the CEL kinds.
const (
	LegacyGroup = "kyverno.io"
	CELGroup    = "policies.kyverno.io"
)

// CELExceptions is the group and resource of the CEL kinds' PolicyException.
const CELExceptions = "policyexceptions." + CELGroup

// Kyverno's resources, in the group that their name says.
var (
	LegacyPolicies = []string{"clusterpolicies", "policies"}
	LegacyCleaners = []string{"clustercleanuppolicies", "cleanuppolicies"}
	CELPolicies    = []string{
		"validatingpolicies", "namespacedvalidatingpolicies", "imagevalidatingpolicies", "namespacedimagevalidatingpolicies",
		"mutatingpolicies", "namespacedmutatingpolicies", "generatingpolicies", "namespacedgeneratingpolicies",
	}
	CELCleaners = []string{"deletingpolicies", "namespaceddeletingpolicies"}
)

// IsPolicy reports whether an object is an admission policy.
func IsPolicy(object plan.Ref) bool {
	return slices.Contains(LegacyPolicies, object.Resource) || slices.Contains(CELPolicies, object.Resource)
}

// IsPolicyKind reports whether a manifest is that of an admission policy or an exception. It goes by the kind, as it has no resource.
func IsPolicyKind(object plan.Ref) bool {
	object.Resource = strings.Replace(strings.ToLower(object.Kind)+"s", "policys", "policies", 1)
	return (object.Group() == LegacyGroup || object.Group() == CELGroup) && (IsPolicy(object) || IsException(object))
}

// IsException reports whether an object is a PolicyException, of either group.
func IsException(object plan.Ref) bool { return object.Resource == "policyexceptions" }

// IsCleaner reports whether an object is a cleanup policy.
func IsCleaner(object plan.Ref) bool {
	return slices.Contains(LegacyCleaners, object.Resource) || slices.Contains(CELCleaners, object.Resource)
}

// Authored lists the types that users write, in the order of a restore: what a policy
// relies on comes before it, or it would refuse workloads that have an exception.
var Authored = slices.Concat(
	inGroup(LegacyGroup, "globalcontextentries", "policyexceptions"),
	inGroup(CELGroup, "policyexceptions"),
	inGroup(LegacyGroup, LegacyPolicies...),
	inGroup(CELGroup, CELPolicies...),
	inGroup(LegacyGroup, LegacyCleaners...),
	inGroup(CELGroup, CELCleaners...),
)

func inGroup(group string, resources ...string) []schema.GroupResource {
	var types []schema.GroupResource
	for _, resource := range resources {
		types = append(types, schema.GroupResource{Group: group, Resource: resource})
	}
	return types
}

// Uncountable reports the types that can run to millions. A label selector still scans them whole.
func Uncountable(resource plan.Ref) bool {
	switch resource.Group() {
	case "", "events.k8s.io":
		return resource.Resource == "events"
	case LegacyGroup:
		return strings.HasSuffix(resource.Resource, "reports") || strings.HasSuffix(resource.Resource, "requests")
	}
	return slices.Contains([]string{"wgpolicyk8s.io", "openreports.io", "reports.kyverno.io"}, resource.Group())
}

// Sweepable lists the types in which Kyverno's cleanup controller looks for TTLs, less the uncountable ones.
func (c *Catalog) Sweepable() []Resource {
	return lists.Filter(c.Resources, func(resource Resource) bool {
		return resource.Can("list", "watch", "delete") && !Uncountable(resource.Ref)
	})
}

// KyvernoUnavailable reports whether one of Kyverno's two groups did not answer discovery.
func (c *Catalog) KyvernoUnavailable() bool {
	return c.Unavailable[LegacyGroup] != "" || c.Unavailable[CELGroup] != ""
}
