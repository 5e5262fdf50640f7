package state

import (
	"fmt"
	"slices"
	"time"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	"github.com/kytop/kytop/kube/admission"
	"github.com/kytop/kytop/kube/internal/expr"
	"github.com/kytop/kytop/kube/internal/match"
	"github.com/kytop/kytop/kube/internal/reach"
	"github.com/kytop/kytop/kube/plan"
	"github.com/kytop/kytop/kube/policy"
	"github.com/kytop/kytop/kube/ttl"
	"github.com/kytop/kytop/kube/words"
)

// guarding has the rules that may refuse a DELETE in one snapshot.
type guarding struct {
	snapshot *Snapshot
	guards   []reach.Guard
}

func (s *Snapshot) guarding() guarding {
	find := func() (guards []reach.Guard) {
		for _, p := range s.Policies {
			if p.Mode() != policy.Audit || len(p.Departures()) > 0 {
				guards = append(guards, reach.GuardsOf(p, ReleaseOf(s, admission.Admission))...)
			}
		}
		return guards
	}
	if s.basis.sealed == nil || s.basis.sealed.snapshot != s {
		return guarding{snapshot: s, guards: find()}
	}
	s.basis.sealed.findGuards.Do(func() { s.basis.sealed.guards = find() })
	return guarding{snapshot: s, guards: s.basis.sealed.guards}
}

// refusal decides whether one guard turns a DELETE down, taking its mode to be Enforce.
func (s *Snapshot) refusal(guard reach.Guard, request reach.Request) reach.Verdict {
	request = request.With(match.Delete)
	if selected := reach.Selects(guard.Policy, guard.Rule, request); selected.Answer == reach.No {
		return selected
	}
	e := explainer{snapshot: s, gates: Gates(s), request: request, blind: s.blindToGates()}
	reached := e.judge(guard.Policy, guard.Rule, s.exemptions(guard.Policy, request.Now))
	if reached.Answer == reach.No || reached.Errors {
		return reached
	}
	fails := e.gates.Fails(guard, request)
	if reached.Answer == reach.Maybe && fails.Answer == reach.Yes {
		return reached
	}
	return fails
}

// strongest finds the guard that is surest to refuse a DELETE.
func (g guarding) strongest(request reach.Request) (by reach.Guard, strongest reach.Verdict) {
	place := g.snapshot.Place(request.Namespace)
	for _, guard := range g.guards {
		verdict := g.snapshot.refusal(guard, request)
		if verdict.Answer <= strongest.Answer {
			continue
		}
		switch guard.Policy.RuleModeIn(guard.Rule, place) {
		case policy.Enforce:
			by, strongest = guard, verdict
		case policy.Uncertain:
			by, strongest = guard, reach.Verdict{Answer: reach.Maybe, Reason: "its mode there is uncertain"}
		}
	}
	return by, strongest
}

// fate says whether admission lets the cleanup controller delete an object.
func (g guarding) fate(request reach.Request) Fate {
	s := g.snapshot
	if controller := s.Install.Controller(admission.Cleanup); controller != nil {
		request.User = serviceAccount(controller.Namespace, controller.ServiceAccount)
	}
	request.Release = ReleaseOf(s, admission.Admission)
	switch guard, verdict := g.strongest(request); {
	case verdict.Answer == reach.Yes:
		reason := words.Join(": ", guard.String()+" refuses its DELETE", verdict.Reason)
		return Fate{WillDelete: No, Brief: "refused", Reason: reason, Cause: ByPolicy}
	case verdict.Answer == reach.Maybe:
		return Fate{WillDelete: Unknown, Brief: "unknown", Reason: guard.String() + " may refuse its DELETE: " + verdict.Reason, Cause: ByPolicy}
	case !s.Live(Policies) && s.sendsDelete(request):
		reason := "a policy may refuse its DELETE, and they cannot be read: " + s.Problems(Policies, "")[0].Reason
		return Fate{WillDelete: Unknown, Brief: "unknown", Reason: reason}
	case request.IsNamespace():
		return Fate{WillDelete: Yes, Reason: g.holdsUp(request.Name, request.Now)}
	}
	return Fate{WillDelete: Yes}
}

