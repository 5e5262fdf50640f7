package convert

import (
	"slices"

	c "github.com/kytop/kytop/kube/internal/celtree"
	"github.com/kytop/kytop/kube/internal/lists"
)

// joiningContainers asks once of all kinds of containers what a rule asks of each kind in turn.
func (b builder) joiningContainers(required []requirement) (joined []requirement) {
	for len(required) > 0 {
		first := required[0]
		loop, isLoop := first.holds.AsAll()
		isAlike := func(other requirement) bool {
			theirs, is := other.holds.AsAll()
			return isLoop && is && loop.Variable == singular("containers") && theirs.Variable == loop.Variable && c.Same(theirs.Body, loop.Body)
		}
		if alike := lists.Filter(required, isAlike); len(alike) > 1 {
			parts := lists.Map(alike, func(each requirement) *c.Expr {
				theirs, _ := each.holds.AsAll()
				return theirs.List
			})
			first.holds, first.path = c.All(b.named(b.aboutObject("containers"), c.Plus(parts...)), loop.Variable, loop.Body), "containers"
		}
		joined, required = append(joined, first), slices.DeleteFunc(slices.Clone(required[1:]), isAlike)
	}
	return joined
}

// onAllContainers is joiningContainers for the parts of one condition.
func (b builder) onAllContainers(condition *c.Expr) *c.Expr {
	parts := lists.Map(condition.Conjuncts(), func(part *c.Expr) requirement { return requirement{holds: part} })
	if joined := b.joiningContainers(parts); len(joined) < len(parts) {
		return allOf(joined)
	}
	return condition
}
