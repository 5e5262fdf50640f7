package state

import (
	"cmp"

	"github.com/kytop/kytop/kube/internal/lists"
	"github.com/kytop/kytop/kube/internal/match"
	"github.com/kytop/kytop/kube/internal/reach"
	"github.com/kytop/kytop/kube/plan"
	"github.com/kytop/kytop/kube/policy"
)

// UnseenSource is the source of a synchronized clone whose changes never get to Kyverno.
type UnseenSource struct {
	Rule policy.Rule
	// Source has no name where a selector or a variable picks it.
	Source plan.Ref
	// Filter is the entry of resourceFilters that takes it. Without one, the webhooks skip its namespace.
	Filter string
}

func (u UnseenSource) String() string {
	source := u.Source.String()
	if u.Source.Name == "" {
		source = "each " + u.Source.Kind + " in " + cmp.Or(u.Source.Namespace, "the cluster")
	}
	if u.Filter != "" {
		return "its source, " + source + ", is let through by resourceFilters"
	}
	return "its source, " + source + ", is in a namespace that is never sent to Kyverno"
}

// UnseenSources is about the old kinds, which learn of a source's change only by its admission request. A GeneratingPolicy watches its sources.
func UnseenSources(s *Snapshot, p *policy.Policy) (unseen []UnseenSource) {
	for _, rule := range p.Rules {
		for _, followed := range rule.Uses.Followed {
			resource := lists.First(s.basis.Catalog.Selected([]match.Target{followed.Type}))
			source := resource.In(followed.Namespace, followed.Name)
			if source.Resource == "" || resource.Namespaced && source.Namespace == "" || !Known(s, Exclusions) {
				continue
			}
			if s.neverSent(source) {
				unseen = append(unseen, UnseenSource{Rule: rule, Source: source})
			} else if filter := s.Config.FilterOf(source, ""); filter != "" {
				unseen = append(unseen, UnseenSource{Rule: rule, Source: source, Filter: filter})
			}
		}
	}
	return unseen
}

// neverSent reports whether a namespace selector is all that keeps an object's updates from the old kinds. Any of their webhooks would do.
func (s *Snapshot) neverSent(object plan.Ref) bool {
	if _, exists := s.Exclusion(object.Namespace); !exists {
		return false
	}
	skipped := false
	for _, hook := range s.Webhooks {
		if !hook.Configuration.ForResources() || hook.Family() != "" {
			continue
		}
		verdict := reach.Sends(hook, s.request(object).With(match.Update))
		if verdict.Answer != reach.No {
			return false
		}
		skipped = skipped || verdict.Step == reach.NamespaceSelector
	}
	return skipped
}
