package convert

import (
	"fmt"
	"regexp"
	"slices"
	"strconv"
	"strings"

	c "github.com/kytop/kytop/kube/internal/celtree"
	"github.com/kytop/kytop/kube/internal/lists"
	"github.com/kytop/kytop/kube/internal/match"
	"github.com/kytop/kytop/kube/internal/release"
	"github.com/kytop/kytop/kube/plan"
)

// sequence writes the mutations of one policy. A variable keeps the value of its first use, so each mutation has its own.
type sequence struct {
	mutateConversion
	patch oldPatch
	// inScope and preconditions are what the match conditions have left to be tested.
	inScope       *c.Expr
	preconditions match.Comparisons
}

func (s sequence) mutations(b builder, mutatorOf func(builder) mutator) (all []match.Expression, mutations []jsonPatching) {
	var applies *c.Expr
	stages := mutatorOf(b.scratch()).stagesOf(s.patch)
	for i, each := range stages {
		own := b
		own.variables = &variables{}
		if i > 0 {
			var kept []match.Expression
			own, kept = s.keepingContext(own, stages[:i+1], all)
			all = append(all, kept...)
		}
		own.variables.taken = namesOf(all)
		mutator, names := mutatorOf(own), s.namesFor(each, i)
		if names != nil {
			mutator.root.cel = celTarget
		}
		edits, errorFree := mutator.edits(each)
		if i == 0 {
			edits, applies = s.guarded(own, each, edits, errorFree)
		} else {
			edits = onlyIf(applies, failingUnless(errorFree, edits))
		}
		if i > 0 && applies != c.True {
			s.needs(release.MutationsForgetVariables, s.release)
		}
		all = slices.Concat(all, renamed(own.variables.all, names))
		if len(edits) > 0 {
			mutations = append(mutations, s.mutation(edits, names))
		}
	}
	if mutations == nil {
		s.note("As it is written, this rule changes nothing, and neither does the new policy.")
		mutations = append(mutations, s.mutation(patchOperation("test", c.Text("/kind"), withValue(c.Field(celObject, "kind"))), nil))
	}
	texts := lists.Map(mutations, func(each jsonPatching) string { return each.JSONPatch.Expression })
	return (&variables{all: all}).readBy(texts), mutations
}

func namesOf(all []match.Expression) []string {
	return lists.Map(all, func(each match.Expression) string { return each.Name })
}

// guarded puts the preconditions before the first mutation, and says where the later ones apply.
func (s sequence) guarded(b builder, first stage, edits []change, errorFree *c.Expr) ([]change, *c.Expr) {
	// Without a foreach, Kyverno fills in the variables of the whole rule, even those that no condition got to.
	if first.entry == nil {
		errorFree = c.And(s.resolvesUnread(b), errorFree)
	}
	tested, inScope := b.conditions(s.preconditions), b.named("inScope", s.inScope)
	applies := b.named("applies", withoutConjuncts(tested.yes, tested.errorFree))
	edits = onlyIf(applies, failingUnless(withoutConjuncts(errorFree, tested.errorFree), edits))
	return onlyIf(inScope, failingUnless(tested.errorFree, edits)), c.And(inScope, applies)
}

func (s sequence) resolvesUnread(b builder) *c.Expr {
	if len(s.Mutate.Targets) > 0 {
		return c.True
	}
	written := []any{s.decoded("/context")}
	if conditions := s.rule.Preconditions; len(conditions.Any) > 1 {
		written = append(written, s.decoded("/preconditions"))
	}
	return b.resolves(written)
}

func (s sequence) mutation(edits []change, names map[string]string) (patching jsonPatching) {
	for _, each := range expressionsOf(edits) {
		s.mindCost(each)
	}
	patching.PatchType, patching.JSONPatch.Expression = "JSONPatch", c.Renamed(printEdits(edits), names)
	return patching
}

// asSent reads the object as the request had it, whatever earlier mutations have done.
var asSent = map[string]string{"object": "request.object", "target": "object"}

// namesFor is asSent for a later part of a JSON patch, whose variables Kyverno has filled in before the first.
func (s sequence) namesFor(part stage, position int) map[string]string {
	switch {
	case part.operation == nil || position == 0 || !hasVariable(part.PatchesJSON6902):
		return nil
	case len(s.Mutate.Targets) > 0:
		s.unsupported("a JSON patch for targets with variables, whose operations move what others of them point at")
	}
	s.needs(release.MutationsForgetVariables, s.release)
	return asSent
}

func renamed(expressions []match.Expression, names map[string]string) []match.Expression {
	return lists.Map(expressions, func(each match.Expression) match.Expression {
		each.Expression = c.Renamed(each.Expression, names)
		return each
	})
}

// keepingContext is for a later entry of a foreach. Kyverno keeps a variable of the rule's context as it was when it was first read.
func (s sequence) keepingContext(b builder, stages []stage, earlier []match.Expression) (builder, []match.Expression) {
	sent := b
	sent.variables = &variables{taken: namesOf(earlier)}
	readsObject := false
	for i, entry := range s.rule.Context {
		readsObject = readsObject || strings.Contains(string(plan.Lookup(s.written, fmt.Sprint("/context/", i))), "request.object")
		named := regexp.MustCompile(`\b` + regexp.QuoteMeta(entry.Name) + `\b`)
		reads := func(each stage) bool { return named.Match(plan.Value(each.entry)) }
		first := slices.IndexFunc(stages, reads)
		switch {
		case !readsObject || !reads(stages[len(stages)-1]):
		case first == 0 || named.Match(plan.Lookup(s.written, "/preconditions")):
			s.needs(release.MutationsForgetVariables, s.release)
			b.setting = b.giving(entry.Name, sent.inVariables(entry.Name, sent.contextEntry(i)))
			b.context = lists.Without(b.context, func(other match.ContextEntry) bool { return other.Name == entry.Name })
		case first < len(stages)-1:
			s.differs("Kyverno keeps the variable %s as an earlier entry of the foreach read it. The new policy works it out anew.", entry.Name)
		}
	}
	if len(s.Mutate.Targets) > 0 {
		return b, sent.variables.all
	}
	return b, renamed(sent.variables.all, asSent)
}

// inVariables is a value that is read through nothing but variables.
func (b builder) inVariables(name string, v value) value {
	name = identifierFor(name, "value")
	held := nonNull(v.orNull().Shape, b.named(name, v.orNull().cel))
	held.errorFree, held.name = b.named(name+"Resolves", v.errorFree), name
	return held
}

var ownField = regexp.MustCompile(`\{\{\s*@\s*\}\}`)

func withOwnFields(patch any, path string) any {
	switch patch := patch.(type) {
	case string:
		return ownField.ReplaceAllLiteralString(patch, "{{ "+path+" }}")
	case []any:
		items := make([]any, len(patch))
		for i, item := range patch {
			items[i] = withOwnFields(item, fmt.Sprintf("%s[%d]", path, i))
		}
		return items
	case map[string]any:
		fields := map[string]any{}
		for key, inner := range patch {
			step := key
			if !c.IsIdentifier(key) {
				step = strconv.Quote(key)
			}
			fields[key] = withOwnFields(inner, path+"."+step)
		}
		return fields
	}
	return patch
}
