package convert

import (
	"cmp"
	"crypto/sha256"
	"encoding/hex"
	"regexp"
	"strings"

	"github.com/kytop/kytop/kube/internal/release"
	"github.com/kytop/kytop/kube/plan"
	"github.com/kytop/kytop/kube/policy"
)

// Claims says for which old policy, as "KIND/NAME", each name of a new kind is kept.
type Claims map[claimedName]string

type claimedName struct{ kind, namespace, name string }

var successorKinds = map[policy.Job]string{
	policy.Validates: "ValidatingPolicy", policy.Verifies: "ImageValidatingPolicy",
	policy.Mutates: "MutatingPolicy", policy.Generates: "GeneratingPolicy",
}

// ClaimsOf keeps a converted policy's name for its original. An old policy keeps its own name, if that is free and a successor needs it.
func ClaimsOf(policies []*policy.Policy) Claims {
	claims := Claims{}
	for _, p := range policies {
		for _, rule := range p.Rules {
			if p.Legacy() && (len(p.Rules) == 1 || rule.Generates.Synchronize) {
				claims[claimedName{kind: scoped(successorKinds[rule.Job], p.Kind), namespace: p.Namespace, name: p.Name}] = p.Kind + "/" + p.Name
			}
		}
	}
	for _, p := range policies {
		if !p.Legacy() && p.Origin.Name != "" {
			claims[claimedName{kind: p.Kind, namespace: p.Namespace, name: p.Name}] = p.Origin.Kind + "/" + p.Origin.Name
		}
	}
	return claims
}

// MayHaveWritten reports whether a successor may be some conversion. A ValidatingPolicy with another name was written by hand.
func MayHaveWritten(successor *policy.Policy) bool {
	if successor.Family() != "ValidatingPolicy" {
		return successor.Converted
	}
	for _, rule := range []string{"", successor.Origin.Rule} {
		for _, namespace := range []string{"", successor.Namespace} {
			for _, mode := range []policy.Mode{"", policy.Audit, policy.Enforce} {
				name := nameOf(successor.Origin.Name, rule, namespace, string(mode))
				if successor.Name == name || hashed.ReplaceAllString(successor.Name, "") == hashed.ReplaceAllString(withHash(name, ""), "") {
					return true
				}
			}
		}
	}
	return false
}

var hashed = regexp.MustCompile(`[0-9a-f]{6}$`)

func (all conversion) versionOf(kind string) string {
	if kind == "MutatingPolicy" && all.Version == "v1beta1" && all.Release.May(release.BetaLosesMutations) {
		return "v1alpha1"
	}
	return cmp.Or(all.Version, "v1")
}

// write gives an object a name that no other of this conversion has, and that is not kept for another policy.
func write[S any](all conversion, kind string, meta metadata, spec S) Object {
	ref := plan.Ref{APIVersion: newGroup + "/" + all.versionOf(kind), Kind: kind, Resource: pluralOf(strings.ToLower(kind))}
	if strings.HasPrefix(kind, "Namespaced") || kind == "PolicyException" {
		ref.Namespace = meta.Namespace
	}
	taken := func() bool {
		owner, claimed := all.Claims[claimedName{kind: kind, namespace: ref.Namespace, name: ref.Name}]
		return all.names[ref] || claimed && owner != meta.Annotations[policy.OriginAnnotation]
	}
	for ref.Name = meta.Name; taken(); {
		ref.Name = withHash(meta.Name, ref.Name+meta.Annotations[policy.OriginAnnotation]+meta.Annotations[policy.OriginRuleAnnotation])
	}
	all.names[ref], meta.Name, meta.Namespace = true, ref.Name, ref.Namespace
	return Object{Ref: ref, Manifest: plan.Value(manifest[S]{APIVersion: ref.APIVersion, Kind: kind, Metadata: meta, Spec: spec})}
}

// longestName is what fits into the labels that Kyverno makes of a policy's name.
const longestName = 63

var notInName = regexp.MustCompile(`[^a-z0-9]+`)

// nameOf adds some words to a name. One that has to be cut gets a hash of the whole.
func nameOf(base string, more ...string) string {
	name := base
	for _, word := range more {
		if cleaned := strings.Trim(notInName.ReplaceAllString(strings.ToLower(word), "-"), "-"); cleaned != "" {
			name += "-" + cleaned
		}
	}
	if len(name) <= longestName {
		return name
	}
	return withHash(name, name)
}

func withHash(name, of string) string {
	sum := sha256.Sum256([]byte(of))
	suffix := "-" + hex.EncodeToString(sum[:3])
	return strings.TrimRight(name[:min(len(name), longestName-len(suffix))], "-.") + suffix
}
