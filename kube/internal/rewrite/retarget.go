package rewrite

import (
	"encoding/json"
	"regexp"
	"slices"
	"strings"

	"github.com/kytop/kytop/kube/internal/convert"
	"github.com/kytop/kytop/kube/internal/lists"
	"github.com/kytop/kytop/kube/internal/manifest"
	"github.com/kytop/kytop/kube/plan"
)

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
	keep := w.stillApplies(p, p.hits)
	// A patch that is left only with policies that have no mode can go. One that rules outrank is for a person to look at.
	isSpent := len(olds) > 0 && len(settings) == 0 && !keep && !p.inline()
	if len(groups) == 0 && !isSpent {
		return
	}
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
