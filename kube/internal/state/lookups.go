package state

import (
	"cmp"
	"fmt"
	"slices"
	"strings"

	"github.com/kytop/kytop/kube/admission"
	"github.com/kytop/kytop/kube/internal/feed"
	"github.com/kytop/kytop/kube/internal/lists"
	"github.com/kytop/kytop/kube/internal/match"
	"github.com/kytop/kytop/kube/internal/reach"
	"github.com/kytop/kytop/kube/internal/uses"
	"github.com/kytop/kytop/kube/plan"
	"github.com/kytop/kytop/kube/policy"
	"github.com/kytop/kytop/kube/words"
)

// BlockedLookup is something that a rule reads and a controller cannot.
type BlockedLookup struct {
	uses.Lookup
	Rule      policy.Rule
	Component admission.Component
	// Resource and Missing are empty if it is the GlobalContextEntry itself that does not exist.
	Resource plan.Ref
	Missing  []string
	// Namespaces are some in which the right is missing. Without any, it is needed cluster-wide.
	Namespaces []string
}

func (b BlockedLookup) String() string {
	if len(b.Missing) == 0 {
		return "the GlobalContextEntry " + b.Entry + " does not exist"
	}
	text := "the " + string(b.Component) + " controller has no " + strings.Join(b.Missing, ", ") + " on " + b.Resource.GroupResource()
	return words.Join(" in ", text, words.List(b.Namespaces, 2))
}

// Review answers whether a controller has one right.
type Review func(GrantKey) Grant

// BlockedLookups lists what a policy's rules cannot read. The text says why that is unknown for some lookup, if so.
func BlockedLookups(s *Snapshot, p *policy.Policy) (blocked []BlockedLookup, unknown string) {
	return ReviewLookups(s, p, s.grantOf)
}

// mostLookupsReviewed bounds the requests that one policy can make kytop send.
const mostLookupsReviewed = 100

// ReviewLookups is BlockedLookups for the collector, which learns from it what to ask the server.
func ReviewLookups(s *Snapshot, p *policy.Policy, review Review) (blocked []BlockedLookup, unknown string) {
	r := &lookupReview{snapshot: s, policy: p, review: review}
	reviewed := 0
	for _, rule := range p.Rules {
		for _, lookup := range rule.Uses.Lookups {
			if reviewed++; reviewed > mostLookupsReviewed {
				return r.blocked, fmt.Sprintf("only the first %d lookups of %s are reviewed", mostLookupsReviewed, p.Key())
			}
			for _, component := range s.readers(p, rule, lookup.Stage) {
				r.judge(BlockedLookup{Lookup: lookup, Rule: rule, Component: component})
			}
		}
	}
	return r.blocked, r.unknown
}

// readers lists the installed controllers that make a rule's lookups at a stage.
func (s *Snapshot) readers(p *policy.Policy, rule policy.Rule, stage uses.Stage) []admission.Component {
	var components []admission.Component
	switch {
	case p.Native, s.notInstalled(rule):
	case stage == uses.InBackground:
		components = append(components, admission.Background)
	case p.Admission:
		components = append(components, admission.Admission)
	}
	if stage == uses.Judging && s.scans(p, rule) {
		components = append(components, admission.Reports)
	}
	return lists.Filter(components, func(component admission.Component) bool { return s.Install.Controller(component) != nil })
}

// scans reports whether background scans are sure to evaluate a rule. They pose as a CREATE.
func (s *Snapshot) scans(p *policy.Policy, rule policy.Rule) bool {
	onCreate := func(operations []string) bool {
		return len(operations) == 0 || slices.Contains(operations, match.Create) || slices.Contains(operations, "*")
	}
	selected := lists.All(rule.Scope.Match.Terms(), func(term match.Term) bool { return onCreate(term.Resources.Operations) })
	if constraints := rule.Scope.Constraints; constraints != nil {
		selected = slices.ContainsFunc(constraints.ResourceRules, func(each match.ResourceRule) bool { return onCreate(each.Operations) })
	}
	return selected && Revisited(p) && rule.Judges() && !rule.Uses.TellsOperations && s.scanInterval() > 0 && len(TypesOf(s, rule.Targets)) > 0
}

