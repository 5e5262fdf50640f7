package state

import (
	"fmt"
	"strings"
	"testing"
	"time"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"sigs.k8s.io/yaml"

	"github.com/kytop/kytop/kube/admission"
	"github.com/kytop/kytop/kube/internal/api"
	"github.com/kytop/kytop/kube/internal/match"
	"github.com/kytop/kytop/kube/plan"
	"github.com/kytop/kytop/kube/policy"
)

// BenchmarkExplain judges 500 policies. In the first run of a process, each of their conditions is compiled too.
func BenchmarkExplain(b *testing.B) {
	const (
		old = `{metadata: {name: p%d}, status: {conditions: [{type: Ready, status: "True"}]}, spec: {rules: [{name: r, validate: {deny: {}},
  match: {any: [{resources: {kinds: [Pod]}}]},
  preconditions: {all: [{key: "{{ request.object.metadata.labels.k%[1]d || '' }}", operator: NotEquals, value: a}]}}]}}`
		cel = `{metadata: {name: p%d}, status: {conditionStatus: {ready: true}}, spec: {
  matchConditions: [{name: c, expression: "object.metadata.?labels.k%[1]d.orValue('') != 'a'"}],
  matchConstraints: {resourceRules: [{apiGroups: [""], apiVersions: [v1], operations: [CREATE], resources: [pods]}]}}}`
		hook = `{name: %s, clientConfig: {url: "https://kyverno.invalid"}, rules: [{apiGroups: ["*"], operations: ["*"], resources: ["*"]}]}`
	)
	asJSON := func(format string, args ...any) []byte {
		raw, _ := yaml.YAMLToJSON(fmt.Appendf(nil, format, args...))
		return raw
	}
	s := New(Cluster{})
	for bit := Feed(1); bit != 0; bit <<= 1 {
		s.basis.Sources[bit] = nil
	}
	configuration, _ := admission.DecodeConfiguration(api.ValidatingConfigurations.Ref,
		asJSON("{metadata: {name: kyverno-resource-validating-webhook-cfg}, webhooks: ["+hook+", "+hook+"]}",
			"validate.kyverno.svc-fail", "vpol.validate.kyverno.svc-fail"))
	s.Webhooks = configuration.Webhooks
	s.Config, _ = admission.DecodeConfig(api.ConfigMaps.Ref, asJSON("{data: {resourceFilters: %q}}", strings.Repeat("[Secret,kyverno,a-*]", 120)))
	for i := range 250 {
		first, _ := policy.Decode(plan.Ref{APIVersion: "kyverno.io/v1", Kind: "ClusterPolicy"}, asJSON(old, i))
		second, _ := policy.Decode(plan.Ref{APIVersion: "policies.kyverno.io/v1", Kind: "ValidatingPolicy"}, asJSON(cel, i))
		s.Policies = append(s.Policies, first, second)
	}
	request := RequestAbout(s, api.Pods.In("shop", "web"), time.Now()).With(match.Create).
		WithObject(&metav1.ObjectMeta{}, []byte(`{"metadata":{"labels":{}}}`))
	began := time.Now()
	if last := Explain(s, request)[499]; last.Applies != Yes {
		b.Fatalf("not every policy was judged to the end: %s", last.Reason)
	}
	first := time.Since(began)
	for b.Loop() {
		Explain(s, request)
	}
	b.ReportMetric(float64(first.Milliseconds()), "ms/first")
}
