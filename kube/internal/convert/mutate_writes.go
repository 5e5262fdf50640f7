package convert

import (
	"encoding/json"
	"regexp"
	"slices"
	"strings"

	"k8s.io/utils/lru"

	"github.com/kytop/kytop/kube/internal/lists"
	"github.com/kytop/kytop/kube/internal/notation"
	"github.com/kytop/kytop/kube/policy"
)

// fieldWrite is a field that a mutate rule sets or removes. Its path has * for a list's item and for a key with a variable.
type fieldWrite struct {
	path []string
	// value is as the policy has it.
	value            any
	removes, inserts bool
	// onlyIfAbsent marks what stands under a +() anchor.
	onlyIfAbsent bool
	byMerge      bool
}

// Writes lists the fields that a mutate rule may set or remove, in the object that it matches. For autogen, that is the Pod.
// A path has * for a list's item and for a key with a variable, and covers all that lies below it. One that is empty covers everything.
func Writes(oldPolicy Object, rule string) (paths [][]string) {
	for _, each := range writesOfRule(oldPolicy, rule) {
		if !slices.ContainsFunc(paths, func(path []string) bool { return slices.Equal(path, each.path) }) {
			paths = append(paths, each.path)
		}
	}
	return paths
}

func writesOfRule(object Object, name string) []fieldWrite {
	old, err := decodePolicy(object.Ref, object.Manifest)
	if err != nil {
		return []fieldWrite{{inserts: true}}
	}
	index := slices.IndexFunc(old.Rules, func(rule policy.Rule) bool { return rule.Name == name })
	if index < 0 {
		return nil
	}
	return old.writesAtAdmission(index)
}

func (old *oldPolicy) writesAtAdmission(index int) (all []fieldWrite) {
	rule, err := old.mutateRule(index)
	switch {
	case err != nil:
		return []fieldWrite{{inserts: true}}
	case old.Rules[index].Job != policy.Mutates, len(rule.Mutate.Targets) > 0:
		return nil
	}
	return rule.Mutate.writes()
}

func (p oldPatch) writes() (all []fieldWrite) {
	for _, patch := range p.leaves() {
		if patch.PatchStrategicMerge != nil {
			all = append(all, fieldWrite{value: patch.PatchStrategicMerge, byMerge: true}.merged()...)
		} else {
			all = append(all, operationWrites(patch.PatchesJSON6902)...)
		}
	}
	return all
}

func (w fieldWrite) below(step string, value any) fieldWrite {
	if hasVariable(step) {
		step = everything
	}
	w.path, w.value = append(slices.Clone(w.path), step), value
	return w
}

// merged lists the leaves of a strategic merge.
func (w fieldWrite) merged() (all []fieldWrite) {
	switch patch := w.value.(type) {
	case map[string]any:
		if directive := patch[patchDirective]; directive == "delete" || directive == "replace" {
			w.removes = true
			return []fieldWrite{w}
		}
		for _, key := range sortedKeys(patch) {
			kind, name := parsePatchKey(key)
			if kind.tests() && !leavesPatch(patch[key]) {
				continue
			}
			child := w.below(name, patch[key])
			child.onlyIfAbsent = w.onlyIfAbsent || kind == ifAbsent
			all = append(all, child.merged()...)
		}
		return all
	case []any:
		if _, ofMaps := lists.First(patch).(map[string]any); ofMaps {
			for _, item := range patch {
				all = append(all, w.below(everything, item).merged()...)
			}
			return all
		}
	}
	w.removes = w.value == nil
	return []fieldWrite{w}
}

// recentWrites spares each rule of a policy the parsing of all the others.
var recentWrites = lru.New(2 * lastPosition)

func operationWrites(text string) []fieldWrite {
	if known, is := recentWrites.Get(text); is {
		return known.([]fieldWrite)
	}
	all := readOperationWrites(text)
	recentWrites.Add(text, all)
	return all
}

func readOperationWrites(text string) (all []fieldWrite) {
	read, err := readPatchText(text)
	if err != nil {
		return []fieldWrite{{inserts: true}}
	}
	at := func(pointer string) (w fieldWrite, inList bool) {
		for _, step := range read.steps(pointer) {
			if inList = listStep.MatchString(step); inList {
				step = everything
			}
			w = w.below(notation.PointerKey(step), nil)
		}
		return w, inList
	}
	for _, operation := range read.operations {
		w, inList := at(operation.Path)
		w.value = read.restored(string(operation.Value))
		switch operation.Op {
		case "test":
			continue
		case "remove":
			// A fixed place in a list holds another item afterwards.
			w.removes, w.inserts = true, inList && !standIn.MatchString(operation.Path)
		case "move":
			from, _ := at(operation.From)
			from.removes, from.inserts = true, true
			all = append(all, from)
		case "add", "copy":
			w.inserts = inList
		}
		all = append(all, w)
	}
	return all
}

// changesEachTime finds the functions that never give the same twice.
var changesEachTime = regexp.MustCompile(`\b(random|time_now|time_now_utc|time_since)\(`)

// repeats reports whether a rule may change its own result again, as one does that appends an item or adds a prefix.
func repeats(writes []fieldWrite) bool {
	return slices.ContainsFunc(writes, func(w fieldWrite) bool { return w.inserts || !w.onlyIfAbsent && w.readsItself() })
}

// readsItself goes by the field's name. A variable that is the whole value and nothing but a path gives the field what it has.
func (w fieldWrite) readsItself() bool {
	raw, _ := json.Marshal(w.value)
	text := string(raw)
	if !hasVariable(text) || plainVariable.MatchString(text) {
		return false
	}
	last := lists.Find(backward(w.path), func(step string) bool { return step != everything })
	return changesEachTime.MatchString(text) || strings.Contains(text, last) || ownValue.MatchString(text)
}

var (
	plainVariable = regexp.MustCompile(`^["\\]*\{\{[\w .|"\\/-]*\}\}["\\]*$`)
	ownValue      = regexp.MustCompile(`\{\{\s*(@|element\d*)\s*\}\}|\(\s*element\d*\s*[,)]`)
)

func backward[T any](list []T) []T {
	list = slices.Clone(list)
	slices.Reverse(list)
	return list
}

// overlaps reports whether a write may change what lies at a path.
func (w fieldWrite) overlaps(path []string) bool {
	for i := range min(len(w.path), len(path)) {
		if w.path[i] != path[i] && w.path[i] != everything && path[i] != everything {
			return false
		}
	}
	return true
}
