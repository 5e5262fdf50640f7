package convert

import (
	"encoding/json"
	"maps"
	"slices"
	"strings"

	jsonpatch "github.com/evanphx/json-patch/v5"

	"github.com/kytop/kytop/kube/internal/lists"
	"github.com/kytop/kytop/kube/plan"
	"github.com/kytop/kytop/kube/ttl"
)

// Mode is the two fields in which a shadow differs from the policy that it will become.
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

// AsShadow is a converted policy that can block nothing. An exception stays as it is.
func AsShadow(converted Object) Object {
	if strings.HasSuffix(converted.Kind, "ValidatingPolicy") {
		mode := Mode{ValidationActions: []string{"Audit"}, FailurePolicy: "Ignore"}
		converted.Manifest, _ = jsonpatch.MergePatch(converted.Manifest, plan.Value(map[string]Mode{"spec": mode}))
	}
	return converted
}

// SameChecks reports whether an object in the cluster selects, validates or deletes as a converted one does, whatever its mode.
func SameChecks(converted Object, installed json.RawMessage) bool {
	same := func(field string) bool {
		wanted, found := plan.Lookup(converted.Manifest, "/spec/"+field), plan.Lookup(installed, "/spec/"+field)
		return wanted == nil && found == nil || wanted != nil && plan.Holds(found, wanted)
	}
	sameSwitch := func(evaluation string) bool {
		return switchedOff(converted.Manifest, evaluation) == switchedOff(installed, evaluation)
	}
	return lists.All(checkFields, same) && keepsOwnWebhook(converted, installed) && sameSwitch("admission") && sameSwitch("background")
}

// checkFields are the parts of a spec, of any of the new kinds, to which the server adds nothing when they are absent.
var checkFields = []string{
	"matchConstraints/resourceRules", "matchConstraints/excludeResourceRules",
	"matchConstraints/namespaceSelector/matchLabels", "matchConstraints/namespaceSelector/matchExpressions",
	"matchConstraints/objectSelector/matchLabels", "matchConstraints/objectSelector/matchExpressions",
	"matchConditions", "variables", "validations", "auditAnnotations", "autogen/podControllers",
	"policyRefs", "images", "allowedValues", "expiresAt",
	"schedule", "conditions", "deletionPropagationPolicy",
}

// keepsOwnWebhook fails for an earlier conversion that lacks the timeout which keeps it off the shared webhook.
func keepsOwnWebhook(converted Object, installed json.RawMessage) bool {
	const timeout = "/spec/webhookConfiguration/timeoutSeconds"
	return plan.Lookup(converted.Manifest, timeout) == nil || plan.Lookup(installed, timeout) != nil
}

func switchedOff(manifest json.RawMessage, evaluation string) bool {
	return plan.Same(plan.Lookup(manifest, "/spec/evaluation/"+evaluation+"/enabled"), plan.Value(false))
}

// CarriedOver lists the changes to labels and annotations that bring an installed object's up to a converted one's.
// Others' entries stay, but a TTL goes once the original has none.
func CarriedOver(converted Object, installed json.RawMessage) (changes []plan.Field) {
	for _, path := range []string{"/metadata/labels", "/metadata/annotations"} {
		var wanted map[string]json.RawMessage
		// This package wrote the manifest.
		_ = json.Unmarshal(plan.Lookup(converted.Manifest, path), &wanted)
		for _, key := range slices.Sorted(maps.Keys(wanted)) {
			changes = append(changes, plan.Field{Path: path + "/" + strings.ReplaceAll(key, "/", "~1"), Value: wanted[key]})
		}
	}
	if plan.Lookup(converted.Manifest, ttl.LabelPath) == nil {
		changes = append(changes, plan.Field{Path: ttl.LabelPath})
	}
	return lists.Without(changes, func(change plan.Field) bool { return plan.Same(plan.Lookup(installed, change.Path), change.Value) })
}
