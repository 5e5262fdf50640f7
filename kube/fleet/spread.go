package fleet

import (
	"cmp"
	"fmt"
	"maps"
	"slices"
	"strings"

	"github.com/pmezard/go-difflib/difflib"

	"github.com/kytop/kytop/kube/plan"
	"github.com/kytop/kytop/kube/policy"
	"github.com/kytop/kytop/kube/words"
)

// Spread is one policy across the clusters. Every list in it holds contexts.
type Spread struct {
	Policy plan.Ref
	// Modes and Variants have the commonest first.
	Modes    []InMode
	Variants []Variant
	Missing  []string
	// Unknown are the clusters whose policies could not all be read, and that are not seen to have this one.
	Unknown []string
}

// InMode is where a policy has one mode.
type InMode struct {
	Mode     policy.Mode
	Contexts []string
}

// Variant is where a policy has one content.
type Variant struct {
	Contexts []string
	content  installed
}

// Spreads lists every policy that some cluster has, with those that are not alike everywhere first.
func Spreads(rows []Row) []Spread {
	rows = slices.SortedFunc(slices.Values(rows), func(a, b Row) int { return cmp.Compare(a.Context, b.Context) })
	byName := map[string]*Spread{}
	has := map[[2]string]bool{}
	for _, row := range rows {
		for _, p := range row.policies {
			name := p.ref.String()
			if byName[name] == nil {
				byName[name] = &Spread{Policy: p.ref}
			}
			byName[name].add(row.Context, p)
			has[[2]string{name, row.Context}] = true
		}
	}
	var all []Spread
	for _, name := range slices.Sorted(maps.Keys(byName)) {
		spread := byName[name]
		for _, row := range rows {
			switch {
			case has[[2]string{name, row.Context}]:
			case row.policiesWhole:
				spread.Missing = append(spread.Missing, row.Context)
			default:
				spread.Unknown = append(spread.Unknown, row.Context)
			}
		}
		slices.SortStableFunc(spread.Modes, func(a, b InMode) int { return len(b.Contexts) - len(a.Contexts) })
		slices.SortStableFunc(spread.Variants, func(a, b Variant) int { return len(b.Contexts) - len(a.Contexts) })
		all = append(all, *spread)
	}
	slices.SortStableFunc(all, func(a, b Spread) int {
		return cmp.Or(b.oddities()-a.oddities(), cmp.Compare(a.Policy.Key(), b.Policy.Key()))
	})
	return all
}

func (s *Spread) add(context string, p installed) {
	i := slices.IndexFunc(s.Modes, func(m InMode) bool { return m.Mode == p.mode })
	if i < 0 {
		i, s.Modes = len(s.Modes), append(s.Modes, InMode{Mode: p.mode})
	}
	s.Modes[i].Contexts = append(s.Modes[i].Contexts, context)
	i = slices.IndexFunc(s.Variants, func(v Variant) bool { return v.content.sum == p.sum })
	if i < 0 {
		i, s.Variants = len(s.Variants), append(s.Variants, Variant{content: p})
	}
	s.Variants[i].Contexts = append(s.Variants[i].Contexts, context)
}

func (s Spread) oddities() int {
	return len(s.Modes) - 1 + len(s.Variants) - 1 + min(len(s.Missing), 1)
}

// Alike reports whether no cluster is known to lack the policy, or to have it otherwise.
func (s Spread) Alike() bool { return s.oddities() == 0 }

// Different lists the clusters in which the content is not the commonest.
func (s Spread) Different() []string {
	var contexts []string
	for _, variant := range s.Variants[1:] {
		contexts = append(contexts, variant.Contexts...)
	}
	slices.Sort(contexts)
	return contexts
}

// Summary reads like "Enforce in 11, Audit in prod-eu, missing in prod-ap".
func (s Spread) Summary() string {
	var parts []string
	say := func(what string, contexts []string, mostNamed int) {
		switch {
		case len(contexts) > mostNamed:
			parts = append(parts, fmt.Sprintf("%s in %d", what, len(contexts)))
		case len(contexts) > 0:
			parts = append(parts, what+" in "+strings.Join(contexts, " and "))
		}
	}
	for i, each := range s.Modes {
		mode := string(each.Mode)
		if each.Mode == policy.None {
			mode = "present"
		}
		say(mode, each.Contexts, min(i+1, 2))
	}
	say("missing", s.Missing, 2)
	say("different", s.Different(), 2)
	say("unknown", s.Unknown, 2)
	return strings.Join(parts, ", ")
}

// Diff is a unified diff from the commonest content to that of a variant.
func (s Spread) Diff(variant Variant) string {
	usual := s.Variants[0]
	diff, _ := difflib.GetUnifiedDiffString(difflib.UnifiedDiff{
		A: slices.Collect(strings.Lines(usual.content.text.Value())), FromFile: words.List(usual.Contexts, 3),
		B: slices.Collect(strings.Lines(variant.content.text.Value())), ToFile: words.List(variant.Contexts, 3),
		Context: 3,
	})
	return cmp.Or(diff, "They differ only in a value that is masked.\n")
}
