package convert

import (
	"encoding/json"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	"github.com/kytop/kytop/kube/internal/match"
	"github.com/kytop/kytop/kube/plan"
	"github.com/kytop/kytop/kube/policy"
)

// oldPolicy is a ClusterPolicy or a Policy, with the parts that a policy.Policy leaves out.
type oldPolicy struct {
	*policy.Policy
	writtenRules []json.RawMessage
	Metadata     metav1.ObjectMeta
	Spec         struct {
		oldGenerateSettings
		Rules                            []oldRule
		ValidationFailureAction          string
		ValidationFailureActionOverrides []oldOverride
		EmitWarning                      bool
		ApplyRules                       string
		WebhookTimeoutSeconds            *int32
		WebhookConfiguration             struct {
			TimeoutSeconds  *int32
			MatchConditions []match.Expression
		}
	}
}

func decodePolicy(ref plan.Ref, manifest json.RawMessage) (*oldPolicy, error) {
	var old oldPolicy
	if err := json.Unmarshal(manifest, &struct{ Metadata, Spec any }{&old.Metadata, &old.Spec}); err != nil {
		return nil, err
	}
	var written struct {
		Spec struct{ Rules []json.RawMessage }
	}
	if err := json.Unmarshal(manifest, &written); err != nil {
		return nil, err
	}
	old.writtenRules = written.Spec.Rules
	var err error
	old.Policy, err = policy.Decode(ref, manifest)
	return &old, err
}

type oldOverride struct {
	Action            string
	Namespaces        []string
	NamespaceSelector *metav1.LabelSelector
}

type oldRule struct {
	Name             string
	Match, Exclude   match.Block
	Context          []match.ContextEntry
	Preconditions    match.Comparisons
	CELPreconditions []match.Expression
	VerifyImages     []oldImages
	Validate         struct {
		oldCheck
		Message                string
		FailureAction          string
		FailureActionOverrides []oldOverride
		CEL                    *oldCEL

		PodSecurity, Manifests json.RawMessage
	}
}

type oldImages struct{ VerifyDigest, Required *bool }

// oldCheck is what a rule and each entry of a foreach have in common.
type oldCheck struct {
	Pattern, AnyPattern json.RawMessage
	Deny                *oldDeny
	Foreach             []oldForeach
}

type oldForeach struct {
	oldCheck
	List          string
	ElementScope  *bool
	Context       []match.ContextEntry
	Preconditions match.Comparisons
}

type oldDeny struct {
	Conditions match.Comparisons
	// Messages are those of the conditions.
	Messages []string
}

func (d *oldDeny) UnmarshalJSON(raw []byte) error {
	conditions := plan.Lookup(raw, "/conditions")
	if conditions == nil {
		return nil
	}
	for _, list := range []json.RawMessage{conditions, plan.Lookup(conditions, "/any"), plan.Lookup(conditions, "/all")} {
		var each []struct{ Message string }
		if json.Unmarshal(list, &each) != nil {
			continue
		}
		for _, condition := range each {
			d.Messages = append(d.Messages, condition.Message)
		}
	}
	return json.Unmarshal(conditions, &d.Conditions)
}

type oldCEL struct {
	Generate         bool
	Expressions      []validation
	Variables        []match.Expression
	AuditAnnotations []json.RawMessage
	ParamKind        json.RawMessage
}

// hasAutogenAlone reports whether a rule would have autogen if the policy had no other.
func (old *oldPolicy) hasAutogenAlone(index int) bool {
	type spec struct {
		Rules []json.RawMessage `json:"rules"`
	}
	alone := manifest[spec]{Metadata: metadata{Annotations: old.Metadata.Annotations}, Spec: spec{Rules: old.writtenRules[index : index+1]}}
	decoded, err := policy.Decode(old.Ref, plan.Value(alone))
	return err == nil && hasControllers(decoded.Rules[0])
}
