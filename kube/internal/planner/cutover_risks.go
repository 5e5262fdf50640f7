package planner

import (
	"context"
	"fmt"
	"slices"
	"strings"

	"github.com/kytop/kytop/kube/internal/api"
	"github.com/kytop/kytop/kube/internal/convert"
	"github.com/kytop/kytop/kube/internal/state"
	"github.com/kytop/kytop/kube/plan"
	"github.com/kytop/kytop/kube/policy"
	"github.com/kytop/kytop/kube/words"
)

// nameRisks lists each reason to doubt that the successors do what the old policy did.
func (c *cutover) nameRisks(ctx context.Context) error {
	mutations := c.compareMutations(ctx, c.snapshot, c.old)
	if mutations.Twice != "" {
		c.Risk("For a few seconds both policies mutate, and an object that is written then is changed twice: " + mutations.Twice + ".")
	}
	switch comparison := state.CompareWith(c.snapshot, c.old, c.now(), &mutations.Mutations); {
	case comparison.Incomparable:
		c.Say("Nothing is compared beforehand, as %s.", comparison.Unknown)
	case len(mutations.Agreed) > 0:
		explainComparison(c.Plan, "results", comparison)
	default:
		explainComparison(c.Plan, "reports", comparison)
	}
	if problems := c.snapshot.Problems(state.Exceptions, ""); len(problems) > 0 {
		c.Risk("It is unknown whether every exception is carried over: " + problems[0].String() + ".")
	}
	for _, item := range c.conversion.Items {
		leftBehind := item.Status == convert.Manual && !c.byHand(item.Rule)
		switch {
		case leftBehind && c.Bulk:
			return fmt.Errorf("rule %s would be left behind: %s", item.Rule, strings.TrimSuffix(item.Reason, "."))
		case leftBehind:
			c.Risk(fmt.Sprintf("Rule %s is left behind, and ends with the old policy. %s", item.Rule, item.Reason))
		case item.Status == convert.Differs && c.converts(item.Rule):
			c.Warn("Rule %s is marked differs. %s", item.Rule, item.Reason)
		}
		for _, e := range item.Stranded {
			c.Risk(fmt.Sprintf("%s is not carried over, so what it exempts may be refused.", e))
		}
	}
	for _, w := range c.wanted {
		c.nameRiskOf(w)
	}
	for _, successor := range c.handwritten {
		c.nameRiskOfHandwritten(successor)
	}
	c.warnOfEndlessTwins()
	if len(c.awaited()) == 0 {
		return fmt.Errorf("no rule that %s has now can be converted, and none has a successor written by hand", c.old)
	}
	return nil
}

// explainComparison takes what was compared, such as "reports".
func explainComparison(p *plan.Plan, what string, comparison state.Comparison) {
	var differing []string
	for _, difference := range comparison.Differences {
		differing = append(differing, difference.Object.String())
	}
	switch {
	case comparison.Unknown != "":
		p.Risk("It is unknown whether they agree: " + comparison.Unknown + ".")
	case comparison.Differ > 0:
		p.Risk(fmt.Sprintf("Their %s %s: %s.", what, comparison.Headline(), words.List(slices.Compact(differing), 10)))
	default:
		p.Say("Their %s %s.", what, comparison.Headline())
	}
}

// nameRiskOf is about a successor that is not yet what its rule converts to, since no report has then judged that.
func (c *cutover) nameRiskOf(w wanted) {
	if !api.IsPolicy(w.Ref) {
		return
	}
	installed, err := policy.Decode(w.Ref, w.current)
	switch {
	case w.current == nil:
		c.Risk(fmt.Sprintf("Rule %s has had no shadow, so no report compares it. The cutover creates %s.", w.rule, w.Ref))
	case !convert.UpToDate(w.Object, w.current):
		c.Risk(fmt.Sprintf("%s is not what rule %s converts to now, so no report compares that. "+
			"The cutover replaces its spec, with any edits of yours.", w.Ref, w.rule))
	case err == nil && installed.Blocks() && modeOf(w.Object) == policy.Audit:
		c.Risk(fmt.Sprintf("%s enforces, and goes back to Audit, which is the mode of rule %s.", w.Ref, w.rule))
	}
}

func (c *cutover) nameRiskOfHandwritten(successor *policy.Policy) {
	written := fmt.Sprintf("%s was written by hand for rule %s.", successor, successor.Origin.Rule)
	rule, exists := c.old.Rule(successor.Origin.Rule)
	switch {
	case !exists:
		c.Warn("%s The old policy has no such rule.", written)
	case rule.Judges():
		c.Risk(fmt.Sprintf("%s Its mode is left as it is, %s, and the rule's is %s. Its exceptions are not checked.", written, successor.Mode(), c.old.RuleMode(rule)))
	default:
		c.Risk(fmt.Sprintf("%s kytop cannot tell whether it %s the same objects, and does not check its exceptions.", written, rule.Job))
	}
	if rule.Job == policy.Generates && successor.Rules[0].Job == policy.Generates {
		explainHandOver(c.Plan, c.old, successor)
	}
}

// warnOfEndlessTwins is about temporary exceptions. The cleanup controller's rights on the old kind do not cover the new.
func (c *cutover) warnOfEndlessTwins() {
	s := c.snapshot
	for _, twin := range state.TwinsOf(s, state.Successors(s, c.old)) {
		old := state.OldTwin(s, twin)
		if fate := s.CleanupFate(twin.Ref); old != nil && twin.Valid && fate.WillDelete == state.No && s.CleanupFate(old.Ref).WillDelete == state.Yes {
			c.Warn("The successor of %s will outlive its TTL: %s. kytop rbac cleanup prints the role.", old.Ref, fate.Reason)
		}
	}
}
