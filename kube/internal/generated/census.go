package generated

import (
	"cmp"
	"context"
	"slices"

	"github.com/kytop/kytop/kube/internal/api"
	"github.com/kytop/kytop/kube/internal/match"
	"github.com/kytop/kytop/kube/internal/reach"
	"github.com/kytop/kytop/kube/internal/scan"
	"github.com/kytop/kytop/kube/internal/state"
	"github.com/kytop/kytop/kube/plan"
)

// mostLookedFor bounds the triggers of one rule whose objects are looked for by name, as they may exist without Kyverno's labels.
const mostLookedFor = 200

// Census counts the triggers of a rule for which it has made nothing. It leaves out those that the rule only may reach.
func (f *Finder) Census(ctx context.Context, rule Rule) state.Ungenerated {
	census := state.Ungenerated{Policy: rule.Policy.Ref, Rule: rule.Name}
	served := map[string]bool{}
	err := f.eachLabelled(ctx, rule, "", func(_ plan.Ref, labels map[string]string) { served[labels[triggerLabel+"uid"]] = true })
	now := f.client.Clock.Now()
	gate, lookedFor := state.GateOf(f.snapshot, rule.Policy, now), 0
	visit := func(trigger Trigger) {
		isSettled := trigger.Metadata.DeletionTimestamp == nil && now.Sub(scan.LastWrite(trigger.Metadata)) >= generatingTakes
		if served[trigger.UID] || !isSettled || !reaches(gate, rule, trigger.Request) {
			return
		}
		if lookedFor++; lookedFor > mostLookedFor {
			census.More++
		} else if f.lacksOffspring(ctx, rule, trigger) {
			census.Triggers = append(census.Triggers, trigger.Ref)
			if predates(rule, trigger) {
				census.Older++
			}
		}
	}
	for _, resource := range state.JudgedTypes(f.snapshot, rule.Rule) {
		if err != nil || api.Uncountable(resource.Ref) {
			break
		}
		collection := resource.In(rule.Policy.Namespace, "")
		err = refusal(f.client.Each(ctx, api.Selection{Collection: collection}, func(raw []byte) {
			if meta, err := api.DecodeMeta(resource.Ref, raw); err == nil {
				request := state.RequestAbout(f.snapshot, meta.Ref, now).With(match.Create)
				visit(f.TriggerOf(request, api.Typed(collection, raw)))
			}
		}), "list", collection)
	}
	if err = cmp.Or(err, ctx.Err()); err != nil {
		census.Unread = err.Error()
	}
	return census
}

func reaches(gate state.Gate, rule Rule, request reach.Request) bool {
	about := reach.IsAbout(rule.Policy, rule.Rule, request)
	return about.Answer == reach.Yes && !about.Errors && gate.Lets(rule.Rule, request).Answer == reach.Yes
}

// lacksOffspring is for a trigger of which no label speaks. A rule whose objects cannot be named may have had none to make.
func (f *Finder) lacksOffspring(ctx context.Context, rule Rule, trigger Trigger) bool {
	expected, known := rule.expected(trigger.Request, f.read)
	if !known {
		return predates(rule, trigger)
	}
	return slices.ContainsFunc(expected, func(object plan.Ref) bool { return f.lookFor(ctx, rule, object).Exists == state.No })
}
