package convert

import (
	"slices"
	"strings"

	c "github.com/kytop/kytop/kube/internal/celtree"
	"github.com/kytop/kytop/kube/internal/lists"
	"github.com/kytop/kytop/kube/internal/match"
	"github.com/kytop/kytop/kube/internal/release"
	"github.com/kytop/kytop/kube/internal/uses"
)

// maySynchronize reports whether the rules' objects would come back whole each time that Kyverno deletes and recreates them.
func (g generator) maySynchronize() bool {
	if loss := g.lossByRecreating(); loss != "" {
		g.differs("The new policy does not synchronize: it only creates an object that is missing. "+
			"A synchronized one deletes and recreates its objects every hour, and %s.", loss)
		return false
	}
	g.differs("A synchronized GeneratingPolicy deletes and recreates its objects every hour by default, and whenever its spec changes. " +
		"They are missing for a moment, and get new UIDs. A change of a trigger may reach them only then. " +
		"An object that somebody else has made is left alone, where the old rule overwrote it.")
	if len(g.rules) > 1 {
		g.differs("These rules share one policy. If one ends in an error, as on a missing source, the later ones make nothing for that trigger, " +
			"and the objects of the earlier ones are not synchronized.")
	}
	if g.release.May(release.GeneratesOnlyAnew) {
		g.differs("The objects that exist will not be kept synchronized: %s.", g.release.Says(release.GeneratesOnlyAnew))
	}
	g.note("The background controller needs the right to list and watch what a synchronized GeneratingPolicy makes or clones.")
	g.note("Deleting the new policy leaves its objects, as it has orphanDownstreamOnPolicyDelete.")
	return true
}

// lossByRecreating says what that would lose, or is empty. Kyverno recreates for a CREATE of the trigger that it makes up, by nobody.
func (g generator) lossByRecreating() string {
	for _, rule := range g.rules {
		for _, pattern := range rule.Generate.patterns() {
			for _, kind := range append([]string{pattern.Kind}, pattern.CloneList.Kinds...) {
				if name := match.ParseKind(kind).Kind; uses.HoldsData(name) {
					return "each " + name + " would lose what it holds"
				}
			}
		}
	}
	onlyStored := lists.All(g.reached, func(each reach) bool {
		return each.subresource == "" && slices.Contains(each.operations, match.Create) && !slices.Contains(each.operations, match.Delete)
	})
	switch {
	case !onlyStored:
		return "these would not come back, as it is not the CREATE of a stored object that triggers them"
	case g.readsUser():
		return "these would not come back, as they depend on who has sent the request"
	}
	return ""
}

func (g generator) readsUser() bool {
	trial := *g.ruleConversion
	trial.builder = g.scratch()
	trial.variables = nil
	g.ruleConversion = &trial
	read := []string{g.conditions(g.rule.Preconditions).yes.String()}
	for _, each := range g.scopeFor("", c.True).conditions {
		read = append(read, each.Expression)
	}
	for _, each := range g.bodies(g.builder, c.True, true) {
		read = append(read, each.Expression)
	}
	return slices.ContainsFunc(g.rule.Match.Terms(), match.Term.ByUser) || slices.ContainsFunc(g.rule.Exclude.Terms(), match.Term.ByUser) ||
		slices.ContainsFunc(read, func(expression string) bool { return strings.Contains(expression, "request.userInfo") })
}

// keepToCreate has the new policy judge every request as a CREATE. It would delete the objects of a trigger whose UPDATE it does not take.
func (g generator) keepToCreate() {
	judged := func(operation string) *c.Expr {
		var on []reach
		for _, each := range g.reached {
			on = append(on, reach{target: each.target, operations: []string{operation}})
		}
		return g.scratch().perTarget(on, func(b builder) *c.Expr {
			return c.And(b.selected(g.rule.Match, g.rule.Exclude), b.conditions(g.rule.Preconditions).yes)
		})
	}
	if !c.Same(judged(match.Create), judged(match.Update)) {
		g.differs("The new policy treats an update of a trigger like its creation, and removes the objects of a trigger that is deleted " +
			"or stops matching.")
	}
	for i := range g.reached {
		g.reached[i].operations = []string{match.Create}
	}
	g.builder = g.focused(g.reached...)
}

func withUpdates(rules []resourceRule) []resourceRule {
	for i := range rules {
		rules[i].Operations = []string{match.Create, match.Update}
	}
	return rules
}

// adoptingName is the old policy's own, by which Kyverno finds the objects. Only one successor can have it.
func (g generator) adoptingName() string {
	if g.index == g.old.firstSynchronized() {
		return g.old.Name
	}
	g.differs("The objects that exist will not be kept synchronized, since only a GeneratingPolicy named %s adopts them, "+
		"and that name is for rule %s.", g.old.Name, g.old.Rules[g.old.firstSynchronized()].Name)
	return g.successorName()
}
