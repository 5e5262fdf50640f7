package convert

import (
	"regexp"
	"slices"
	"strings"

	c "github.com/kytop/kytop/kube/internal/celtree"
	"github.com/kytop/kytop/kube/internal/lists"
	"github.com/kytop/kytop/kube/internal/notation"
	"github.com/kytop/kytop/kube/internal/shape"
)

// stage is what becomes one mutation of the new policy. The next one sees its result.
type stage struct {
	oldPatch
	// entry is set for one of a foreach, and operation for one of a JSON patch that is taken apart.
	entry     *oldPatchLoop
	operation *int
}

// mutator turns stages into edits of one object.
type mutator struct {
	builder
	root    place
	merging shape.Merging
}

// mutatorOfRequest patches the request's own object, or the template in it.
func (b builder) mutatorOfRequest() mutator {
	pointerIn := func(kind string) *c.Expr { return c.Text("/" + strings.Join(notation.TemplatePath(kind), "/")) }
	pointer := c.Text("")
	if len(b.controllers) > 0 {
		pointer = pointerIn(b.controllers[0])
		other := lists.Find(b.controllers, func(kind string) bool { return kind != "CronJob" })
		if other != "" && slices.Contains(b.controllers, "CronJob") {
			pointer = c.If(c.Equal(b.kind(), c.Text("CronJob")), pointerIn("CronJob"), pointerIn(other))
		}
		pointer = b.named("podPath", c.If(c.Equal(b.kind(), c.Text("Pod")), c.Text(""), pointer))
	}
	return mutator{builder: b, root: place{value: b.subject(), pointer: pointer}, merging: mergingOf(b.targets)}
}

func mergingOf(targets []target) shape.Merging {
	first := targets[0].objectKind().Merging()
	if slices.ContainsFunc(targets, func(t target) bool { return t.objectKind().Merging() != first }) {
		return shape.MergesSome
	}
	return first
}

// stagesOf takes a JSON patch apart only if it has to.
func (m mutator) stagesOf(patch oldPatch) (stages []stage) {
	for i := range patch.Foreach {
		stages = append(stages, stage{entry: &patch.Foreach[i]})
	}
	if stages != nil {
		return stages
	}
	text, err := readPatchText(patch.PatchesJSON6902)
	if patch.PatchStrategicMerge != nil || err != nil || len(text.operations) > mostPatches ||
		!m.scratch().patched(text, m.root, nil).entangled {
		return []stage{{oldPatch: patch}}
	}
	for i := range text.operations {
		stages = append(stages, stage{oldPatch: patch, operation: new(i)})
	}
	return stages
}

func (m mutator) edits(s stage) (edits []change, errorFree *c.Expr) {
	if s.entry != nil && s.entry.PatchStrategicMerge != nil && len(s.entry.Foreach) == 0 {
		return m.mergeForEach(*s.entry)
	}
	if s.entry != nil {
		each := m.patchForEach(*s.entry, nil)
		return append(slices.Concat(each.shared...), each.edits...), each.errorFree
	}
	if s.PatchStrategicMerge != nil {
		patch, merge := m.mergePatch(s.PatchStrategicMerge), merger{builder: m.builder, merging: m.merging}
		return onlyIf(merge.gate(patch, m.root.value).passes, merge.fields(m.withoutRootConditions(patch), m.root)), m.resolves(patch)
	}
	whole := m.jsonPatch(s.PatchesJSON6902, s.operation, nil)
	return whole.edits, whole.errorFree
}

func (m mutator) mergePatch(written any) map[string]any {
	patch, isMap := written.(map[string]any)
	switch {
	case !isMap || patch[patchDirective] != nil:
		m.unsupported("a strategic merge that is a variable or a directive as a whole")
	case depthOf(patch) > deepestPattern:
		m.tooDeep()
		return nil
	}
	return patch
}

// withoutRootConditions follows patch.deleteConditionElements, which leaves a condition at the top under a key that no kind has.
func (m mutator) withoutRootConditions(patch map[string]any) map[string]any {
	conditions := lists.Filter(sortedKeys(patch), isCondition)
	for _, key := range conditions {
		if leavesPatch(patch[key]) && len(m.controllers) > 0 {
			m.differs("In a controller, Kyverno also writes what the condition %s holds into the template. The new policy only tests it.", key)
		}
	}
	return withoutKeys(patch, conditions...)
}

