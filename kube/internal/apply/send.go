package apply

import (
	"context"
	"encoding/json"
	"errors"
	"net/http"
	"net/url"
	"strings"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/types"

	"github.com/kytop/kytop/kube/internal/api"
	"github.com/kytop/kytop/kube/internal/feed"
	"github.com/kytop/kytop/kube/internal/harmless"
	"github.com/kytop/kytop/kube/internal/lists"
	"github.com/kytop/kytop/kube/internal/state"
	"github.com/kytop/kytop/kube/internal/stored"
	"github.com/kytop/kytop/kube/plan"
	"github.com/kytop/kytop/kube/words"
)

// send makes one step's request and reads the result back. Prepared means that this plan has just patched the same object.
func (a *Applier) send(ctx context.Context, step plan.Step, prepared bool) plan.Outcome {
	if outcome, late := a.tooLate(step); late {
		return outcome
	}
	sent := step
	if prepared {
		sent = afterPreparation(step)
	}
	reply, err := a.Env.Client.Do(ctx, requestFor(a.pinned(ctx, sent)))
	return a.read(ctx, step, reply, err, false)
}

// afterPreparation moves a step's preconditions past the patch that prepared it.
func afterPreparation(step plan.Step) plan.Step {
	step.Generation++
	step.Changes = lists.Map(step.Changes, func(change plan.Change) plan.Change {
		change.Before = nil
		return change
	})
	if step.Verb == plan.Patch {
		step.ResourceVersion = ""
	}
	return step
}

// pinned lets a delete that names a generation outlast writes of the status. The server can test only the resourceVersion.
func (a *Applier) pinned(ctx context.Context, step plan.Step) plan.Step {
	if step.Verb != plan.Delete || step.Generation == 0 {
		return step
	}
	raw, err := a.Env.Client.Get(ctx, step.Object, api.MetadataOnly)
	if err != nil {
		return step
	}
	unpinned := step
	unpinned.ResourceVersion = ""
	if current, err := api.DecodeMeta(step.Object, raw); err == nil && stored.StillHolds(unpinned, raw) {
		step.ResourceVersion = current.ResourceVersion
	}
	return step
}

// rehearse is send as a dry run. If that is withheld it says why, and the step passes unless the user may not make it.
func (a *Applier) rehearse(ctx context.Context, sender harmless.Sender, step plan.Step) (outcome plan.Outcome, unchecked string) {
	if step.Met {
		return plan.Outcome{Step: step, Status: plan.Done}, ""
	}
	if outcome, late := a.tooLate(step); late {
		return outcome, ""
	}
	reply, err := sender.Send(ctx, harmless.Request{Request: requestFor(a.pinned(ctx, step)), Object: step.Object})
	withheld, is := errors.AsType[harmless.Withheld](err)
	if !is {
		return a.read(ctx, step, reply.Reply, err, true), ""
	}
	access := api.Access{Verb: string(step.Verb), Group: step.Object.Group(), Resource: step.Object.Resource, Namespace: step.Object.Home()}
	if step.Verb != plan.Create {
		access.Name = step.Object.Name
	}
	if allowed, err := a.Env.Client.Allowed(ctx, access); err == nil && !allowed {
		return plan.Outcome{Step: step, Status: plan.Failed, Detail: feed.Refusal(string(step.Verb), step.Object)}, ""
	}
	return plan.Outcome{Step: step, Status: plan.Done}, withheld.Reason
}

func (a *Applier) tooLate(step plan.Step) (plan.Outcome, bool) {
	detail := "not sent: the new deadline, " + words.Stamp(step.ValidUntil) + ", has passed and would delete it at once"
	late := !step.ValidUntil.IsZero() && !a.Env.Client.Clock.Now().Before(step.ValidUntil)
	return plan.Outcome{Step: step, Status: plan.Failed, Detail: detail}, late
}

func (a *Applier) read(ctx context.Context, step plan.Step, reply api.Reply, err error, dryRun bool) plan.Outcome {
	outcome := plan.Outcome{Step: step, Status: plan.Done, Warnings: state.DiscretionOf(a.Snapshot()).Warnings(step.Object, reply.Warnings)}
	if err != nil {
		outcome.Status, outcome.Detail = a.explain(ctx, step, err, dryRun)
		outcome.Detail = a.withoutSecrets(step.Object, err, outcome.Detail)
		return outcome
	}
	var answer metav1.PartialObjectMetadata
	_ = json.Unmarshal(reply.Body, &answer)
	switch step.Verb {
	case plan.Delete:
		if answer.DeletionTimestamp != nil && (len(answer.Finalizers) > 0 || step.Object.IsNamespace()) {
			outcome.Detail = words.Join(", waiting for ", "terminating", strings.Join(answer.Finalizers, ", "))
		}
	case plan.Create:
		outcome.Step.Object.UID, outcome.Step.Generation = string(answer.UID), answer.Generation
		outcome.Step.ResourceVersion = answer.ResourceVersion
	case plan.Patch:
		outcome.Step.ResourceVersion = answer.ResourceVersion
		stored.ReadBack(&outcome, reply.Body)
	}
	return outcome
}

func requestFor(step plan.Step) api.Request {
	request := api.Request{Path: step.Object.Path(), Query: url.Values{"fieldManager": {"kytop"}}, Accept: stored.Accept(step)}
	options := metav1.DeleteOptions{TypeMeta: metav1.TypeMeta{APIVersion: "v1", Kind: "DeleteOptions"}}
	switch step.Verb {
	case plan.Create:
		collection := step.Object
		collection.Name = ""
		request.Method = http.MethodPost
		request.Path = collection.Path()
		request.Body = step.Manifest
		// Otherwise an older CRD would drop the fields it does not know, and report success.
		request.Query.Set("fieldValidation", metav1.FieldValidationStrict)
	case plan.Patch:
		request.Method = http.MethodPatch
		request.ContentType = string(types.JSONPatchType)
		request.Body = step.JSONPatch()
		if step.Touch {
			request.ContentType, request.Body = string(types.MergePatchType), step.MergePatch()
		}
		// The manager "kytop" stands for a change of mode, after which a policy's results still hold.
		if step.Changes[0].Path == "/spec" {
			request.Query.Set("fieldManager", "kytop-restore")
			request.Query.Set("fieldValidation", metav1.FieldValidationStrict)
		}
	case plan.Delete:
		options.Preconditions = &metav1.Preconditions{UID: new(types.UID(step.Object.UID))}
		if step.ResourceVersion != "" {
			options.Preconditions.ResourceVersion = &step.ResourceVersion
		}
		if step.Propagation != "" {
			options.PropagationPolicy = new(metav1.DeletionPropagation(step.Propagation))
		}
		request.Method, request.Body = http.MethodDelete, plan.Value(options)
		request.Query.Del("fieldManager")
	}
	return request
}
