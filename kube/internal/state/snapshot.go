// Package state is the snapshot and every judgement on it. It does no I/O.
//
// kube.Snapshot is an alias of Snapshot, so each exported method is a released name.
// What only the sibling packages need is a function.
package state

import (
	"slices"
	"strings"

	"github.com/kytop/kytop/kube/admission"
	"github.com/kytop/kytop/kube/exception"
	"github.com/kytop/kytop/kube/internal/feed"
	"github.com/kytop/kytop/kube/internal/match"
	"github.com/kytop/kytop/kube/plan"
	"github.com/kytop/kytop/kube/policy"
	"github.com/kytop/kytop/kube/report"
	"github.com/kytop/kytop/kube/ttl"
)

// Snapshot is the cluster at one moment. It never changes, and shares what did not
// change with the one before. It holds deadlines, not states: those take a clock.
type Snapshot struct {
	Cluster Cluster
	// Offline is why the server cannot be reached, or empty.
	Offline string

	Install        admission.Install
	Configurations []*admission.Configuration
	Webhooks       []admission.Webhook
	Config         *admission.Config
	// Exclusions has every namespace, by name.
	Exclusions []admission.Exclusion
	Policies   []*policy.Policy
	Reports    *report.Index
	// Trend is the number of faults at intervals since they were first all known.
	Trend []int
	// TTLs is sorted by deadline, with invalid values last.
	TTLs []*ttl.Object

	Exceptions []*exception.Exception
	// Denials come newest first.
	Denials []*report.Denial
	// Failures come newest first.
	Failures []*admission.Failure
	Cleaners []*ttl.Cleaner
	Survey   Survey
	// History is the journal, newest first. TornJournal says what of it could not be read.
	History     []Record
	TornJournal string
	// Notices tell of this session's changes that were reverted, oldest first.
	Notices []Notice

	basis Basis
}

// Version is the admission controller's, or empty.
func (s *Snapshot) Version() string {
	if controller := s.Install.Controller(admission.Admission); controller != nil {
		return controller.Version
	}
	return ""
}

// Exclusion finds a namespace.
func (s *Snapshot) Exclusion(name string) (admission.Exclusion, bool) {
	i, found := s.search(name)
	if !found {
		return admission.Exclusion{}, false
	}
	return s.Exclusions[i], true
}

// Place is a namespace as a policy sees it. One that cannot be read has only its name label.
func (s *Snapshot) Place(name string) policy.Namespace {
	if exclusion, found := s.Exclusion(name); found {
		return policy.Namespace{Name: name, Labels: exclusion.Namespace.Labels}
	}
	return policy.Namespace{Name: name, Labels: map[string]string{"kubernetes.io/metadata.name": name}}
}

// PolicyOf finds the policy behind a result, or nil.
func (s *Snapshot) PolicyOf(check *report.Check) *policy.Policy {
	for _, p := range s.Policies {
		native := check.Source == "ValidatingAdmissionPolicy" && p.Native && check.Policy == p.NativeName()
		if native || strings.HasSuffix(check.Policy, p.Name) && p.Key() == check.Policy && p.Source() == check.Source {
			return p
		}
	}
	return nil
}

// TypesOf lists the served types that targets name outright.
func TypesOf(s *Snapshot, targets []match.Target) []plan.Ref {
	var types []plan.Ref
	for _, resource := range s.basis.Catalog.Selected(targets) {
		types = append(types, resource.Ref)
	}
	return types
}

// Tally counts a policy's results.
func (s *Snapshot) Tally(p *policy.Policy) report.Tally {
	tally := s.Reports.Policies[report.PolicyKey{Source: p.Source(), Policy: p.Key()}]
	if p.Native {
		tally.Add(s.Reports.Policies[report.PolicyKey{Source: "ValidatingAdmissionPolicy", Policy: p.NativeName()}])
	}
	return tally
}

// Platform reports whether a namespace runs the cluster itself, and so should never depend on Kyverno.
func (s *Snapshot) Platform(ns *admission.Namespace) bool {
	onGKE := func() bool {
		i, _ := s.search("gke-")
		_, managedPrometheus := s.Exclusion("gmp-system")
		return managedPrometheus || i < len(s.Exclusions) && strings.HasPrefix(s.Exclusions[i].Namespace.Name, "gke-")
	}
	switch ns.Name {
	case "kube-system", "flux-system", s.Install.Namespace:
		return true
	case "kube-node-lease", "gke-gmp-system", "gmp-system", "gmp-public":
		return onGKE()
	}
	return strings.HasPrefix(ns.Name, "gke-managed-") || ns.Labels[admission.FluxLabel] == "flux-system"
}

func (s *Snapshot) search(namespace string) (int, bool) {
	return slices.BinarySearchFunc(s.Exclusions, namespace, func(e admission.Exclusion, name string) int {
		return strings.Compare(e.Namespace.Name, name)
	})
}

// Ended is the snapshot of a session that ended before its server ever answered.
func (s *Snapshot) Ended(cause error) *Snapshot {
	failed := New(s.Cluster)
	failed.Offline = cause.Error()
	for bit := Feed(1); bit != 0; bit <<= 1 {
		failed.basis.Sources[bit] = []feed.Status{{State: feed.Failed}}
	}
	return failed
}

// NamespaceNames lists the namespaces that can be read.
func (s *Snapshot) NamespaceNames() []string {
	names := make([]string, 0, len(s.Exclusions))
	for _, exclusion := range s.Exclusions {
		names = append(names, exclusion.Namespace.Name)
	}
	return names
}

// Cluster says which cluster a session is on.
type Cluster struct {
	Context, Server, Home, ReadOnly string
	// ID is a hash of the server's URL and CA: context names differ between kubeconfigs.
	ID string
	// As is the user that kytop impersonates, or empty.
	As string
}
