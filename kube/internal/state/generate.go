package state

import (
	"cmp"
	"slices"
	"strings"

	"github.com/kytop/kytop/kube/admission"
	"github.com/kytop/kytop/kube/internal/lists"
	"github.com/kytop/kytop/kube/plan"
	"github.com/kytop/kytop/kube/policy"
)

var (
	generateVerbs    = []string{"get", "create"}
	SynchronizeVerbs = []string{"get", "create", "update", "delete"}
)

// GeneratesIn is the one namespace in which a rule generates, if it has only one.
func GeneratesIn(p *policy.Policy, rule policy.Rule) []string {
	return strings.Fields(cmp.Or(p.Namespace, rule.Generates.Namespace))
}

// Lack is a type that a generate rule makes, with the verbs on it that the background controller does not have.
type Lack struct {
	Resource plan.Ref
	Verbs    []string
	// Unknown is why the server would not say, or empty.
	Unknown string
}

// CannotGenerate lists the rights that a policy's generate rules lack. Kyverno checks them only when
// the policy is written, so it stays Ready when they are lost.
func (s *Snapshot) CannotGenerate(p *policy.Policy) []Lack {
	if s.Install.Controller(admission.Background) == nil {
		return nil
	}
	var lacks []Lack
	for _, rule := range p.Rules {
		needed := generateVerbs
		if rule.Generates.Synchronize {
			needed = SynchronizeVerbs
		}
		for _, resource := range TypesOf(s, rule.Generates.Targets) {
			grant := s.Grant(admission.Background, resource)
			verbs := lists.Filter(grant.Missing, func(verb string) bool { return slices.Contains(needed, verb) })
			grantedThere := slices.ContainsFunc(GeneratesIn(p,
				rule), func(namespace string) bool { return slices.Contains(grant.OnlyIn, namespace) })
			if len(verbs) > 0 && !grantedThere || grant.Unknown != "" {
				lacks = append(lacks, Lack{Resource: resource, Verbs: verbs, Unknown: grant.Unknown})
			}
		}
	}
	return lacks
}

func (l Lack) String() string {
	return "the background controller has no " + strings.Join(l.Verbs, ", ") + " on " + l.Resource.GroupResource()
}
