package convert

import (
	"cmp"
	"encoding/json"
	"reflect"
	"regexp"
	"slices"

	c "github.com/kytop/kytop/kube/internal/celtree"
	"github.com/kytop/kytop/kube/internal/expr"
	"github.com/kytop/kytop/kube/internal/lists"
	"github.com/kytop/kytop/kube/internal/match"
	"github.com/kytop/kytop/kube/internal/release"
	"github.com/kytop/kytop/kube/plan"
	"github.com/kytop/kytop/kube/policy"
)

// imageConversion is a verifyImages rule on its way.
// Whatever would let an image through with less proof is an obstacle, never a difference.
type imageConversion struct {
	*ruleConversion
	imageRule
}

// verifying gives one policy, or two if the rule's mode depends on the namespace.
func (r *ruleConversion) verifying() []part {
	v := imageConversion{ruleConversion: r}
	if err := json.Unmarshal(r.written, &v.imageRule); err != nil {
		r.unsupported("a verifyImages rule that cannot be read: %v", err)
	}
	if v.mindEntries(); r.obstacle == "" {
		r.findReach(v.hasImages, func(target) bool { return true })
	}
	if r.obstacle != "" {
		return nil
	}
	withAction := r.rule
	withAction.Validate.FailureAction = v.action()
	enforced := r.enforcedByEngine(r.old, withAction)
	v.mindDifferences(enforced)
	return r.partsByMode("ImageValidatingPolicy", enforced, func(mode policy.Mode, place *c.Expr) json.RawMessage {
		return plan.Value(v.specFor(mode, place))
	})
}

// partsByMode has a policy for each mode that holds somewhere. The first has the mode that holds wherever no override does.
func (r *ruleConversion) partsByMode(kind string, enforced *c.Expr, spec func(policy.Mode, *c.Expr) json.RawMessage) (parts []part) {
	places := map[policy.Mode]*c.Expr{policy.Enforce: enforced, policy.Audit: c.Not(enforced)}
	modes := []policy.Mode{policy.Audit, policy.Enforce}
	if r.old.RuleMode(r.reduced) == policy.Enforce {
		slices.Reverse(modes)
	}
	for _, mode := range lists.Without(modes, func(mode policy.Mode) bool { return places[mode] == c.False }) {
		name := r.successorName()
		if len(parts) > 0 {
			name = r.successorName(string(mode))
		}
		parts = append(parts, part{kind: kind, name: name, spec: spec(mode, places[mode])})
	}
	return parts
}

func (v imageConversion) mindEntries() {
	const weaker = release.ImagePolicyIgnoresDigests
	v.needsKind(release.LacksImageValidatingPolicy, v.old.Ref)
	if v.obstacle == "" && v.release.May(weaker) {
		v.obstacle, v.tooOld = weaker.String(), v.release.Says(weaker)+", so a new policy would verify less there"
	}
	if v.cluster.OwnRegistry {
		v.unsupported("image rules beside Kyverno's own defaultRegistry, since the new kind looks on docker.io for an image without a registry")
	}
	for _, entry := range v.VerifyImages {
		switch {
		case len(entry.ImageReferences) == 0:
			v.unsupported("a verifyImages entry without imageReferences")
		case slices.ContainsFunc(slices.Concat(entry.ImageReferences, entry.SkipImageReferences), hasVariable):
			v.unsupported("a variable in the pattern of an image")
		case len(entry.Annotations) > 0:
			v.unsupported(unsignedAnnotations)
		case entry.Required && !v.some(imageEntry.verifies):
			v.unsupported("required without attestors, which the new kind takes as met by another policy's verification")
		case !entry.UseCache && entry.verifies():
			v.unsupported("useCache: false, since the new kind always trusts its cache")
		case entry.CosignOCI11:
			v.unsupported("cosignOCI11, whose signatures the new kind does not look for")
		case entry.Validate.Deny != nil:
			v.unsupported("the validate of a verifyImages entry")
		case !reflect.DeepEqual(entry.ImageRegistryCredentials, v.VerifyImages[0].ImageRegistryCredentials):
			v.unsupported("entries with different imageRegistryCredentials, of which a new policy has one set: give each a rule")
		case hasVariable(string(plan.Value(entry.ImageRegistryCredentials))):
			v.unsupported("a variable in imageRegistryCredentials")
		}
	}
	namesDelete := func(term match.Term) bool { return slices.Contains(term.Resources.Operations, match.Delete) }
	if slices.ContainsFunc(v.rule.Match.Terms(), namesDelete) {
		v.unsupported("a verifyImages rule that names the operation DELETE")
	}
}

