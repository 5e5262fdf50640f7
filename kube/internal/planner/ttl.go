package planner

import (
	"context"
	"fmt"
	"slices"
	"strings"
	"time"

	"github.com/kytop/kytop/kube/plan"
	"github.com/kytop/kytop/kube/ttl"
	"github.com/kytop/kytop/kube/words"
)

// stepEach adds a step for each object that allows one. A lone object's refusal is an error.
func stepEach(verb string, objects []*ttl.Object, step func(*ttl.Object) (plan.Step, error)) (*plan.Plan, error) {
	p := &plan.Plan{}
	for _, object := range objects {
		next, err := step(object)
		switch {
		case err == nil:
			p.Steps = append(p.Steps, next)
		case len(objects) == 1:
			return nil, fmt.Errorf("cannot %s the TTL of %s: %w", strings.ToLower(verb), object, err)
		default:
			p.Skip(object.Ref, err.Error())
		}
	}
	p.Title = titleFor(verb+" the TTL of", p.Steps)
	return p, nil
}

// Extend moves deadlines later. With contents, whatever in a Namespace would expire before it is given its new deadline.
func (pl *Planner) Extend(ctx context.Context, objects []*ttl.Object, when ttl.When, contents bool) (*plan.Plan, error) {
	snapshot, now := pl.Snapshot(), pl.now()
	p, err := stepEach("Extend", objects, func(object *ttl.Object) (plan.Step, error) { return ttl.Extend(object, when, now) })
	if err != nil {
		return nil, err
	}
	var sooner []string
	changed := slices.Clone(objects)
	for _, object := range snapshot.Outlived(objects, when, now) {
		sooner = append(sooner, object.String())
		holds := func(step plan.Step) bool { return step.Object.IsNamespace() && step.Object.Name == object.Namespace }
		holder := p.Steps[slices.IndexFunc(p.Steps, holds)]
		switch step, err := ttl.Extend(object, ttl.When{At: holder.ValidUntil}, now); {
		case !contents:
		case err != nil:
			p.Skip(object.Ref, err.Error())
		default:
			p.Steps, changed = append(p.Steps, step), append(changed, object)
		}
	}
	switch {
	case len(sooner) == 0:
	case contents:
		p.Title += " and its contents"
	default:
		p.Warn("Inside it, %s will still expire sooner: %s. To extend those too, add --contents, or use the dialog's key for that.",
			words.Count(len(sooner), "object"), words.List(sooner, 3))
	}
	pl.explainDeadlines(ctx, p, changed)
	return p, nil
}

// SetTTL gives objects a deadline counted from now.
func (pl *Planner) SetTTL(ctx context.Context, objects []*ttl.Object, when ttl.When) (*plan.Plan, error) {
	now := pl.now()
	p, err := stepEach("Set", objects, func(object *ttl.Object) (plan.Step, error) {
		if reason := pl.protected(ctx, object.Ref); reason != "" {
			return plan.Step{}, fmt.Errorf("%s, so it sets no TTL on it either", reason)
		}
		return ttl.Set(object, when, now)
	})
	if err != nil {
		return nil, err
	}
	var doomed []plan.Ref
	for _, object := range objects {
		planned := slices.ContainsFunc(p.Steps, func(step plan.Step) bool { return step.Object.UID == object.UID })
		if !planned || !hastens(object, when.From(now)) {
			continue
		}
		doomed = append(doomed, object.Ref)
		pl.warnOfDoomedObjects(ctx, p, object.Ref)
		if object.Valid {
			p.Warn("This brings the deadline of %s nearer by %s.", object, words.Span(object.Deadline.Sub(when.From(now))))
		}
	}
	pl.guardLosses(ctx, p, doomed)
	pl.explainDeadlines(ctx, p, objects)
	return p, nil
}

// hastens reports whether a deadline is sooner than the object's own, or its first.
func hastens(object *ttl.Object, deadline time.Time) bool {
	return !deadline.IsZero() && (!object.Valid || object.Deadline.After(deadline))
}

// RemoveTTL takes the label off objects.
func (pl *Planner) RemoveTTL(ctx context.Context, objects []*ttl.Object) (*plan.Plan, error) {
	p, err := stepEach("Remove", objects, func(object *ttl.Object) (plan.Step, error) { return ttl.Remove(object, pl.now()) })
	if err == nil {
		pl.explainDeadlines(ctx, p, objects)
	}
	return p, err
}
