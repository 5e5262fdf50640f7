package convert

import (
	"cmp"
	"fmt"
	"regexp"
	"slices"
	"strconv"
	"strings"

	c "github.com/kytop/kytop/kube/internal/celtree"
	"github.com/kytop/kytop/kube/internal/match"
	"github.com/kytop/kytop/kube/internal/release"
	"github.com/kytop/kytop/kube/internal/shape"
)

// owner is the kind of object whose terms are being converted. Each reads a match and its conditions a little differently.
type owner uint8

const (
	ofRule owner = iota
	ofException
	ofCleaner
)

// remarks are what a conversion has found out about itself.
type remarks struct {
	// obstacle is the first construct that cannot be converted.
	obstacle string
	// tooOld is set if the obstacle is the cluster's release, and says so in full.
	tooOld             string
	differences, notes []string
	// doubt is the first difference that can change the answer of a Check, and errorDoubt the first that can only where that is an error.
	doubt, errorDoubt string
	// anchorMayBeMissing marks a pattern whose failure Kyverno may report as an error.
	anchorMayBeMissing bool
}

// unsupported records a construct that has no counterpart. Building goes on, and its result is thrown away.
func (r *remarks) unsupported(format string, args ...any) *c.Expr {
	if r.obstacle == "" {
		r.obstacle = fmt.Sprintf(format, args...)
	}
	return c.Name("<unsupported>")
}

func (r *remarks) differs(format string, args ...any) {
	r.differsInUse(format, args...)
	r.doubt = cmp.Or(r.doubt, fmt.Sprintf(format, args...))
}

// differsInErrors is for a difference that shows only where the old rule or the new policy ends in an error.
func (r *remarks) differsInErrors(format string, args ...any) {
	r.differsInUse(format, args...)
	r.errorDoubt = cmp.Or(r.errorDoubt, fmt.Sprintf(format, args...))
}

// differsInUse is for a difference that comes of running in a cluster, and not of the expressions.
func (r *remarks) differsInUse(format string, args ...any) {
	r.differences = appendNew(r.differences, fmt.Sprintf(format, args...))
}

func (r *remarks) note(format string, args ...any) {
	r.notes = appendNew(r.notes, fmt.Sprintf(format, args...))
}

func appendNew[T comparable](list []T, item T) []T {
	if slices.Contains(list, item) {
		return list
	}
	return append(list, item)
}

// builder turns the parts of one rule into CEL. It is passed by value, so that a copy can look at the rule in another way.
type builder struct {
	*remarks
	setting
	effort     *effort
	release    release.Release
	owner      owner
	targets    []target
	operations []string
	// controllers are the kinds whose Pod templates the rule judges as Pods.
	controllers []string
	// evaluated means that kytop will run the CEL itself.
	evaluated bool
	// asOld judges the old object, as if it were being created.
	asOld bool
	// unchanged takes the old object to be the same as the new one.
	unchanged bool
	// expectsDelete reads the object in a way that also works on a DELETE, which an exception's policy may come to cover.
	expectsDelete bool
	// afterEarlierRule means that another rule of the policy may have run on the request first.
	afterEarlierRule bool
	// inBareQuery marks JMESPath that is not between braces. There request.object is null on a DELETE, and not the old object.
	inBareQuery bool
	// inRuleContext marks the reading of an entry of the rule's own context, which are the first ruleEntries of context.
	inRuleContext bool
	ruleEntries   int
	// errorsPass means that the rule admits what it cannot evaluate.
	errorsPass bool
	// validObjectsOnly takes a field for present if the API server refuses an object without it.
	validObjectsOnly bool
	// variables is nil where there can be none.
	variables *variables
	context   []match.ContextEntry
	// loops are the CEL variables in scope, and elements the items of the enclosing foreach entries.
	loops    *[]string
	elements []value
}

func newBuilder(of owner, work *effort, running release.Release) builder {
	return builder{remarks: &remarks{}, effort: work, release: running, owner: of, loops: new([]string)}
}

// scratch is a builder whose remarks and variables go nowhere.
func (b builder) scratch() builder {
	b.remarks, b.variables = &remarks{}, &variables{}
	return b
}

func (b builder) unknown(format string, args ...any) value {
	return nonNull(shape.Shape{}, b.unsupported(format, args...))
}

