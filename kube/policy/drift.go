package policy

import (
	"slices"

	"github.com/kytop/kytop/kube/internal/release"
)

// Drift lists why Kyverno 1.minor gives this policy another mode than the newest release does, in some namespace.
// Minor is 0 when the version is not known.
func (p *Policy) Drift(minor int) []string {
	running := p.running
	if running.Minor() != minor {
		running = release.OfMinor(minor)
	}
	if minor == 0 || resolverOf(running) == newestResolver {
		return nil
	}
	overrides := p.allOverrides()
	laterImageEntry := slices.ContainsFunc(p.Rules, func(rule Rule) bool { return len(rule.images) > 1 })
	if len(overrides) == 0 && !laterImageEntry && !p.skipsCache || p.Under(running).actsLike(p.Under(release.Newest()), "") {
		return nil
	}
	bySelector := slices.ContainsFunc(overrides, func(o override) bool { return o.NamespaceSelector != nil })
	bare := slices.ContainsFunc(overrides, func(o override) bool { return len(o.Namespaces) == 0 && o.NamespaceSelector == nil })
	var notes []string
	note := func(b release.Behaviour, applies bool) {
		if applies && running.May(b) {
			notes = append(notes, "its mode changes with an upgrade: "+running.Says(b))
		}
	}
	note(release.OverrideMissSkipsRule, len(overrides) > 0)
	note(release.CacheIgnoresSelectors, bySelector)
	note(release.CacheReadsOnAfterSelector, bySelector && len(overrides) > 1)
	note(release.BareOverrideMatchesNothing, bare)
	note(release.FirstImageEntryDecides, laterImageEntry)
	note(release.FirstRuleDecides, len(p.Rules) > 1 && (p.skipsCache || len(notes) == 0))
	return notes
}
