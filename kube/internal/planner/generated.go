package planner

import (
	"cmp"
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"slices"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	"github.com/kytop/kytop/kube/internal/api"
	"github.com/kytop/kytop/kube/internal/generated"
	"github.com/kytop/kytop/kube/internal/lists"
	"github.com/kytop/kytop/kube/internal/state"
	"github.com/kytop/kytop/kube/plan"
	"github.com/kytop/kytop/kube/policy"
	"github.com/kytop/kytop/kube/ttl"
	"github.com/kytop/kytop/kube/words"
)

// The switches of a GeneratingPolicy.
const (
	synchronizePath = "/spec/evaluation/synchronize/enabled"
	orphanPath      = "/spec/evaluation/orphanDownstreamOnPolicyDelete/enabled"
)

func isOn(p *policy.Policy, path string) bool { return plan.Same(p.Field(path), plan.Value(true)) }

// doomingRule is a generate rule whose objects Kyverno deletes with it, and the change that keeps them.
type doomingRule struct {
	policy.Rule
	remedy plan.Field
}

// doomingRules lists those of a policy that the next one lacks. That is nil for a delete.
func doomingRules(p, next *policy.Policy) (rules []doomingRule) {
	if !p.Legacy() {
		// Turning orphaning on is a change of the spec, for which Kyverno deletes and recreates the objects of a synchronized policy.
		if next == nil && p.Rules[0].Job == policy.Generates && isOn(p, synchronizePath) && !isOn(p, orphanPath) {
			rules = append(rules, doomingRule{Rule: p.Rules[0], remedy: plan.Field{Path: synchronizePath, Value: plan.Value(false)}})
		}
		return rules
	}
	for i, rule := range p.Rules {
		path := fmt.Sprintf("/spec/rules/%d/generate/orphanDownstreamOnPolicyDelete", i)
		stays := next != nil && slices.ContainsFunc(next.Rules, func(other policy.Rule) bool { return other.Name == rule.Name })
		if rule.Generates.Synchronize && !isOn(p, path) && !stays {
			rules = append(rules, doomingRule{Rule: rule, remedy: plan.Field{Path: path, Value: plan.Value(true)}})
		}
	}
	return rules
}

// keepGenerated puts before each step that removes a synchronized generate rule a patch that orphans the rule's objects.
// Kyverno would delete them, and creating the rule again would not bring them back.
func (pl *Planner) keepGenerated(ctx context.Context, p *plan.Plan) error {
	var steps []plan.Step
	for _, step := range p.Steps {
		removes := step.Verb == plan.Delete || step.Verb == plan.Patch && lists.First(step.Changes).Path == specPath
		if !removes || step.Met || !api.IsPolicy(step.Object) {
			steps = append(steps, step)
			continue
		}
		kept, err := pl.orphaning(ctx, p, step)
		if err != nil {
			return fmt.Errorf("cannot tell whether %s has generated objects: %w", step.Object, err)
		}
		steps = append(steps, kept...)
	}
	p.Steps = steps
	return nil
}

