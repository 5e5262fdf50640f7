package policy

import (
	"fmt"
	"slices"
)

// Drift lists where an older Kyverno 1.minor resolves this policy differently from 1.19,
// whose rules the modes follow. Minor is 0 when the version is not known.
func (p *Policy) Drift(minor int) []string {
	var notes []string
	note := func(from, to int, applies bool, text string) {
		if applies && minor >= from && minor <= to {
			notes = append(notes, fmt.Sprintf("known bug in Kyverno 1.%d: %s", minor, text))
		}
	}
	overrides := p.allOverrides()
	modes := map[Mode]bool{}
	laterImageEntry := false
	for _, rule := range p.Rules {
		modes[p.RuleMode(rule)] = true
		for _, image := range rule.images {
			laterImageEntry = laterImageEntry || image.FailureAction != rule.images[0].FailureAction
		}
	}
	note(13, 13, len(overrides) > 0, "a rule with overrides is not applied at all in namespaces that none of them matches")
	note(13, 16, slices.ContainsFunc(overrides, func(o override) bool { return o.NamespaceSelector != nil }),
		"the policy cache ignores an override's namespaceSelector")
	note(11, 17, slices.ContainsFunc(overrides, func(o override) bool { return len(o.Namespaces) == 0 && o.NamespaceSelector == nil }),
		"an override with neither namespaces nor a selector is not read as matching everywhere")
	note(13, 17, laterImageEntry, "only the first verifyImages entry's action is read")
	note(13, 18, p.skipsCache && modes[Audit] && modes[Enforce], "the first rule that sets an action decides for the whole policy")
	return notes
}
