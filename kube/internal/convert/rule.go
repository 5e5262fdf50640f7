package convert

import (
	"encoding/json"
	"slices"
	"strings"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	"github.com/kytop/kytop/kube/internal/release"
	"github.com/kytop/kytop/kube/plan"
	"github.com/kytop/kytop/kube/policy"
)

// ruleConversion is one rule on its way to its new policies.
type ruleConversion struct {
	builder
	cluster Cluster
	old     *oldPolicy
	index   int
	rule    oldRule
	reduced policy.Rule
	// exceptions are all that were given.
	exceptions []*oldException
	// allowedValues has, for each exception from single controls, what its successor tells the policy.
	allowedValues map[plan.Ref][]string
	// fellows are the rules that share its successor, itself first.
	fellows []int
	// written is the rule as the policy has it.
	written json.RawMessage
	// sent are the requests that its match may select, and reached those of them on which it can act.
	sent, reached []reach
	// selector is a namespaceSelector that has moved from the match into the constraints.
	selector *metav1.LabelSelector
}

// part is one of a rule's new policies.
type part struct {
	// kind is the cluster-wide one.
	kind, name string
	spec       json.RawMessage
}

func newRuleConversion(old *oldPolicy, index int, all conversion) *ruleConversion {
	r := &ruleConversion{builder: all.newBuilder(ofRule), cluster: all.Cluster, old: old, index: index, rule: old.Spec.Rules[index], reduced: old.Rules[index]}
	r.context, r.ruleEntries, r.written = r.rule.Context, len(r.rule.Context), old.writtenRules[index]
	r.fellows, r.exceptions, r.setting = all.fellowsOf(old, index), all.exceptions, settingOf(old, index)
	r.ownRegistry = all.OwnRegistry
	if strings.HasPrefix(r.rule.Name, "autogen-") && slices.ContainsFunc(old.Rules, hasControllers) {
		r.unsupported("a rule whose name starts with autogen-, which Kyverno replaces")
	}
	return r
}

func hasControllers(rule policy.Rule) bool { return len(rule.Scope.Controllers) > 0 }

// parts converts the rule. They are thrown away if it has an obstacle.
func (r *ruleConversion) parts() []part {
	switch r.reduced.Job {
	case policy.Mutates:
		return r.mutating()
	case policy.Generates:
		return r.generating()
	case policy.Verifies:
		return r.verifying()
	}
	return r.validating()
}

// successorName is the old policy's name, with the rule's if there are several, and then some more words.
func (r *ruleConversion) successorName(more ...string) string {
	var words []string
	if len(r.old.Rules) > 1 {
		words = append(words, r.rule.Name)
	}
	// Two namespaces with a policy of one name would freeze Kyverno's webhooks.
	if r.old.Namespace != "" && r.release.May(release.OwnWebhookNamesCollide) {
		words = append(words, r.old.Namespace)
	}
	return nameOf(r.old.Name, append(words, more...)...)
}

func (r *ruleConversion) ignoresErrors() bool {
	return r.old.FailurePolicy == "Ignore" || r.cluster.ForcesIgnore
}