func (s *Snapshot) sendsDelete(request reach.Request) bool {
	return !Known(s, Webhooks) || slices.ContainsFunc(s.resourceWebhooks(), func(hook admission.Webhook) bool {
		return !hook.Mutating() && reach.Sends(hook, request.With(match.Delete)).Answer != reach.No
	})
}

// holdsUp names a rule that may keep a deleted Namespace from being emptied, or is empty.
func (g guarding) holdsUp(namespace string, now time.Time) string {
	for _, guard := range g.guards {
		only := guarding{snapshot: g.snapshot, guards: []reach.Guard{guard}}
		for _, resource := range JudgedTypes(g.snapshot, guard.Rule) {
			request := RequestAbout(g.snapshot, resource.In(namespace, ""), now)
			request.User = serviceAccount("kube-system", "namespace-controller")
			if _, verdict := only.strongest(request); resource.Namespaced && verdict.Answer != reach.No {
				return fmt.Sprintf("it stays Terminating if %s refuses the DELETE of a %s in it", guard, resource.Kind)
			}
		}
	}
	return ""
}

func serviceAccount(namespace, name string) *expr.User {
	return &expr.User{
		Name:        "system:serviceaccount:" + namespace + ":" + name,
		Groups:      []string{"system:serviceaccounts", "system:serviceaccounts:" + namespace, "system:authenticated"},
		RolesUnread: "the role bindings were not read",
	}
}

// Document is an object with a TTL, read whole because a guard looks into it.
type Document struct {
	Metadata metav1.ObjectMeta
	Raw      []byte
}

func (s *Snapshot) requestToDelete(object *ttl.Object, now time.Time) reach.Request {
	request := RequestAbout(s, object.Ref, now)
	if document := s.basis.Documents[object.UID]; document != nil {
		return request.WithObject(&document.Metadata, document.Raw)
	}
	request.Labels, request.LabelsKnown = object.Labels, true
	return request
}

// WantDocuments lists the first objects with a TTL of which only their content tells whether a rule refuses their DELETE.
func WantDocuments(s *Snapshot, most int, now time.Time) (objects []*ttl.Object) {
	g := s.guarding()
	for _, object := range s.TTLs {
		if len(g.guards) == 0 || len(objects) == most {
			break
		}
		// kytop keeps no Secret's values.
		if !object.Valid || object.Deleting || object.GroupResource() == "secrets" {
			continue
		}
		if fate := g.fate(s.requestToDelete(object, now)); fate.WillDelete == Unknown && fate.Cause == ByPolicy {
			objects = append(objects, object)
		}
	}
	return objects
}

// GuardsType reports whether some rule may refuse a DELETE of the objects in a collection.
func GuardsType(s *Snapshot, collection plan.Ref) bool {
	anyOfThem := reach.About(collection).With(match.Delete)
	anyOfThem.Release = ReleaseOf(s, admission.Admission)
	return slices.ContainsFunc(s.guarding().guards, func(guard reach.Guard) bool {
		return !reach.Selects(guard.Policy, guard.Rule, anyOfThem).OtherKind
	})
}

// GuardsAndExceptions lists the objects that decide which deletes are refused.
func GuardsAndExceptions(s *Snapshot) (objects []plan.Meta) {
	for _, guard := range s.guarding().guards {
		if guard.Policy.Ready != "" {
			objects = append(objects, guard.Policy.Meta)
		}
		for _, e := range s.Exceptions {
			if _, exempts := e.Exempts(guard.Policy); exempts {
				objects = append(objects, e.Meta)
			}
		}
	}
	return objects
}
