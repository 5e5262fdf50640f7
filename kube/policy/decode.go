package policy

import (
	"bytes"
	"cmp"
	"encoding/json"
	"slices"
	"strings"

	"k8s.io/apimachinery/pkg/api/meta"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	"github.com/kytop/kytop/kube/internal/match"
	"github.com/kytop/kytop/kube/internal/notation"
	"github.com/kytop/kytop/kube/internal/uses"
	"github.com/kytop/kytop/kube/plan"
)

type override struct {
	Action            string                `json:"action"`
	Namespaces        []string              `json:"namespaces,omitzero"`
	NamespaceSelector *metav1.LabelSelector `json:"namespaceSelector,omitempty"`
}

type imageEntry struct {
	FailureAction                        string
	MutateDigest, VerifyDigest, Required *bool
	match.Images
	// Image is the deprecated form of one image reference.
	Image string
}

type wireRule struct {
	Name           string
	Match, Exclude match.Block
	Validate       map[string]json.RawMessage
	VerifyImages   []imageEntry
	Generate       map[string]json.RawMessage
	Mutate         struct{ Targets []wireGenerated }

	Context          []match.ContextEntry
	Preconditions    match.Comparisons
	CELPreconditions []match.Expression
	ImageExtractors  json.RawMessage
}

type wirePolicy struct {
	Metadata metav1.ObjectMeta
	Spec     struct {
		FailurePolicy        string
		WebhookConfiguration struct {
			FailurePolicy   string
			MatchConditions []match.Expression
		}

		ValidationFailureAction          string
		ValidationFailureActionOverrides []override
		Admission, Background            *bool
		Rules                            []wireRule
		ApplyRules                       string

		ValidationActions []string
		MatchConstraints  match.Constraints
		MatchConditions   []match.Expression
		Autogen           struct {
			PodControllers struct{ Controllers []string }
		}
		Evaluation struct {
			Mode                  string
			Admission, Background struct{ Enabled *bool }
		}
	}
	Status struct {
		Conditions                []metav1.Condition
		ValidatingAdmissionPolicy struct{ Generated bool }

		Generated       bool
		ConditionStatus struct {
			Ready      *bool
			Conditions []metav1.Condition
		}
	}
}

func onByDefault(flag *bool) bool { return flag == nil || *flag }

// Decode reduces a policy of any admission kind.
func Decode(kind plan.Ref, raw []byte) (*Policy, error) {
	var wire wirePolicy
	if err := json.Unmarshal(raw, &wire); err != nil {
		return nil, err
	}
	annotations := wire.Metadata.Annotations
	p := &Policy{
		Meta:          plan.MetaOf(kind, &wire.Metadata),
		Title:         annotations["policies.kyverno.io/title"],
		Description:   annotations["policies.kyverno.io/description"],
		Severity:      annotations["policies.kyverno.io/severity"],
		Category:      annotations["policies.kyverno.io/category"],
		FailurePolicy: cmp.Or(wire.Spec.WebhookConfiguration.FailurePolicy, wire.Spec.FailurePolicy, "Fail"),
		Native:        wire.Status.Generated || wire.Status.ValidatingAdmissionPolicy.Generated,
		document:      plan.Value(map[string]json.RawMessage{"spec": plan.Lookup(raw, "/spec")}),
	}
	_, p.Unreported = wire.Metadata.Labels["reports.kyverno.io/disabled"]
	p.Writes, p.Origin = writesOf(&wire.Metadata), originOf(annotations)
	p.Converted = annotations[notation.ConverterAnnotation] != ""
	if p.Legacy() {
		return p, p.readLegacy(&wire)
	}
	p.readCEL(&wire)
	return p, nil
}

func (p *Policy) readLegacy(wire *wirePolicy) error {
	spec := wire.Spec
	p.Admission, p.Background = onByDefault(spec.Admission), onByDefault(spec.Background)
	p.action, p.overrides = spec.ValidationFailureAction, spec.ValidationFailureActionOverrides
	p.Conditional = len(spec.WebhookConfiguration.MatchConditions) > 0
	p.skipsCache = p.Conditional
	if ready := meta.FindStatusCondition(wire.Status.Conditions, "Ready"); ready != nil {
		p.setReady(ready.Status == metav1.ConditionTrue, []metav1.Condition{*ready})
	}
	controllers := legacyControllers(wire, p.document)
	var written []json.RawMessage
	_ = json.Unmarshal(plan.Lookup(p.document, "/spec/rules"), &written)
	for i, from := range spec.Rules {
		rule, err := readRule(from)
		if err != nil {
			return err
		}
		if i < len(written) {
			rule.Uses = uses.OfRule(written[i], p.Namespace, spec.WebhookConfiguration.MatchConditions)
		}
		if isGenerated(from) {
			rule.Scope.Controllers = controllers
		}
		rule.Scope.Conditions = spec.WebhookConfiguration.MatchConditions
		rule.Scope.Check.UnlessEarlier = spec.ApplyRules == "One"
		rule.sparse = rule.sparse || rule.Scope.Check.UnlessEarlier || p.Conditional
		p.Rules = append(p.Rules, rule)
		for _, image := range rule.images {
			p.skipsCache = p.skipsCache || onByDefault(image.VerifyDigest) || onByDefault(image.Required)
		}
		for _, term := range slices.Concat(from.Match.Terms(), from.Exclude.Terms()) {
			p.loadsLabels = p.loadsLabels || term.Resources.NamespaceSelector != nil
		}
		for _, entry := range rule.overrides {
			p.overridesByLabel = p.overridesByLabel || entry.NamespaceSelector != nil
		}
	}
	return nil
}

