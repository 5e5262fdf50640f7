package rewrite

import (
	"bytes"
	"cmp"
	"encoding/json"
	"maps"
	"path/filepath"
	"slices"
	"strings"

	"go.yaml.in/yaml/v4"
	kubeyaml "sigs.k8s.io/yaml"

	"github.com/kytop/kytop/kube/internal/lists"
	"github.com/kytop/kytop/kube/internal/manifest"
	"github.com/kytop/kytop/kube/plan"
)

const (
	fluxGroup = "kustomize.toolkit.fluxcd.io"
	argoGroup = "argoproj.io"
)

// overlay is a kustomization, or what a Flux Kustomization or an Argo CD Application adds to one.
type overlay struct {
	file *manifest.File
	// node has its fields. Flux and Argo CD name most as Kustomize does.
	node *yaml.Node
	// path is the folder that Flux or Argo CD builds, from the root of a repository.
	path      string
	delivered bool
	// Kustomize applies the late patches after it has changed names and labels.
	early, late []*patch
}

// patch is one entry of a list of patches.
type patch struct {
	spot
	file *manifest.File
	// target is nil for a strategic merge that names its own.
	target *selector
	// source is the file that has its text, if that is not inline.
	source  *manifest.File
	content string
	// bodies are its documents. It has none if it cannot be read, or is a replacement.
	bodies []json.RawMessage
	// fixed means that it has a form which kytop does not write.
	fixed bool

	// Building fills in the rest. Scenes are the objects that it was applied among.
	hits   []hit
	scenes []build
}

func (r *repository) overlaysIn(file *manifest.File) (overlays []*overlay) {
	isKustomization := slices.Contains(manifest.KustomizationNames, filepath.Base(file.Path))
	mayDeliver := bytes.Contains(file.Text, []byte(fluxGroup)) || bytes.Contains(file.Text, []byte(argoGroup))
	if file.Role == manifest.Template || !isKustomization && !mayDeliver {
		return nil
	}
	documents, _ := documentsIn(file)
	for _, d := range documents {
		for _, object := range d.whole().objects() {
			add := func(node *yaml.Node, path string, delivered bool) {
				o := &overlay{file: file, node: node, path: path, delivered: delivered}
				r.readPatches(o, d)
				overlays = append(overlays, o)
			}
			spec := lookup(object.node, "spec")
			switch group := (plan.Ref{APIVersion: lookup(object.node, "apiVersion").Value}).Group(); {
			case group == fluxGroup:
				add(spec, lookup(spec, "path").Value, true)
			case group == argoGroup:
				for _, source := range append([]*yaml.Node{lookup(spec, "source")}, items(lookup(spec, "sources"))...) {
					if settings := lookup(source, "kustomize"); settings.Kind == yaml.MappingNode {
						add(settings, lookup(source, "path").Value, true)
					}
				}
			case isKustomization:
				add(object.node, "", false)
			}
		}
	}
	return overlays
}

func (r *repository) readPatches(o *overlay, d *document) {
	read := func(field string) (patches []*patch) {
		list := lookup(o.node, field)
		for _, item := range items(list) {
			patches = append(patches, r.patchAt(o.file, spot{document: d, node: item, list: list}))
		}
		return patches
	}
	o.early = append(read("patchesStrategicMerge"), read("patches")...)
	o.late = read("patchesJson6902")
	// These are files or inline text as well, but of another shape.
	for _, holder := range append(read("replacements"), read("transformers")...) {
		spots, file := []spot{holder.spot}, cmp.Or(holder.source, o.file)
		if holder.content != "" {
			documents, _ := documentsOf(holder.content)
			spots = nil
			for _, each := range documents {
				spots = append(spots, each.whole().objects()...)
			}
		}
		for _, each := range spots {
			o.late = append(o.late, r.fixedPatches(o, file, each)...)
		}
	}
}

// fixedPatches are those of a replacement, or of a transformer's configuration.
func (r *repository) fixedPatches(o *overlay, file *manifest.File, at spot) (patches []*patch) {
	if strings.HasPrefix(lookup(at.node, "kind").Value, "Patch") {
		p := r.patchAt(o.file, at)
		p.file, p.fixed = file, true
		return []*patch{p}
	}
	selectors := []*yaml.Node{lookup(at.node, "source")}
	for _, target := range items(lookup(at.node, "targets")) {
		selectors = append(selectors, lookup(target, "select"))
	}
	for _, node := range selectors {
		if target := selectorOf(node); target != nil {
			patches = append(patches, &patch{spot: at, file: file, target: target, fixed: true})
		}
	}
	return patches
}

func (r *repository) patchAt(file *manifest.File, at spot) *patch {
	entry := lookup(at.node)
	p := &patch{spot: at, file: file, target: selectorOf(lookup(entry, "target")), content: lookup(entry, "patch").Value}
	path := lookup(entry, "path").Value
	switch {
	case entry.Kind == yaml.ScalarNode && strings.Contains(entry.Value, ":"):
		p.content = entry.Value
	case entry.Kind == yaml.ScalarNode:
		path = entry.Value
	case p.target == nil && lookup(entry, "spec").Kind == yaml.MappingNode:
		// Older versions of Flux have the strategic merge itself in the list.
		text, _ := yaml.Marshal(entry)
		p.content, p.fixed = string(text), true
	}
	if path != "" {
		if p.source = r.files[r.Resolve(filepath.Dir(file.Real), path)]; p.source != nil {
			p.content = string(p.source.Text)
		}
	}
	if documents, parses := documentsOf(p.content); parses {
		for _, d := range documents {
			// What cannot be JSON is nil, and applies to nothing.
			body, _ := kubeyaml.YAMLToJSON([]byte(d.text[d.start:d.end]))
			p.bodies = append(p.bodies, body)
		}
	}
	return p
}

func (o *overlay) field(name string) string { return lookup(o.node, name).Value }

// marks are the labels and annotations that it puts on every object, as a merge patch.
func (o *overlay) marks() json.RawMessage {
	entries := func(nodes ...*yaml.Node) map[string]string {
		all := map[string]string{}
		for _, node := range nodes {
			for key, value := range pairs(node) {
				all[key.Value] = lookup(value).Value
			}
		}
		return all
	}
	labels := lists.Map(items(lookup(o.node, "labels")), func(item *yaml.Node) *yaml.Node { return lookup(item, "pairs") })
	marks := map[string]map[string]string{
		"labels":      entries(append(labels, lookup(o.node, "commonLabels"))...),
		"annotations": entries(lookup(o.node, "commonAnnotations")),
	}
	if maps.DeleteFunc(marks, func(_ string, entries map[string]string) bool { return len(entries) == 0 }); len(marks) == 0 {
		return nil
	}
	return []byte(`{"metadata":` + string(plan.Value(marks)) + `}`)
}
