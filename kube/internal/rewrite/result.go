package rewrite

import (
	"bytes"
	"cmp"
	"fmt"
	"slices"

	"github.com/pmezard/go-difflib/difflib"

	"github.com/kytop/kytop/kube/internal/convert"
	"github.com/kytop/kytop/kube/internal/lists"
	"github.com/kytop/kytop/kube/internal/manifest"
	"github.com/kytop/kytop/kube/plan"
	"github.com/kytop/kytop/kube/words"
)

// Result is a conversion in place that has not been stored.
type Result struct {
	Converted
	Changes []Change
	Tasks   []Task
	// Rewritten policies are replaced by their successors. Prepared ones have the first of two commits, and the others are Kept.
	Rewritten, Prepared, Kept int
}

// Change is a file before and after.
type Change struct{ Before, After *manifest.File }

// Task is something that needs a person. Line is 0 if it is about the whole file.
type Task struct {
	File   string `json:"file"`
	Line   int    `json:"line"`
	Reason string `json:"reason"`
}

func (t Task) String() string {
	if t.Line == 0 {
		return t.File + ": " + t.Reason
	}
	return fmt.Sprintf("%s:%d: %s", t.File, t.Line, t.Reason)
}

// Diff is the change as git shows one.
func (c Change) Diff() string {
	lines := func(file *manifest.File) []string {
		return difflib.SplitLines(string(bytes.TrimSuffix(file.Text, []byte("\n"))))
	}
	// It writes to memory, and so cannot fail.
	diff, _ := difflib.GetUnifiedDiffString(difflib.UnifiedDiff{
		A: lines(c.Before), B: lines(c.After), FromFile: c.Before.Path, ToFile: c.After.Path, Context: 3,
	})
	return diff
}

// mostNamed is how many policies a task lists.
const mostNamed = 8

func (w *rewriting) result(converted Converted, after *repository) Result {
	result := Result{Converted: converted}
	changed := map[string]bool{}
	for i, file := range w.Files {
		if !bytes.Equal(file.Content, after.Files[i].Content) {
			result.Changes, changed[file.Real] = append(result.Changes, Change{Before: file, After: after.Files[i]}), true
		}
	}
	add := func(at cause) {
		if changed[at.file.Real] {
			// Its lines have moved.
			at.line = 0
		}
		result.Tasks = append(result.Tasks, Task{File: at.file.Path, Line: at.line, Reason: at.why})
	}
	for _, because := range w.causes {
		names := slices.Compact(slices.Sorted(slices.Values(lists.Map(w.held[because], func(o *old) string { return o.String() }))))
		because.why += ", so kytop has not converted " + words.List(names, mostNamed) + "."
		add(because)
	}
	for _, o := range lists.Without(w.olds, func(o *old) bool { return o.file.Around }) {
		switch {
		case w.converts(o):
			result.Rewritten++
		case w.prepares(o):
			result.Prepared++
		case !o.IsException():
			result.Kept++
		}
		for _, why := range w.remarksOn(o, after) {
			add(o.cause(why))
		}
	}
	result.Tasks = append(result.Tasks, after.references(changed)...)
	slices.SortStableFunc(result.Tasks, func(a, b Task) int { return cmp.Compare(a.File, b.File) })
	result.Tasks = slices.Compact(result.Tasks)
	if slices.ContainsFunc(w.olds, func(o *old) bool { return w.converts(o) && bytes.Contains(o.Manifest, []byte(orphanField)) }) {
		result.Notes = append(result.Notes, "Before this reaches a cluster, check that its old generate rules have "+orphanField+
			". Without that, pruning them deletes what they generated.")
	}
	if slices.ContainsFunc(result.Changes, func(c Change) bool { return bytes.Contains(c.After.Text, []byte("policy_v1.json")) }) {
		result.Notes = append(result.Notes, "A comment that gives an editor the old kind's schema is kept. Point it to the new kind's.")
	}
	return result
}

// remarksOn are what a person has to do about one object.
func (w *rewriting) remarksOn(o *old, after *repository) (remarks []string) {
	switch {
	case w.prepares(o):
		return []string{fmt.Sprintf("this is the first of two commits for %s: "+
			"it only sets %s, so that the generated objects outlive the policy. "+
			"Once the cluster has it, run this command again to convert the policy.", o.Ref, orphanField)}
	case o.IsException() && len(w.excepted[o]) > 0 && !w.isNeeded(o):
		isLeft := func(entry manifest.Entry) bool { return entry.Ref == o.file.Entries[o.index].Ref }
		if slices.ContainsFunc(after.files[o.Path].Entries, isLeft) {
			remarks = append(remarks, fmt.Sprintf("%s of kyverno.io exempts from no rule that is left: remove it.", o.Ref))
		}
	}
	if !w.converts(o) {
		return remarks
	}
	if name := variable.Find(plan.Lookup(o.Manifest, "/spec")); name != nil {
		remarks = append(remarks, fmt.Sprintf("%s has %s, which is now plain text in CEL: if it is substituted, "+
			"check that its value has no wildcard, operator or quote.", o.Ref, name))
	}
	for _, successor := range o.Successors() {
		for _, each := range w.namesakes(successor) {
			if file := w.files[each.path]; convert.OriginOf(file.Entries[each.index].Manifest) != o.Kind+"/"+o.Name {
				remarks = append(remarks, fmt.Sprintf("%s is also in %s: check that no cluster gets both.", successor.Ref, file.Path))
			}
		}
	}
	for key, patched := range w.conversions {
		for i, item := range patched.Items {
			if key.old == o && item.Status == convert.Differs && o.Items[i].Status == convert.Exact {
				remarks = append(remarks, fmt.Sprintf("%s, rule %s, differs in the mode that an overlay sets: %s", o.Ref, item.Rule, item.Reason))
			}
		}
	}
	return slices.Compact(slices.Sorted(slices.Values(remarks)))
}
