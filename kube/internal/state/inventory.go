package state

import (
	"encoding/json"
	"slices"
	"time"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	"github.com/kytop/kytop/kube/admission"
	"github.com/kytop/kytop/kube/exception"
	"github.com/kytop/kytop/kube/internal/api"
	"github.com/kytop/kytop/kube/internal/match"
	"github.com/kytop/kytop/kube/internal/reach"
	"github.com/kytop/kytop/kube/internal/release"
	"github.com/kytop/kytop/kube/plan"
	"github.com/kytop/kytop/kube/policy"
	"github.com/kytop/kytop/kube/report"
)

// ObjectKey names an object as reports do.
type ObjectKey struct{ namespace, kind, name string }

// KeyOf leaves out the API version, in which reports and lists may differ.
func KeyOf(object *plan.Ref) ObjectKey {
	return ObjectKey{namespace: object.Namespace, kind: object.Kind, name: object.Name}
}

// Existing is what an impact needs to know of an object that reports do not hold.
type Existing struct {
	plan.Ref
	Labels  map[string]string
	Created time.Time
	// Document is kept only where a condition has to be evaluated on it.
	Document json.RawMessage
	// DeleteRefused has the rules that would refuse its DELETE if they enforced, or might.
	DeleteRefused map[string]reach.Answer
}

// Inventory is the objects of the types that a policy judges.
type Inventory struct {
	Objects map[ObjectKey]*Existing
	// Unread says why a type could not be listed.
	Unread map[string]string
	// Evaluations has, by rule, what kytop has found itself where reports were not enough.
	Evaluations map[string]*Evaluation
}

func (i *Inventory) evaluationOf(rule policy.Rule) *Evaluation {
	if i == nil {
		return nil
	}
	return i.Evaluations[rule.Name]
}

// describe adds to a request what has been read of its object.
func (i *Inventory) describe(request reach.Request) reach.Request {
	if i == nil || i.Objects[KeyOf(&request.Ref)] == nil {
		return request
	}
	existing := i.Objects[KeyOf(&request.Ref)]
	var whole metav1.PartialObjectMetadata
	if json.Unmarshal(existing.Document, &whole) == nil {
		return request.WithObject(&whole.ObjectMeta, existing.Document)
	}
	request.Labels, request.LabelsKnown = existing.Labels, true
	return request
}

// NeedsDocuments reports whether some condition stands between a policy and the objects that it judges.
func NeedsDocuments(s *Snapshot, p *policy.Policy) bool {
	conditionalRule := func(rule policy.Rule) bool {
		return rule.Scope.Conditional() || len(rule.Scope.Check.Images) > 0 ||
			slices.ContainsFunc(Gates(s).Carriers(p, rule), func(hook admission.Webhook) bool { return len(hook.MatchConditions) > 0 })
	}
	conditionalException := func(e *exception.Exception) bool {
		named, _ := e.Exempts(p)
		return named && e.Scope.Conditional() && e.MadeFor() == ""
	}
	// Where scans miss the exceptions of a successor, a comparison has to evaluate them.
	missed := len(Successors(s, p)) > 0 && len(s.Exceptions) > 0 && ReleaseOf(s, admission.Reports).May(release.ScansMissExceptions)
	return missed || slices.ContainsFunc(p.Rules, conditionalRule) || slices.ContainsFunc(s.Exceptions, conditionalException)
}

// Violators are the objects that fail a policy, or that an exception keeps from being judged.
func Violators(s *Snapshot, p *policy.Policy) map[ObjectKey]bool {
	found := map[ObjectKey]bool{}
	for sighting := range s.Reports.Sightings(report.PolicyKey{Source: p.Source(), Policy: p.Key()}) {
		if sighting.Outcome != "pass" && !sighting.Old {
			found[KeyOf(sighting.Subject)] = true
		}
	}
	return found
}

// JudgedTypes lists what a rule selects, with the controllers that autogen adds.
func JudgedTypes(s *Snapshot, rule policy.Rule) []api.Resource {
	targets := slices.Clone(rule.Targets)
	for _, kind := range rule.Scope.Controllers {
		// These are rare, and their Pods are listed anyway.
		if kind != "ReplicationController" {
			targets = append(targets, match.Target{Kind: kind})
		}
	}
	return s.basis.Catalog.Selected(targets)
}