// variables are the named expressions of one new policy, in the order in which they rest on each other.
type variables struct {
	all []match.Expression
	// taken are the names that the policy's author uses.
	taken []string
}

// named gives an expression a name, where that is possible.
func (b builder) named(name string, expression *c.Expr) *c.Expr {
	if b.variables == nil || len(*b.loops) > 0 || expression.Literal() {
		return expression
	}
	return b.declared(name, expression)
}

// declared is the variable that has an expression.
func (b builder) declared(name string, expression *c.Expr) *c.Expr {
	b.mindCost(expression)
	text, all := expression.String(), b.variables.all
	if i := slices.IndexFunc(all, func(v match.Expression) bool { return v.Expression == text }); i >= 0 {
		return c.Holding(variable(all[i].Name), expression.Bulk())
	}
	name = unused(name, func(name string) bool {
		return slices.Contains(b.variables.taken, name) || slices.ContainsFunc(all, func(v match.Expression) bool { return v.Name == name })
	})
	b.variables.all = append(all, match.Expression{Name: name, Expression: text})
	return c.Holding(variable(name), expression.Bulk())
}

func variable(name string) *c.Expr { return c.Field(c.Name("variables"), name) }

// aboutObject marks the name of what is read from the old object.
func (b builder) aboutObject(name string) string {
	if b.asOld {
		return "old" + capital(name)
	}
	return name
}

func capital(word string) string { return strings.ToUpper(word[:1]) + word[1:] }

// longEnoughToName is the length from which an expression reads better with a name.
const longEnoughToName = 48

func (b builder) shortened(name string, expression *c.Expr) *c.Expr {
	if c.Length(expression) < longEnoughToName {
		return expression
	}
	return b.named(b.aboutObject(identifierFor(name, "value")), expression)
}

func unused(name string, taken func(string) bool) string {
	for n, free := 2, name; ; n++ {
		if !taken(free) {
			return free
		}
		free = name + strconv.Itoa(n)
	}
}

var (
	lastWord = regexp.MustCompile(`[a-z][A-Za-z]*$`)
	// namesInCEL are those of Kyverno's variables and libraries, and of CEL's types.
	namesInCEL = strings.Fields("object oldObject request variables namespace namespaceObject exceptions resource http image " +
		"time json yaml hash math random key type list map string int double bool bytes size ip url cidr format sets regex optional")
)

// identifierFor makes a name for CEL of a field's, which may hold anything.
func identifierFor(field, otherwise string) string {
	word := lastWord.FindString(field)
	if !c.IsIdentifier(word) || slices.Contains(namesInCEL, word) {
		return otherwise
	}
	return word
}

func singular(plural string) string {
	switch {
	case strings.HasSuffix(strings.ToLower(plural), "containers"):
		return "container"
	case strings.HasSuffix(plural, "ies"):
		return strings.TrimSuffix(plural, "ies") + "y"
	case strings.HasSuffix(plural, "sses"):
		return strings.TrimSuffix(plural, "es")
	case strings.HasSuffix(plural, "s") && !strings.HasSuffix(plural, "ss"):
		return strings.TrimSuffix(plural, "s")
	}
	return ""
}

// within runs a function with a new variable in scope, which stands for an item of a list.
func (b builder) within(list value, use func(name string, item value)) {
	name := unused(identifierFor(singular(list.name), "item"), func(name string) bool { return slices.Contains(*b.loops, name) })
	outer := *b.loops
	*b.loops = append(slices.Clone(outer), name)
	each := c.Name(name)
	// The items of a map are its keys, which are short.
	if list.Type != shape.Map {
		each = c.Holding(each, list.cel.Bulk())
	}
	item := itemOf(list, each)
	item.name = name
	use(name, item)
	*b.loops = outer
}

// all and exists take a list that is absent for an empty one.
func (b builder) all(list value, holds func(item value) *c.Expr) (result *c.Expr) {
	b.within(list, func(name string, item value) { result = c.All(list.orZero(), name, holds(item)) })
	return result
}

func (b builder) exists(list value, holds func(item value) *c.Expr) (result *c.Expr) {
	b.within(list, func(name string, item value) { result = c.Exists(list.orZero(), name, holds(item)) })
	return result
}
