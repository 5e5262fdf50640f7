package state

import (
	"slices"
	"time"

	"github.com/kytop/kytop/kube/admission"
	"github.com/kytop/kytop/kube/internal/lists"
	"github.com/kytop/kytop/kube/plan"
	"github.com/kytop/kytop/kube/ttl"
)

// Survey is what only the doctor reads. It costs scans, so it is read only while the doctor is asked.
type Survey struct {
	// CRDs are Kyverno's and those of the two report APIs.
	CRDs []Definition
	// Backlogs count the objects that can run to millions.
	Backlogs []Backlog
	// Annotated objects have the TTL key as an annotation and not as a label.
	Annotated []*ttl.Object
	// Rewrites is how often each webhook configuration changed within RewriteWindow.
	Rewrites map[string]int
	// Controllers covers every namespace, and Agents every DaemonSet.
	Controllers []*admission.Controller
	Agents      []*Agent
	// Leaving is the namespace of the installation that an uninstall is about, and Strangers what else it holds.
	Leaving   string
	Strangers []string
}

// Definition is a CustomResourceDefinition.
type Definition struct {
	plan.Meta
	Storage string
	Stored  []string
	// Kept means that Helm leaves it on an uninstall. Helm reads that annotation from its release, so one set by hand does not count.
	Kept bool
	// PartOf is the product that its labels say installed it.
	PartOf string
	// PerRuleActions is false for a policy schema from before 1.13.
	PerRuleActions bool
	// Objects is counted only when an old version is still stored. It is -1 if that failed.
	Objects int
}

// OldVersions lists the versions, beside the storage version, that objects may still be stored in.
func (d Definition) OldVersions() []string {
	return lists.Without(d.Stored, func(version string) bool { return version == d.Storage })
}

// Backlog is the size of a collection that is never listed.
type Backlog struct {
	Resource plan.Ref
	// Count is -1 when the server does not say.
	Count int
	// PerMinute is its growth, measured only when it is large.
	PerMinute int
}

// Agent is a DaemonSet.
type Agent struct {
	plan.Ref
	// Vital means that its priority or host network marks it as part of the node.
	Vital bool
}

// Serves reports whether discovery has a resource, in one of the versions if any are given.
func (s *Snapshot) Serves(group, resource string, versions ...string) bool {
	found, served := s.basis.Catalog.Find(group, resource)
	return served && (len(versions) == 0 || slices.ContainsFunc(versions, func(version string) bool {
		exact, _ := s.basis.Catalog.FindKind(group+"/"+version, found.Kind)
		return exact.APIVersion == group+"/"+version
	}))
}

const (
	// RewriteWindow is how long the webhook configurations are observed for rewrites.
	RewriteWindow = 1500 * time.Millisecond
	// LargeBacklog is where Kyverno itself starts to shed ephemeral reports and UpdateRequests.
	LargeBacklog = 1000
)
