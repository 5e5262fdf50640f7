package rewrite

import (
	"fmt"
	"maps"
	"slices"
	"strings"

	jsonpatch "github.com/evanphx/json-patch/v5"

	"github.com/kytop/kytop/kube/internal/convert"
	"github.com/kytop/kytop/kube/internal/lists"
	"github.com/kytop/kytop/kube/internal/manifest"
	"github.com/kytop/kytop/kube/plan"
)

// changes are the edits of one attempt.
type changes struct {
	*rewriting
	edits map[*manifest.File][]edit
	// owners are the policies for whose sake a file is edited.
	owners map[*manifest.File][]*old
	// becomes has what takes the place of each entry that changes.
	becomes map[address][]convert.Object
	// patchFiles has the mode that each rewritten file sets.
	patchFiles map[*manifest.File]string
}

func newChanges(w *rewriting) *changes {
	return &changes{
		rewriting: w, edits: map[*manifest.File][]edit{}, owners: map[*manifest.File][]*old{},
		becomes: map[address][]convert.Object{}, patchFiles: map[*manifest.File]string{},
	}
}

// replace keeps the comments of what it replaces above the values.
func (c *changes) replace(file *manifest.File, at spot, values []written, keep bool, owners []*old) {
	if !keep {
		values = at.above(values)
	}
	change, err := at.replaced(values, keep)
	c.add(file, owners, err, change)
}

func (c *changes) add(file *manifest.File, owners []*old, err error, edits ...edit) {
	if c.owners[file] = append(c.owners[file], owners...); err != nil {
		c.holdAll(owners, cause{file: file, why: err.Error()})
		return
	}
	c.edits[file] = append(c.edits[file], edits...)
}

func (w *rewriting) holdAll(olds []*old, because cause) {
	for _, o := range olds {
		w.hold(o, because)
	}
}

func (w *rewriting) spotOf(o *old) (spot, error) {
	if w.spots[o.file] == nil {
		documents, _ := documentsIn(o.file)
		for _, d := range documents {
			w.spots[o.file] = append(w.spots[o.file], d.whole().objects()...)
		}
	}
	if len(w.spots[o.file]) != len(o.file.Entries) {
		return spot{}, errLayout
	}
	return w.spots[o.file][o.index], nil
}

// succeed puts some successors in the place of an old object or, if that is kept, after it.
func (c *changes) succeed(o *old, successors []convert.Object, keep bool, owners []*old) {
	successors = lists.Map(successors, o.withOwnMarks)
	c.becomes[o.address()] = successors
	at, err := c.spotOf(o)
	if err != nil {
		c.add(o.file, owners, err)
		return
	}
	var comments []comment
	if keep {
		c.becomes[o.address()] = append([]convert.Object{{Ref: o.Ref, Manifest: o.file.Entries[o.index].Manifest}}, successors...)
	} else {
		comments = at.comments()
	}
	ofRule := func(rule int) int {
		if rule >= len(o.Items) {
			return 0
		}
		return max(0, slices.IndexFunc(successors, func(each convert.Object) bool { return each.Ref == lists.First(o.Items[rule].Objects).Ref }))
	}
	change, err := at.replaced(commented(successors, comments, ofRule), keep)
	c.add(o.file, owners, err, change)
}

// ofOldKind are the starts of the keys that describe the old object itself.
var ofOldKind = []string{
	"kubectl.kubernetes.io/", "kytop/", "pod-policies.kyverno.io/", "policies.kyverno.io/minversion", "kyverno.io/kyverno-version",
	"kyverno.io/kubernetes-version", "argocd.argoproj.io/tracking-id",
}

// withOwnMarks gives back the labels and annotations of delivery tools. In a cluster they are the tool's claim, but in Git its orders.
func (o *old) withOwnMarks(successor convert.Object) convert.Object {
	for _, field := range []string{"labels", "annotations"} {
		lost, kept := entriesAt(o.Manifest, "/metadata/"+field), entriesAt(successor.Manifest, "/metadata/"+field)
		for _, key := range slices.Sorted(maps.Keys(lost)) {
			if _, has := kept[key]; !has && !slices.ContainsFunc(ofOldKind, func(start string) bool { return strings.HasPrefix(key, start) }) {
				mark := fmt.Sprintf(`{"metadata":{%q:%s}}`, field, plan.Value(map[string]string{key: lost[key]}))
				// Both are valid JSON.
				successor.Manifest, _ = jsonpatch.MergePatch(successor.Manifest, []byte(mark))
			}
		}
	}
	return successor
}

// exception adds its successors for the policies that are converted. It goes once no old policy can need it.
func (c *changes) exception(e *old) {
	var successors []convert.Object
	var owners []*old
	for _, o := range lists.Filter(c.excepted[e], c.converts) {
		owners = append(owners, o)
		for _, each := range lists.Find(o.Exceptions, func(part convert.Excepted) bool { return part.Exception == e.Original }).Successors {
			twin := lists.Find(successors, func(known convert.Object) bool { return known.Ref == each.Ref }).Manifest
			for _, namesake := range c.namesakes(each) {
				if namesake.path == e.Path {
					twin = e.file.Entries[namesake.index].Manifest
				}
			}
			if twin == nil {
				successors = append(successors, each)
			} else if !plan.Same(plan.Lookup(twin, "/spec"), plan.Lookup(each.Manifest, "/spec")) {
				c.holdAll(c.excepted[e], e.cause("this exception would need two different successors of one name"))
			}
		}
	}
	if len(successors) > 0 {
		c.succeed(e, successors, c.isNeeded(e), owners)
	}
}

// isNeeded reports whether an exception names a policy that stays, or one that is installed from elsewhere.
func (w *rewriting) isNeeded(e *old) bool {
	return !lists.All(w.excepted[e], w.converts) || slices.ContainsFunc(e.PolicyNames(), func(key string) bool {
		return !w.convertedBefore[key] && !slices.ContainsFunc(w.excepted[e], func(o *old) bool { return o.Key() == key })
	})
}
