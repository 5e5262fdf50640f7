package planner

import (
	"context"
	"maps"
	"slices"
	"strings"
	"time"

	"github.com/kytop/kytop/kube/exception"
	"github.com/kytop/kytop/kube/internal/api"
	"github.com/kytop/kytop/kube/plan"
	"github.com/kytop/kytop/kube/policy"
)

// addReloads makes a plan touch each CEL policy whose exceptions it changes. Kyverno never reloads a namespaced
// policy for an exception, and may reload a cluster-wide one before its own cache has that exception.
func (pl *Planner) addReloads(ctx context.Context, p *plan.Plan) {
	snapshot := pl.Snapshot()
	var changed []*exception.Exception
	standing := map[string]*exception.Exception{}
	for _, e := range snapshot.Exceptions {
		standing[e.Group()+" "+e.Key()] = e
	}
	for _, step := range p.Steps {
		if step.Object.GroupResource() != api.CELExceptions || step.Met {
			continue
		}
		key := api.CELGroup + " " + step.Object.Key()
		e, err := pl.exceptionOf(ctx, step)
		if err != nil {
			continue
		}
		changed, standing[key] = append(changed, e), e
		if step.Verb == plan.Delete {
			delete(standing, key)
		}
	}
	for _, target := range snapshot.Policies {
		toTarget := func(e *exception.Exception) bool {
			named, _ := e.Exempts(target)
			return named
		}
		removes := func(step plan.Step) bool { return step.Verb == plan.Delete && step.Object.UID == target.UID }
		if !slices.ContainsFunc(changed, toTarget) || slices.ContainsFunc(p.Steps, removes) {
			continue
		}
		note := []string{pl.now().Format(time.RFC3339Nano)}
		for _, key := range slices.Sorted(maps.Keys(standing)) {
			if toTarget(standing[key]) {
				note = append(note, standing[key].Key())
			}
		}
		p.Touches = append(p.Touches, plan.Touch(target.Ref, policy.ReloadAnnotation, strings.Join(note, " ")))
		p.Say("kytop then annotates %s, so that Kyverno loads its exceptions again.", target)
	}
}

func (pl *Planner) exceptionOf(ctx context.Context, step plan.Step) (*exception.Exception, error) {
	if step.Verb == plan.Create {
		return exception.Decode(step.Object, step.Manifest)
	}
	current, err := pl.Env.Client.Get(ctx, step.Object, "")
	if err != nil {
		return nil, err
	}
	return exception.Decode(step.Object, current)
}