func readRule(from wireRule) (Rule, error) {
	rule := Rule{
		Name:    from.Name,
		Job:     Mutates,
		Targets: from.Match.Targets(),
		Scope: match.Scope{
			Match: from.Match, Exclude: from.Exclude,
			Context: from.Context, Comparisons: from.Preconditions,
		},
		Patches:         mutatedBy(from.Mutate.Targets),
		mutatesExisting: len(from.Mutate.Targets) > 0,
	}
	var validate struct {
		FailureAction           string
		FailureActionOverrides  []override
		AllowExistingViolations *bool
		CEL, Manifests, Foreach json.RawMessage

		Pattern, AnyPattern, PodSecurity, Deny json.RawMessage
	}
	err := json.Unmarshal(plan.Value(from.Validate), &validate)
	switch {
	case len(from.VerifyImages) > 0:
		rule.Job = Verifies
		rule.images = from.VerifyImages
		rule.sparse = true
		if from.ImageExtractors == nil {
			rule.Scope.Check.Images = imagesOf(from.VerifyImages)
		}
	case len(from.Validate) > 0:
		rule.Job = Validates
		rule.action = validate.FailureAction
		rule.overrides = validate.FailureActionOverrides
		rule.sparse = validate.Foreach != nil
		patterns := slices.Concat(validate.Pattern, validate.AnyPattern)
		rule.Scope.Check = match.Check{
			InCEL:         validate.CEL != nil,
			PodSecurity:   validate.PodSecurity != nil,
			IgnoresDelete: len(patterns) > 0 || validate.PodSecurity != nil,
			// An anchor can make a pattern skip, and a variable can make any check end in an error.
			Decisive: (len(patterns) > 0 || validate.Deny != nil) && !bytes.ContainsAny(patterns, "(") &&
				!bytes.Contains(slices.Concat(patterns, validate.Deny), []byte("{{")),
		}
		if validate.CEL != nil {
			rule.Scope.CELPreconditions = from.CELPreconditions
		}
		rule.allowsExisting = onByDefault(validate.AllowExistingViolations) && validate.CEL == nil && validate.Manifests == nil
	case len(from.Generate) > 0:
		rule.Job, rule.Generates = Generates, generatedBy(from.Generate)
	}
	return rule, err
}

func imagesOf(entries []imageEntry) []match.Images {
	var all []match.Images
	for _, entry := range entries {
		entry.ImageReferences = append(entry.ImageReferences, strings.Fields(entry.Image)...)
		all = append(all, entry.Images)
	}
	return all
}

func (p *Policy) readCEL(wire *wirePolicy) {
	spec, status := wire.Spec, wire.Status.ConditionStatus
	jobs := map[string]Job{
		"ValidatingPolicy":      Validates,
		"ImageValidatingPolicy": Verifies,
		"MutatingPolicy":        Mutates,
		"GeneratingPolicy":      Generates,
	}
	p.Conditional = len(spec.MatchConditions) > 0
	p.Rules = []Rule{{
		Job:     jobs[p.Family()],
		Targets: spec.MatchConstraints.Targets(),
		Scope:   match.Scope{Constraints: &spec.MatchConstraints, Conditions: spec.MatchConditions},
		Uses:    uses.OfCELPolicy(plan.Lookup(p.document, "/spec"), p.Namespace),
		sparse:  p.Conditional || jobs[p.Family()] == Verifies,
	}}
	if p.Rules[0].Job != Generates {
		p.Rules[0].Scope.Controllers = celControllers(wire)
	}
	p.actions, p.selector = spec.ValidationActions, spec.MatchConstraints.NamespaceSelector
	// The other evaluation modes judge payloads that are not Kubernetes objects.
	inCluster := cmp.Or(spec.Evaluation.Mode, "Kubernetes") == "Kubernetes"
	p.Admission = inCluster && onByDefault(spec.Evaluation.Admission.Enabled)
	p.Background = inCluster && onByDefault(spec.Evaluation.Background.Enabled)
	if status.Ready != nil {
		p.setReady(*status.Ready, status.Conditions)
	}
}

func (p *Policy) setReady(ready bool, conditions []metav1.Condition) {
	p.Ready = "True"
	if ready {
		return
	}
	p.Ready = "False"
	for _, condition := range conditions {
		if condition.Status != metav1.ConditionTrue {
			p.NotReady = cmp.Or(p.NotReady, condition.Message, condition.Reason)
		}
	}
}
