// Package mutation works out what a MutatingPolicy makes of an object, as Kyverno does at admission. It does no I/O.
package mutation

import (
	"encoding/json"
	"errors"
	"slices"

	jsonpatch "gopkg.in/evanphx/json-patch.v4"

	"github.com/kytop/kytop/kube/internal/expr"
	"github.com/kytop/kytop/kube/internal/match"
	"github.com/kytop/kytop/kube/plan"
)

// Request is one that the policy's matchConstraints take. What is nil is not known, but for the old object, which a CREATE lacks.
type Request struct {
	// Ref has the request's kind, resource, namespace and name.
	plan.Ref
	Operation, Subresource             string
	Object, OldObject, NamespaceObject json.RawMessage
	User                               *expr.User
}

// UnknownError means that kytop cannot tell what the policy does.
type UnknownError struct{ Needs string }

func (e UnknownError) Error() string { return "it needs " + e.Needs }

// FailedError means that Kyverno's own evaluation ends in an error. Its cause never holds a value of the object.
type FailedError struct{ Cause string }

func (e FailedError) Error() string { return "it ends in an error: " + e.Cause }

// Apply gives the object after the policy's mutations, or as it is if a match condition is false.
// It looks at neither matchConstraints nor exceptions.
func Apply(policy json.RawMessage, request Request) (json.RawMessage, error) {
	return apply(policy, request, nil)
}

// apply leaves an applyConfiguration unknown, unless it is given a way to merge one.
func apply(policy json.RawMessage, request Request, merge func(object, configuration json.RawMessage) (json.RawMessage, error)) (json.RawMessage, error) {
	mutating, err := decode(policy)
	if err != nil {
		return nil, err
	}
	if !json.Valid(request.Object) {
		return nil, UnknownError{Needs: "the object itself"}
	}
	admission := expr.Admission{OldObject: documentOf(request.OldObject), Subresource: request.Subresource, Subject: expr.Subject{
		Ref: request.Ref, Operation: request.Operation, User: request.User,
		Object: documentOf(request.Object), NamespaceObject: documentOf(request.NamespaceObject),
	}}
	object := request.Object
	if merge == nil {
		mutating.Configurations = nil
	}
	result := expr.Mutate(mutating, admission, func(operations []expr.Operation) *expr.Document {
		if operations[0].Op == expr.Configure {
			object, err = merge(object, operations[0].Value)
		} else {
			object, err = patched(object, operations)
		}
		return documentOf(object)
	})
	switch result.Truth {
	case expr.Unknown:
		return nil, UnknownError{Needs: result.Cause}
	case expr.Fails:
		return nil, FailedError{Cause: result.Cause}
	}
	return object, err
}

func documentOf(raw json.RawMessage) *expr.Document {
	if raw == nil {
		return nil
	}
	return expr.NewDocument(raw)
}

func decode(policy json.RawMessage) (expr.Mutating, error) {
	var wire struct {
		Spec struct {
			MatchConditions, Variables []match.Expression
			Mutations                  []struct{ JSONPatch, ApplyConfiguration struct{ Expression string } }
			TargetMatchConstraints     struct {
				Expression    string
				ResourceRules []json.RawMessage
			}
		}
	}
	if err := json.Unmarshal(policy, &wire); err != nil {
		return expr.Mutating{}, err
	}
	// Such a policy changes other objects, and later.
	if targets := wire.Spec.TargetMatchConstraints; targets.Expression != "" || len(targets.ResourceRules) > 0 {
		return expr.Mutating{}, nil
	}
	mutating := expr.Mutating{Conditions: wire.Spec.MatchConditions, Variables: wire.Spec.Variables}
	for _, each := range wire.Spec.Mutations {
		mutating.Mutations = append(mutating.Mutations, each.JSONPatch.Expression)
		mutating.Configurations = append(mutating.Configurations, each.ApplyConfiguration.Expression)
	}
	return mutating, nil
}

const (
	// largestObject is the largest request that the API server takes.
	largestObject = 3 << 20
	// mostCopied bounds the bytes that one patch has to read again, since each copy may double the object.
	mostCopied = 16 * largestObject
	// mostOperations bounds the work of inserting into a list, which copies it each time.
	mostOperations = 10_000
)

var errTooLarge = UnknownError{Needs: "a larger patch than kytop's limit allows"}

// patched applies a patch with the library that Kyverno uses for it. One whose test fails changes nothing.
func patched(object json.RawMessage, operations []expr.Operation) (json.RawMessage, error) {
	if len(operations) > mostOperations {
		return nil, errTooLarge
	}
	result, read := object, 0
	for len(operations) > 0 {
		end := len(operations)
		if i := slices.IndexFunc(operations, func(each expr.Operation) bool { return each.Op == "copy" }); i >= 0 {
			end = i + 1
		}
		patch, err := jsonpatch.DecodePatch(plan.Value(operations[:end]))
		if err == nil {
			result, err = patch.Apply(result)
		}
		switch read += len(result); {
		case errors.Is(err, jsonpatch.ErrTestFailed):
			return object, nil
		case err != nil:
			return nil, FailedError{Cause: "its patch does not apply to the object"}
		case len(result) > largestObject, read > mostCopied:
			return nil, errTooLarge
		}
		operations = operations[end:]
	}
	return result, nil
}