func (m mutator) mergeForEach(entry oldPatchLoop) ([]change, *c.Expr) {
	patch, list := m.mergePatch(entry.PatchStrategicMerge), m.listOf(entry.List)
	if len(m.controllers) > 0 && !entry.descends() {
		m.differs("Autogen drops the order of its foreach, so in a controller Kyverno goes backwards. The new policy keeps the order.")
	}
	errorFree := m.eachElement(entry, list, func(inner builder, _ editLoop) *c.Expr { return inner.resolves(patch) })
	merge := merger{builder: m.builder, merging: m.merging, inForeach: true}
	repeated := repeatedMerge{merger: merge, entry: entry, patch: patch, root: m.root, list: list}
	return repeated.edits(m.withoutRootConditions(patch)), errorFree
}

func (b builder) patched(text patchText, root place, around []enclosingLoop) *patcher {
	p := b.newPatcher(text, root, around)
	p.requires(p.filledIn())
	for _, operation := range text.operations {
		p.apply(operation)
	}
	p.mindShifts()
	return p
}

func (m mutator) jsonPatch(written string, only *int, around []enclosingLoop) patching {
	text, err := readPatchText(written)
	if err != nil || len(text.operations) == 0 {
		m.unsupported("a mutate rule without a patch, or with a JSON patch that is no list of operations until its variables are filled in")
		return patching{errorFree: c.True}
	}
	if only != nil {
		text.operations = text.operations[*only : *only+1]
	}
	p := m.patched(text, m.root, around)
	if p.entangled {
		m.unsupported("a JSON patch, in a foreach or very long, whose operations move or overwrite what others of them point at")
	}
	return p.patching
}

// plainList finds a foreach list that is a path, with or without the [] that passes over a missing one.
var plainList = regexp.MustCompile("^\\s*([\\w.\"/-]+)(?:\\[\\]|\\[\\*\\])?(?:\\s*\\|\\|\\s*`\\[\\]`)?\\s*$")

func (m mutator) patchForEach(entry oldPatchLoop, around []enclosingLoop) (all patching) {
	list := m.listOf(entry.List)
	var source *c.Expr
	if parts := plainList.FindStringSubmatch(entry.List); parts != nil {
		q := query{builder: m.builder}
		q.inBareQuery = true
		source = q.read(parts[1]).cel
	}
	all.errorFree = m.eachElement(entry, list, func(b builder, loop editLoop) *c.Expr {
		inner := m
		inner.builder = b
		own := enclosingLoop{editLoop: &loop, element: b.elements[len(b.elements)-1], source: source}
		body := inner.loopBody(entry.oldPatch, append(slices.Clone(around), own))
		all.shared, all.edits = lists.Map(body.shared, loop.around), loop.around(body.edits)
		return body.errorFree
	})
	return all
}

func (m mutator) loopBody(patch oldPatch, around []enclosingLoop) patching {
	if len(patch.Foreach) == 0 {
		if patch.PatchStrategicMerge != nil {
			m.unsupported("a strategic merge in a nested foreach")
		}
		return m.jsonPatch(patch.PatchesJSON6902, nil, around)
	}
	all := patching{errorFree: c.True}
	for i, entry := range patch.Foreach {
		if slices.ContainsFunc(patch.Foreach[:i], func(earlier oldPatchLoop) bool { return meetInsideItem(earlier.writes(), entry.writes()) }) {
			m.unsupported("two entries of a nested foreach that write into the same field")
		}
		each := m.patchForEach(entry, around)
		all.shared, all.edits = append(all.shared, each.shared...), append(all.edits, each.edits...)
		all.errorFree = c.And(all.errorFree, each.errorFree)
	}
	return all
}

// meetInsideItem reports whether two writes have a field in common below the first list on their paths.
func meetInsideItem(ones, others []fieldWrite) bool {
	return slices.ContainsFunc(ones, func(one fieldWrite) bool {
		field := one.path[:min(len(one.path), slices.Index(one.path, everything)+2)]
		return slices.ContainsFunc(others, func(other fieldWrite) bool { return other.overlaps(field) })
	})
}
