package policy

import (
	"cmp"
	"slices"

	"github.com/kytop/kytop/kube/internal/lists"
	"github.com/kytop/kytop/kube/internal/release"
)

// resolver is how one release finds the mode of a kyverno.io rule. Each field stands for the behaviour of that name.
type resolver struct {
	lacksRuleActions, overrideMissSkipsRule          bool
	cacheIgnoresSelectors, cacheReadsOnAfterSelector bool
	bareOverrideMatchesNothing                       bool
	firstImageEntryDecides, firstRuleDecides         bool
	alwaysLoadsLabels, overrideLoadsLabels           bool
}

var newestResolver = resolverOf(release.Newest())

func resolverOf(r release.Release) resolver {
	return resolver{
		lacksRuleActions:           r.Does(release.LacksRuleActions),
		overrideMissSkipsRule:      r.Does(release.OverrideMissSkipsRule),
		cacheIgnoresSelectors:      r.Does(release.CacheIgnoresSelectors),
		cacheReadsOnAfterSelector:  r.Does(release.CacheReadsOnAfterSelector),
		bareOverrideMatchesNothing: r.Does(release.BareOverrideMatchesNothing),
		firstImageEntryDecides:     r.Does(release.FirstImageEntryDecides),
		firstRuleDecides:           r.Does(release.FirstRuleDecides),
		alwaysLoadsLabels:          r.Does(release.AlwaysLoadsLabels),
		overrideLoadsLabels:        r.Does(release.OverrideLoadsLabels),
	}
}

// Under is the policy as a release reads it. One that has only been decoded is read as by the newest.
func (p *Policy) Under(running release.Release) *Policy {
	read := *p
	read.running, read.resolvers = running, nil
	for _, candidate := range running.Candidates() {
		if each := resolverOf(candidate); !slices.Contains(read.resolvers, each) {
			read.resolvers = append(read.resolvers, each)
		}
	}
	read.Unreported = p.Unreported && !running.Does(release.IgnoresReportsLabel)
	return &read
}

// mode is Enforce only if Kyverno's policy cache runs the rule in the blocking pass, and its engine then calls the failure enforced.
func (r resolver) mode(p *Policy, rule Rule, where place) Mode {
	blocks := r.blocks(p, rule, where, where)
	loadsLabels := r.alwaysLoadsLabels || p.loadsLabels || r.overrideLoadsLabels && p.overridesByLabel
	// Whether the engine has the labels then depends on the other policies in the request.
	if !loadsLabels && blocks != r.blocks(p, rule, where, unlabelled{where}) {
		return Uncertain
	}
	return modeOf(blocks)
}

// blocks takes the place as the cache sees it, and as the engine does.
func (r resolver) blocks(p *Policy, rule Rule, inCache, inEngine place) bool {
	cached := func(each Rule) bool {
		return each.Job == Validates && !p.Conditional && r.cacheEnforces(p, each, inCache)
	}
	unfiltered := rule.Job == Verifies || p.skipsCache
	if !r.firstRuleDecides {
		return (unfiltered || cached(rule)) && r.engineEnforces(p, []Rule{rule}, inEngine)
	}
	return unfiltered && r.engineEnforces(p, p.Rules, inEngine) || cached(rule) && r.engineEnforces(p, lists.Filter(p.Rules, cached), inEngine)
}

// cacheEnforces lets an override beat the rule's action, and takes a name or a selector as enough.
func (r resolver) cacheEnforces(p *Policy, rule Rule, where place) bool {
	overrides, own := rule.overrides, enforces(cmp.Or(rule.action, p.action))
	if len(overrides) == 0 {
		overrides = p.overrides
	}
	names := func(entry override) bool { return slices.ContainsFunc(entry.Namespaces, where.named) }
	someSays := func(enforce bool) bool {
		return slices.ContainsFunc(overrides, func(entry override) bool { return enforces(entry.Action) == enforce && names(entry) })
	}
	switch overridable := len(overrides) > 0 && !where.clusterScoped(); {
	case r.lacksRuleActions:
		return (own || overridable) && !someSays(false)
	case r.overrideMissSkipsRule:
		return own && !overridable || someSays(true)
	}
	for _, entry := range overrides {
		everywhere := len(entry.Namespaces) == 0 && entry.NamespaceSelector == nil && !r.bareOverrideMatchesNothing
		selected := entry.NamespaceSelector != nil && !r.cacheIgnoresSelectors && where.selected(entry.NamespaceSelector, false)
		switch {
		case everywhere, !where.clusterScoped() && names(entry):
			return enforces(entry.Action)
		case where.clusterScoped(), !selected:
		case enforces(entry.Action), !r.cacheReadsOnAfterSelector:
			return enforces(entry.Action)
		default:
			own = false
		}
	}
	return own
}

// engineEnforces takes the first of some rules that has an action, lets that beat the spec's overrides, and wants both name and selector.
func (r resolver) engineEnforces(p *Policy, rules []Rule, where place) bool {
	for _, rule := range rules {
		if r.firstImageEntryDecides && len(rule.images) > 1 {
			rule.images = rule.images[:1]
		}
		if action := cmp.Or(r.engineOverride(rule.overrides, where), rule.ownAction()); action != "" {
			return enforces(action)
		}
	}
	return enforces(cmp.Or(r.engineOverride(p.overrides, where), p.action))
}

func (r resolver) engineOverride(overrides []override, where place) string {
	for _, entry := range overrides {
		if r.bareOverrideMatchesNothing && entry.Namespaces == nil && entry.NamespaceSelector == nil {
			continue
		}
		named := entry.Namespaces == nil || slices.ContainsFunc(entry.Namespaces, where.named)
		if entry.Action != "" && named && (entry.NamespaceSelector == nil || where.selected(entry.NamespaceSelector, true)) {
			return entry.Action
		}
	}
	return ""
}
