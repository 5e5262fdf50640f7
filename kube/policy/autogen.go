package policy

import (
	"bytes"
	"encoding/json"
	"slices"
	"strings"

	"github.com/kytop/kytop/kube/internal/match"
	"github.com/kytop/kytop/kube/report"
)

const autogenAnnotation = "pod-policies.kyverno.io/autogen-controllers"

var podControllers = []string{"DaemonSet", "Deployment", "ReplicaSet", "StatefulSet", "Job", "CronJob"}

// isGenerated reports whether autogen takes a rule, in a policy that has it on. Excluding other kinds turns it off.
func isGenerated(rule wireRule) bool {
	excluded := rule.Exclude.Kinds()
	return slices.ContainsFunc(rule.Match.Kinds(), match.NamesPods) && !strings.HasPrefix(rule.Name, "autogen-") &&
		(len(excluded) == 0 || slices.ContainsFunc(excluded, match.NamesPods))
}

// startsAutogen wants a bare kind. A policy that has only v1/Pod gets no rules for controllers.
func startsAutogen(rule wireRule) bool {
	return slices.ContainsFunc(slices.Concat(rule.Match.Kinds(), rule.Exclude.Kinds()), func(kind string) bool {
		return kind == "Pod" || kind == "ReplicationController" || slices.Contains(podControllers, kind)
	})
}

// legacyControllers lists the kinds to which Kyverno applies a policy's Pod rules. One rule can turn that off for all.
func legacyControllers(wire *wirePolicy, document json.RawMessage) []string {
	if bytes.Contains(document, []byte(`"patchesJson6902"`)) || !slices.ContainsFunc(wire.Spec.Rules, startsAutogen) {
		return nil
	}
	for _, rule := range wire.Spec.Rules {
		if len(rule.Generate) > 0 || slices.ContainsFunc(slices.Concat(rule.Match.Terms(), rule.Exclude.Terms()), stopsAutogen) {
			return nil
		}
	}
	switch named, set := wire.Metadata.Annotations[autogenAnnotation]; {
	case !set:
		return append(slices.Clone(podControllers), "ReplicationController")
	case named == "none":
		return nil
	default:
		return strings.Split(named, ",")
	}
}

func stopsAutogen(term match.Term) bool {
	r := term.Resources
	mixesKinds := len(r.Kinds) > 1 && slices.ContainsFunc(r.Kinds, match.NamesPods)
	return mixesKinds || r.Name != "" || len(r.Names) > 0 || r.Selector != nil || r.Annotations != nil
}

// celControllers is the same for a policies.kyverno.io kind, which must select core Pods and nothing else.
func celControllers(wire *wirePolicy) []string {
	constraints := wire.Spec.MatchConstraints
	if len(constraints.ResourceRules) != 1 || len(constraints.ExcludeResourceRules) > 0 || constraints.ObjectSelector.Size() > 0 {
		return nil
	}
	rule := constraints.ResourceRules[0]
	onlyPods := slices.Equal(rule.APIGroups, []string{""}) &&
		slices.Equal(rule.APIVersions, []string{"v1"}) &&
		slices.Equal(rule.Resources, []string{"pods"})
	if !onlyPods || len(rule.ResourceNames) > 0 {
		return nil
	}
	chosen := wire.Spec.Autogen.PodControllers.Controllers
	if chosen == nil {
		return podControllers
	}
	return slices.DeleteFunc(slices.Clone(podControllers), func(kind string) bool {
		return !slices.Contains(chosen, strings.ToLower(kind)+"s")
	})
}

// Authored is the rule that the policy's author wrote, given the name that Kyverno reports for it on a kind.
func (p *Policy) Authored(reported, kind string) string {
	for _, rule := range p.Rules {
		if rule.Name == reported || !p.Legacy() {
			return rule.Name
		}
	}
	for _, rule := range p.Rules {
		if report.Autogen(rule.Name, kind) == reported {
			return rule.Name
		}
	}
	return reported
}
