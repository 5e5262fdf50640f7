package apply

import (
	"cmp"
	"encoding/json"
	"fmt"
	"maps"
	"slices"
	"strings"
	"sync"
	"time"

	"k8s.io/apimachinery/pkg/util/resourceversion"

	"github.com/kytop/kytop/kube/admission"
	"github.com/kytop/kytop/kube/internal/lists"
	"github.com/kytop/kytop/kube/internal/state"
	"github.com/kytop/kytop/kube/plan"
	"github.com/kytop/kytop/kube/policy"
	"github.com/kytop/kytop/kube/ttl"
)

// applied holds the steps that this session has applied and that still stand, by the object's UID.
type applied struct {
	mutex sync.Mutex
	steps map[string]*standing
	told  []state.Notice
}

type standing struct {
	plan.Step
	// seen means that a snapshot has shown the step's effect.
	seen bool
	// backSince is when a configuration that it removed was first seen again.
	backSince time.Time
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
		if a.steps == nil {
			a.steps = map[string]*standing{}
		}
		a.steps[step.Object.UID] = &standing{Step: step}
	}
}

const noticesKept = 20

// notices looks in a snapshot for changes that were reverted, and lists all that were found so far.
func (a *applied) notices(snapshot *state.Snapshot, now time.Time) []state.Notice {
	a.mutex.Lock()
	defer a.mutex.Unlock()
	if len(a.steps) == 0 {
		return a.told
	}
	labelled := make(map[string]*ttl.Object, len(snapshot.TTLs))
	for _, object := range snapshot.TTLs {
		labelled[object.UID] = object
	}
	for uid, step := range a.steps {
		if notice := step.notice(snapshot, labelled[uid], now); notice.Text != "" {
			a.told = lists.AppendKeeping(a.told, notice, noticesKept)
			delete(a.steps, uid)
		}
	}
	return a.told
}

func (step *standing) notice(snapshot *state.Snapshot, labelled *ttl.Object, now time.Time) state.Notice {
	if step.Verb == plan.Delete {
		return step.recreation(snapshot, now)
	}
	text, seen := step.revert(snapshot, labelled, now)
	step.seen = step.seen || seen
	return state.Notice{At: now, Text: text, Until: now.Add(10 * time.Minute)}
}

// revert says how a step was reverted, or is empty. It also reports whether the snapshot has caught up with the step.
func (step standing) revert(snapshot *state.Snapshot, labelled *ttl.Object, now time.Time) (text string, seen bool) {
	change := step.Changes[0]
	if change.Path != ttl.LabelPath {
		i := slices.IndexFunc(snapshot.Policies, func(p *policy.Policy) bool { return p.UID == step.Object.UID })
		if i < 0 || !strings.HasPrefix(change.Path, "/spec") {
			return "", false
		}
		return step.compare(snapshot.Policies[i].Meta, snapshot.Policies[i].Field(change.Path))
	}
	if labelled != nil {
		return step.compare(labelled.Meta, plan.Value(labelled.Value))
	}
	if step.seen && change.After != nil && now.Before(step.ValidUntil) && state.Known(snapshot, state.TTLs) {
		return fmt.Sprintf("%s lost the TTL that kytop gave it, or was deleted before it", step.Object), true
	}
	return "", false
}

// recoveryTakes covers a replica's readiness, and the probe that ends the last one's doubt.
const recoveryTakes = 20 * time.Second

// recreation takes it for a recovery when the webhooks that an unlock has removed come back and can be called.
func (step *standing) recreation(snapshot *state.Snapshot, now time.Time) state.Notice {
	back := lists.Find(snapshot.Configurations, func(each *admission.Configuration) bool {
		return each.Name == step.Object.Name && each.UID != step.Object.UID
	})
	if back == nil {
		return state.Notice{}
	}
	if step.backSince.IsZero() {
		step.backSince = now
	}
	controller := snapshot.Install.Controller(admission.Admission)
	mayRecover := back.ForResources() && controller != nil
	isBroken := func(hook admission.Webhook) bool {
		return hook.Configuration.Name == back.Name && hook.Broken(now) != ""
	}
	switch {
	case mayRecover && controller.Ready > 0 && !slices.ContainsFunc(snapshot.Webhooks, isBroken):
		return state.Notice{At: now, Text: "Kyverno has written " + back.Name + " again", Recovery: true}
	case mayRecover && now.Sub(step.backSince) < recoveryTakes:
		return state.Notice{}
	}
	text := back.Name + " was recreated after kytop removed it: a Kyverno controller or a GitOps tool still writes it"
	return state.Notice{At: now, Text: text, Until: now.Add(30 * time.Second)}
}

// compare takes the object as the snapshot has it, with the value of the field that the step changed.
func (step standing) compare(object plan.Meta, value json.RawMessage) (text string, seen bool) {
	order, err := resourceversion.CompareResourceVersion(object.ResourceVersion, step.ResourceVersion)
	if err != nil || order < 0 {
		return "", false
	}
	change, writer := step.Changes[0], cmp.Or(object.Manager, "someone else")
	switch {
	case plan.Same(value, change.After):
		return "", true
	case plan.Same(value, change.Before):
		return fmt.Sprintf("%s was reverted by %s", step.Object, writer), true
	}
	return fmt.Sprintf("%s was changed again by %s", step.Object, writer), true
}
