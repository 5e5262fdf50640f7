package planner

import (
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"slices"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	"github.com/kytop/kytop/kube/internal/api"
	"github.com/kytop/kytop/kube/internal/convert"
	"github.com/kytop/kytop/kube/internal/state"
	"github.com/kytop/kytop/kube/plan"
	"github.com/kytop/kytop/kube/policy"
	"github.com/kytop/kytop/kube/words"
)

// Shadow installs the conversions of old policies beside them, in Audit and with failurePolicy Ignore, so that they can block nothing.
func (pl *Planner) Shadow(ctx context.Context, olds []*policy.Policy) (*plan.Plan, convert.Conversion, error) {
	snapshot := pl.Snapshot()
	if _, served := state.BasisOf(snapshot).Catalog.Find(api.CELGroup, "validatingpolicies"); !served {
		return nil, convert.Conversion{}, errors.New("this cluster does not serve ValidatingPolicies: upgrade Kyverno first")
	}
	var refs []plan.Ref
	result := &plan.Plan{Title: "Shadow " + words.Count(len(olds), "policy")}
	for _, old := range olds {
		refs = append(refs, old.Ref)
	}
	if len(olds) == 1 {
		result.Title = "Shadow " + olds[0].String()
	}
	conversion, err := pl.Convert(ctx, refs)
	if err != nil {
		return nil, conversion, err
	}
	for _, item := range conversion.Items {
		if item.Status != convert.Exact {
			result.Warn("Rule %s of %s is marked %s. %s", item.Rule, item.Source, item.Status, item.Reason)
		}
		for _, note := range item.Notes {
			result.Say("Rule %s: %s", item.Rule, note)
		}
		for _, object := range item.Objects {
			if err := pl.install(ctx, result, convert.AsShadow(object)); err != nil {
				return nil, conversion, err
			}
		}
	}
	for _, passedOver := range conversion.LeftOut {
		result.Say("%s", passedOver)
	}
	// A policy must find its exceptions when Kyverno first loads it.
	slices.SortStableFunc(result.Steps, func(a, b plan.Step) int { return rank(a) - rank(b) })
	if len(result.Steps) > 0 {
		result.Say("The new policies only report: they are in Audit with failurePolicy Ignore. The old ones go on as they are.")
		result.Say("Kyverno scans them within about a minute. Then run kytop policy compare, and kytop policy cutover when they agree.")
		warnOfSuccession(result, snapshot, olds)
	}
	pl.addReloads(ctx, result)
	return result, conversion, nil
}

func rank(step plan.Step) int {
	if api.IsException(step.Object) {
		return 0
	}
	return 1
}

func warnOfSuccession(result *plan.Plan, snapshot *state.Snapshot, olds []*policy.Policy) {
	if problems := snapshot.Problems(state.Exceptions, ""); len(problems) > 0 {
		result.Warn("Some exceptions may not be carried over, as they cannot all be read: %s.", problems[0])
	}
	for _, old := range olds {
		if old.Manager != "" {
			result.Warn("%s manages %s and knows nothing of its successors: before the cutover, put the output of kytop policy convert at its source.",
				old.Manager, old)
		}
	}
}

// install adds the step that creates a converted object, or that brings an earlier conversion up to date.
func (pl *Planner) install(ctx context.Context, result *plan.Plan, wanted convert.Object) error {
	current, err := pl.Env.Client.Get(ctx, wanted.Ref, "")
	if api.Gone(err) {
		result.Steps = append(result.Steps, plan.Step{Verb: plan.Create, Object: wanted.Ref, Manifest: wanted.Manifest, Summary: "created", Linked: true})
		return nil
	}
	if err != nil {
		return fmt.Errorf("cannot read %s: %w", wanted.Ref, err)
	}
	var wire metav1.PartialObjectMetadata
	if err := json.Unmarshal(current, &wire); err != nil {
		return err
	}
	installed, _ := policy.Decode(wanted.Ref, current)
	switch {
	case !convert.SameOrigin(wanted, current):
		return fmt.Errorf("%s exists already, and was not converted from this policy: rename or remove it first", wanted.Ref)
	case convert.SameChecks(wanted, current):
		result.Skip(wanted.Ref, "it is installed already")
	case api.IsPolicy(wanted.Ref) && installed != nil && installed.Blocks():
		result.Fail(wanted.Ref, "it differs from the conversion and enforces already, so it is no shadow")
	default:
		meta := plan.MetaOf(wanted.Ref, &wire.ObjectMeta)
		step := plan.Edit(meta)
		step.Set(current, "/spec", plan.Lookup(wanted.Manifest, "/spec"))
		step.Summary, step.Linked = "converted again", true
		result.Steps = append(result.Steps, step)
		state.WarnIfManaged(result, meta)
	}
	return nil
}
