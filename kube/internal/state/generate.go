package state

import (
	"cmp"
	"slices"
	"strings"

	"github.com/kytop/kytop/kube/admission"
	"github.com/kytop/kytop/kube/internal/background"
	"github.com/kytop/kytop/kube/internal/lists"
	"github.com/kytop/kytop/kube/internal/match"
	"github.com/kytop/kytop/kube/internal/uses"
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
		for _, patched := range rule.Uses.Patched {
			add(TypesOf(s, []match.Target{patched.Type}), mutateVerbs, patched.Namespace)
		}
		if rule.Job == policy.Mutates {
			inErrors = mutateVerbs
		}
	}
	for _, message := range s.backgroundErrors(p) {
		group, name, found := background.RefusedType(message)
		resource, served := s.basis.Catalog.Find(group, name)
		// An error about a lookup does not mean that the policy writes that type.
		if found && served && !s.onlyLooksUp(p, resource.Ref) && !slices.ContainsFunc(needs, func(need Need) bool { return need.Resource.GroupResource() == resource.GroupResource() }) {
			add([]plan.Ref{resource.Ref}, inErrors, "")
		}
	}
	return needs
}

// onlyLooksUp is for a type that no rule names as one that it writes. A GeneratingPolicy names none, and often clones what it reads.
func (s *Snapshot) onlyLooksUp(p *policy.Policy, resource plan.Ref) bool {
	return p.Legacy() && slices.ContainsFunc(p.Rules, func(rule policy.Rule) bool {
		return slices.ContainsFunc(rule.Uses.Lookups, func(lookup uses.Lookup) bool {
			return slices.Contains(TypesOf(s, []match.Target{lookup.Type}), resource)
		})
	})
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
		unknown := grant.Unknown
		verbs := lists.Filter(grant.Missing, func(verb string) bool {
			if !slices.Contains(need.Verbs, verb) || len(need.Namespaces) == 0 {
				return slices.Contains(need.Verbs, verb)
			}
			key := GrantKeyOf(admission.Background, need.Resource)
			key.Verb, key.Namespace = verb, need.Namespaces[0]
			there := s.grantOf(key)
			unknown = cmp.Or(unknown, there.Unknown)
			return len(there.Missing) > 0
		})
		if len(verbs) > 0 || unknown != "" {
			lacks = append(lacks, Lack{Resource: need.Resource, Verbs: verbs, Unknown: unknown})
		}
	}
	return lacks
}

func (l Lack) String() string {
	return "the background controller has no " + strings.Join(l.Verbs, ", ") + " on " + l.Resource.GroupResource()
}

// BeyondLacks drops the lookups whose missing rights CannotGenerate names already.
func BeyondLacks(s *Snapshot, p *policy.Policy, blocked []BlockedLookup) []BlockedLookup {
	return lists.Without(blocked, func(lookup BlockedLookup) bool {
		return lookup.Component == admission.Background && slices.ContainsFunc(s.CannotGenerate(p), func(lack Lack) bool {
			return lack.Resource == lookup.Resource && lists.All(lookup.Missing, func(verb string) bool { return slices.Contains(lack.Verbs, verb) })
		})
	})
}

// backgroundLacks is CannotGenerate with what the background controller may not read for the policy.
func (s *Snapshot) backgroundLacks(p *policy.Policy) []Lack {
	lacks := s.CannotGenerate(p)
	blocked, unknown := BlockedLookups(s, p)
	for _, lookup := range BeyondLacks(s, p, blocked) {
		if lookup.Component == admission.Background && len(lookup.Missing) > 0 {
			lacks = append(lacks, Lack{Resource: lookup.Resource, Verbs: lookup.Missing})
		}
	}
	if unknown != "" {
		lacks = append(lacks, Lack{Unknown: unknown})
	}
	return lacks
}
