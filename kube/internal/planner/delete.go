package planner

import (
	"context"
	"errors"
	"fmt"

	"github.com/kytop/kytop/kube/admission"
	"github.com/kytop/kytop/kube/internal/api"
	"github.com/kytop/kytop/kube/internal/lists"
	"github.com/kytop/kytop/kube/internal/state"
	"github.com/kytop/kytop/kube/plan"
	"github.com/kytop/kytop/kube/ttl"
	"github.com/kytop/kytop/kube/words"
)

// Delete deletes those of the objects that have expired and are safe to delete.
func (pl *Planner) Delete(ctx context.Context, objects []*ttl.Object, bulk bool) (*plan.Plan, error) {
	p, now := &plan.Plan{}, pl.now()
	var namespaces []plan.Step
	var doomed []plan.Ref
	for _, object := range objects {
		step, err := ttl.Delete(object, bulk, now)
		if err == nil {
			if reason := pl.protected(ctx, object.Ref); reason != "" {
				err = errors.New(reason)
			}
		}
		switch {
		case err != nil && !bulk:
			return nil, fmt.Errorf("cannot delete %s: %w", object, err)
		case err != nil:
			p.Skip(object.Ref, err.Error())
			continue
		case object.IsNamespace():
			namespaces = append(namespaces, step)
		default:
			p.Steps = append(p.Steps, step)
		}
		explainDelete(p, object, step)
		doomed = append(doomed, object.Ref)
	}
	// Namespaces go last, or the steps for their contents would find those changed.
	p.Steps = append(p.Steps, namespaces...)
	p.Title = titleFor("Delete", p.Steps)
	pl.guardLosses(ctx, p, doomed)
	for _, step := range namespaces {
		living := lists.Filter(pl.Snapshot().TTLs, func(o *ttl.Object) bool {
			return o.Namespace == step.Object.Name && o.State(now) == ttl.Active
		})
		if len(living) > 0 {
			p.Warn("That includes %s whose own TTL has not run out, such as %s.", words.Count(len(living), "object"), living[0])
		}
	}
	if len(p.Steps) > 0 {
		p.Warn("Deleting cannot be undone.")
	}
	if err := pl.keepGenerated(ctx, p); err != nil {
		return nil, err
	}
	pl.addReloads(ctx, p)
	return p, ctx.Err()
}

func explainDelete(p *plan.Plan, object *ttl.Object, step plan.Step) {
	if object.Misleading != "" {
		p.Warn("The TTL %q may not mean what its author meant. %s.", object.Value, object.Misleading)
	}
	if step.Propagation == "Orphan" {
		p.Say("What %s owns stays behind (propagation Orphan), as when Kyverno deletes it.", object)
	}
	if object.Manager != "" {
		p.Warn("%s manages %s and may create it again.", object.Manager, object)
	}
}

// protected says why kytop will not delete a Namespace, or is empty.
func (pl *Planner) protected(ctx context.Context, object plan.Ref) string {
	snapshot := pl.Snapshot()
	const never = "kytop never deletes this namespace"
	switch {
	case !object.IsNamespace():
		return ""
	case ttl.Protected(object.Name), object.Name == "kyverno", state.HoldsKyverno(snapshot, object.Name):
		return never
	case snapshot.Place(object.Name).Labels[admission.FluxLabel] == "flux-system":
		return never
	case snapshot.Live(state.Controllers) && pl.KyvernoNamespace == "":
		return ""
	}
	// The search for Kyverno did not cover the cluster, so the namespace itself is asked.
	found, err := pl.Env.Client.List(ctx, api.Selection{Collection: api.Deployments.In(object.Name, ""), Labels: admission.Selector})
	for _, raw := range found {
		if controller, _ := admission.DecodeController(api.Deployments.Ref, raw); controller != nil {
			return never
		}
	}
	if err != nil && snapshot.Install.Namespace == "" {
		return "kytop cannot tell whether Kyverno runs in it (give --kyverno-namespace), and never deletes that namespace"
	}
	return ""
}