type lookupReview struct {
	snapshot *Snapshot
	policy   *policy.Policy
	review   Review
	blocked  []BlockedLookup
	unknown  string
}

func (r *lookupReview) judge(b BlockedLookup) {
	if b.Entry != "" {
		_, asked := r.snapshot.basis.Others[ContextEntries]
		problems := ProblemsOf(r.snapshot, ContextEntries)
		entry := lists.Find(r.snapshot.basis.ContextEntries, func(entry *uses.Entry) bool { return entry.Name == b.Entry })
		switch {
		case !asked, len(problems) > 0 && problems[0].State == string(feed.Loading):
			r.unknown = cmp.Or(r.unknown, CheckingRights)
			return
		case len(problems) > 0:
			r.unknown = cmp.Or(r.unknown, problems[0].Reason)
			return
		case entry == nil:
			r.add(b)
			return
		}
		b.Objects, b.Verbs = entry.Reads.Objects, entry.Reads.Verbs
	}
	if b.Resource = lists.First(TypesOf(r.snapshot, []match.Target{b.Type})); b.Resource.Resource == "" {
		return
	}
	b.Missing, b.Namespaces = r.missing(b, b.Verbs, b.Namespace), strings.Fields(b.Namespace)
	if b.InOwnNamespace && len(b.Missing) > 0 {
		// A Role in each namespace that the rule is about is enough.
		b.Namespaces = lists.Filter(r.snapshot.someNamespacesOf(r.policy, b.Rule), func(namespace string) bool {
			return len(r.missing(b, b.Missing, namespace)) > 0
		})
	}
	if len(b.Missing) > 0 && (!b.InOwnNamespace || len(b.Namespaces) > 0) {
		r.add(b)
	}
}

func (r *lookupReview) add(b BlockedLookup) {
	if !slices.ContainsFunc(r.blocked, func(other BlockedLookup) bool { return other.sameAs(b) }) {
		r.blocked = append(r.blocked, b)
	}
}

func (b BlockedLookup) sameAs(other BlockedLookup) bool {
	if len(b.Missing)+len(other.Missing) == 0 {
		return b.Entry == other.Entry
	}
	return b.Component == other.Component && b.Resource == other.Resource && b.Rule.Name == other.Rule.Name &&
		slices.Equal(b.Missing, other.Missing) && slices.Equal(b.Namespaces, other.Namespaces)
}

func (r *lookupReview) missing(b BlockedLookup, verbs []string, namespace string) []string {
	return lists.Filter(verbs, func(verb string) bool {
		key := GrantKeyOf(b.Component, b.Resource)
		key.Verb, key.Namespace, key.Name = verb, namespace, b.Name
		grant := r.review(key)
		r.unknown = cmp.Or(r.unknown, grant.Unknown)
		return len(grant.Missing) > 0
	})
}

// mostNamespacesReviewed bounds the reviews spent on one right.
const mostNamespacesReviewed = 8

// someNamespacesOf lists the first few namespaces in which admission may apply a rule, once it has a webhook.
func (s *Snapshot) someNamespacesOf(p *policy.Policy, rule policy.Rule) (namespaces []string) {
	for _, exclusion := range s.Exclusions {
		verdict := s.reachesIn(p, rule, exclusion.Namespace.Name)
		if verdict.Answer != reach.No || verdict.Step == reach.NoWebhook && exclusion.Status == admission.Judged {
			namespaces = append(namespaces, exclusion.Namespace.Name)
		}
		if len(namespaces) == mostNamespacesReviewed {
			break
		}
	}
	return namespaces
}
