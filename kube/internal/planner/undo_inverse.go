package planner

import (
	"cmp"
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"slices"

	"github.com/kytop/kytop/kube/exception"
	"github.com/kytop/kytop/kube/internal/api"
	"github.com/kytop/kytop/kube/internal/convert"
	"github.com/kytop/kytop/kube/internal/lists"
	"github.com/kytop/kytop/kube/internal/stored"
	"github.com/kytop/kytop/kube/plan"
	"github.com/kytop/kytop/kube/policy"
	"github.com/kytop/kytop/kube/ttl"
	"github.com/kytop/kytop/kube/words"
)

// inversion is the steps that undo some others, with what is to be said of them.
type inversion struct {
	plan.Plan
	// done has the step that each one undoes.
	done []plan.Step
	// doomed are the objects whose deletion it brings nearer.
	doomed []plan.Ref
	// hasty leaves out what takes long to find and changes nothing.
	hasty bool
}

// invertAll fails if any of the steps cannot be undone.
func (pl *Planner) invertAll(ctx context.Context, group []plan.Step, hasty bool) (*inversion, error) {
	all := &inversion{done: group, hasty: hasty}
	for _, done := range group {
		step, err := pl.invert(ctx, all, done)
		if err != nil && len(group) > 1 {
			err = fmt.Errorf("its steps work only together, and %s cannot be put back, as %w", done.Object, err)
		}
		if err != nil {
			return nil, err
		}
		step.Linked, step.Group = done.Linked, done.Group
		all.Steps = append(all.Steps, step)
	}
	return all, nil
}

func (i *inversion) addTo(p *plan.Plan) {
	p.Steps, p.Risks = append(p.Steps, i.Steps...), append(p.Risks, i.Risks...)
	p.Notes, p.Phrase = append(p.Notes, i.Notes...), cmp.Or(i.Phrase, p.Phrase)
}

// met stands for the inverse of a step where there is nothing to send.
func met(done plan.Step, why string) plan.Step {
	inverses := map[plan.Verb]plan.Verb{plan.Create: plan.Delete, plan.Delete: plan.Create, plan.Patch: plan.Patch}
	return plan.Step{Verb: inverses[done.Verb], Object: done.Object, Met: true, Summary: why, Linked: done.Linked, Group: done.Group}
}

func (pl *Planner) invert(ctx context.Context, all *inversion, done plan.Step) (plan.Step, error) {
	if !done.Reversible() {
		return plan.Step{}, errors.New("deleting an expired object cannot be undone")
	}
	current, err := pl.Env.Client.Get(ctx, done.Object, acceptForUndo(done))
	gone := api.Gone(err)
	switch {
	case err != nil && !gone:
		return plan.Step{}, err
	case done.Verb == plan.Delete && gone:
		return pl.recreation(ctx, done)
	case done.Verb == plan.Delete && pl.isBack(done, current):
		return met(done, "someone has created it again"), nil
	case done.Verb == plan.Delete:
		return plan.Step{}, errors.New("it exists again, and is not as it was")
	case gone && (done.Verb == plan.Create || done.Linked):
		return met(done, "it is gone already"), nil
	case gone:
		return plan.Step{}, errors.New("it no longer exists")
	case done.Verb == plan.Create:
		return deletion(&all.Plan, done, current)
	}
	return pl.patchBack(ctx, all, done, current)
}

func (pl *Planner) recreation(ctx context.Context, done plan.Step) (plan.Step, error) {
	step := plan.Step{Verb: plan.Create, Object: done.Object, Manifest: done.Manifest, Summary: "restored"}
	if !api.IsException(done.Object) {
		return step, pl.unsafeToRestore(ctx, done)
	}
	err := outlived(done.Object, done.Manifest, pl.now())
	if err != nil && done.Linked {
		return met(done, "not restored, as "+err.Error()), nil
	}
	return step, err
}

