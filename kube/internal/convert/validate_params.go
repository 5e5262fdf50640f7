package convert

import (
	"encoding/json"
	"slices"

	"github.com/google/cel-go/common/ast"
	admissionv1 "k8s.io/api/admissionregistration/v1"

	c "github.com/kytop/kytop/kube/internal/celtree"
	"github.com/kytop/kytop/kube/internal/lists"
	"github.com/kytop/kytop/kube/internal/match"
	"github.com/kytop/kytop/kube/plan"
)

const params = "params"

// inCEL is the validations of a rule that is in CEL already. The object that its paramRef names becomes a variable.
func (r *ruleConversion) inCEL(b builder, inScope *c.Expr) []validation {
	var kind admissionv1.ParamKind
	var ref admissionv1.ParamRef
	rule, written := r.rule, *r.rule.Validate.CEL
	if written.ParamKind == nil {
		return b.portedValidations(rule, inScope)
	}
	writtenRef := plan.Lookup(r.written, "/validate/cel/paramRef")
	if json.Unmarshal(written.ParamKind, &kind) != nil || json.Unmarshal(writtenRef, &ref) != nil || ref.Name == "" {
		b.unsupported("a paramKind whose paramRef names no single object")
		return nil
	}
	if slices.ContainsFunc(written.Variables, func(own match.Expression) bool { return own.Name == params }) {
		b.unsupported("a variable named %s beside a paramKind", params)
	}
	found := r.parameter(b, kind, ref)
	rewritten := func(each match.Expression) match.Expression {
		return match.Expression{Name: each.Name, Expression: b.readingVariable(each.Expression)}
	}
	rule.CELPreconditions, rule.Validate.CEL = lists.Map(rule.CELPreconditions, rewritten), &written
	written.ParamKind, written.Variables = nil, lists.Map(written.Variables, rewritten)
	written.Expressions = lists.Map(written.Expressions, func(each validation) validation {
		each.Expression, each.MessageExpression = b.readingVariable(each.Expression), b.readingVariable(each.MessageExpression)
		return each
	})
	// An object that is missing is an error, whatever parameterNotFoundAction and celPreconditions say.
	if b.errorsPass {
		return b.portedValidations(rule, c.And(inScope, found))
	}
	isThere := c.Implies(c.And(inScope, b.conditions(rule.Preconditions).yes), found)
	missing := b.asValidation(isThere, c.Text("The "+kind.Kind+" "+ref.Name+", which has the parameters, is missing."))
	return append([]validation{missing}, b.portedValidations(rule, inScope)...)
}

// parameter mirrors admissionpolicy.CollectParams. It declares the variable, and holds where the object is found.
func (r *ruleConversion) parameter(b builder, kind admissionv1.ParamKind, ref admissionv1.ParamRef) *c.Expr {
	of := lists.First(b.resolve([]string{kind.APIVersion + "/" + kind.Kind}, r.cluster.Kinds))
	namespace := constant(ref.Namespace)
	switch {
	case ref.Namespace != "" && !of.Namespaced && !of.guessed:
		return b.unsupported("a paramRef with a namespace for a kind that has none")
	case ref.Namespace != "", !of.Namespaced && !of.guessed:
	case of.guessed:
		return b.unsupported("a paramRef without a namespace, while no cluster tells whether a %s has one", kind.Kind)
	case !b.allNamespaced():
		return b.unsupported("a paramRef without a namespace, in a rule about what may have none")
	default:
		namespace = b.namespace()
	}
	if b.isHome(namespace) != c.True {
		return b.unsupported("a paramRef outside the policy's namespace")
	}
	b.noteRight("get", constant(of.Resource))
	call := b.resourceCall("Get", c.Text(kind.APIVersion), c.Text(of.Resource), namespace.cel, c.Text(ref.Name))
	return b.answer(params, call, null().Shape, isNotNull).errorFree
}

// readingVariable has an author's expression read params among the variables.
func (b builder) readingVariable(source string) string {
	tree, parses := parseCEL(source)
	if !parses {
		// compile reports what is wrong with it.
		return source
	}
	p := porting{text: []rune(source), places: tree.SourceInfo()}
	var starts []int
	for _, name := range ast.MatchDescendants(ast.NavigateAST(tree), ast.KindMatcher(ast.IdentKind)) {
		if name.AsIdent() != params {
			continue
		}
		if starts = append(starts, p.startOf(name)); isDeclared(name) {
			b.unsupported("CEL that has a variable of its own named %s", params)
		}
	}
	slices.Sort(starts)
	for _, start := range slices.Backward(starts) {
		p.text = slices.Insert(p.text, start, []rune("variables.")...)
	}
	return string(p.text)
}
