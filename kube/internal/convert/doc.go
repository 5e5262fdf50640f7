// Package convert rewrites Kyverno's old kinds as the CEL kinds. It does no I/O.
//
// A conversion is exact if every request gets the same answer and stores the same objects, whatever its operation, subresource and user,
// and whether or not the rule is about it. What cannot be shown to be exact is marked as differing, and what has no counterpart is left to a person.
//
// # One rule going through
//
//	match: {any: [{resources: {kinds: [Secret], namespaces: [shop]}}]}
//	validate:
//	  failureAction: Enforce
//	  pattern: {metadata: {labels: {owner: "?*"}}}
//
// findReach resolves the kinds to targets, and keeps the operations on which the rule can fail. A pattern passes over a DELETE:
//
//	resourceRules: [{apiGroups: [""], apiVersions: [v1], operations: [CREATE, UPDATE], resources: [secrets]}]
//
// modesOf finds where the rule enforces. That is everywhere, so there is one policy, with validationActions: [Deny].
// scopeFor turns the rest of the match into a match condition, as it cannot end in an error:
//
//	request.namespace == 'shop'
//
// valid walks the pattern beside a value, which says in CEL how to read a field and when it is there:
//
//	object.metadata.?labels.?owner.orValue('') != ''
//
// alreadyInvalid has a copy of the builder walk it again for the old object:
//
//	request.operation == 'UPDATE' && oldObject.metadata.?labels.?owner.orValue('') == ''
//
// That becomes a variable, and the validation is the check || variables.alreadyInvalid. Last, compile checks each expression.
// Any step may call differs or unsupported on the builder's remarks, and those give the Item its status.
//
// # What each part mirrors
//
// The names are those of Kyverno 1.19, under pkg.
//
//	reached.go, kinds.go      controllers/webhook mergeWebhook and buildRulesWithOperations, autogen/v1 ComputeRules
//	selection*.go             engine/utils MatchesResourceDescription, utils/match CheckKind
//	mode.go                   policycache checkValidationFailureActionOverrides, engine/api failureActionForRule
//	siblings.go, integers.go  engine validate and invokeRuleHandler, which run a policy's rules on one context
//	check.go                  engine/handlers/validation validator.validate and validateElements
//	existing.go               engine/handlers/validation validateOldObject and matchResource
//	pattern*.go               engine/validate MatchPattern, the handlers of engine/anchor, engine/pattern Validate
//	conditions.go             engine/variables EvaluateConditions
//	operator_*.go             the handlers of engine/variables/operator
//	template*.go              engine/variables substituteVariablesIfAny
//	context*.go               engine/context/loaders, engine/apicall, utils/api ExtractImagesFromResource
//	podsecurity*.go           pss EvaluatePod
//	mutate_merge*.go          engine/mutate/patch PreProcessPattern, and kyaml's merge2
//	mutate_patch.go           engine/mutate/patch ProcessPatchJSON6902
//	mutate_foreach.go         engine/handlers/mutation forEachMutator
//	generate*.go              background/generate generator, webhooks/resource/generation
//	verify*.go                engine/internal imageVerifier, image/verifiers/cpol
//	jmespath*.go              treeInterpreter.Execute in Kyverno's fork of go-jmespath, engine/jmespath GetFunctions
//	written_*.go              engine/handlers/validation validateCELHandler.Process, autogen/v1 updateFields
//	exception.go              engine/utils MatchesException
//	cleanup.go                controllers/cleanup controller.cleanup
//	constraints.go            controllers/webhook buildWebhookRules and cel/autogen CanAutoGen, which read the new policy
//	match_conditions.go       the same, and the API server's matchconditions.Matcher
package convert
