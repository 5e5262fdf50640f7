package convert

import (
	"bytes"
	"fmt"
	"regexp"
	"slices"
	"strings"

	"github.com/kytop/kytop/kube/internal/lists"
	"github.com/kytop/kytop/kube/internal/shape"
	"github.com/kytop/kytop/kube/plan"
	"github.com/kytop/kytop/kube/policy"
)

// mindOtherMutations is for what happens between and after the old rules of a policy, which all ran in one call of one webhook.
func (m mutateConversion) mindOtherMutations() {
	own := m.Mutate.writes()
	all := own
	for i, sibling := range m.old.Rules {
		if i == m.index || sibling.Job != policy.Mutates || !somePair(m.targets, m.targetsOf(sibling), target.overlaps) {
			continue
		}
		theirs := m.old.writesAtAdmission(i)
		if all = append(all, theirs...); len(theirs) > 0 && m.ignoresErrors() && ruleMayFail(m.old.writtenRules[i]) {
			m.differs("Under failurePolicy Ignore, Kyverno drops this rule's changes too if the rule %s ends in an error. "+
				"The new policy stands by itself.", sibling.Name)
		}
		if i > m.index && hasControllers(m.reduced) && !hasControllers(sibling) && len(theirs) > 0 &&
			bytes.Contains(m.old.writtenRules[i], []byte("template")) {
			m.differs("In a controller, Kyverno applies this rule after the rule %s, as autogen's rules come last. "+
				"The new policy comes before that one.", sibling.Name)
		}
		if i < m.index {
			m.mindEarlier(sibling.Name, theirs, own)
		}
	}
	m.mindImages(m.Mutate.Foreach)
	m.mindReinvocation(own, all)
}

func ruleMayFail(rule []byte) bool {
	return hasVariable(string(rule)) || plan.Lookup(rule, "/mutate/patchStrategicMerge") == nil
}

// defaulted are the fields that the API server fills in, in an item that has been added to a list.
var defaulted = strings.Fields(`imagePullPolicy terminationMessagePath terminationMessagePolicy protocol targetPort defaultMode emptyDir
	timeoutSeconds periodSeconds successThreshold failureThreshold scheme`)

// mindEarlier is for what the API server does after each webhook: it fills in defaults, and drops what is empty.
func (m mutateConversion) mindEarlier(rule string, theirs, own []fieldWrite) {
	var settled []string
	for _, w := range theirs {
		last := lists.First(backward(w.path))
		isEmpty := slices.Contains([]string{"false", "0", "", `""`, "[]"}, fmt.Sprint(w.value))
		inMap := slices.Contains(w.path, "labels") || slices.Contains(w.path, "annotations")
		if !inMap && (w.removes || isEmpty) || slices.Contains(w.path, "limits") || slices.Contains(w.path, "requests") {
			settled = append(settled, last)
		}
		if w.addsItem() {
			settled = append(settled, defaulted...)
		}
		if w.addsContainer() && slices.ContainsFunc(own, fieldWrite.setsImage) {
			m.differs("The API server now chooses the imagePullPolicy of a container that the rule %s adds before this one changes its image.", rule)
		}
	}
	slices.Sort(settled)
	if name := lists.Find(slices.Compact(settled), m.reads); name != "" && mergingOf(m.targets) != shape.MergesNone {
		m.differs("It reads %s, which the API server now fills in or tidies after the rule %s has run. Kyverno ran both without that.", name,
			rule)
	}
}

var needsItsPath = regexp.MustCompile(`\b(replace|test|copy|move)\b`)

// reads reports whether an anchor, a variable or a JSON patch of the rule looks at a field of some name.
func (m mutateConversion) reads(name string) bool {
	if !bytes.Contains(m.written, []byte(name)) {
		return false
	}
	text, word := string(m.written), regexp.MustCompile(`\b`+regexp.QuoteMeta(name)+`\b`)
	tests := needsItsPath.MatchString(text) && strings.Contains(text, "/"+name)
	return name != everything &&
		(tests || strings.Contains(text, "("+name+")") || slices.ContainsFunc(variableForm.FindAllString(text, -1), word.MatchString))
}

var imagesRead = regexp.MustCompile(`\{\{[^}]*\bimages\b(?:\.(\w*[cC]ontainers)\b)?`)

func changesImagesIn(reader []byte, w fieldWrite) bool {
	return (w.setsImage() || w.addsContainer()) && slices.ContainsFunc(imagesRead.FindAllSubmatch(reader, -1), func(found [][]byte) bool {
		return len(found[1]) == 0 || slices.Contains(w.path, string(found[1]))
	})
}

func (m mutateConversion) mindImages(entries []oldPatchLoop) {
	var before []fieldWrite
	for _, entry := range entries {
		text := plan.Value(entry)
		if slices.ContainsFunc(before, func(w fieldWrite) bool { return changesImagesIn(text, w) }) {
			m.differs("It reads images, which Kyverno keeps as they were before its foreach. The new policy reads what that has made of them.")
		}
		before = append(before, entry.writes()...)
	}
}

