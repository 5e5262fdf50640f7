package convert

import (
	"reflect"
	"slices"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	c "github.com/kytop/kytop/kube/internal/celtree"
	"github.com/kytop/kytop/kube/internal/lists"
	"github.com/kytop/kytop/kube/internal/match"
	"github.com/kytop/kytop/kube/internal/shape"
	"github.com/kytop/kytop/kube/policy"
)

// findReach keeps the kinds and operations on which the rule can act. It asks acts with a builder for one of each.
func (r *ruleConversion) findReach(acts func(trial builder) bool, answersDebug func(debugged target) bool) {
	targets := r.withAutogen(r.resolve(kindsRead(r.rule.Match), r.cluster.Kinds))
	if len(targets) == 0 {
		r.unsupported("a match that names no kind")
		return
	}
	for i := range targets {
		// A Policy sees only its own namespace, whatever the kind is.
		targets[i].confined = r.old.Namespace != "" && !targets[i].Namespaced
		targets[i].Namespaced = targets[i].Namespaced || targets[i].confined
		targets[i].Unnamed = r.reduced.Job == policy.Mutates
	}
	r.liftSelector(targets)
	r.mindSiblings(targets)
	for _, each := range targets {
		r.keep(each, acts)
	}
	if debugged, implied := impliedEphemeral(targets); implied && answersDebug(debugged) {
		r.keep(debugged, acts)
	}
	if r.reached == nil {
		if r.reduced.Judges() {
			r.note("As it is written, this rule can fail nothing, and neither can the new policy.")
		}
		r.reached = []reach{{target: targets[0], operations: targets[0].operations()[:1]}}
	}
	r.builder = r.focused(r.reached...)
	if r.old.Background && r.reduced.Judges() && slices.ContainsFunc(r.targets, target.isEphemeral) {
		r.note("Kyverno applies the new policy, but calls it not ready until the reports controller may get, list and watch pods/ephemeralcontainers.")
	}
}

func kindsRead(block match.Block) (kinds []string) {
	for _, term := range block.Read() {
		kinds = append(kinds, term.Resources.Kinds...)
	}
	return kinds
}

func (r *ruleConversion) keep(each target, acts func(trial builder) bool) {
	sent, judged := reach{target: each}, reach{target: each}
	for _, operation := range each.operations() {
		trial := r.scratch().focused(reach{target: each, operations: []string{operation}})
		if trial.selected(r.rule.Match, r.rule.Exclude) == c.False && trial.obstacle == "" {
			continue
		}
		sent.operations = append(sent.operations, operation)
		if acts(trial) || trial.obstacle != "" {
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