// orphaning is the step, after the patch that it needs if there is one.
func (pl *Planner) orphaning(ctx context.Context, p *plan.Plan, step plan.Step) ([]plan.Step, error) {
	current, err := pl.Env.Client.Get(ctx, step.Object, "")
	if api.Gone(err) {
		return []plan.Step{step}, nil
	}
	if err != nil {
		return nil, err
	}
	before, err := policy.Decode(step.Object, current)
	var after *policy.Policy
	if err == nil && step.Verb == plan.Patch {
		after, err = before.After(step)
	}
	if err != nil {
		return nil, err
	}
	rules := doomingRules(before, after)
	if len(rules) == 0 {
		return []plan.Step{step}, nil
	}

	patch := plan.Step{Verb: plan.Patch, Object: step.Object, Generation: before.Generation, Prepares: true, Summary: "its generated objects orphaned"}
	for _, rule := range rules {
		patch.Set(current, rule.remedy.Path, rule.remedy.Value)
		p.Warn("Removing %s would make Kyverno delete what it has generated: %s. kytop orphans those objects first, so they stay.",
			generated.Rule{Policy: before, Rule: rule.Rule}, pl.countGenerated(ctx, before, rule.Rule))
	}
	// A delete that goes by the resourceVersion alone cannot do so after the patch, which takes over that test.
	if step.Generation == 0 {
		patch.ResourceVersion, step.Generation = step.ResourceVersion, before.Generation
	}
	if label := plan.Lookup(current, ttl.LabelPath); label != nil && step.Verb == plan.Delete {
		step.Anchors = []plan.Field{{Path: ttl.LabelPath, Value: label}}
	}
	patch.Awaits, step.Awaits = step.Awaits, nil
	group := step.Group
	if !step.Linked {
		group = step.Object.String()
	}
	return link([]plan.Step{patch, step}, group), nil
}

// warnOfDoomedObjects is for a policy that Kyverno itself will delete, so that kytop cannot go first.
func (pl *Planner) warnOfDoomedObjects(ctx context.Context, p *plan.Plan, object plan.Ref) {
	if !api.IsPolicy(object) {
		return
	}
	current, err := pl.Env.Client.Get(ctx, object, "")
	if err != nil {
		return
	}
	doomed, err := policy.Decode(object, current)
	if err != nil {
		return
	}
	for _, rule := range doomingRules(doomed, nil) {
		p.Warn("When %s goes, Kyverno deletes what it has generated: %s. Set orphanDownstreamOnPolicyDelete to keep those objects.",
			generated.Rule{Policy: doomed, Rule: rule.Rule}, pl.countGenerated(ctx, doomed, rule.Rule))
	}
}

// countGenerated says how many objects of each kind a rule has made. Where the rule does not name its kinds, it looks in all.
func (pl *Planner) countGenerated(ctx context.Context, p *policy.Policy, rule policy.Rule) string {
	catalog := state.CatalogOf(pl.Snapshot())
	if catalog == nil {
		return "an unknown number of objects"
	}
	types := catalog.Selected(rule.Generates.Targets)
	if len(types) == 0 {
		types = catalog.Sweepable()
	}
	counts, faults := make([]string, len(types)), make([]error, len(types))
	pl.Env.InParallel(ctx, len(types), func(i int) {
		count := 0
		selection := api.Selection{Collection: types[i].In(p.Namespace, ""), Labels: generated.PolicyLabel + "=" + p.Name, MetadataOnly: true}
		faults[i] = pl.Env.Client.Each(ctx, selection, func(raw []byte) {
			var head metav1.PartialObjectMetadata
			if json.Unmarshal(raw, &head) == nil && (generated.Rule{Policy: p, Rule: rule}).HasMade(head.Labels) {
				count++
			}
		})
		if count > 0 {
			counts[i] = words.Count(count, types[i].Kind)
		}
	})
	counted := words.Join(", ", counts...)
	if errors.Join(faults...) != nil {
		return words.Join(", and ", counted, "an unknown number of objects that cannot be listed")
	}
	return cmp.Or(counted, "no object so far")
}

// explainHandOver says what becomes of a generate rule's objects under the GeneratingPolicy that succeeds it.
func explainHandOver(p *plan.Plan, old, successor *policy.Policy) {
	if !isOn(successor, synchronizePath) {
		return
	}
	if successor.Name == old.Name {
		p.Say("%s has the old policy's name, so it adopts the generated objects.", successor)
	} else {
		p.Warn("%s does not adopt the objects that exist, so nothing will keep them synchronized. Only a GeneratingPolicy named %s would.",
			successor, old.Name)
	}
	if !isOn(successor, orphanPath) {
		p.Warn("%s lacks orphanDownstreamOnPolicyDelete, so deleting it with kubectl deletes its objects.", successor)
	}
}
