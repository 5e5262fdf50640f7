package state

import (
	"cmp"
	"slices"
	"strings"
	"time"

	"github.com/kytop/kytop/kube/admission"
	"github.com/kytop/kytop/kube/internal/background"
	"github.com/kytop/kytop/kube/internal/lists"
	"github.com/kytop/kytop/kube/internal/match"
	"github.com/kytop/kytop/kube/internal/uses"
	"github.com/kytop/kytop/kube/plan"
	"github.com/kytop/kytop/kube/policy"
	"github.com/kytop/kytop/kube/rbac"
)

// Queue is the sampled UpdateRequests of one policy in one state.
type Queue struct {
	// Key is the policy as the requests name it. Policy is nil if that is gone or cannot be read.
	Key    string
	Policy *policy.Policy
	// State is that of the requests, "New" for those that have none yet, or "None" if only an error or a missing right is left.
	State          string
	Count, Retries int
	// Oldest is the request that has waited longest.
	Oldest plan.Meta
	// Error is the last one, on the object Trigger. ErrorAt is zero if only a request tells of it.
	Error   string
	ErrorAt time.Time
	Trigger plan.Ref
	Lacks   []Lack
	// Mended means that the error is about a right which has been granted since.
	Mended bool
}

// isFor reports whether an UpdateRequest is a policy's. Kinds can share a name.
func isFor(request *background.Request, p *policy.Policy) bool {
	family := map[string]string{"cel-generate": "GeneratingPolicy", "cel-mutate": "MutatingPolicy"}[request.Type]
	return request.Policy == p.Key() && (family == "" && p.Legacy() || family == p.Family())
}

func (s *Snapshot) backgroundErrors(p *policy.Policy) (messages []string) {
	for _, request := range s.basis.Work.Requests {
		if request.Message != "" && isFor(request, p) {
			messages = append(messages, request.Message)
		}
	}
	if last := s.lastBackgroundError(p); last != nil {
		messages = append(messages, last.Message)
	}
	return messages
}

func (s *Snapshot) lastBackgroundError(p *policy.Policy) *background.Error {
	return lists.Find(s.basis.Work.Errors, func(failure *background.Error) bool {
		return failure.Policy.Name == p.Name && failure.Policy.String() == p.String()
	})
}

// Queues groups the sample by policy and state, with trouble first. Total counts all UpdateRequests, and is -1 if that is unknown.
// Kyverno deletes a request after its fifth failure, so a policy with an error or a missing right has a row without any.
func (s *Snapshot) Queues() (queues []*Queue, total int) {
	for _, request := range s.basis.Work.Requests {
		p := lists.Find(s.Policies, func(p *policy.Policy) bool { return isFor(request, p) })
		state := cmp.Or(request.State, "New")
		queue := lists.Find(queues, func(q *Queue) bool { return q.Key == request.Policy && q.Policy == p && q.State == state })
		if queue == nil {
			queue = &Queue{Key: request.Policy, Policy: p, State: state, Oldest: request.Meta}
			queues = append(queues, queue)
		}
		queue.add(request)
	}
	for _, p := range s.Policies {
		last, lacks := s.lastBackgroundError(p), lists.Filter(s.backgroundLacks(p), func(lack Lack) bool { return len(lack.Verbs) > 0 })
		if (last != nil || len(lacks) > 0) && !slices.ContainsFunc(queues, func(q *Queue) bool { return q.Policy == p }) {
			queues = append(queues, &Queue{Key: p.Key(), Policy: p, State: "None"})
		}
		for _, queue := range lists.Filter(queues, func(q *Queue) bool { return q.Policy == p }) {
			if queue.Lacks = lacks; last != nil && queue.Error == "" {
				queue.Error, queue.ErrorAt, queue.Trigger = last.Message, last.At, last.Trigger
			}
			_, _, refused := background.RefusedType(queue.Error)
			queue.Mended = refused && len(s.backgroundLacks(p)) == 0 && s.Install.Controller(admission.Background) != nil
		}
	}
	slices.SortStableFunc(queues, func(a, b *Queue) int {
		return cmp.Or(b.trouble()-a.trouble(), b.Count-a.Count, cmp.Compare(a.Key, b.Key))
	})
	return queues, s.basis.Work.Total
}

func (q *Queue) add(request *background.Request) {
	q.Count, q.Retries = q.Count+1, max(q.Retries, request.Retries)
	if request.Created.Before(q.Oldest.Created) {
		q.Oldest = request.Meta
	}
	if request.Message != "" {
		q.Error, q.Trigger = request.Message, request.Trigger
	}
}

func (q *Queue) trouble() int { return min(len(q.Lacks), 1) + min(len(q.Error), 1) }

// BackgroundRoles is the YAML that gives the background controller every right that it lacks. It is empty if there is none.
// The text says why that could not be told for some type, if so.
func (s *Snapshot) BackgroundRoles() (roles, unknown string) {
	var types []plan.Ref
	verbs := map[plan.Ref][]string{}
	for _, p := range s.Policies {
		for _, lack := range s.backgroundLacks(p) {
			if unknown = cmp.Or(unknown, lack.Unknown); len(lack.Verbs) > 0 && !slices.Contains(types, lack.Resource) {
				types = append(types, lack.Resource)
			}
			verbs[lack.Resource] = append(verbs[lack.Resource], lack.Verbs...)
		}
		// Applying a role replaces an earlier one, which must not lose what that granted.
		for _, need := range BackgroundNeeds(s, p) {
			verbs[need.Resource] = append(verbs[need.Resource], need.Verbs...)
		}
		for _, rule := range p.Rules {
			for _, lookup := range rule.Uses.Lookups {
				if resource := lists.First(TypesOf(s, []match.Target{lookup.Type})); lookup.Stage == uses.InBackground {
					verbs[resource] = append(verbs[resource], lookup.Verbs...)
				}
			}
		}
	}
	var documents []string
	for _, resource := range types {
		controller := s.Install.Controller(admission.Background)
		account := rbac.Account{Namespace: controller.Namespace, Name: controller.ServiceAccount}
		documents = append(documents, account.GenerateRole(resource, verbs[resource]))
	}
	return strings.Join(documents, "---\n"), unknown
}
