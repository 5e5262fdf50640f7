package convert

import (
	"regexp"
	"strings"

	c "github.com/kytop/kytop/kube/internal/celtree"
	"github.com/kytop/kytop/kube/internal/match"
	"github.com/kytop/kytop/kube/internal/shape"
)

var (
	notEmpty    = regexp.MustCompile(`^(\*+\?\**|\?\*+)$`)
	wildcardsIn = strings.NewReplacer(`\*`, ".*", `\?`, ".")
)

// wildcard matches a string against one of Kyverno's wildcard patterns, in the plainest form that says the same.
func wildcard(pattern string, subject value) *c.Expr {
	text, inner := subject.printed(), strings.Trim(pattern, "*")
	starts, ends := strings.HasPrefix(pattern, "*"), strings.HasSuffix(pattern, "*")
	switch {
	case !match.IsPattern(pattern):
		return c.Equal(text, c.Text(pattern))
	case inner == "", notEmpty.MatchString(pattern) && (subject.Type == shape.Number || subject.Type == shape.Bool):
		return c.True
	case notEmpty.MatchString(pattern):
		return c.Compare(subject.cel, "!=", c.Text(""))
	case match.IsPattern(inner):
		flags := "(?s)"
		if subject.NoWildcards {
			flags = ""
		}
		return c.Method(text, "matches", c.Text(flags+"^"+wildcardsIn.Replace(regexp.QuoteMeta(pattern))+"$"))
	case starts && ends:
		return c.Method(text, "contains", c.Text(inner))
	case starts:
		return c.Method(text, "endsWith", c.Text(inner))
	}
	return c.Method(text, "startsWith", c.Text(inner))
}

func anyWildcard(patterns []string, subject value) *c.Expr {
	var exact, others []*c.Expr
	for _, pattern := range patterns {
		if match.IsPattern(pattern) {
			others = append(others, wildcard(pattern, subject))
		} else {
			exact = append(exact, wildcard(pattern, subject))
		}
	}
	return c.Or(append(exact, others...)...)
}

// matchedBy is wildcard for a pattern that may come from the object, such as the * among a Role's verbs.
func matchedBy(pattern, subject value) *c.Expr {
	if text, is := pattern.text(); is {
		return wildcard(text, subject)
	}
	if !pattern.mayBeWild() {
		return c.Equal(subject.printed(), pattern.printed())
	}
	if pattern.IsCapability() {
		return c.Or(c.Equal(subject.printed(), pattern.printed()), c.Equal(pattern.printed(), c.Text(everything)))
	}
	quoted := pattern.printed()
	for _, pair := range [][2]string{{`\E`, `\E\\E\Q`}, {"*", `\E.*\Q`}, {"?", `\E.\Q`}} {
		quoted = c.Method(quoted, "replace", c.Text(pair[0]), c.Text(pair[1]))
	}
	return c.Method(subject.printed(), "matches", c.Plus(c.Text(`(?s)^\Q`), quoted, c.Text(`\E$`)))
}

func (v value) mayBeWild() bool {
	return !v.NoWildcards && v.Type != shape.Number && v.Type != shape.Bool
}
