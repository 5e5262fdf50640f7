package kube

import (
	"cmp"
	"encoding/json"
	"fmt"
	"maps"
	"slices"
	"sync"

	"k8s.io/apimachinery/pkg/util/resourceversion"

	"github.com/kytop/kytop/kube/admission"
	"github.com/kytop/kytop/kube/internal/state"
	"github.com/kytop/kytop/kube/plan"
	"github.com/kytop/kytop/kube/policy"
	"github.com/kytop/kytop/kube/ttl"
)

// applied holds the steps that this session has applied and that still stand, by the object's UID.
type applied struct {
	mutex sync.Mutex
	steps map[string]*standing
}

type standing struct {
	plan.Step
	// seen means that a snapshot has shown the step's effect.
	seen bool
}

// forget comes before each write, so that kytop's own next change is not taken for a revert.
func (a *applied) forget(object plan.Ref) {
	a.mutex.Lock()
	defer a.mutex.Unlock()
	maps.DeleteFunc(a.steps, func(_ string, step *standing) bool {
		return step.Object.Resource == object.Resource && step.Object.Key() == object.Key()
	})
}

func (a *applied) remember(outcome plan.Outcome) {
	a.mutex.Lock()
	defer a.mutex.Unlock()
	if step := outcome.Step; outcome.Status == plan.Done && step.Reversible() && step.Verb != plan.Create && !step.Touch {
		a.steps[step.Object.UID] = &standing{Step: step}
	}
}

const noticesKept = 20

func collectReverts(from *applied) collector {
	var notices []state.Notice
	return func(r *round) {
		from.mutex.Lock()
		defer from.mutex.Unlock()
		var labelled map[string]*ttl.Object
		if len(from.steps) > 0 {
			labelled = make(map[string]*ttl.Object, len(r.TTLs))
			for _, object := range r.TTLs {
				labelled[object.UID] = object
			}
		}
		for uid, step := range from.steps {
			if text := r.reverted(step, labelled[uid]); text != "" {
				notices = append(slices.Clone(notices[max(0, len(notices)+1-noticesKept):]), state.Notice{r.now, text})
				delete(from.steps, uid)
			}
		}
		r.Notices = notices
	}
}

func (r *round) reverted(step *standing, labelled *ttl.Object) string {
	if step.Verb == plan.Delete {
		back := func(c *admission.Configuration) bool { return c.Name == step.Object.Name && c.UID != step.Object.UID }
		if slices.ContainsFunc(r.Configurations, back) {
			return step.Object.Name + " was recreated after kytop removed it: a Kyverno controller or a GitOps tool still writes it"
		}
		return ""
	}
	change := step.Changes[0]
	var object plan.Meta
	var value json.RawMessage
	switch i := slices.IndexFunc(r.Policies, func(p *policy.Policy) bool { return p.UID == step.Object.UID }); {
	case change.Path == ttl.LabelPath && labelled != nil:
		object, value = labelled.Meta, plan.Value(labelled.Value)
	case change.Path == ttl.LabelPath && step.seen && change.After != nil && r.now.Before(step.ValidUntil) && state.Known(r.Snapshot, state.TTLs):
		return fmt.Sprintf("%s lost the TTL that kytop gave it, or was deleted before it", step.Object)
	case change.Path == ttl.LabelPath, i < 0:
		return ""
	default:
		object, value = r.Policies[i].Meta, r.Policies[i].Field(change.Path)
	}
	// The snapshot may not have caught up with the write yet.
	if order, err := resourceversion.CompareResourceVersion(object.ResourceVersion, step.ResourceVersion); err != nil || order < 0 {
		return ""
	}
	switch step.seen = true; {
	case plan.Same(value, change.After):
		return ""
	case plan.Same(value, change.Before):
		return fmt.Sprintf("%s was reverted by %s", step.Object, cmp.Or(object.Manager, "someone else"))
	}
	return fmt.Sprintf("%s was changed again by %s", step.Object, cmp.Or(object.Manager, "someone else"))
}