// isBack reports whether a new object of the same name does what a deleted one did. Kyverno writes its webhook configurations as it sees fit.
func (pl *Planner) isBack(deleted plan.Step, current json.RawMessage) bool {
	if plan.Lookup(current, "/metadata/deletionTimestamp") != nil {
		return false
	}
	if !api.IsPolicy(deleted.Object) {
		return plan.Same(plan.Lookup(current, specPath), plan.Lookup(deleted.Manifest, specPath))
	}
	was, err := policy.Decode(deleted.Object, deleted.Manifest)
	is, otherErr := policy.Decode(deleted.Object, current)
	return err == nil && otherErr == nil && is.ChecksLike(was) && (!was.Blocks() || !enforcesMore(pl.Snapshot(), is, was))
}

func deletion(p *plan.Plan, created plan.Step, current json.RawMessage) (plan.Step, error) {
	if meta, err := api.DecodeMeta(created.Object, current); err == nil && isAsConverted(created, current) {
		created.Object, created.Generation = meta.Ref, meta.Generation
	}
	step, err := created.Inverse(current)
	if err == nil && plan.Lookup(current, originPath) == nil {
		warnOfEndedException(p, step.Object, current)
	}
	// Kyverno may write a policy's status at any moment.
	if api.IsPolicy(step.Object) {
		step.Generation = created.Generation
	}
	return step, err
}

// isAsConverted reports whether a converted object is as it was created, as it is once the later steps of a migration have been undone.
func isAsConverted(created plan.Step, current json.RawMessage) bool {
	object := convert.Object{Ref: created.Object, Manifest: created.Manifest}
	return plan.Lookup(current, originPath) != nil && sameOrigin(object, current) &&
		convert.SameChecks(object, current) && plan.Holds(plan.Lookup(current, specPath), plan.Lookup(created.Manifest, specPath))
}

func (pl *Planner) patchBack(ctx context.Context, all *inversion, done plan.Step, current json.RawMessage) (plan.Step, error) {
	object, err := ttl.Decode(done.Object, current)
	if err != nil {
		return plan.Step{}, err
	}
	left := done
	left.Changes = lists.Without(done.Changes, func(change plan.Change) bool { return plan.Same(plan.Lookup(current, change.Path), change.Before) })
	if len(left.Changes) == 0 && object.UID == done.Object.UID {
		return met(done, "it is as it was before already"), nil
	}
	step, err := left.Inverse(current)
	if err != nil {
		return step, err
	}
	step.Manager, step.Summary = object.Manager, "back as it was"
	warnIfManaged(&all.Plan, object.Meta)
	if i := slices.IndexFunc(step.Changes, func(c plan.Change) bool { return c.Path == ttl.LabelPath }); i >= 0 {
		var old *string
		_ = json.Unmarshal(step.Changes[i].After, &old)
		switch err := ttl.Restore(&step, object, old, pl.now()); {
		// A twin's deadline must not keep a cutover from being taken back.
		case err != nil && done.Linked:
			return met(done, "left as it is, as "+err.Error()), nil
		case err != nil:
			return step, err
		}
	}
	if !all.hasty {
		pl.explainPolicyEdit(ctx, &all.Plan, &step, current)
		pl.explainCleanerEdit(ctx, &all.Plan, step, current)
	}
	if hastens(object, step.ValidUntil) {
		all.doomed = append(all.doomed, step.Object)
	}
	return step, nil
}

func warnOfEndedException(p *plan.Plan, object plan.Ref, current json.RawMessage) {
	if e, err := exception.Decode(object, current); err == nil && api.IsException(object) {
		p.Warn("Without %s, policy %s applies again to %s. In Enforce, what violates it is refused.", e.Name, words.List(e.Policies(), 3), e.Covers)
	}
}

func acceptForUndo(done plan.Step) string {
	if done.Verb == plan.Create {
		return ""
	}
	return stored.Accept(done)
}
