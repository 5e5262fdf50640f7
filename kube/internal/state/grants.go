package state

import (
	"github.com/kytop/kytop/kube/admission"
	"github.com/kytop/kytop/kube/internal/api"
	"github.com/kytop/kytop/kube/internal/feed"
	"github.com/kytop/kytop/kube/plan"
)

// Grant is whether one of Kyverno's controllers has the rights it needs on a resource.
type Grant struct {
	// Unknown is why the server would not say, or empty.
	Unknown string
	// Missing are the verbs that it lacks cluster-wide.
	Missing []string
	// OnlyIn are namespaces in which it has them, which does not help.
	OnlyIn []string
}

// CheckingRights is why a Grant is unknown until its review comes back.
const CheckingRights = "rights are being checked"

// GrantKey names one controller's rights on one type.
type GrantKey struct {
	Component       admission.Component
	Group, Resource string
	// With a Verb it names one right, in a namespace and on a name if those are given.
	Verb, Namespace, Name string
}

// GrantKeyOf leaves out the version, which rights do not depend on.
func GrantKeyOf(component admission.Component, resource plan.Ref) GrantKey {
	return GrantKey{Component: component, Group: resource.Group(), Resource: resource.Resource}
}

// Grant gives the answer for a resource that has TTLs, a cleanup policy or a policy to report on.
func (s *Snapshot) Grant(component admission.Component, resource plan.Ref) Grant {
	return s.grantOf(GrantKeyOf(component, resource))
}

func (s *Snapshot) grantOf(key GrantKey) Grant {
	if grant, asked := s.basis.Grants[key]; asked {
		return grant
	}
	return Grant{Unknown: CheckingRights}
}

// CleanupVerbs are what the cleanup controller needs to act on a TTL.
var CleanupVerbs = []string{"list", "watch", "delete"}

// WhyUnreviewed explains the error of an access review, and is empty without one.
func WhyUnreviewed(err error) string {
	const forbidden = 403
	switch {
	case api.Code(err) == forbidden:
		return feed.Refusal("create", plan.Ref{APIVersion: "authorization.k8s.io/v1", Resource: "subjectaccessreviews"})
	case err != nil:
		return "the access review failed: " + err.Error()
	}
	return ""
}
