package rewrite

import (
	"go.yaml.in/yaml/v4"

	"github.com/kytop/kytop/kube/internal/lists"
	"github.com/kytop/kytop/kube/plan"
)

// remerge replaces each document of a strategic merge without a target by one for each successor. The patches share their text.
func (w *rewriting) remerge(patches []*patch, to *changes) {
	p := patches[0]
	documents, _ := documentsOf(p.content)
	text, file := to, p.source
	if file == nil {
		text, file = newChanges(w), p.file
	}
	var all []*old
	for number, d := range documents {
		var hits []hit
		for _, each := range patches {
			hits = append(hits, lists.Filter(each.hits, func(h hit) bool { return h.body == number })...)
		}
		settings, olds := w.settings(p, hits)
		if all = append(all, olds...); len(settings) > 0 {
			text.replace(file, d.whole(), lists.Map(settings, (*setting).merge), w.stillApplies(p, hits), olds)
			continue
		}
		for _, o := range olds {
			w.hold(o, p.cause("this sets a mode that no rule has any use for, and would fail without its policy"))
		}
	}
	if p.source != nil || len(text.edits[file]) == 0 {
		return
	}
	// The edits are to separate documents, so they cannot overlap.
	content, _ := edited([]byte(p.content), text.edits[file])
	entry := plan.Value(patchEntry{Patch: string(content)})
	if lookup(p.node).Kind == yaml.ScalarNode {
		entry = plan.Value(string(content))
	}
	to.replace(file, p.spot, []written{writtenOf(entry)}, false, all)
}

func (s *setting) merge() written {
	type metadata struct {
		Name      string `json:"name"`
		Namespace string `json:"namespace,omitempty"`
	}
	return writtenOf(withActions(plan.Value(struct {
		APIVersion string   `json:"apiVersion"`
		Kind       string   `json:"kind"`
		Metadata   metadata `json:"metadata"`
	}{APIVersion: s.APIVersion, Kind: s.Kind, Metadata: metadata{Name: s.Name, Namespace: s.Namespace}}), []byte(s.actions)))
}
