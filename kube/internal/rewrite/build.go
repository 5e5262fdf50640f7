package rewrite

import (
	"bytes"
	"cmp"
	"encoding/json"
	"path/filepath"
	"slices"
	"strings"

	jsonpatch "github.com/evanphx/json-patch/v5"

	"github.com/kytop/kytop/kube/internal/manifest"
	"github.com/kytop/kytop/kube/plan"
)

const (
	oldGroup = "kyverno.io"
	newGroup = "policies.kyverno.io"
)

// address is an entry of a file, by the file's real path.
type address struct {
	path  string
	index int
}

// resource is one of Kyverno's objects on its way through the overlays. Its Ref stays as its file has it.
type resource struct {
	plan.Ref
	address
	name, namespace string
	// manifest is nil once a patch has failed.
	manifest json.RawMessage
}

// build is what Kustomize makes of Kyverno's objects.
type build struct {
	resources []resource
	// opaque means that it may have more, as from a remote base or a chart.
	opaque bool
	// broken means that a patch names an object which is not there.
	broken bool
}

// hit is what one body of a patch did to one object.
type hit struct {
	body          int
	before, after resource
}

func (b *build) add(other build) {
	b.resources, b.opaque, b.broken = slices.Concat(b.resources, other.resources), b.opaque || other.opaque, b.broken || other.broken
}

func (r *repository) buildAt(path string) (result build) {
	if known, isKnown := r.built[path]; isKnown || r.steps > mostSteps {
		r.steps += len(known.resources)
		return known
	}
	// This ends a cycle.
	r.built[path] = result
	switch file, own := r.files[path], r.kustomizations[path]; {
	case file != nil:
		result.opaque = file.Role != manifest.Objects && file.MentionsPolicy()
		for i, entry := range file.Entries {
			if entry.Group() == oldGroup || entry.Group() == newGroup {
				result.resources = append(result.resources, resource{
					Ref: entry.Ref, address: address{path: path, index: i}, name: entry.Name, namespace: entry.Namespace, manifest: entry.Manifest,
				})
			}
		}
	case own != nil:
		result = r.layered(r.resourcesOf(own), path, own)
	default:
		result.opaque = r.folders[path] == nil
		for _, child := range r.folders[path] {
			result.add(r.buildAt(r.Resolve(path, filepath.Base(child))))
		}
	}
	r.built[path] = result
	return result
}

func (r *repository) resourcesOf(o *overlay) (result build) {
	result.opaque = len(items(lookup(o.node, "helmCharts")))+len(items(lookup(o.node, "generators"))) > 0
	for _, path := range append(texts(lookup(o.node, "resources")), texts(lookup(o.node, "bases"))...) {
		if r.steps <= mostSteps {
			result.add(r.buildAt(r.Resolve(filepath.Dir(o.file.Real), path)))
		}
	}
	return result
}

// layered applies some overlays as one, in Kustomize's order.
func (r *repository) layered(result build, folder string, layers ...*overlay) build {
	result.resources = slices.Clone(result.resources)
	for _, o := range layers {
		for _, path := range texts(lookup(o.node, "components")) {
			place := r.Resolve(folder, path)
			if component := r.kustomizations[place]; component != nil && !r.building[component] && r.steps <= mostSteps {
				r.building[component], r.steps = true, r.steps+1+len(result.resources)
				result.add(r.resourcesOf(component))
				result = r.layered(result, place, component)
				r.building[component] = false
			}
		}
	}
	patchWith := func(patches []*patch) {
		for _, p := range patches {
			if r.steps += len(result.resources); r.steps <= mostSteps {
				p.apply(&result)
			}
		}
	}
	for _, o := range layers {
		patchWith(o.early)
	}
	for _, o := range layers {
		o.rename(result.resources)
	}
	for _, o := range layers {
		patchWith(o.late)
	}
	return result
}

func (o *overlay) rename(resources []resource) {
	marks := o.marks()
	for i, each := range resources {
		each.name = o.field("namePrefix") + each.name + o.field("nameSuffix")
		each.namespace = cmp.Or(o.field("namespace"), o.field("targetNamespace"), each.namespace)
		if marks != nil {
			each.manifest, _ = jsonpatch.MergePatch(each.manifest, marks)
		}
		resources[i] = each
	}
}

func (p *patch) apply(to *build) {
	p.scenes = append(p.scenes, build{resources: slices.Clone(to.resources), opaque: to.opaque})
	bodies := p.bodies
	if p.target != nil && len(bodies) != 1 {
		bodies = []json.RawMessage{nil}
	}
	for number, body := range bodies {
		target, found := cmp.Or(p.target, new(selectorFor(body))), false
		for i, before := range to.resources {
			if target.selects(before) {
				to.resources[i].manifest, found = patched(before.manifest, body), true
				p.hits = append(p.hits, hit{body: number, before: before, after: to.resources[i]})
			}
		}
		if p.target == nil && !found && !to.opaque && strings.Contains(target.Group, "kyverno") {
			to.broken = true
		}
	}
}

// patched is nil if the patch fails. A strategic merge replaces each list, as Kustomize has no schema for these kinds.
func patched(manifest, body json.RawMessage) (result json.RawMessage) {
	if manifest == nil || body == nil {
		return nil
	}
	if bytes.HasPrefix(body, []byte("{")) {
		body, _ = jsonpatch.MergePatch(body, []byte(`{"apiVersion":null,"kind":null,"metadata":{"name":null,"namespace":null}}`))
		result, _ = jsonpatch.MergePatch(manifest, body)
		return result
	}
	steps, err := jsonpatch.DecodePatch(body)
	if err != nil {
		return nil
	}
	options := jsonpatch.NewApplyOptions()
	options.AccumulatedCopySizeLimit = int64(len(manifest))
	for _, step := range steps {
		if result, err = (jsonpatch.Patch{step}).ApplyWithOptions(manifest, options); err != nil && step.Kind() == "replace" {
			// Kustomize sets a key that is missing.
			step["op"] = new(json.RawMessage(`"add"`))
			result, err = jsonpatch.Patch{step}.Apply(manifest)
		}
		if manifest = result; err != nil || len(manifest) > largestObject {
			return nil
		}
	}
	return manifest
}

// largestObject is the API server's limit.
const largestObject = 3 << 20
