package state

import (
	"encoding/json"
	"fmt"
	"slices"
	"strings"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/labels"

	"github.com/kytop/kytop/kube/admission"
	"github.com/kytop/kytop/kube/internal/api"
	"github.com/kytop/kytop/kube/internal/match"
	"github.com/kytop/kytop/kube/internal/reach"
	"github.com/kytop/kytop/kube/plan"
)

// probeName is the name of every object that a probe sends. None is ever stored.
const probeName = "kytop-probe"

// probePod passes the restricted Pod Security level, which is checked before any validating webhook is called.
const probePod = `{"securityContext":{"runAsNonRoot":true,"seccompProfile":{"type":"RuntimeDefault"}},"containers":[{"name":"probe",` +
	`"image":"kytop-probe.invalid/probe","securityContext":{"allowPrivilegeEscalation":false,"capabilities":{"drop":["ALL"]}}}]}`

var probeLabels = map[string]string{"app.kubernetes.io/name": probeName}

// probeKinds are what a probe can send, each with the least spec that is valid. The policy
// kinds come last: their webhook is on the same server, and fails closed when the others do not.
var probeKinds = []struct {
	resource api.Resource
	spec     string
}{
	{resource: api.ConfigMaps, spec: ""},
	{resource: api.Pods, spec: probePod},
	{resource: api.Services, spec: `{"clusterIP":"None"}`},
	{
		resource: api.Deployments,
		spec: fmt.Sprintf(`{"selector":{"matchLabels":%s},"template":{"metadata":{"labels":%[1]s},"spec":%s}}`,
			plan.Value(probeLabels), probePod),
	},
	{resource: api.Builtin("v1", "ServiceAccount", "serviceaccounts", true), spec: ""},
	{resource: api.Builtin("v1", "Secret", "secrets", true), spec: ""},
	{resource: api.Namespaces, spec: ""},
	{resource: api.Builtin(api.LegacyGroup+"/v1", "ClusterPolicy", "clusterpolicies", false), spec: "{}"},
	{resource: api.Builtin(api.CELGroup+"/v1", "ValidatingPolicy", "validatingpolicies", false), spec: "{}"},
}

// ProbeTarget is one request that a Kyverno webhook is sure to be called for.
type ProbeTarget struct {
	Object plan.Ref
	spec   string
	// closed counts the fail-closed resource webhooks that it goes through.
	closed int
	// Conclusive means that some webhook on its way fails closed, so being admitted proves that one.
	Conclusive bool
}

// Manifest is the body of the request.
func (t ProbeTarget) Manifest() json.RawMessage {
	return plan.Value(struct {
		metav1.TypeMeta
		Metadata metav1.ObjectMeta `json:"metadata"`
		Spec     json.RawMessage   `json:"spec,omitempty"`
	}{
		TypeMeta: metav1.TypeMeta{APIVersion: t.Object.APIVersion, Kind: t.Object.Kind},
		Metadata: metav1.ObjectMeta{Name: probeName, Labels: probeLabels},
		Spec:     json.RawMessage(t.spec),
	})
}

// ProbeTargets lists the requests worth trying, with the one that tests the most first.
func ProbeTargets(s *Snapshot) []ProbeTarget {
	const namespacesTried = 2
	var targets []ProbeTarget
	for _, kind := range probeKinds {
		found := 0
		for _, namespace := range s.probeNamespaces(kind.resource) {
			if target, called := s.probeTarget(kind.resource.In(namespace, probeName)); called {
				target.spec = kind.spec
				targets = append(targets, target)
				found++
			}
			if found == namespacesTried {
				break
			}
		}
	}
	slices.SortStableFunc(targets, func(a, b ProbeTarget) int { return b.worth() - a.worth() })
	return targets
}

func (t ProbeTarget) worth() int {
	if !t.Conclusive {
		return 0
	}
	return 1 + t.closed
}

// probeNamespaces puts the user's own namespace first, since that is where they are likeliest to have rights.
func (s *Snapshot) probeNamespaces(resource api.Resource) []string {
	if !resource.Namespaced {
		return []string{""}
	}
	var names []string
	for _, exclusion := range s.Exclusions {
		switch ns := exclusion.Namespace; {
		case ns.Deleting:
		case ns.Name == s.Cluster.Home:
			names = slices.Insert(names, 0, ns.Name)
		default:
			names = append(names, ns.Name)
		}
	}
	return names
}

func (s *Snapshot) probeTarget(object plan.Ref) (target ProbeTarget, called bool) {
	request := s.request(object).With(match.Create)
	request.Labels, request.LabelsKnown = probeLabels, true
	if object.IsNamespace() {
		request.NamespaceLabels = labels.Merge(request.NamespaceLabels, probeLabels)
	}
	target.Object = object
	for _, hook := range s.Webhooks {
		if !hook.Configuration.ForResources() && !s.standsIn(hook) || reach.Sends(hook, request).Answer != reach.Yes {
			continue
		}
		called = true
		target.Conclusive = target.Conclusive || hook.FailsClosed
		if hook.FailsClosed && hook.Configuration.ForResources() {
			target.closed++
		}
	}
	return target, called
}

// standsIn reports whether a webhook for policies is called just as the resource webhooks are, or would be if there were any.
func (s *Snapshot) standsIn(hook admission.Webhook) bool {
	isForResources := func(other admission.Webhook) bool { return other.Configuration.ForResources() }
	isPeer := func(other admission.Webhook) bool { return isForResources(other) && hook.FailsWith(other) }
	return strings.HasPrefix(hook.Configuration.Name, "kyverno-policy-") &&
		(!slices.ContainsFunc(s.Webhooks, isForResources) || slices.ContainsFunc(s.Webhooks, isPeer))
}
