package rewrite

import (
	"errors"
	"slices"
	"strings"

	"github.com/kytop/kytop/kube/internal/lists"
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
