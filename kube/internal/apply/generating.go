package apply

import (
	"context"
	"encoding/json"
	"slices"

	"github.com/kytop/kytop/kube/internal/expr"
	"github.com/kytop/kytop/kube/internal/generated"
	"github.com/kytop/kytop/kube/internal/lists"
	"github.com/kytop/kytop/kube/internal/match"
	"github.com/kytop/kytop/kube/internal/reach"
	"github.com/kytop/kytop/kube/internal/state"
	"github.com/kytop/kytop/kube/plan"
	"github.com/kytop/kytop/kube/words"
)

// mostTriggersRead bounds the objects that one rule makes a plan read. It says of the others only that they may set the rule off.
const mostTriggersRead = 25

var operations = map[plan.Verb]string{plan.Create: match.Create, plan.Patch: match.Update, plan.Delete: match.Delete}

// effect is what a plan's writes make one generate rule do.
type effect struct {
	sure, unsure, missing []string
	// allExist means that each object which the rule would make is there already.
	allExist bool
}

// warnOfGenerating names the generate rules that a plan's writes would set off, and what those would then create.
func (a *Applier) warnOfGenerating(ctx context.Context, p *plan.Plan) {
	s := a.Snapshot()
	rules := generated.RulesOf(s.Policies)
	if len(rules) == 0 || state.CatalogOf(s) == nil {
		return
	}
	finder := generated.NewFinder(ctx, a.Env.Client, s)
	for _, rule := range rules {
		found := a.effectOf(ctx, finder, s, rule, slices.Concat(p.Steps, p.Touches))
		creates := ", which generates objects"
		if len(found.missing) > 0 {
			creates = ", which generates " + words.List(found.missing, 5)
		}
		switch {
		case len(found.sure) > 0 && found.allExist:
			p.Say("Writing to %s sets off %s, whose generated objects exist already.", words.List(found.sure, 3), rule)
		case len(found.sure) > 0:
			p.Warn("Writing to %s sets off %s%s.", words.List(found.sure, 3), rule, creates)
		}
		if len(found.unsure) > 0 {
			p.Warn("Writing to %s may set off %s, which generates objects.", words.List(found.unsure, 3), rule)
		}
	}
}

func (a *Applier) effectOf(ctx context.Context, finder *generated.Finder, s *state.Snapshot, rule generated.Rule, steps []plan.Step) effect {
	found, read := effect{allExist: true}, 0
	gate := state.GateOf(s, rule.Policy, a.Env.Client.Clock.Now())
	var self *expr.User
	for _, step := range steps {
		request := state.RequestAbout(s, step.Object, a.Env.Client.Clock.Now()).With(operations[step.Verb])
		if step.Met || s.Inert(rule.Policy) != "" || !mayTrigger(rule, request) {
			continue
		}
		if read++; read == 1 {
			self = a.self(ctx)
		}
		request.User = self
		var document json.RawMessage
		if read <= mostTriggersRead {
			document = a.afterStep(ctx, step)
		}
		trigger := finder.TriggerOf(request, document)
		answer := min(reach.IsAbout(rule.Policy, rule.Rule, trigger.Request).Answer, gate.Lets(rule.Rule, trigger.Request).Answer)
		switch {
		case answer == reach.No:
		case answer == reach.Maybe:
			found.unsure = append(found.unsure, step.Object.String())
		case document == nil:
			found.sure, found.allExist = append(found.sure, step.Object.String()), false
		default:
			found.add(step.Object, finder.Offspring(ctx, rule, trigger))
		}
	}
	return found
}

// mayTrigger takes a DELETE only for a rule that is about nothing else. For the others it ends what they have made.
func mayTrigger(rule generated.Rule, request reach.Request) bool {
	selects := func(request reach.Request) bool {
		return reach.Selects(rule.Policy, rule.Rule, request).Answer != reach.No
	}
	// A write can change the labels by which a Namespace is selected.
	request.NamespaceUnread = request.NamespaceUnread || request.IsNamespace()
	return selects(request) && (request.Operation != match.Delete || !selects(request.With(match.Create)))
}

func (e *effect) add(trigger plan.Ref, offspring []state.Offspring) {
	if len(offspring) == 0 {
		return
	}
	e.sure = append(e.sure, trigger.String())
	e.allExist = e.allExist && lists.All(offspring, func(each state.Offspring) bool { return each.Exists == state.Yes })
	for _, each := range offspring {
		if each.Exists == state.No && each.Object.Name != "" {
			e.missing = append(e.missing, each.Object.String())
		}
	}
}

func (a *Applier) self(ctx context.Context) *expr.User {
	if who := a.Env.Client.WhoAmI(ctx); who.Username != "" {
		return &expr.User{Name: who.Username, Groups: who.Groups, RolesUnread: "the role bindings were not read"}
	}
	return nil
}

// afterStep is the object as admission will see it, or nil.
func (a *Applier) afterStep(ctx context.Context, step plan.Step) json.RawMessage {
	if step.Verb == plan.Create {
		return step.Manifest
	}
	current, err := a.Env.Client.Get(ctx, step.Object, "")
	if err != nil || step.Verb == plan.Delete || step.Touch {
		return current
	}
	// A patch that no longer applies has failed its dry run.
	changed, _ := step.Preview(current)
	return changed
}
