package convert

import (
	"encoding/json"
	"strings"

	jsonpatch "github.com/evanphx/json-patch/v5"

	"github.com/kytop/kytop/kube/internal/lists"
	"github.com/kytop/kytop/kube/plan"
	"github.com/kytop/kytop/kube/policy"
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

func annotation(manifest json.RawMessage, key string) json.RawMessage {
	return plan.Lookup(manifest, "/metadata/annotations/"+strings.ReplaceAll(key, "/", "~1"))
}

// SameOrigin reports whether an object in the cluster was converted from the same rule or exception.
func SameOrigin(converted Object, installed json.RawMessage) bool {
	return lists.All([]string{policy.OriginAnnotation, policy.OriginRuleAnnotation}, func(key string) bool {
		return plan.Same(annotation(converted.Manifest, key), annotation(installed, key))
	})
}

// OriginOf finds the old exception that one of an item's objects was converted from.
func OriginOf(converted Object, item Item) plan.Ref {
	return lists.Find(item.Carried, func(old plan.Ref) bool {
		return old.Namespace == converted.Namespace &&
			plan.Same(annotation(converted.Manifest, policy.OriginAnnotation), plan.Value("PolicyException/"+old.Name))
	})
}

// SameChecks reports whether an object in the cluster selects and validates as a converted one does, whatever its mode.
func SameChecks(converted Object, installed json.RawMessage) bool {
	return lists.All([]string{
		"matchConstraints/resourceRules", "matchConstraints/excludeResourceRules", "matchConditions", "variables", "validations", "policyRefs",
		"matchConstraints/namespaceSelector/matchLabels", "matchConstraints/namespaceSelector/matchExpressions",
		"matchConstraints/objectSelector/matchLabels", "matchConstraints/objectSelector/matchExpressions",
	}, func(field string) bool {
		wanted, found := plan.Lookup(converted.Manifest, "/spec/"+field), plan.Lookup(installed, "/spec/"+field)
		return wanted == nil && found == nil || wanted != nil && plan.Holds(found, wanted)
	}) && keepsOwnWebhook(converted, installed) && switchedOff(converted.Manifest, "admission") == switchedOff(installed, "admission")
}

// keepsOwnWebhook fails for an earlier conversion that lacks the timeout which keeps it off the shared webhook.
func keepsOwnWebhook(converted Object, installed json.RawMessage) bool {
	const timeout = "/spec/webhookConfiguration/timeoutSeconds"
	return plan.Lookup(converted.Manifest, timeout) == nil || plan.Lookup(installed, timeout) != nil
}

func switchedOff(manifest json.RawMessage, evaluation string) bool {
	return plan.Same(plan.Lookup(manifest, "/spec/evaluation/"+evaluation+"/enabled"), plan.Value(false))
}
