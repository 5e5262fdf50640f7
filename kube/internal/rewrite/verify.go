package rewrite

import (
	"encoding/json"
	"slices"

	"github.com/kytop/kytop/kube/internal/convert"
	"github.com/kytop/kytop/kube/internal/lists"
	"github.com/kytop/kytop/kube/internal/manifest"
	"github.com/kytop/kytop/kube/plan"
)

// applied is the tree after the edits. It holds the policies of a file that does not read back as it should.
func (c *changes) applied() manifest.Tree {
	tree := c.Tree
	tree.Files = slices.Clone(tree.Files)
	for i, file := range tree.Files {
		if len(c.owners[file]) == 0 {
			continue
		}
		content, err := edited(file.Content, c.edits[file])
		after := file.With(content)
		if _, parses := documentsIn(after); err != nil || !parses || !slices.EqualFunc(c.expected(file), after.Entries, isEntry) {
			c.holdAll(c.owners[file], cause{file: file, why: errLayout.Error()})
		}
		tree.Files[i] = after
	}
	return tree
}

// isEntry passes over the spec of what delivers an overlay, whose patches are checked by building it.
func isEntry(wanted json.RawMessage, entry manifest.Entry) bool {
	if entry.Group() == fluxGroup || entry.Group() == argoGroup {
		return plan.Same(plan.Lookup(wanted, "/metadata"), plan.Lookup(entry.Manifest, "/metadata"))
	}
	return plan.Same(wanted, entry.Manifest)
}

// expected are the objects that a file should have afterwards.
func (c *changes) expected(file *manifest.File) (manifests []json.RawMessage) {
	for i, entry := range file.Entries {
		successors, changes := c.becomes[address{path: file.Real, index: i}]
		if !changes {
			manifests = append(manifests, entry.Manifest)
		}
		for _, each := range successors {
			manifests = append(manifests, each.Manifest)
		}
	}
	return manifests
}

// specs has what a build makes of each object of each file. It may have an object several times, under other names.
type specs map[specKey][]json.RawMessage

type specKey struct{ path, apiVersion, kind, name string }

func keyOf(path string, ref plan.Ref) specKey {
	return specKey{path: path, apiVersion: ref.APIVersion, kind: ref.Kind, name: ref.Name}
}

// compare holds each policy for which an overlay does not build what it should.
func (c *changes) compare(after *repository) {
	for i, o := range c.overlays {
		var is build
		if len(after.overlays) == len(c.overlays) {
			is = after.results[i]
		}
		found := specs{}
		for _, each := range is.resources {
			found[keyOf(each.path, each.Ref)] = append(found[keyOf(each.path, each.Ref)], plan.Lookup(each.manifest, "/spec"))
		}
		wanted, owners := c.wanted(c.results[i])
		var culprits, all []*old
		differs := is.broken && !c.results[i].broken
		for key, each := range wanted {
			if all = append(all, owners[key]...); !slices.EqualFunc(each, found[key], plan.Same) {
				culprits, differs = append(culprits, owners[key]...), true
			}
		}
		if differs && len(culprits) == 0 {
			culprits = all
		}
		c.holdAll(culprits, cause{file: o.file, why: "this would not build the same policies afterwards, as a patch selects the new ones too"})
	}
}

// wanted is what a build should become, with the policies that each object is there for.
func (c *changes) wanted(was build) (specs, map[specKey][]*old) {
	wanted, owners := specs{}, map[specKey][]*old{}
	for _, each := range was.resources {
		o := c.at[each.address]
		objects, changes := c.becomes[each.address]
		switch {
		case c.converts(o):
			// A policy for which this fails is held already.
			objects, _ = c.inMode(o, each.manifest)
		case changes && !o.IsException():
			// Its overlays switch its mode as they did.
			continue
		case !changes:
			objects = []convert.Object{{Ref: each.Ref, Manifest: each.manifest}}
		}
		for _, object := range objects {
			key := keyOf(each.path, object.Ref)
			wanted[key] = append(wanted[key], plan.Lookup(object.Manifest, "/spec"))
			owners[key] = lists.Filter(append([]*old{o}, c.excepted[o]...), c.converts)
		}
	}
	return wanted, owners
}
