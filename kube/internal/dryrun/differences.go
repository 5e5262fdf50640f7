package dryrun

import (
	"encoding/json"
	"fmt"
	"maps"
	"slices"
	"strings"

	"github.com/kytop/kytop/kube/internal/lists"
	"github.com/kytop/kytop/kube/internal/secret"
	"github.com/kytop/kytop/kube/plan"
)

// AnyItem stands in a Difference's keys for the index of a list.
const AnyItem = "*"

// Difference is one field in which two forms of an object differ. Secret values are hidden in it, though they have been compared.
type Difference struct {
	Mutation
	Keys []string
	// Default means that only the second form has the field, with a value that the API server fills in.
	Default bool
}

// Differences compares two forms of an object, with the order of their lists. It passes over what the API server sets anew each time.
func Differences(object plan.Ref, first, second json.RawMessage) []Difference {
	isSecret := object.GroupResource() == "secrets"
	shown := pair{first: decode(first), second: decode(second)}
	c := comparer{object: object, values: slices.Concat(secret.Mask(shown.first, isSecret), secret.Mask(shown.second, isSecret))}
	c.compare(leaf{real: pair{first: decode(first), second: decode(second)}, shown: shown})
	return c.found
}

type pair struct{ first, second any }

func (p pair) entry(name string) pair {
	first, _ := p.first.(map[string]any)
	second, _ := p.second.(map[string]any)
	return pair{first: first[name], second: second[name]}
}

// leaf is one place in both forms, as it is and as it may be shown.
type leaf struct {
	path        string
	keys        []string
	real, shown pair
	holder      map[string]any
}

func (f leaf) name() string {
	named := lists.Without(f.keys, func(key string) bool { return key == AnyItem })
	slices.Reverse(named)
	return lists.First(named)
}

type comparer struct {
	object plan.Ref
	values secret.Values
	found  []Difference
}

func (c *comparer) compare(at leaf) {
	if setByServer(c.object, place{path: at.path}) {
		return
	}
	first, wasMap := at.real.first.(map[string]any)
	second, isMap := at.real.second.(map[string]any)
	_, wasList := at.real.first.([]any)
	_, isList := at.real.second.([]any)
	switch {
	case wasMap && (isMap || at.real.second == nil), isMap && at.real.first == nil:
		for _, name := range slices.Compact(slices.Sorted(slices.Values(slices.AppendSeq(slices.Collect(maps.Keys(first)), maps.Keys(second))))) {
			c.compare(leaf{
				path: strings.TrimPrefix(at.path+"."+name, "."), keys: append(slices.Clone(at.keys), name),
				real: at.real.entry(name), shown: at.shown.entry(name), holder: second,
			})
		}
	case wasList && (isList || at.real.second == nil), isList && at.real.first == nil:
		c.compareItems(at)
	case !sameLeaf(at):
		c.add(at)
	}
}

// sameLeaf allows for a respelled quantity only where there can be one, since "1" and "1.0" are different labels.
func sameLeaf(at leaf) bool {
	holdsQuantities := slices.ContainsFunc(at.keys, func(key string) bool {
		return slices.Contains([]string{"resources", "hard", "limits", "overhead", "sizeLimit"}, key)
	})
	return plan.Same(plan.Value(at.real.first), plan.Value(at.real.second)) || holdsQuantities && equivalent(at.real.first, at.real.second)
}

func (c *comparer) compareItems(at leaf) {
	own := func(real, shown any) (items, shownItems []any) {
		all, _ := real.([]any)
		allShown, _ := shown.([]any)
		for i, item := range all {
			if !setByServer(c.object, place{path: "]", name: at.name(), result: item}) {
				items, shownItems = append(items, item), append(shownItems, itemAt(allShown, i))
			}
		}
		return items, shownItems
	}
	first, firstShown := own(at.real.first, at.shown.first)
	second, secondShown := own(at.real.second, at.shown.second)
	for i := range max(len(first), len(second)) {
		c.compare(leaf{
			path: fmt.Sprintf("%s[%d]", at.path, i), keys: append(slices.Clone(at.keys), AnyItem),
			real:  pair{first: itemAt(first, i), second: itemAt(second, i)},
			shown: pair{first: itemAt(firstShown, i), second: itemAt(secondShown, i)},
		})
	}
}

func itemAt(list []any, index int) any {
	if index >= len(list) {
		return nil
	}
	return list[index]
}

func (c *comparer) add(at leaf) {
	shown := func(value any) json.RawMessage {
		if value == nil {
			return nil
		}
		return plan.Value(c.values.ScrubAll(value))
	}
	c.found = append(c.found, Difference{
		Mutation: Mutation{Path: at.path, Before: shown(at.shown.first), After: shown(at.shown.second)},
		Keys:     at.keys,
		Default:  at.real.first == nil && isDefault(c.object, place{path: at.path, name: at.name(), result: at.real.second, holder: at.holder}),
	})
}

// Side is one of a difference's values in words.
func Side(value json.RawMessage) string {
	if value == nil {
		return "missing"
	}
	return string(value)
}

// Empty reports whether only the first form has the field, with a value that the API server leaves out.
func (d Difference) Empty() bool {
	inMetadata := slices.Contains(d.Keys, "metadata") || d.Keys[0] == "data"
	return d.After == nil && !inMetadata && isEmpty(d.Before)
}
