package expr

import (
	"bytes"
	"encoding/json"
	"maps"
	"slices"

	"github.com/kytop/kytop/kube/internal/field"
	"github.com/kytop/kytop/kube/internal/lists"
)

// Cause is a field that decided a check.
type Cause struct {
	Path field.Path
	// Wanted is the one plain value that the check asks of it, or nil.
	Wanted json.RawMessage
	// presence means that the check only asks whether the field is there.
	presence bool
}

// mostCauses bounds the work of merging them. Nobody reads more.
const mostCauses = 200

// Merged names each field once, and leaves out those that only lead to another.
func Merged(causes []Cause) (merged []Cause) {
	causes = causes[:min(len(causes), mostCauses)]
	for _, cause := range causes {
		same := slices.IndexFunc(merged, func(other Cause) bool { return slices.Equal(other.Path, cause.Path) })
		switch {
		case len(cause.Path) == 0, leadsOn(cause, causes):
		case same < 0:
			merged = append(merged, cause)
		case merged[same].Wanted == nil:
			merged[same].Wanted, merged[same].presence = cause.Wanted, merged[same].presence && cause.presence
		}
	}
	return merged
}

func leadsOn(cause Cause, among []Cause) bool {
	return slices.ContainsFunc(among, func(other Cause) bool { return len(other.Path) > len(cause.Path) && cause.Path.Holds(other.Path) })
}

func withoutWants(causes []Cause) []Cause {
	return lists.Map(causes, func(cause Cause) Cause { return Cause{Path: cause.Path, presence: cause.presence} })
}

// together is for faults that must all be mended.
func together(faults []fault) (all fault) {
	for _, each := range faults {
		all.causes, all.hopeless = append(all.causes, each.causes...), all.hopeless || each.hopeless
	}
	all.causes = Merged(all.causes)
	return all
}

// either is for faults of which one must be mended. A value is wanted only if every way asks the same of a field of the same name.
// Anything else might be a way around the rule, such as a label that exempts.
func either(faults []fault) fault {
	ways := lists.Without(faults, func(each fault) bool { return each.hopeless })
	if len(ways) == 0 {
		return fault{causes: withoutWants(together(faults).causes), hopeless: true}
	}
	if others := lists.Without(ways, isAboutIdentity); len(others) > 0 {
		ways = others
	}
	all := together(ways)
	var first map[string]json.RawMessage
	for _, way := range ways {
		asked := askedBy(way, all.causes)
		if first == nil {
			first = asked
		}
		if asked != nil && !maps.EqualFunc(asked, first, func(a, b json.RawMessage) bool { return bytes.Equal(a, b) }) {
			return fault{causes: withoutWants(all.causes)}
		}
	}
	return all
}

// askedBy has the wanted values by the name of their field. It is nil for a way that only asks whether another's field is there.
func askedBy(way fault, all []Cause) (asked map[string]json.RawMessage) {
	for _, cause := range way.causes {
		isAsked := func(other Cause) bool { return !other.presence && other.Path.LastKey() == cause.Path.LastKey() }
		if leadsOn(cause, all) || cause.presence && slices.ContainsFunc(all, isAsked) {
			continue
		}
		if asked == nil {
			asked = map[string]json.RawMessage{}
		}
		asked[cause.Path.LastKey()] = cause.Wanted
	}
	return asked
}

// oneItemOf is for the items of a list, of which any one could be mended.
func oneItemOf(faults []fault) fault {
	found := either(faults)
	if len(faults) > 1 {
		found.causes = withoutWants(found.causes)
	}
	return found
}

// isAboutIdentity holds for a way such as being another container, or in another namespace.
func isAboutIdentity(way fault) bool {
	return lists.All(way.causes, func(cause Cause) bool { return cause.NamesIdentity() })
}

// NamesIdentity reports whether the field says what a thing is, and not how it is set up.
func (c Cause) NamesIdentity() bool {
	return slices.Contains([]string{"name", "generateName", "namespace", "kind", "apiVersion", "os"}, c.Path.LastKey())
}
