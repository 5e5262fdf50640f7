package planner

import (
	"context"
	"encoding/json"
	"fmt"
	"slices"

	jsonpatch "github.com/evanphx/json-patch/v5"

	"github.com/kytop/kytop/kube/admission"
	"github.com/kytop/kytop/kube/internal/api"
	"github.com/kytop/kytop/kube/internal/lists"
	"github.com/kytop/kytop/kube/internal/release"
	"github.com/kytop/kytop/kube/internal/state"
	"github.com/kytop/kytop/kube/plan"
	"github.com/kytop/kytop/kube/policy"
)

// spareWebhooks keeps the policies that a plan brings back from switching others off, as they can on some releases.
// One with a selector gets a webhook of its own, and one whose webhook would have another's name is left out.
func (pl *Planner) spareWebhooks(ctx context.Context, p *plan.Plan) error {
	if !slices.ContainsFunc(p.Steps, func(step plan.Step) bool { return writtenBy(step) != nil }) {
		return nil
	}
	snapshot, err := pl.Fresh(ctx, state.Controllers|state.Policies)
	if err != nil {
		return err
	}
	running := state.ReleaseOf(snapshot, admission.Admission)
	var kept []plan.Step
	for _, step := range p.Steps {
		written := writtenBy(step)
		if written == nil {
			kept = append(kept, step)
			continue
		}
		if running.May(release.SharesSelectors) && state.SelectsOnSharedWebhook(written) {
			if step, err = withOwnWebhook(step); err != nil {
				return err
			}
			written = writtenBy(step)
			p.Warn("%s gets webhookConfiguration.timeoutSeconds: 10, and with that a webhook of its own. Its selector would switch other policies off: %s.",
				step.Object, running.Says(release.SharesSelectors))
		}
		after := *snapshot
		after.Policies = append(lists.Without(snapshot.Policies, func(other *policy.Policy) bool { return other.String() == written.String() }), written)
		if twins := state.CollidingPolicies(&after); slices.Contains(twins, written) {
			p.Fail(step.Object, fmt.Sprintf("beside %s it would freeze Kyverno's webhooks, so give it another name: %s",
				twins[0], running.Says(release.OwnWebhookNamesCollide)))
			continue
		}
		snapshot, kept = &after, append(kept, step)
	}
	p.Steps = kept
	return nil
}

const specPath = "/spec"

// writtenBy is the policy of a CEL kind that a step creates, or whose whole spec it replaces. For any other step it is nil.
func writtenBy(step plan.Step) *policy.Policy {
	document := step.Manifest
	switch {
	case !api.IsPolicy(step.Object) || step.Object.Group() != api.CELGroup || step.Verb == plan.Delete:
		return nil
	case step.Verb == plan.Patch && lists.First(step.Changes).Path != specPath:
		return nil
	case step.Verb == plan.Patch:
		document = plan.Value(map[string]json.RawMessage{"spec": step.Changes[0].After})
	}
	written, err := policy.Decode(step.Object, document)
	if err != nil {
		return nil
	}
	written.Ref = step.Object
	return written
}

func withOwnWebhook(step plan.Step) (_ plan.Step, err error) {
	if step.Verb == plan.Create {
		step.Manifest, err = jsonpatch.MergePatch(step.Manifest, []byte(state.OwnWebhookPatch))
		return step, err
	}
	step.Changes = slices.Clone(step.Changes)
	step.Changes[0].After, err = jsonpatch.MergePatch(step.Changes[0].After, plan.Lookup([]byte(state.OwnWebhookPatch), specPath))
	return step, err
}
