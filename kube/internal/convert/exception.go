package convert

import (
	"encoding/json"
	"slices"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	c "github.com/kytop/kytop/kube/internal/celtree"
	"github.com/kytop/kytop/kube/internal/match"
	"github.com/kytop/kytop/kube/internal/release"
	"github.com/kytop/kytop/kube/plan"
	"github.com/kytop/kytop/kube/policy"
	"github.com/kytop/kytop/kube/report"
)

// oldException is a PolicyException of kyverno.io.
type oldException struct {
	ref      plan.Ref
	Metadata metav1.ObjectMeta
	Spec     struct {
		Exceptions []oldExceptionEntry
		Match      match.Block
		Conditions match.Comparisons
		Background *bool
		// PodSecurity narrows it to some controls of a podSecurity rule.
		PodSecurity []json.RawMessage
	}
}

type oldExceptionEntry struct {
	PolicyName string
	RuleNames  []string
}

type exceptionSpec struct {
	PolicyRefs      []policyRef        `json:"policyRefs"`
	MatchConditions []match.Expression `json:"matchConditions,omitempty"`
	AllowedValues   []string           `json:"allowedValues,omitempty"`
}

type policyRef struct {
	Name string `json:"name"`
	Kind string `json:"kind"`
}

// names reports whether the exception names a rule as Kyverno calls it on some target.
func (e *oldException) names(policy, rule string, on target) bool {
	if on.controller {
		rule = report.Autogen(rule, on.Name)
	}
	for _, entry := range e.Spec.Exceptions {
		if entry.PolicyName == policy && match.AnyName(entry.RuleNames, rule) {
			return true
		}
	}
	return false
}

// forOneRule reports whether the exception can keep its name, because it has just one successor.
func (e *oldException) forOneRule(old *oldPolicy) bool {
	named := 0
	for _, rule := range old.Rules {
		if slices.ContainsFunc(withControllers([]target{{}}, rule.Scope.Controllers),
			func(t target) bool { return e.names(old.Key(), rule.Name, t) }) {
			named++
		}
	}
	for _, entry := range e.Spec.Exceptions {
		if entry.PolicyName != old.Key() {
			return false
		}
	}
	return named == 1
}

// exempted mirrors utils.MatchesException. It holds for the requests that an exception lets past a rule.
// It is False if the exception has nothing to do with the rule.
func (r *ruleConversion) exempted(e *oldException) (*c.Expr, *remarks) {
	b := newBuilder(ofException, &effort{extra: r.effort.extra}, r.release)
	b.expectsDelete, b.afterEarlierRule = true, r.afterEarlierRule
	// These kinds have only any and all.
	block := match.Block{Any: e.Spec.Match.Any, All: e.Spec.Match.All}
	covered := b.perTarget(r.reached, func(b builder) *c.Expr {
		if !e.names(r.old.Key(), r.rule.Name, b.targets[0]) {
			return c.False
		}
		return c.And(b.block(block, true), b.conditions(e.Spec.Conditions).yes)
	})
	if covered == c.False {
		return covered, b.remarks
	}
	// Kyverno reads the preconditions first, so an exception does not help where those end in an error.
	before := r.builder
	before.remarks, before.expectsDelete = &remarks{}, true
	if errorFree := before.conditions(r.rule.Preconditions).errorFree; callsOut(errorFree) {
		b.differs("Where a call in the rule's preconditions fails, Kyverno reports an error although an exception applies. " +
			"The new exception exempts that request too.")
	} else {
		covered = c.And(covered, errorFree)
	}
	b.mindCost(covered)
	// An exception of the new kind goes by a policy's name alone, in whichever namespace that is.
	if r.old.Namespace != "" {
		covered = c.And(c.Equal(c.Field(celRequest, "namespace"), c.Text(r.old.Namespace)), covered)
	}
	scanned := r.old.Background && r.reduced.Job != policy.Mutates
	if background := e.Spec.Background; background != nil && !*background && scanned &&
		!slices.ContainsFunc(block.Terms(), match.Term.ByUser) {
		b.differs("%s has background: false. Its successor applies in scans too.", e.ref)
	}
	if r.hasTargets() && covered != c.True {
		return c.Verbatim(c.Renamed(asCondition(covered).String(), besideTarget)), b.remarks
	}
	return asCondition(covered), b.remarks
}

func exceptionSpecOf(exempted *c.Expr, policies []Object, said *remarks, running release.Release) exceptionSpec {
	var spec exceptionSpec
	for _, each := range policies {
		spec.PolicyRefs = append(spec.PolicyRefs, policyRef{Name: each.Name, Kind: each.Kind})
	}
	if exempted != c.True {
		spec.MatchConditions = []match.Expression{{Name: "exempted", Expression: exempted.String()}}
	}
	if said.obstacle == "" {
		(&compiler{remarks: said, release: running}).conditions(spec.MatchConditions)
	}
	return spec
}
