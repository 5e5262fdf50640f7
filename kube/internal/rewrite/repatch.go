package rewrite

import (
	"encoding/json"
	"errors"
	"regexp"
	"slices"
	"strings"

	"go.yaml.in/yaml/v4"

	"github.com/kytop/kytop/kube/internal/convert"
	"github.com/kytop/kytop/kube/internal/lists"
	"github.com/kytop/kytop/kube/internal/manifest"
	"github.com/kytop/kytop/kube/plan"
)

// setting is the mode that a patch gives one successor.
type setting struct {
	plan.Ref
	actions string
	// varies means that the mode afterwards is not the same in every build, and changes that the patch switches it in some.
	varies, changes bool
}

var errVaries = errors.New("the mode that this gives depends on the overlay that includes it")

// settings are what some hits do to the policies that are converted. It holds those for which that cannot be said.
func (w *rewriting) settings(p *patch, hits []hit) (all []*setting, olds []*old) {
	for _, each := range hits {
		o := w.at[each.before.address]
		if !w.converts(o) {
			continue
		}
		before, errBefore := w.inMode(o, each.before.manifest)
		after, err := w.inMode(o, each.after.manifest)
		for i := 0; err == nil && errBefore == nil && i < len(after); i++ {
			actions := plan.Lookup(after[i].Manifest, actionsPath)
			if actions == nil {
				continue
			}
			known := lists.Find(all, func(known *setting) bool { return known.Ref == after[i].Ref })
			if known == nil {
				known = &setting{Ref: after[i].Ref, actions: string(actions)}
				all = append(all, known)
			}
			known.varies = known.varies || known.actions != string(actions)
			known.changes = known.changes || !plan.Same(actions, plan.Lookup(before[i].Manifest, actionsPath))
			if known.varies && known.changes {
				err = errVaries
			}
		}
		if olds = append(olds, o); err != nil {
			w.hold(o, p.cause(err.Error()))
		}
	}
	return lists.Without(all, func(each *setting) bool { return each.varies }), olds
}

// stillApplies reports whether a patch may have an object left once the policies are converted.
func (w *rewriting) stillApplies(p *patch, hits []hit) bool {
	namesOne := p.target == nil || p.target.Name != "" && !strings.ContainsAny(p.target.Name, `*+?|[(\`)
	return slices.ContainsFunc(hits, func(each hit) bool { return !w.converts(w.at[each.before.address]) }) ||
		slices.ContainsFunc(p.scenes, func(scene build) bool {
			return scene.opaque && (!namesOne || p.target != nil && !slices.ContainsFunc(scene.resources, p.target.selects))
		})
}

// patchEntry is an entry of a list of patches.
type patchEntry struct {
	Path   string    `json:"path,omitempty"`
	Patch  string    `json:"patch,omitempty"`
	Target *selector `json:"target,omitempty"`
}

// group is the successors of one kind that get one mode.
type group struct {
	kind, actions string
	names         []string
}

// retarget replaces a patch that has a target. If its file is free for it, the first mode goes there.
func (w *rewriting) retarget(p *patch, to *changes) {
	settings, olds := w.settings(p, p.hits)
	var groups []*group
	for _, each := range settings {
		// A rule's own failureAction outranks the policy's, and then the patch does nothing to it.
		asked := strings.Contains(each.actions, "Deny") == strings.Contains(strings.ToLower(string(p.bodies[0])), "enforce")
		if !each.changes && !asked {
			continue
		}
		known := lists.Find(groups, func(known *group) bool { return known.kind == each.Kind && known.actions == each.actions })
		if known == nil {
			known = &group{kind: each.Kind, actions: each.actions}
			groups = append(groups, known)
		}
		known.names = append(known.names, each.Name)
	}
	if len(groups) == 0 {
		return
	}
	keep := w.stillApplies(p, p.hits)
	var entries []written
	for _, each := range groups {
		steps := json.RawMessage(`[{"op":"replace","path":"` + actionsPath + `","value":` + each.actions + `}]`)
		entry := patchEntry{Patch: strings.TrimSpace(plan.HandwrittenYAML(steps)), Target: w.targetOf(p, each, keep)}
		if p.source != nil && to.patchFiles[p.source] == "" && w.isFree(p.source) {
			to.patchFiles[p.source] = each.actions
			to.replace(p.source, wholeOf(p.content), []written{writtenOf(steps)}, false, olds)
		}
		if p.source != nil && to.patchFiles[p.source] == each.actions {
			entry.Path, entry.Patch = lookup(p.node, "path").Value, ""
		}
		entries = append(entries, writtenOf(plan.Value(entry)))
	}
	to.replace(p.file, p.spot, entries, keep, olds)
}

func wholeOf(text string) spot {
	documents, _ := documentsOf(text)
	return documents[0].whole()
}

// isFree reports whether each patch that uses a file is about to be replaced.
func (w *rewriting) isFree(source *manifest.File) bool {
	return lists.All(w.users[source], func(p *patch) bool {
		return p.target != nil && len(p.hits) > 0 && !w.stillApplies(p, p.hits)
	})
}

// targetOf goes by kind where the old one did and that selects no more, so that a policy added later is covered too.
func (w *rewriting) targetOf(p *patch, g *group, keep bool) *selector {
	target := &selector{Kind: g.kind, LabelSelector: p.target.LabelSelector, AnnotationSelector: p.target.AnnotationSelector}
	if strings.HasPrefix(g.kind, "Namespaced") {
		target.Namespace = p.target.Namespace
	}
	labelled := selector{LabelSelector: target.LabelSelector, AnnotationSelector: target.AnnotationSelector}
	selectsMore := func(each resource) bool {
		o := w.at[each.address]
		return target.selects(each) || o != nil && labelled.selects(each) && slices.ContainsFunc(o.Successors(), func(s convert.Object) bool {
			return s.Kind == g.kind && !slices.Contains(g.names, s.Name)
		})
	}
	isOpen := func(scene build) bool { return slices.ContainsFunc(scene.resources, selectsMore) }
	if keep || p.target.Name != "" && p.target.Name != ".*" || slices.ContainsFunc(p.scenes, isOpen) {
		target.Name = strings.Join(lists.Map(slices.Compact(g.names), regexp.QuoteMeta), "|")
	} else {
		target.Name = p.target.Name
	}
	return target
}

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
