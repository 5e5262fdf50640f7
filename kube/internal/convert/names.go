package convert

import (
	"cmp"
	"crypto/sha256"
	"encoding/hex"
	"regexp"
	"strings"

	"github.com/kytop/kytop/kube/plan"
	"github.com/kytop/kytop/kube/policy"
)

// Claims says for which origin each name of a new kind is kept.
type Claims map[claimedName]Origin

type claimedName struct{ kind, namespace, name string }

// Origin is what a new object was converted from, as its annotations have it.
type Origin struct{ From, Rule string }

// write gives an object a name that no other of this conversion has.
func write[S any](all conversion, kind string, meta metadata, spec S) Object {
	ref := plan.Ref{APIVersion: newGroup + "/" + cmp.Or(all.Version, "v1"), Kind: kind, Resource: pluralOf(strings.ToLower(kind))}
	if strings.HasPrefix(kind, "Namespaced") || kind == "PolicyException" {
		ref.Namespace = meta.Namespace
	}
	for ref.Name = meta.Name; all.names[ref]; {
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
