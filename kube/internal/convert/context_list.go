package convert

import (
	"fmt"
	"net/url"
	"regexp"
	"slices"
	"strconv"
	"strings"

	"k8s.io/apimachinery/pkg/fields"
	"k8s.io/apimachinery/pkg/labels"
	"k8s.io/apimachinery/pkg/selection"

	c "github.com/kytop/kytop/kube/internal/celtree"
	"github.com/kytop/kytop/kube/internal/lists"
	"github.com/kytop/kytop/kube/internal/release"
	"github.com/kytop/kytop/kube/internal/shape"
)

// objects is the answer to a list. CEL can select only by labels that are equal, so the rest of a selector becomes a filter.
func (q *query) objects(variable string, kind shape.Kind, query string, list func(labels ...*c.Expr) *c.Expr) value {
	options, err := url.ParseQuery(query)
	limit, limitErr := strconv.Atoi(options.Get("limit"))
	for _, option := range sortedKeys(options) {
		isPlainLimit := option == "limit" && limitErr == nil && !strings.Contains(q.source, "remainingItemCount")
		if !isPlainLimit && !slices.Contains([]string{"labelSelector", "fieldSelector", "resourceVersion"}, option) {
			return q.unknown("the option %s in the path of a call", strings.Map(showHole, option))
		}
	}
	byLabel, labelErr := labels.ParseToRequirements(asLabelText(options.Get("labelSelector")))
	byField, fieldErr := fields.ParseSelector(options.Get("fieldSelector"))
	if err != nil || labelErr != nil || fieldErr != nil {
		return q.unknown("the selector in %s, which cannot be read", strings.Map(showHole, query))
	}
	var equal []c.Entry
	byLabel = lists.Without(byLabel, func(each labels.Requirement) bool {
		key := q.fromLabelText(each.Key())
		isTaken := slices.ContainsFunc(equal, func(entry c.Entry) bool { return c.Same(entry.Key, key.cel) })
		if !isEquality(each.Operator()) || isTaken || key.written == nil || q.mayLack(release.ListsLackLabels) {
			return false
		}
		equal = append(equal, c.Entry{Key: key.cel, Value: c.Call("string", q.fromLabelText(each.ValuesUnsorted()[0]).cel)})
		return true
	})
	call := list()
	if equal != nil {
		call = list(c.MapOf(equal...))
	}
	answer := q.answer(variable, call, shape.Shape{Type: shape.Map}, func(answer *c.Expr) *c.Expr { return c.Has(answer, "items") })
	kind.Listed = true
	items := nonNull(shape.ListOf(shape.Object([]shape.Kind{kind})), c.Field(answer.cel, "items"))
	items.name = kind.Resource
	q.within(items, func(name string, item value) {
		tests := lists.Map(byLabel, func(each labels.Requirement) *c.Expr { return q.hasLabel(item, each) })
		tests = append(tests, lists.Map(byField.Requirements(), func(each fields.Requirement) *c.Expr { return q.hasField(item, each) })...)
		items.cel = c.Filter(items.cel, name, c.And(tests...))
	})
	if limit > 0 {
		q.differs("CEL cannot limit a list. The new policy fetches all of it and keeps the first %d items, with no token to continue.", limit)
		items = q.slice(items, []*int{nil, &limit, nil})
	}
	whole := map[string]value{"items": items}
	for _, name := range []string{"apiVersion", "kind", "metadata"} {
		whole[name] = answer.assumingNoError().field(name)
	}
	return recordOf(whole).failingUnless(answer.errorFree)
}

func isEquality(operator selection.Operator) bool {
	return operator == selection.Equals || operator == selection.DoubleEquals
}

var labelHole = regexp.MustCompile(`0hole(\d+)x`)

// asLabelText spells each hole in letters that a label may have.
func asLabelText(selector string) string {
	return holeForm.ReplaceAllStringFunc(selector, func(hole string) string { return fmt.Sprintf("0hole%dx", []rune(hole)[0]-firstHole) })
}

func (q *query) fromLabelText(text string) value {
	return q.filled(labelHole.ReplaceAllStringFunc(text, func(spelled string) string {
		if number, err := strconv.Atoi(labelHole.FindStringSubmatch(spelled)[1]); err == nil && number < len(q.holes) {
			return string(firstHole + rune(number))
		}
		return spelled
	}))
}

func (q *query) hasLabel(object value, wanted labels.Requirement) *c.Expr {
	key := q.fromLabelText(wanted.Key())
	if key.written == nil {
		q.differs("A variable gives a key of a labelSelector. The new policy takes its value for one key, where it could be a whole selector.")
	}
	label := q.entryAt(object.field("metadata").field("labels"), key)
	values := lists.Map(wanted.Values().List(), func(each string) *c.Expr { return c.Call("string", q.fromLabelText(each).cel) })
	isListed := c.And(label.present, c.In(label.cel, c.List(values...)))
	switch wanted.Operator() {
	case selection.Exists:
		return label.present
	case selection.DoesNotExist:
		return c.Not(label.present)
	case selection.NotEquals, selection.NotIn:
		return c.Not(isListed)
	case selection.GreaterThan, selection.LessThan:
		return q.unsupported("a labelSelector that orders numbers")
	}
	return isListed
}

func (q *query) hasField(object value, wanted fields.Requirement) *c.Expr {
	q.note("CEL has no fieldSelector, so the new policy lists all the objects and then filters them.")
	field := object
	for name := range strings.SplitSeq(wanted.Field, ".") {
		field = q.field(field, name)
	}
	if field.Type != shape.Text {
		return q.unsupported("a fieldSelector on %s, which is not known to be a text", strings.Map(showHole, wanted.Field))
	}
	isEqual := c.Equal(field.orZero(), q.filled(wanted.Value).cel)
	return c.If(c.Bool(isEquality(wanted.Operator)), isEqual, c.Not(isEqual))
}
