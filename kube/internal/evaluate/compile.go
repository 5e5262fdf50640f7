package evaluate

import (
	"bytes"
	"cmp"
	"encoding/json"
	"slices"
	"strconv"
	"strings"

	"github.com/kytop/kytop/kube/internal/convert"
	"github.com/kytop/kytop/kube/internal/expr"
	"github.com/kytop/kytop/kube/internal/lists"
	"github.com/kytop/kytop/kube/internal/match"
	"github.com/kytop/kytop/kube/internal/reach"
	"github.com/kytop/kytop/kube/internal/release"
	"github.com/kytop/kytop/kube/internal/shape"
	"github.com/kytop/kytop/kube/plan"
	"github.com/kytop/kytop/kube/policy"
)

// question is all that a compiled rule depends on.
type question struct {
	policy                            *policy.Policy
	rule, apiVersion, kind, operation string
}

// compiled is one rule for one kind and operation.
type compiled struct {
	*program
	// terms is the rule without the preconditions that its program has.
	terms          policy.Rule
	readsNamespace bool
	about          reach.Memory
}

// source is a program before it is compiled.
type source struct {
	convert.Check
	Messages []string
	Setting  expr.Setting
}

func (e *Evaluator) compile(p *policy.Policy, rule *policy.Rule, o *Object) *compiled {
	asked := question{policy: p, rule: rule.Name, apiVersion: o.APIVersion, kind: o.Kind, operation: o.Operation}
	c := e.compiled[asked]
	if c == nil {
		c = e.newCompiled(p, *rule, o)
		e.compiled[asked] = c
	}
	if c.readsNamespace {
		e.addNamespace(o)
	}
	return c
}

func (e *Evaluator) newCompiled(p *policy.Policy, rule policy.Rule, o *Object) *compiled {
	c := &compiled{terms: rule, program: &program{obstacle: "the rule is not about this kind"}}
	if reach.Selects(p, rule, o.Request).OtherKind {
		return c
	}
	written := e.sourceOf(p, rule, o)
	if written.Applies != "" || rule.Scope.Check.InCEL {
		c.terms.Scope.Comparisons = match.Comparisons{}
	}
	text := plan.Value(written)
	if e.byText[string(text)] == nil {
		e.byText[string(text)] = written.compile()
	}
	c.program = e.byText[string(text)]
	c.readsNamespace = bytes.Contains(slices.Concat(text, p.Field("/spec/matchConditions")), []byte("namespaceObject"))
	return c
}

func (c *compiled) isAbout(p *policy.Policy, o *Object) reach.Verdict {
	return c.about.Recall(&o.Request, func(request reach.Request) reach.Verdict { return reach.IsAbout(p, c.terms, request) })
}

func (c *compiled) hasConditions() bool {
	scope := c.terms.Scope
	return len(scope.Comparisons.Any)+len(scope.Comparisons.All)+len(scope.CELPreconditions)+len(scope.Conditions) > 0
}

func (e *Evaluator) sourceOf(p *policy.Policy, rule policy.Rule, o *Object) (written source) {
	switch {
	case rule.Job != policy.Validates:
		written.Obstacle = "it needs an image registry"
	case p.Legacy():
		written = e.ofOldRule(p, rule, o)
	default:
		written = ofCELPolicy(p, rule, o)
	}
	written.Setting.Home = p.Namespace
	return written
}

func (e *Evaluator) ofOldRule(p *policy.Policy, rule policy.Rule, o *Object) source {
	index := slices.IndexFunc(p.Rules, func(each policy.Rule) bool { return each.Name == rule.Name })
	kind := shape.Kind{Group: o.Group(), Name: o.Kind, Resource: o.Resource, Namespaced: o.Namespace != ""}
	kind.Versions = []string{strings.TrimPrefix(o.APIVersion, o.Group()+"/")}
	subject := convert.Subject{Kind: kind, Operation: o.Operation, Generated: reach.ByAutogen(p, rule, o.Request)}
	written := source{Check: convert.CheckOf(p, index, subject, e.cluster)}
	if written.Obstacle != "" {
		written.Obstacle = "kytop cannot evaluate " + written.Obstacle
	}
	for _, doubt := range []*string{&written.Doubt, &written.ErrorDoubt} {
		if *doubt != "" {
			*doubt = "kytop judges it by its conversion to CEL, which is not exact: " + strings.TrimSuffix(*doubt, ".")
		}
	}
	var validate struct {
		Message string
		CEL     struct{ Expressions []struct{ Message string } }
	}
	// The conversion has read the rule already.
	_ = json.Unmarshal(p.Field("/spec/rules/"+strconv.Itoa(index)+"/validate"), &validate)
	// A rule's own expressions come last, after those that the conversion has added.
	added := len(written.Validations) - len(validate.CEL.Expressions)
	for i := range written.Validations {
		var own string
		if i >= added && added >= 0 {
			own = validate.CEL.Expressions[i-added].Message
		}
		written.Messages = append(written.Messages, strings.TrimSpace(cmp.Or(own, validate.Message)))
	}
	return written
}

func ofCELPolicy(p *policy.Policy, rule policy.Rule, o *Object) (written source) {
	var spec struct {
		Variables   []match.Expression
		Validations []struct{ Expression, Message string }
	}
	if json.Unmarshal(p.Field("/spec"), &spec) != nil {
		written.Obstacle = "its validations cannot be read"
		return written
	}
	rewritten := func(text string) string {
		if reach.ByAutogen(p, rule, o.Request) {
			return reach.ForController(text, o.Request)
		}
		return text
	}
	written.Variables = lists.Map(spec.Variables, func(each match.Expression) match.Expression {
		return match.Expression{Name: each.Name, Expression: rewritten(each.Expression)}
	})
	for _, each := range spec.Validations {
		written.Validations = append(written.Validations, rewritten(each.Expression))
		written.Messages = append(written.Messages, strings.TrimSpace(each.Message))
	}
	written.Setting.Native = p.Native
	switch {
	case o.Release.Does(release.MissingObjectFailsGet):
		written.Setting.MissingFails = expr.True
	case o.Release.May(release.MissingObjectFailsGet):
		written.Setting.MissingFails = expr.Unknown
	}
	return written
}

func (s source) compile() *program {
	compiled := &program{obstacle: s.Obstacle, doubt: s.Doubt, errorDoubt: s.ErrorDoubt}
	if s.Obstacle != "" {
		return compiled
	}
	compiled.checks = expr.NewChecks(s.Variables, s.Setting)
	if s.Applies != "" {
		compiled.loads, compiled.applies = compiled.checks.Compile(s.Loads), compiled.checks.Compile(s.Applies)
	}
	if s.OnlyErrs != "" {
		compiled.onlyErrs = compiled.checks.Compile(s.OnlyErrs)
	}
	for i, each := range s.Validations {
		compiled.validations = append(compiled.validations, validation{check: compiled.checks.Compile(each), message: s.Messages[i]})
	}
	return compiled
}
