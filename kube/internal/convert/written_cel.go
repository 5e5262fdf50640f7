package convert

import (
	"cmp"
	"regexp"
	"slices"
	"strings"

	c "github.com/kytop/kytop/kube/internal/celtree"
	"github.com/kytop/kytop/kube/internal/expr"
	"github.com/kytop/kytop/kube/internal/match"
)

// The first alternative of each takes a string literal whole, so that nothing inside one is rewritten.
const celString = `[rR]'[^']*'|[rR]"[^"]*"|'(?:\\.|[^'\\])*'|"(?:\\.|[^"\\])*"|//[^\n]*`

var (
	nullTest      = regexp.MustCompile(celString + `|(^|[^.\w])(?:(object|oldObject)\s*([!=])=\s*null\b|null\s*([!=])=\s*(object|oldObject)\b(?:\s*$|\s*[^.\s\[]))`)
	namespaceName = regexp.MustCompile(celString + `|(^|[^.\w])namespaceObject\.metadata\.name\b`)
	podField      = regexp.MustCompile(celString + `|(^|[^.\w])(object|oldObject)\.(spec|metadata)`)
)

// ported is an expression of the old kinds as the new ones must have it.
// There an absent object is an empty map and not null, and no autogen moves its fields.
func (b builder) ported(source string) string {
	source = replaceOutsideStrings(nullTest, source, func(found []string) string {
		if found[2] == "" {
			b.unsupported("a comparison that has null before the object")
		}
		operation := c.Field(celRequest, "operation")
		absent := c.In(operation, c.Texts([]string{match.Create, match.Connect}))
		if found[2] == "object" {
			absent = c.Equal(operation, c.Text(match.Delete))
		}
		if found[3] == "!" {
			absent = c.Not(absent)
		}
		return found[1] + "(" + absent.String() + ")"
	})
	if b.allNamespaced() {
		// The same name, which the Kyverno CLI knows without being given the Namespace.
		source = replaceOutsideStrings(namespaceName, source, func(found []string) string { return found[1] + "request.namespace" })
	}
	if len(b.controllers) == 0 {
		return strings.TrimSpace(source)
	}
	return strings.TrimSpace(replaceOutsideStrings(podField, source, func(found []string) string {
		name := map[string]string{"object": "pod", "oldObject": "oldPod"}[found[2]]
		return found[1] + b.pod(nonNull(b.objectShape(), c.Name(found[2])), name).cel.String() + "." + found[3]
	}))
}

func replaceOutsideStrings(pattern *regexp.Regexp, source string, replace func(found []string) string) string {
	var result strings.Builder
	end := 0
	for _, places := range pattern.FindAllStringSubmatchIndex(source, -1) {
		if places[2] < 0 {
			continue
		}
		found := make([]string, len(places)/2)
		for i := range found {
			found[i] = source[max(0, places[2*i]):max(0, places[2*i+1])]
		}
		result.WriteString(source[end:places[0]] + replace(found))
		end = places[1]
	}
	return result.String() + source[end:]
}

// copyCEL carries over a rule that already validates in CEL.
func (b builder) copyCEL(spec *validatingSpec, rule oldRule, inScope *c.Expr) {
	written := rule.Validate.CEL
	if written.ParamKind != nil {
		b.unsupported("paramKind, for which the new kinds have resource.Get")
	}
	if written.Generate {
		b.differs("Kyverno has the API server apply this rule as a ValidatingAdmissionPolicy. The new policy runs in Kyverno's webhook, " +
			"unless you set spec.autogen.validatingAdmissionPolicy.enabled.")
	}
	for _, own := range written.Variables {
		b.variables.taken = append(b.variables.taken, own.Name)
	}
	var checker expr.Checker
	for _, own := range written.Variables {
		own.Expression = b.ported(own.Expression)
		b.variables.all = append(b.variables.all, own)
		// compile reports what is wrong with it.
		_ = checker.Declare(own.Name, own.Expression)
	}
	// Kyverno's own orValue hides the type of its result, which the old kinds could see.
	condition := func(source string) *c.Expr {
		source = b.ported(source)
		if output, err := checker.Compile(source); err == nil && output != expr.BoolOutput {
			return c.Equal(c.Verbatim(source), c.True)
		}
		return c.Verbatim(source)
	}
	text := func(source string) string {
		source = b.ported(source)
		if output, err := checker.Compile(source); err == nil && output != expr.TextOutput {
			return "string(" + source + "\n)"
		}
		return source
	}
	skipped := b.skippedBy(rule, inScope, condition)
	for _, each := range written.Expressions {
		each.Expression = c.Or(skipped, condition(each.Expression)).String()
		if each.Message = oneLine(cmp.Or(each.Message, rule.Validate.Message)); each.MessageExpression != "" {
			each.MessageExpression = strings.Replace(text(each.MessageExpression), "\n)", ")", 1)
		}
		spec.Validations = append(spec.Validations, each)
	}
	for _, each := range written.AuditAnnotations {
		spec.AuditAnnotations = append(spec.AuditAnnotations, auditAnnotation{Key: each.Key, ValueExpression: b.ported(each.ValueExpression)})
	}
	if len(spec.Validations) == 0 {
		b.unsupported("a cel rule without expressions")
	}
}

// skippedBy holds where a rule's preconditions of either sort keep it from running.
// They do not become match conditions, in which an error would refuse the request even in Audit.
func (b builder) skippedBy(rule oldRule, inScope *c.Expr, condition func(string) *c.Expr) *c.Expr {
	// Autogen rewrites the JMESPath of such a rule as it does its CEL.
	preconditions := b.conditions(rule.Preconditions)
	if !preconditions.total() && !b.errorsPass {
		b.differs("A precondition that reads a missing field is an error for Kyverno. The new policy skips such an object.")
	}
	applies := []*c.Expr{inScope, preconditions.yes}
	for _, each := range rule.CELPreconditions {
		applies = append(applies, condition(each.Expression))
	}
	return c.Not(b.named("applies", c.And(applies...)))
}

// webhookConditions are those that the old policy gives its webhook.
func (r *ruleConversion) webhookConditions() []match.Expression {
	conditions := slices.Clone(r.old.Spec.WebhookConfiguration.MatchConditions)
	b := r.builder
	b.controllers = nil
	for i := range conditions {
		conditions[i].Expression = b.ported(conditions[i].Expression)
	}
	if len(conditions) > 0 && r.old.Background {
		r.differs("The old policy's match conditions count only at admission. The new policy's count in scans too, which have no user.")
	}
	return conditions
}
