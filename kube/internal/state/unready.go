package state

import (
	"cmp"
	"slices"
	"strings"

	"github.com/kytop/kytop/kube/admission"
	"github.com/kytop/kytop/kube/internal/lists"
	"github.com/kytop/kytop/kube/plan"
	"github.com/kytop/kytop/kube/policy"
	"github.com/kytop/kytop/kube/rbac"
	"github.com/kytop/kytop/kube/words"
)

// ReportsVerbs are what the reports controller needs on each type that it scans.
var ReportsVerbs = []string{"get", "list", "watch"}

// CheckedForReports lists the resources on which Kyverno has checked the rights of the reports controller, for a policy of a
// CEL kind that is not ready. It takes each as it is written, with its subresource or its wildcard.
func CheckedForReports(p *policy.Policy) (resources []plan.Ref) {
	if p.Legacy() || p.Ready != "False" {
		return nil
	}
	for _, target := range p.Targets() {
		resource := plan.Ref{APIVersion: words.Join("/", target.Group, "v1"), Resource: target.Resource}
		if !slices.Contains(resources, resource) {
			resources = append(resources, resource)
		}
	}
	return resources
}

// Unreadable is a resource that the reports controller may not read, with the policies that match it.
type Unreadable struct {
	Resource plan.Ref
	Missing  []string
	Policies []*policy.Policy
	// Unready are those of them that Kyverno calls not ready.
	Unready []*policy.Policy
}

// UnreadableForReports lists what the reports controller lacks for some policies. It also says why a review gave no answer, if one did not.
func UnreadableForReports(s *Snapshot, policies []*policy.Policy) (found []*Unreadable, unknown string) {
	if s.Install.Controller(admission.Reports) == nil {
		return nil, ""
	}
	for _, p := range policies {
		for _, resource := range slices.Concat(s.Scanned(p), CheckedForReports(p)) {
			grant := s.Grant(admission.Reports, resource)
			if unknown = cmp.Or(unknown, grant.Unknown); len(grant.Missing) == 0 {
				continue
			}
			lack := lists.Find(found, func(other *Unreadable) bool { return other.Resource.GroupResource() == resource.GroupResource() })
			if lack == nil {
				lack = &Unreadable{Resource: resource, Missing: grant.Missing}
				found = append(found, lack)
			}
			if !slices.Contains(lack.Policies, p) {
				lack.Policies = append(lack.Policies, p)
				lack.Unready = lists.Filter(lack.Policies, func(p *policy.Policy) bool { return CheckedForReports(p) != nil })
			}
		}
	}
	return found, unknown
}

// whyUnready is the note on a policy of a CEL kind that is not ready, or is empty. Admission applies it all the same.
func whyUnready(s *Snapshot, p *policy.Policy) string {
	if CheckedForReports(p) == nil {
		return ""
	}
	lacks, _ := UnreadableForReports(s, []*policy.Policy{p})
	var names []string
	for _, lack := range lacks {
		names = append(names, lack.Resource.GroupResource())
	}
	if len(names) == 0 {
		return words.Join(": ", "not ready", p.NotReady)
	}
	return "applied, but not ready: the reports controller may not read " + words.List(names, 3) + " (see kytop rbac reports)"
}

// ReportsRoles is the YAML that gives the reports controller what it lacks, with the resources that it names.
func ReportsRoles(s *Snapshot) (roles string, resources []string, unknown string) {
	lacks, unknown := UnreadableForReports(s, s.Policies)
	var documents []string
	for _, lack := range lacks {
		controller := s.Install.Controller(admission.Reports)
		account := rbac.Account{Namespace: controller.Namespace, Name: controller.ServiceAccount}
		documents, resources = append(documents, account.ReportsRole(lack.Resource)), append(resources, lack.Resource.GroupResource())
	}
	return strings.Join(documents, "---\n"), resources, unknown
}
