package fleet

import (
	"crypto/sha256"
	"encoding/json"
	"maps"
	"unique"

	"github.com/kytop/kytop/kube"
	"github.com/kytop/kytop/kube/internal/secret"
	"github.com/kytop/kytop/kube/plan"
	"github.com/kytop/kytop/kube/policy"
)

// installed is a policy in one cluster. Clusters that have the same text share it.
type installed struct {
	ref  plan.Ref
	mode policy.Mode
	// sum is of the content itself. In the text, secret values are masked.
	sum  [sha256.Size]byte
	text unique.Handle[string]
}

// defaults are the values that servers fill in, and that differ between Kyverno's versions without making a policy differ.
var defaults = map[string]string{
	"admission": "true", "background": "true", "emitWarning": "false", "skipBackgroundRequests": "true", "allowExistingViolations": "true",
	"failurePolicy": `"Fail"`, "matchPolicy": `"Equivalent"`, "scope": `"*"`, "namespaceSelector": "{}", "objectSelector": "{}",
}

var (
	modeFields = map[string]bool{"validationFailureAction": true, "failureAction": true, "validationActions": true}
	// authored are the fields in which any key is the policy's own text.
	authored = map[string]bool{"pattern": true, "anyPattern": true, "data": true, "patchStrategicMerge": true, "value": true, "match": true, "exclude": true}
)

func installedIn(s *kube.Snapshot) []installed {
	all := make([]installed, len(s.Policies))
	for i, p := range s.Policies {
		var spec any
		// It was decoded once already.
		_ = json.Unmarshal(p.Field("/spec"), &spec)
		// The mode is compared apart. Where rules differ in it, which has which is a part of the content.
		strip(spec, p.Mode() != policy.Mixed)
		all[i] = installed{ref: p.Ref, mode: p.Mode(), sum: sha256.Sum256(plan.Value(spec))}
		all[i].ref.UID = ""
		secret.Mask(spec, false)
		all[i].text = unique.Make(plan.YAML(plan.Value(spec)))
	}
	return all
}

func strip(node any, withoutMode bool) {
	switch node := node.(type) {
	case []any:
		for _, item := range node {
			strip(item, withoutMode)
		}
	case map[string]any:
		maps.DeleteFunc(node, func(key string, value any) bool {
			return withoutMode && modeFields[key] || defaults[key] != "" && defaults[key] == string(plan.Value(value))
		})
		for key, value := range node {
			if !authored[key] {
				strip(value, withoutMode)
			}
		}
	}
}
