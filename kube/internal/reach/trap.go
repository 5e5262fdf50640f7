package reach

import (
	"path"
	"slices"

	"github.com/kytop/kytop/kube/internal/expr"
	"github.com/kytop/kytop/kube/internal/match"
	"github.com/kytop/kytop/kube/internal/shape"
	"github.com/kytop/kytop/kube/plan"
)

// Trap is a request on which the API server's evaluation of a match condition ends in an error.
type Trap struct {
	// Request says in words which it is.
	Request          string
	Condition, Cause string
}

// standIns are tried for a wildcard: an ordinary kind, one that belongs to no namespace, and one whose objects have no name.
var standIns = []shape.Kind{
	{Name: "ConfigMap", Resource: "configmaps", Versions: []string{"v1"}, Namespaced: true},
	{Group: "rbac.authorization.k8s.io", Name: "ClusterRole", Resource: "clusterroles", Versions: []string{"v1"}},
	{Group: "authorization.k8s.io", Name: "SubjectAccessReview", Resource: "subjectaccessreviews", Versions: []string{"v1"}},
}

// FindTrap tries a webhook's conditions on the barest requests that its rules take. It finds only errors that are sure.
// With labelled set, an object selector keeps objects without labels away.
func FindTrap(rules []match.ResourceRule, conditions []match.Expression, served []shape.Kind, labelled bool) (Trap, bool) {
	for _, rule := range rules {
		for _, kind := range slices.Concat(standIns, served) {
			object := plan.Ref{APIVersion: path.Join(kind.Group, kind.Versions[0]), Kind: kind.Name, Resource: kind.Resource, Name: "example"}
			if kind.Namespaced {
				object.Namespace = "example"
			}
			isStandIn := slices.ContainsFunc(standIns, func(other shape.Kind) bool { return other.Name == kind.Name })
			if !rule.Takes(object) || !isStandIn && !slices.Contains(rule.Resources, kind.Resource) {
				continue
			}
			for _, operation := range operationsOn(kind) {
				if !match.AnyName(rule.Operations, operation) {
					continue
				}
				subject, request := barest(object, kind, operation, labelled)
				if result := expr.AllTrue(conditions, nil, subject, expr.APIServer); result.Truth == expr.Fails {
					return Trap{Request: request, Condition: result.Condition, Cause: result.Cause}, true
				}
			}
		}
	}
	return Trap{}, false
}

func operationsOn(kind shape.Kind) []string {
	if !kind.Stored() {
		return []string{match.Create}
	}
	return []string{match.Delete, match.Create, match.Update}
}

func barest(object plan.Ref, kind shape.Kind, operation string, labelled bool) (subject expr.Subject, words string) {
	type metadata struct {
		Name      string `json:"name,omitempty"`
		Namespace string `json:"namespace,omitempty"`
	}
	document := struct {
		APIVersion string   `json:"apiVersion"`
		Kind       string   `json:"kind"`
		Metadata   metadata `json:"metadata"`
	}{APIVersion: object.APIVersion, Kind: object.Kind}
	words = "the " + operation + " of any " + kind.Name
	if kind.Stored() {
		document.Metadata = metadata{Name: object.Name, Namespace: object.Namespace}
	}
	subject = expr.Subject{Ref: object, Operation: operation, OnlyMetadata: true}
	if !labelled {
		subject.Object = expr.NewDocument(plan.Value(document))
		words = "the " + operation + " of any " + kind.Name + " without labels or annotations"
	}
	return subject, words
}
