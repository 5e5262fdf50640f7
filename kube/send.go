package kube

import (
	"context"
	"encoding/json"
	"fmt"
	"net/http"
	"net/url"
	"slices"
	"strings"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/types"

	"github.com/kytop/kytop/kube/internal/api"
	"github.com/kytop/kytop/kube/plan"
	"github.com/kytop/kytop/kube/words"
)

// send makes one step's request and reads the result back.
func (s *Session) send(ctx context.Context, step plan.Step, dryRun bool) plan.Outcome {
	outcome := plan.Outcome{Step: step, Status: plan.Done}
	if !step.ValidUntil.IsZero() && !s.Now().Before(step.ValidUntil) {
		outcome.Status, outcome.Detail = plan.Failed, "not sent: the new deadline, "+words.Stamp(step.ValidUntil)+", has passed and would delete it at once"
		return outcome
	}
	reply, err := s.client.Do(ctx, requestFor(step, dryRun))
	outcome.Warnings = reply.Warnings
	if err != nil {
		outcome.Status, outcome.Detail = s.explain(ctx, step, err, dryRun)
		return outcome
	}
	var stored metav1.PartialObjectMetadata
	_ = json.Unmarshal(reply.Body, &stored)
	switch step.Verb {
	case plan.Delete:
		if stored.DeletionTimestamp != nil && (len(stored.Finalizers) > 0 || step.Object.IsNamespace()) {
			outcome.Detail = strings.TrimSuffix("terminating, waiting for "+strings.Join(stored.Finalizers, ", "), ", waiting for ")
		}
	case plan.Create:
		outcome.Step.Object.UID, outcome.Step.Generation = string(stored.UID), stored.Generation
		outcome.Step.ResourceVersion = stored.ResourceVersion
	case plan.Patch:
		outcome.Step.ResourceVersion = stored.ResourceVersion
		readBack(&outcome, reply.Body)
	}
	return outcome
}

func requestFor(step plan.Step, dryRun bool) api.Request {
	request := api.Request{Path: step.Object.Path(), Query: url.Values{"fieldManager": {"kytop"}}, Accept: acceptFor(step)}
	options := metav1.DeleteOptions{TypeMeta: metav1.TypeMeta{APIVersion: "v1", Kind: "DeleteOptions"}}
	if dryRun {
		request.Query.Set("dryRun", metav1.DryRunAll)
		options.DryRun = []string{metav1.DryRunAll}
	}
	switch step.Verb {
	case plan.Create:
		collection := step.Object
		collection.Name = ""
		request.Method, request.Path, request.Body = http.MethodPost, collection.Path(), step.Manifest
		// Otherwise an older CRD would drop the fields it does not know, and report success.
		request.Query.Set("fieldValidation", metav1.FieldValidationStrict)
	case plan.Patch:
		request.Method, request.ContentType, request.Body = http.MethodPatch, string(types.JSONPatchType), step.JSONPatch()
		if step.Touch {
			request.ContentType, request.Body = string(types.MergePatchType), step.MergePatch()
		}
		// The manager "kytop" stands for a change of mode, after which a policy's results still hold.
		if step.Changes[0].Path == "/spec" {
			request.Query.Set("fieldManager", "kytop-restore")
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

// acceptFor asks for no more than reading back needs: the object may be a Secret.
func acceptFor(step plan.Step) string {
	if step.Verb == plan.Delete || slices.ContainsFunc(step.Changes, func(c plan.Change) bool { return !strings.HasPrefix(c.Path, "/metadata/") }) {
		return ""
	}
	return api.MetadataOnly
}

// readBack notices fields that the server pruned or a mutating policy rewrote, and records what was stored.
func readBack(outcome *plan.Outcome, stored json.RawMessage) {
	outcome.Step.Changes = slices.Clone(outcome.Step.Changes)
	for i, change := range outcome.Step.Changes {
		actual := plan.Lookup(stored, change.Path)
		outcome.Step.Changes[i].After = actual
		if plan.Holds(actual, change.After) || change.Default != nil && plan.Same(actual, change.Default) {
			continue
		}
		outcome.Status = plan.Altered
		outcome.Detail = fmt.Sprintf("the server stores %s as %s: a mutating policy or webhook rewrites it", change.Field(), actual)
		if actual == nil {
			outcome.Detail = fmt.Sprintf("the server drops %s: its CRD is too old to have that field, or a mutating policy removes it", change.Field())
		}
	}
}
