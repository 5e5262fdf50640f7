package convert

import (
	"encoding/json"
	"maps"
	"slices"
	"strings"

	jsonpatch "github.com/evanphx/json-patch/v5"

	"github.com/kytop/kytop/kube/internal/lists"
	"github.com/kytop/kytop/kube/internal/match"
	"github.com/kytop/kytop/kube/internal/notation"
	"github.com/kytop/kytop/kube/plan"
	"github.com/kytop/kytop/kube/ttl"
)

// Mode is the two fields in which a shadow that reports differs from the policy that it will become. A kind may lack either.
type Mode struct {
	ValidationActions []string `json:"validationActions"`
	FailurePolicy     string   `json:"failurePolicy"`
}

// ModeOf reads them from a converted policy.
func ModeOf(converted Object) (mode Mode) {
	// This package wrote the manifest.
	_ = json.Unmarshal(plan.Lookup(converted.Manifest, "/spec"), &mode)
	return mode
}

// shadowSpecs are the merge patches that make a policy of each kind harmless.
var shadowSpecs = map[string]string{
	"ValidatingPolicy":      `{"validationActions":["Audit"],"failurePolicy":"Ignore"}`,
	"ImageValidatingPolicy": `{"validationActions":["Audit"],"failurePolicy":"Ignore"}`,
	"MutatingPolicy":        `{"failurePolicy":"Ignore","targetMatchConstraints":null,"evaluation":{"mutateExisting":null}}`,
	"GeneratingPolicy":      `{"evaluation":{"admission":{"enabled":false},"generateExisting":null,"synchronize":null}}`,
}

// unpinned is for an image policy, which pins digests even in Audit. Without that, it would fail every tag for lacking one.
const unpinned = `{"validationConfigurations":{"mutateDigest":false,"verifyDigest":false}}`

// AsShadow is a converted policy that can block and change nothing. An exception stays as it is.
func AsShadow(converted Object) Object {
	family := strings.TrimPrefix(converted.Kind, "Namespaced")
	if shadowSpecs[family] == "" {
		return converted
	}
	if family == "ImageValidatingPolicy" && pinsDigests.in(converted.Manifest) {
		converted.Manifest = withSpec(converted.Manifest, json.RawMessage(unpinned))
	}
	converted.Manifest = withSpec(converted.Manifest, json.RawMessage(shadowSpecs[family]))
	if !strings.HasSuffix(family, "ValidatingPolicy") {
		never := match.Expression{Name: notation.ShadowCondition, Expression: "false"}
		converted.Manifest = withConditions(converted.Manifest, slices.Insert(conditionsOf(converted.Manifest), 0, never))
	}
	return converted
}

// Awake is an installed MutatingPolicy without the condition that makes it a shadow.
func Awake(installed json.RawMessage) json.RawMessage {
	return withConditions(installed, lists.Without(conditionsOf(installed), func(each match.Expression) bool {
		return each.Name == notation.ShadowCondition
	}))
}

func conditionsOf(manifest json.RawMessage) (conditions []match.Expression) {
	// A policy may have none.
	_ = json.Unmarshal(plan.Lookup(manifest, "/spec/matchConditions"), &conditions)
	return conditions
}

func withConditions(manifest json.RawMessage, conditions []match.Expression) json.RawMessage {
	return withSpec(manifest, plan.Value(map[string][]match.Expression{"matchConditions": conditions}))
}

func withSpec(manifest, patch json.RawMessage) json.RawMessage {
	// Both are objects, which always merge.
	merged, _ := jsonpatch.MergePatch(manifest, plan.Value(map[string]json.RawMessage{"spec": patch}))
	return merged
}

// UpToDate reports whether an object in the cluster is a converted one, or its shadow.
func UpToDate(converted Object, installed json.RawMessage) bool {
	return SameChecks(converted, installed) || SameChecks(AsShadow(converted), installed)
}