// specFor is the new policy for one mode, which holds in some place.
func (v imageConversion) specFor(mode policy.Mode, place *c.Expr) verifyingSpec {
	spec := verifyingSpec{
		// Kyverno warns of an image that fails in Audit, whatever emitWarning says.
		ValidationActions:        actionsFor(mode, true),
		FailurePolicy:            v.old.FailurePolicy,
		Evaluation:               evaluation{Admission: offUnless(v.old.Admission), Background: offUnless(v.old.Background)},
		MatchConstraints:         constraints{NamespaceSelector: v.selector, ResourceRules: resourceRules(v.reached, ofRule)},
		MatchConditions:          v.matchConditions(mode, place),
		MatchImageReferences:     v.referenceMatches(),
		Images:                   v.extractors(),
		ValidationConfigurations: v.settings(),
		Credentials:              v.VerifyImages[0].ImageRegistryCredentials,
		Attestors:                []attestor{},
	}
	if slices.ContainsFunc(v.targets, target.isPod) {
		spec.Autogen = &autogen{}
		spec.Autogen.PodControllers.Controllers = []string{}
	}
	// Two such policies on one webhook share their images' data, and lock each other out of it.
	spec.WebhookConfiguration.TimeoutSeconds = cmp.Or(v.chooseWebhook(spec.MatchConditions).TimeoutSeconds, new(defaultTimeout))
	v.addChecks(&spec)
	v.compileSpec(spec)
	return spec
}

var readsImage = regexp.MustCompile(`[.?]image\b`)

// matchConditions have all that decides whether the rule applies, since Kyverno pins and fetches images before any validation.
func (v imageConversion) matchConditions(mode policy.Mode, place *c.Expr) []match.Expression {
	s := v.scopeFor(mode, place)
	applies := v.conditions(v.rule.Preconditions)
	if overCostLimit(applies.no) || !lists.All(s.inValidation, func(each *c.Expr) bool { return each.Count(celNamespace) > 0 }) {
		v.unsupported("a verifyImages rule with a condition that might end in an error in the API server")
	}
	if v.mutatesDigests() && readsImage.MatchString(applies.no.String()) {
		v.unsupported("preconditions that read an image beside mutateDigest, since the new kind asks them again once it is pinned")
	}
	// Kyverno keeps these from the API server.
	for _, each := range s.inValidation {
		s.addCondition("by-namespace-labels", each)
	}
	s.addCondition("preconditions", asCondition(c.Not(applies.no)))
	return s.conditions
}

// settings requires a digest where the old rule would have pinned one and the new kind cannot.
func (v imageConversion) settings() digestSettings {
	pins := v.mutatesDigests() && !lists.All(v.targets, v.hasOwnExtractors)
	wantDigests := lists.All(v.VerifyImages, func(e imageEntry) bool { return e.VerifyDigest }) || v.cannotPinSome()
	allVerified := lists.All(v.VerifyImages, func(e imageEntry) bool {
		return e.Required && e.verifies() && (wantDigests || !v.matchesSkipped(e))
	})
	return digestSettings{MutateDigest: pins, VerifyDigest: wantDigests, Required: allVerified}
}

func (v imageConversion) cannotPinSome() bool {
	return v.mutatesDigests() && slices.ContainsFunc(v.targets, v.hasOwnExtractors)
}

func (v imageConversion) compileSpec(spec verifyingSpec) {
	references := compiler{remarks: v.remarks, Checker: expr.ReferenceChecker(), release: v.release}
	for _, each := range spec.MatchImageReferences {
		if each.Expression != "" {
			references.wants(expr.BoolOutput, each.Expression)
		}
	}
	k := compiler{remarks: v.remarks, Checker: expr.ImageChecker(), release: v.release}
	k.conditions(spec.MatchConditions)
	for _, each := range spec.Images {
		k.wants(expr.OtherOutput, each.Expression)
	}
	k.variables(spec.Variables)
	for _, each := range spec.Validations {
		k.wants(expr.BoolOutput, each.Expression)
		if each.MessageExpression != "" {
			k.wants(expr.TextOutput, each.MessageExpression)
		}
	}
}