func (w fieldWrite) setsImage() bool { return lists.First(backward(w.path)) == "image" }

// addsItem holds for a JSON patch that inserts, and for the key of an item that a merge spells out.
func (w fieldWrite) addsItem() bool {
	text, _ := w.value.(string)
	isKey := slices.Contains([]string{"name", "containerPort", "port"}, lists.First(backward(w.path))) && !strings.Contains(text, "element")
	list := lists.Find(backward(w.path[:max(len(w.path)-1, 0)]), func(step string) bool { return step != everything })
	return (w.inserts && !w.removes || isKey) && (singular(list) == "container" || list == "ports" || list == "volumes")
}

func (w fieldWrite) addsContainer() bool {
	return w.addsItem() && !slices.Contains(w.path, "ports") && !slices.Contains(w.path, "volumes")
}

// restored are the fields of a Pod that the API server's own plugins fill in again once a webhook has changed it.
var restored = strings.Fields("volumes volumeMounts tolerations priority preemptionPolicy serviceAccountName imagePullSecrets resources")

// mindReinvocation is for the second call, which the API server makes of the old webhook alone if anything changes the object after it.
func (m mutateConversion) mindReinvocation(own, all []fieldWrite) {
	undone := lists.Find(own, fieldWrite.undoesPlugin)
	startsPlugin := slices.ContainsFunc(all, func(w fieldWrite) bool { return w.addsContainer() || w.undoesPlugin() })
	switch onPods := slices.ContainsFunc(m.targets, target.isPod); {
	case onPods && undone.path != nil:
		m.differs("The API server puts back what its own plugins had added to a new Pod's %s, and then calls the old rule again. "+
			"It calls the new policy once, so what the plugins put back stays.", lists.Find(undone.path, isRestored))
	case onPods && startsPlugin && repeats(own):
		m.differs("The API server's own plugins change a new Pod after this policy, and it then applies the old rule twice. " +
			"It applies the new policy once.")
	case repeats(own):
		m.note("Where a later webhook changes the object, the API server applies the old rule twice. It applies the new policy once.")
	case slices.ContainsFunc(own, func(w fieldWrite) bool { return slices.Contains(w.path, everything) }):
		m.note("The API server calls the new policy once, so it misses what a later webhook adds, such as a sidecar. " +
			"The old rule was called again.")
	}
}

func isRestored(step string) bool { return slices.Contains(restored, step) }

// undoesPlugin holds for a write that takes away such a field, or a whole item of one. A merge replaces tolerations whole.
func (w fieldWrite) undoesPlugin() bool {
	at := slices.IndexFunc(w.path, isRestored)
	switch {
	case at < 0 || w.onlyIfAbsent || slices.Contains(w.path, "template"):
		return false
	case w.path[at] == "tolerations" && w.byMerge:
		return true
	case w.removes:
		return len(w.path) <= at+2 || w.path[at] == "resources"
	}
	return !w.byMerge && len(w.path) == at+1 && slices.Contains([]string{"volumes", "volumeMounts", "tolerations"}, w.path[at])
}

// mindAutogen is for a nested foreach. A JSON patch inside that does not turn autogen off, though one further up does.
func (m mutateConversion) mindAutogen() {
	if !slices.ContainsFunc(m.Mutate.Foreach, func(entry oldPatchLoop) bool { return len(entry.Foreach) > 0 }) {
		return
	}
	patchesJSON := func(entry oldPatchLoop) bool { return entry.PatchesJSON6902 != "" }
	for i := range m.old.Rules {
		if rule, _ := m.old.mutateRule(i); rule.Mutate.PatchesJSON6902 != "" || slices.ContainsFunc(rule.Mutate.Foreach, patchesJSON) {
			return
		}
	}
	unpatched := *m.old
	unpatched.writtenRules = slices.Clone(m.old.writtenRules)
	unpatched.writtenRules[m.index] = bytes.ReplaceAll(m.written, []byte(`"patchesJson6902"`), []byte(`"nested"`))
	if unpatched.hasAutogenAlone(m.index) {
		m.differs("Autogen turns its nested foreach into a patch that removes a controller's template, so that the controller is refused. " +
			"The new policy is for Pods only.")
	}
}

// mindDuplicates is for kyaml, which goes through every list with a merge key, whether or not the patch names it.
func (m mutateConversion) mindDuplicates() {
	merges := slices.ContainsFunc(m.Mutate.leaves(), func(patch oldPatch) bool { return patch.PatchStrategicMerge != nil })
	if merges && slices.ContainsFunc(m.targets, func(t target) bool { return t.isPod() || slices.Contains(podControllers, t.Name) }) {
		m.note("Of two env entries with one name, any strategic merge kept only the last. The new policy keeps both, and the last still counts.")
	}
}
