package convert

import (
	"regexp"
	"slices"
	"strconv"
	"time"

	"k8s.io/apimachinery/pkg/api/resource"

	c "github.com/kytop/kytop/kube/internal/celtree"
	"github.com/kytop/kytop/kube/internal/match"
)

// Kyverno tries each string as a duration and as a quantity before it takes it for text. These do the same in CEL.

const (
	durationText = `^[-+]?([0-9]*[.]?[0-9]+(ns|us|ms|s|m|h))+$`
	numberText   = `^[-+]?([0-9]+[.]?[0-9]*|[.][0-9]+)([eE][-+]?[0-9]+)?$`
)

var (
	numberForm = regexp.MustCompile(numberText)
	// quantityLetters are all that a pattern may hold if it is to match some quantity.
	quantityLetters = regexp.MustCompile(`^[-+.0-9eEinumkKMGTP*?]*$`)
)

const vastQuantity = "a quantity so vast that Kyverno may never finish comparing it"

func (v value) holdsVastQuantity() bool {
	if v.written == nil {
		return false
	}
	items, _ := v.written.json.([]any)
	return slices.ContainsFunc(append(slices.Clip(items), v.written.json), func(item any) bool {
		text, _ := item.(string)
		return match.VastQuantity(text)
	})
}

func isQuantity(text string) bool {
	if match.VastQuantity(text) {
		return true
	}
	_, err := resource.ParseQuantity(text)
	return err == nil
}

// isDuration is false of a lone 0, as it is for Kyverno's operators.
func isDuration(text string) bool {
	_, err := time.ParseDuration(text)
	return err == nil && text != "0"
}

// numberIn reads a string that is a number and nothing else.
func numberIn(text string) (number float64, is bool) {
	number, err := strconv.ParseFloat(text, 64)
	return number, err == nil && numberForm.MatchString(text)
}

func looksLikeDuration(text *c.Expr) *c.Expr { return hasForm(text, durationText) }

func looksLikeNumber(text *c.Expr) *c.Expr { return hasForm(text, numberText) }

func hasForm(text *c.Expr, form string) *c.Expr {
	return whereShort(text, func(text *c.Expr) *c.Expr { return c.Method(text, "matches", c.Text(form)) })
}

func compareDurations(left *c.Expr, operator string, right *c.Expr) *c.Expr {
	return c.Compare(c.Call("duration", left), operator, c.Call("duration", right))
}

func compareQuantities(left *c.Expr, operator string, right *c.Expr) *c.Expr {
	left, right = c.Call("quantity", left), c.Call("quantity", right)
	switch operator {
	case ">":
		return c.Method(left, "isGreaterThan", right)
	case "<":
		return c.Method(left, "isLessThan", right)
	case "<=":
		return c.Not(c.Method(left, "isGreaterThan", right))
	case ">=":
		return c.Not(c.Method(left, "isLessThan", right))
	}
	return c.Compare(c.Method(left, "compareTo", right), operator, c.Number(0))
}

// seconds writes a number as the duration that Kyverno takes it for.
func seconds(number float64) *c.Expr { return c.Text(strconv.FormatInt(int64(number), 10) + "s") }
