package convert

import (
	"regexp"
	"slices"
	"strings"

	c "github.com/kytop/kytop/kube/internal/celtree"
	"github.com/kytop/kytop/kube/internal/expr"
	"github.com/kytop/kytop/kube/internal/match"
	"github.com/kytop/kytop/kube/internal/release"
)

// usedVariables drops those that were made on the way to an expression which has no need of them.
func usedVariables(made *variables, spec validatingSpec) []match.Expression {
	var readers []string
	for _, each := range spec.Validations {
		readers = append(readers, each.Expression, each.MessageExpression)
	}
	return made.readBy(readers)
}

var variableRead = regexp.MustCompile(`\bvariables\.\w+`)

func (v *variables) readBy(readers []string) []match.Expression {
	read := map[string]bool{}
	note := func(reader string) {
		for _, reference := range variableRead.FindAllString(reader, -1) {
			read[strings.TrimPrefix(reference, "variables.")] = true
		}
	}
	note(strings.Join(readers, " "))
	var used []match.Expression
	for _, each := range slices.Backward(v.all) {
		if read[each.Name] || slices.Contains(v.taken, each.Name) {
			used = append(used, each)
			note(each.Expression)
		}
	}
	slices.Reverse(used)
	return used
}

// compiler makes an obstacle of any expression that Kyverno would refuse.
type compiler struct {
	*remarks
	expr.Checker
	release release.Release
}

func (r *remarks) tooLong() {
	r.unsupported("a rule whose CEL would be longer than %d KiB", c.Longest>>10)
}

// givesUp bounds the work of compiling one rule's expressions.
func (k *compiler) givesUp() bool {
	if k.Work > mostEffort {
		k.unsupported(tooMuchWork)
	}
	return k.obstacle != ""
}

func (k *compiler) refuses(expression string, err error) {
	switch {
	case strings.Contains(expression, c.TooLarge.String()):
		k.tooLong()
	case err != nil:
		k.unsupported("an expression that does not compile for the new kinds: %v", err)
	}
	for _, lack := range k.Needs {
		k.needs(lack, k.release)
	}
}

func (k *compiler) wants(output expr.Output, expression string) {
	if k.givesUp() {
		return
	}
	got, err := k.Compile(expression)
	k.refuses(expression, err)
	if got != output {
		k.unsupported("an expression whose result has a type that the new kinds refuse")
	}
}

func (k *compiler) conditions(all []match.Expression) {
	for _, each := range all {
		k.wants(expr.BoolOutput, each.Expression)
	}
}

func (k *compiler) variables(all []match.Expression) {
	for _, each := range all {
		if !k.givesUp() {
			k.refuses(each.Expression, k.Declare(each.Name, each.Expression))
		}
	}
}

func (b builder) compile(spec validatingSpec) {
	if b.obstacle != "" {
		return
	}
	k := compiler{remarks: b.remarks, release: b.release}
	k.conditions(spec.MatchConditions)
	k.variables(spec.Variables)
	for _, each := range spec.Validations {
		k.wants(expr.BoolOutput, each.Expression)
		if each.MessageExpression != "" {
			k.wants(expr.TextOutput, each.MessageExpression)
		}
	}
}
