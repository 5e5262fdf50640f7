package state

import (
	"cmp"
	"slices"
	"time"

	"github.com/kytop/kytop/kube/admission"
	"github.com/kytop/kytop/kube/plan"
	"github.com/kytop/kytop/kube/rbac"
	"github.com/kytop/kytop/kube/ttl"
)

// CleanupAccount is the cleanup controller's ServiceAccount, if that controller is installed.
func (s *Snapshot) CleanupAccount() (rbac.Account, bool) {
	controller := s.Install.Controller(admission.Cleanup)
	if controller == nil {
		return rbac.Account{}, false
	}
	return rbac.Account{Namespace: controller.Namespace, Name: controller.ServiceAccount, Objects: s.basis.Roles}, true
}

// Undeletable lists the types that TTLs or cleanup policies name and the cleanup controller may not delete.
// The text says why that could not be told for some type, if so.
func (s *Snapshot) Undeletable() (types []plan.Ref, unknown string) {
	consider := func(object plan.Ref, needsWatch bool) {
		resource := plan.Ref{APIVersion: object.APIVersion, Kind: object.Kind, Resource: object.Resource}
		grant := s.Grant(admission.Cleanup, resource)
		lacks := slices.ContainsFunc(grant.Missing, func(verb string) bool { return needsWatch || verb != "watch" })
		unknown = cmp.Or(unknown, grant.Unknown)
		if lacks && !slices.Contains(types, resource) {
			types = append(types, resource)
		}
	}
	for _, object := range s.TTLs {
		if object.Valid && !object.Deleting {
			consider(object.Ref, true)
		}
	}
	for _, cleaner := range s.Cleaners {
		for _, resource := range s.Deletes(cleaner) {
			if !slices.Contains(s.Grant(admission.Cleanup, resource).OnlyIn, cleaner.Namespace) {
				consider(resource, false)
			}
		}
	}
	return types, unknown
}

// Released lists the overdue objects that Kyverno deletes as soon as it gets the right to.
func (s *Snapshot) Released(types []plan.Ref, now time.Time) []string {
	var names []string
	for _, object := range s.TTLs {
		if object.State(now) == ttl.Expired &&
			slices.ContainsFunc(types, func(t plan.Ref) bool { return t.GroupResource() == object.GroupResource() }) {
			names = append(names, object.String())
		}
	}
	return names
}
