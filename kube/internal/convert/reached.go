package convert

import (
	"reflect"
	"regexp"
	"slices"
	"strings"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	c "github.com/kytop/kytop/kube/internal/celtree"
	"github.com/kytop/kytop/kube/internal/lists"
	"github.com/kytop/kytop/kube/internal/match"
	"github.com/kytop/kytop/kube/internal/shape"
)

// findReach keeps the kinds and operations on which the rule can fail something.
func (r *ruleConversion) findReach() {
	targets := r.withAutogen(r.resolve(kindsRead(r.rule.Match), r.cluster.Kinds))
	if len(targets) == 0 {
		r.unsupported("a match that names no kind")
		return
	}
	for i := range targets {
		// A Policy sees only its own namespace, whatever the kind is.
		targets[i].confined = r.old.Namespace != "" && !targets[i].Namespaced
		targets[i].Namespaced = targets[i].Namespaced || targets[i].confined
	}
	r.liftSelector(targets)
	r.mindSiblings(targets)
	for _, each := range targets {
		r.keep(each)
	}
	if debugged, implied := impliedEphemeral(targets); implied && r.mayAnswerDebug(debugged) {
		r.keep(debugged)
	}
	if r.reached == nil {
		r.note("As it is written, this rule can fail nothing, and neither can the new policy.")
		r.reached = []reach{{target: targets[0], operations: targets[0].operations()[:1]}}
	}
	r.builder = r.focused(r.reached...)
	if r.old.Background && slices.ContainsFunc(r.targets, target.isEphemeral) {
		r.note("Kyverno applies the new policy, but calls it not ready until the reports controller may get, list and watch pods/ephemeralcontainers.")
	}
}

func kindsRead(block match.Block) (kinds []string) {
	for _, term := range block.Read() {
		kinds = append(kinds, term.Resources.Kinds...)
	}
	return kinds
}

func (r *ruleConversion) keep(each target) {
	sent, judged := reach{target: each}, reach{target: each}
	for _, operation := range each.operations() {
		trial := r.scratch().focused(reach{target: each, operations: []string{operation}})
		if trial.selected(r.rule.Match, r.rule.Exclude) == c.False && trial.obstacle == "" {
			continue
		}
		sent.operations = append(sent.operations, operation)
		if r.rule.Validate.CEL != nil || trial.valid(r.rule) != c.True || trial.obstacle != "" {
			judged.operations = append(judged.operations, operation)
		}
	}
	if sent.operations != nil {
		r.sent = append(r.sent, sent)
	}
	if judged.operations != nil {
		r.reached = append(r.reached, judged)
	}
}

// impliedEphemeral mirrors webhook.buildRulesWithOperations, which adds pods/ephemeralcontainers to whatever takes Pods.
func impliedEphemeral(targets []target) (debugged target, implied bool) {
	pods := lists.Find(shape.Builtin(), func(kind shape.Kind) bool { return target{Kind: kind}.isPod() })
	takes := func(subresources ...string) bool {
		return slices.ContainsFunc(targets, func(t target) bool {
			return match.Name(t.Group, "") && match.Name(t.Name, "Pod") && match.AnyName(t.Versions, "v1") && slices.Contains(subresources, t.subresource)
		})
	}
	return target{Kind: pods, subresource: ephemeralContainers}, takes("") && !takes(ephemeralContainers, everything)
}

// changedByDebug finds in CEL what an ephemeral container changes: a field of these names, or the object or its spec as a whole.
var changedByDebug = regexp.MustCompile(`ephemeralContainers|generation|managedFields|\bobject(\.spec)?([^.]|$|\.\w+\()`)

// mayAnswerDebug reports whether the rule has anything to say to kubectl debug. Naming that subresource needlessly would keep
// the new policy from becoming ready.
func (r *ruleConversion) mayAnswerDebug(debugged target) bool {
	if strings.Contains(string(r.written), "ephemeralContainers") {
		return true
	}
	now := r.scratch().focused(reach{target: debugged, operations: debugged.operations()})
	now.controllers, now.variables = nil, nil
	if !r.old.Spec.EmitWarning && now.modesOf(r.old, r.rule).byCache == c.False {
		return false
	}
	if !r.old.AllowsExisting(r.reduced) {
		return true
	}
	// A Pod that fails such a rule has failed it before, and so is let through.
	before := now.judgingOld()
	before.unchanged = true
	valid := now.valid(r.rule)
	staysSelected := c.Implies(now.selected(r.rule.Match, r.rule.Exclude), r.selectsOld(before))
	return !c.Same(valid, before.valid(r.rule)) || changedByDebug.MatchString(valid.String()) || !c.Always(staysSelected)
}

// withAutogen names the controllers outright. The autogen of the new kinds would leave out ReplicationControllers and ephemeral containers.
func (r *ruleConversion) withAutogen(targets []target) []target {
	generated := withControllers(nil, r.reduced.Scope.Controllers)
	if len(generated) == 0 {
		return targets
	}
	notPods := func(kind string) bool { return !match.NamesPods(kind) || match.ParseKind(kind).Subresource != "" }
	if slices.ContainsFunc(slices.Concat(r.rule.Match.Kinds(), r.rule.Exclude.Kinds()), notPods) || !lists.All(targets, target.isPod) {
		r.unsupported("a rule for Pods and other kinds at once, which autogen rewrites for those too")
	}
	for _, each := range generated {
		r.controllers = append(r.controllers, each.Name)
	}
	return append(targets, generated...)
}

// liftSelector moves a namespaceSelector that the whole match shares to where the API server can apply it.
func (r *ruleConversion) liftSelector(targets []target) {
	terms := r.rule.Match.Read()
	selector := terms[0].Resources.NamespaceSelector
	shared := lists.All(terms, func(term match.Term) bool {
		return len(term.Resources.Kinds) > 0 && reflect.DeepEqual(term.Resources.NamespaceSelector, selector)
	})
	if _, err := metav1.LabelSelectorAsSelector(selector); selector == nil || err != nil || !shared || r.old.Namespace != "" ||
		!lists.All(targets, func(t target) bool { return t.Namespaced }) {
		return
	}
	without := func(term match.Term) match.Term {
		term.Resources.NamespaceSelector = nil
		return term
	}
	block := r.rule.Match
	r.selector, r.rule.Match = selector, match.Block{Term: without(block.Term), Any: lists.Map(block.Any, without), All: lists.Map(block.All, without)}
}
