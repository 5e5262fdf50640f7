package convert

import (
	"regexp"
	"strings"

	c "github.com/kytop/kytop/kube/internal/celtree"
	"github.com/kytop/kytop/kube/internal/lists"
	"github.com/kytop/kytop/kube/internal/match"
)

// appArmor is the one control that also reads annotations.
func (j podJudge) appArmor() *c.Expr {
	all := j.annotations()
	annotated := j.all(all, func(key value) *c.Expr {
		profile := nonNull(textShape, c.Index(all.cel, key.cel))
		tests := []*c.Expr{
			c.Not(wildcard("container.apparmor.security.beta.kubernetes.io/*", key)),
			anyWildcard([]string{"", "runtime/default", "localhost/*"}, profile),
		}
		for _, e := range j.exclusions {
			tests = append(tests, c.And(e.inForce(), c.Bool(len(e.Images) == 0), e.namesAnnotation(key), e.lists(textListed, profile)))
		}
		return c.Or(tests...)
	})
	sameKeys := func(e exclusion) bool {
		return strings.HasPrefix(e.RestrictedField, "metadata.") && match.IsPattern(e.RestrictedField)
	}
	if overlap(lists.Filter(j.exclusions, sameKeys)) {
		j.differs("Where two exclusions take one AppArmor annotation, Kyverno also excuses another. The new policy does not.")
	}
	return c.And(j.everywhere(oneOf("securityContext.appArmorProfile.type", "RuntimeDefault", "Localhost")), annotated)
}

// namesAnnotation follows Kyverno, which writes * for each number in a field's path, even inside a key.
func (e exclusion) namesAnnotation(key value) *c.Expr {
	name, isAnnotation := strings.CutPrefix(e.RestrictedField, "metadata.annotations[")
	name, isWhole := strings.CutSuffix(name, "]")
	switch {
	case !isAnnotation || !isWhole || strings.ContainsAny(name, "0123456789") || strings.Contains(name, "**"):
		return c.Bool(e.RestrictedField == "")
	case !strings.Contains(name, "*"):
		return c.Equal(key.cel, c.Text(name))
	}
	return c.Method(key.cel, "matches", c.Text("^"+strings.ReplaceAll(regexp.QuoteMeta(name), `\*`, "[0-9]+")+"$"))
}
