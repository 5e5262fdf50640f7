package state

import (
	"fmt"
	"slices"
	"time"

	"github.com/kytop/kytop/kube/admission"
	"github.com/kytop/kytop/kube/internal/expr"
	"github.com/kytop/kytop/kube/internal/match"
	"github.com/kytop/kytop/kube/internal/reach"
	"github.com/kytop/kytop/kube/plan"
	"github.com/kytop/kytop/kube/policy"
	"github.com/kytop/kytop/kube/words"
)

// guarding has the rules that may refuse a DELETE in one snapshot.
type guarding struct {
	snapshot *Snapshot
	guards   []reach.Guard
	// seesAll means that every policy has been read.
	seesAll bool
}

func (s *Snapshot) guarding() guarding {
	sealed := s.memory()
	if sealed == nil {
		return s.findGuards()
	}
	sealed.findGuards.Do(func() { sealed.guarding = s.findGuards() })
	return sealed.guarding
}

func (s *Snapshot) findGuards() guarding {
	g := guarding{snapshot: s, seesAll: s.Live(Policies)}
	for _, p := range s.Policies {
		if p.Mode() != policy.Audit || len(p.Departures()) > 0 {
			g.guards = append(g.guards, reach.GuardsOf(p, ReleaseOf(s, admission.Admission))...)
		}
	}
	return g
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
	case !g.seesAll && s.sendsDelete(request):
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