// SameChecks reports whether an object in the cluster selects and acts as a converted one does, whatever its Mode.
func SameChecks(converted Object, installed json.RawMessage) bool {
	same := func(field string) bool {
		wanted, found := plan.Lookup(converted.Manifest, "/spec/"+field), plan.Lookup(installed, "/spec/"+field)
		return wanted == nil && found == nil || wanted != nil && plan.Holds(found, wanted)
	}
	sameSwitch := func(each specSwitch) bool { return each.in(converted.Manifest) == each.in(installed) }
	return lists.All(checkFields, same) && keepsOwnWebhook(converted, installed) && lists.All(switches, sameSwitch)
}

// checkFields are the parts of a spec, of any of the new kinds, to which the server adds nothing when they are absent.
var checkFields = []string{
	"matchConstraints/resourceRules", "matchConstraints/excludeResourceRules",
	"matchConstraints/namespaceSelector/matchLabels", "matchConstraints/namespaceSelector/matchExpressions",
	"matchConstraints/objectSelector/matchLabels", "matchConstraints/objectSelector/matchExpressions",
	"matchConditions", "variables", "validations", "auditAnnotations", "autogen/podControllers",
	"mutations", "targetMatchConstraints", "targetMatchConditions", "generate",
	"matchImageReferences", "attestors", "attestations", "credentials",
	"policyRefs", "images", "allowedValues", "expiresAt",
	"schedule", "conditions", "deletionPropagationPolicy",
}

// specSwitch is a switch of a spec, which the server may or may not fill in.
type specSwitch struct {
	path        string
	onByDefault bool
}

var pinsDigests = specSwitch{path: "validationConfigurations/mutateDigest", onByDefault: true}

var switches = []specSwitch{
	{path: "evaluation/admission/enabled", onByDefault: true},
	{path: "evaluation/background/enabled", onByDefault: true},
	{path: "evaluation/skipBackgroundRequests", onByDefault: true},
	{path: "evaluation/mutateExisting/enabled"},
	{path: "evaluation/generateExisting/enabled"},
	{path: "evaluation/synchronize/enabled"},
	{path: "evaluation/orphanDownstreamOnPolicyDelete/enabled"},
	pinsDigests,
	{path: "validationConfigurations/verifyDigest", onByDefault: true},
	{path: "validationConfigurations/required", onByDefault: true},
}

func (s specSwitch) in(manifest json.RawMessage) bool {
	written := plan.Lookup(manifest, "/spec/"+s.path)
	return written == nil && s.onByDefault || plan.Same(written, plan.Value(true))
}

// keepsOwnWebhook fails for an earlier conversion that lacks the timeout which keeps it off the shared webhook.
func keepsOwnWebhook(converted Object, installed json.RawMessage) bool {
	const timeout = "/spec/webhookConfiguration/timeoutSeconds"
	return plan.Lookup(converted.Manifest, timeout) == nil || plan.Lookup(installed, timeout) != nil
}

// CarriedOver lists the changes to labels and annotations that bring an installed object's up to a converted one's.
// Others' entries stay, but a TTL goes once the original has none.
func CarriedOver(converted Object, installed json.RawMessage) (changes []plan.Field) {
	for _, path := range []string{"/metadata/labels", "/metadata/annotations"} {
		var wanted map[string]json.RawMessage
		// This package wrote the manifest.
		_ = json.Unmarshal(plan.Lookup(converted.Manifest, path), &wanted)
		for _, key := range slices.Sorted(maps.Keys(wanted)) {
			changes = append(changes, plan.Field{Path: path + "/" + notation.PointerStep(key), Value: wanted[key]})
		}
	}
	if plan.Lookup(converted.Manifest, ttl.LabelPath) == nil {
		changes = append(changes, plan.Field{Path: ttl.LabelPath})
	}
	return lists.Without(changes, func(change plan.Field) bool { return plan.Same(plan.Lookup(installed, change.Path), change.Value) })
}
