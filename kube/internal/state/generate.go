package state

import (
	"cmp"
	"slices"
	"strings"

	"github.com/kytop/kytop/kube/admission"
	"github.com/kytop/kytop/kube/internal/background"
	"github.com/kytop/kytop/kube/internal/lists"
	"github.com/kytop/kytop/kube/plan"
	"github.com/kytop/kytop/kube/policy"
)

var (
	generateVerbs = []string{"get", "create"}
	mutateVerbs   = []string{"get", "update"}
	// SynchronizeVerbs are all that a background rule can need.
	SynchronizeVerbs = []string{"get", "create", "update", "delete"}
)

// Need is the rights that the background controller must have on a type, everywhere or in the one namespace that a rule works in.
type Need struct {
	Resource          plan.Ref
	Verbs, Namespaces []string
}

// BackgroundNeeds lists the types that a policy's rules name and, for CEL and variables, those that its errors name.
func BackgroundNeeds(s *Snapshot, p *policy.Policy) []Need {
	var needs []Need
	add := func(types []plan.Ref, verbs []string, namespace string) {
		for _, resource := range types {
			needs = append(needs, Need{Resource: resource, Verbs: verbs, Namespaces: strings.Fields(cmp.Or(p.Namespace, namespace))})
		}
	}
	inErrors := generateVerbs
	for _, rule := range p.Rules {
		verbs := generateVerbs
		if rule.Generates.Synchronize {
			verbs = SynchronizeVerbs
		}
		add(TypesOf(s, rule.Generates.Targets), verbs, rule.Generates.Namespace)
		add(TypesOf(s, rule.Patches), mutateVerbs, "")
		if rule.Job == policy.Mutates {
			inErrors = mutateVerbs
		}
	}
	for _, message := range s.backgroundErrors(p) {
		group, name, found := background.RefusedType(message)
		resource, served := s.basis.Catalog.Find(group, name)
		if found && served && !slices.ContainsFunc(needs, func(need Need) bool { return need.Resource.GroupResource() == resource.GroupResource() }) {
			add([]plan.Ref{resource.Ref}, inErrors, "")
		}
	}
	return needs
}

// Lack is a type that a background rule writes, with the verbs on it that the background controller does not have.
type Lack struct {
	Resource plan.Ref
	Verbs    []string
	// Unknown is why the server would not say, or empty.
	Unknown string
}

// CannotGenerate lists the rights that a policy's generate and mutate-existing rules lack. Kyverno checks them only when
// the policy is written, so it stays Ready when they are lost.
func (s *Snapshot) CannotGenerate(p *policy.Policy) []Lack {
	if s.Install.Controller(admission.Background) == nil {
		return nil
	}
	var lacks []Lack
	for _, need := range BackgroundNeeds(s, p) {
		grant := s.Grant(admission.Background, need.Resource)
		verbs := lists.Filter(grant.Missing, func(verb string) bool { return slices.Contains(need.Verbs, verb) })
		grantedThere := slices.ContainsFunc(need.Namespaces, func(namespace string) bool { return slices.Contains(grant.OnlyIn, namespace) })
		if len(verbs) > 0 && !grantedThere || grant.Unknown != "" {
			lacks = append(lacks, Lack{Resource: need.Resource, Verbs: verbs, Unknown: grant.Unknown})
		}
	}
	return lacks
}

func (l Lack) String() string {
	return "the background controller has no " + strings.Join(l.Verbs, ", ") + " on " + l.Resource.GroupResource()
}
