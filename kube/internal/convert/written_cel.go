package convert

import (
	"cmp"
	"slices"
	"strings"

	c "github.com/kytop/kytop/kube/internal/celtree"
	"github.com/kytop/kytop/kube/internal/expr"
	"github.com/kytop/kytop/kube/internal/match"
	"github.com/kytop/kytop/kube/internal/notation"
)

// portedValidations carries over a rule that already validates in CEL, and mirrors validateCELHandler.Process.
// That allows no existing violation, and takes an error for a failure whatever the failure policy is. So do the new kinds.
func (b builder) portedValidations(rule oldRule, inScope *c.Expr) []validation {
	written := rule.Validate.CEL
	b.mindSettings(written)
	for _, own := range written.Variables {
		b.variables.taken = append(b.variables.taken, own.Name)
	}
	var checker expr.Checker
	for _, own := range written.Variables {
		own.Expression = b.portedForAnswer(own.Expression)
		b.variables.all = append(b.variables.all, own)
		// compile reports what is wrong with it.
		_ = checker.Declare(own.Name, own.Expression)
	}
	// Kyverno's own orValue hides the type of its result, which the old kinds could see.
	gives := func(wanted expr.Output, source string) bool {
		output, err := checker.Compile(source)
		return err != nil || output == wanted
	}
	condition := func(source string) *c.Expr {
		if source = b.portedForAnswer(source); !gives(expr.BoolOutput, source) {
			return c.Equal(c.Verbatim(source), c.True)
		}
		return c.Verbatim(source)
	}
	// Autogen rewrites the JMESPath of such a rule as it does its CEL.
	preconditions := b.conditions(rule.Preconditions)
	var validations []validation
	if !preconditions.total() && !b.errorsPass {
		check := c.Implies(inScope, preconditions.errorFree)
		validations = append(validations, validation{Expression: check.String(), Message: "A field that the preconditions read is missing."})
	}
	// These do not become match conditions, in which an error would refuse the request even in Audit.
	tests := []*c.Expr{inScope, preconditions.yes}
	for _, each := range rule.CELPreconditions {
		tests = append(tests, condition(each.Expression))
		if b.readsNamespace(each.Expression, written.Variables) {
			b.differs("Kyverno gives celPreconditions no namespaceObject, so reading it fails the rule. The new policy has it, as the rule means.")
		}
	}
	applies := b.named(notation.Applies, c.And(tests...))
	for _, each := range written.Expressions {
		each.Expression = c.StrictlyImplies(applies, condition(each.Expression)).String()
		each.Message = oneLine(cmp.Or(each.Message, rule.Validate.Message))
		if each.MessageExpression = b.port(each.MessageExpression).source; !gives(expr.TextOutput, each.MessageExpression) {
			each.MessageExpression = c.Call("string", c.Verbatim(each.MessageExpression)).String()
		}
		validations = append(validations, each)
	}
	return validations
}

// readsNamespace takes an expression that has any variable to read them all.
func (b builder) readsNamespace(source string, variables []match.Expression) bool {
	reads := func(each match.Expression) bool {
		return slices.ContainsFunc(b.scratch().port(each.Expression).fields, func(field string) bool { return strings.HasPrefix(field, "namespaceObject") })
	}
	return reads(match.Expression{Expression: source}) || strings.Contains(source, "variables") && slices.ContainsFunc(variables, reads)
}

func (b builder) mindSettings(written *oldCEL) {
	switch {
	case written.ParamKind != nil:
		b.unsupported("paramKind, for which the new kinds have resource.Get")
	case len(written.Expressions) == 0:
		b.unsupported("a cel rule without expressions")
	case written.Generate:
		b.differsInUse("Kyverno has the API server apply this rule as a ValidatingAdmissionPolicy. The new policy runs in Kyverno's webhook, " +
			"unless you set spec.autogen.validatingAdmissionPolicy.enabled.")
	}
	if len(written.AuditAnnotations) > 0 {
		b.note("Its auditAnnotations are left out. Kyverno discards those of an old rule, and an error in a new one refuses the request.")
	}
}

// madeUpFields are not taken from the real request where Kyverno evaluates an old policy's CEL.
var madeUpFields = []string{"request.dryRun", "request.options", "request.uid"}

// portedForAnswer is for an expression that bears on the answer, as a message does not.
func (b builder) portedForAnswer(source string) string {
	result := b.port(source)
	hasParts := slices.ContainsFunc(b.targets, func(t target) bool { return t.subresource != "" })
	if result.some(madeUpFields...) || hasParts && result.some("request.subResource", "request.requestSubResource") || b.madeUpRequestDiffers(result.readings) {
		b.differs("Kyverno gives an old rule's CEL a request that it makes up, with no subresource, options or dryRun, and with no namespace " +
			"for a Namespace. The new policy reads the real one.")
	}
	if result.missesAutogen {
		b.differs("For controllers, autogen also rewrites object.spec or object.metadata where the CEL has it in a text or a longer name. " +
			"The new policy does not.")
	}
	return result.source
}

// madeUpRequestDiffers holds where the made-up request has the parent's kind for a subresource, or no namespace for a Namespace.
func (b builder) madeUpRequestDiffers(reads readings) bool {
	readsKind := reads.some("request.kind", "request.requestKind", "object.kind", "object.apiVersion", "oldObject.kind", "oldObject.apiVersion")
	otherKind := func(t target) bool { return !t.sendsOwnKind() }
	unnamed := func(t target) bool {
		return t.subresource != "" && !t.objectKind().Stored() && t.subresource != "scale"
	}
	return readsKind && slices.ContainsFunc(b.targets, otherKind) ||
		reads.some("request.name") && slices.ContainsFunc(b.targets, unnamed) ||
		reads.some("request.namespace", "namespaceObject.metadata", "namespaceObject.spec", "namespaceObject.status") && b.isNamespace() != c.False
}
