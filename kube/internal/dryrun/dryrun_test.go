package dryrun

import (
	"encoding/json"
	"errors"
	"fmt"
	"reflect"
	"strings"
	"testing"

	apierrors "k8s.io/apimachinery/pkg/api/errors"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"sigs.k8s.io/yaml"

	"github.com/kytop/kytop/kube/plan"
)

func asJSON(t *testing.T, text string) json.RawMessage {
	t.Helper()
	if text == "" {
		return nil
	}
	raw, err := yaml.YAMLToJSON([]byte(text))
	if err != nil {
		t.Fatal(err)
	}
	return raw
}

func TestWhoRefused(t *testing.T) {
	const kyverno = `admission webhook "validate.kyverno.svc-fail" denied the request: `
	for _, each := range []struct {
		code    int32
		message string
		by      Refuser
		denials []Denial
	}{
		{
			code: 400, by: ByKyverno, denials: []Denial{{"a", "one", "validation error: no.\nreally"}, {"b", "two", "m"}},
			message: kyverno + "\n\nresource Pod/x/y was blocked due to the following policies \n\n" +
				"b:\n  two: m\na:\n  one: |-\n    validation error: no.\n    really\n",
		},
		{
			code: 400, by: ByKyverno, denials: []Denial{{"a", "", "no; really"}, {"b.c", "", "no such key: x"}},
			message: kyverno + "Policy a failed: no; really; Policy b.c error: no such key: x",
		},
		{
			code: 400, by: ByKyverno, denials: []Denial{{"stamp", "", "no such key"}},
			message: kyverno + "Resource: x/y, Kind: Pod, Errors: [Policy stamp: no such key]",
		},
		{code: 400, by: ByKyverno, message: kyverno + "mutation policy stamp error: bad", denials: []Denial{{"stamp", "", "bad"}}},
		{code: 400, by: ByKyverno, message: kyverno + "spec.rules is empty", denials: []Denial{{"", "", "spec.rules is empty"}}},
		{
			code: 403, by: ByWebhook, denials: []Denial{{"gate.example.com", "", "Policy a failed: no"}},
			message: `admission webhook "gate.example.com" denied the request: Policy a failed: no`,
		},
		{
			code: 422, by: ByNativePolicy, denials: []Denial{{"vpol-a", "", "no"}},
			message: `pods "y" is forbidden: ValidatingAdmissionPolicy 'vpol-a' with binding 'b' denied request: no`,
		},
		{code: 403, by: ByAPIServer, message: "exceeded quota", denials: []Denial{{"", "", "exceeded quota"}}},
		{code: 403, by: ByRBAC, message: `pods is forbidden: User "ana" cannot create resource "pods" in API group ""`},
		{code: 403, by: ByRBAC, message: `roles "r" is forbidden: user "ana" (groups=["a"]) is attempting to grant RBAC permissions`},
		{code: 422, by: BySchema, message: `Pod "y" is invalid: spec.containers: Required value`},
		{code: 404, by: ByMissing, message: `namespaces "x" not found`},
		{code: 500, by: ByOutage, message: `failed calling webhook "validate.kyverno.svc-fail": connection refused`},
	} {
		got := RefusalOf(&apierrors.StatusError{ErrStatus: metav1.Status{Code: each.code, Message: each.message}})
		if got.By != each.by || !reflect.DeepEqual(got.Denials, each.denials) {
			t.Errorf("%s\nreads as %+v", each.message, got)
		}
	}
	if got := RefusalOf(errors.New("connection reset")); got.Outcome() != Errored || !got.Unanswered() {
		t.Errorf("a lost connection reads as %+v", got)
	}
}

func TestMutations(t *testing.T) {
	// The request set its container's image, and was given the other fields as defaults.
	const managed = `metadata: {uid: u, managedFields: [{manager: kytop-try, fieldsV1: {"f:spec": {"f:dnsPolicy": {}, "f:novel": {},
  "f:containers": {'k:{"name":"a"}': {".": {}, "f:image": {}, "f:imagePullPolicy": {}}}}}}]}`
	const sent = `{spec: {containers: [{name: a, image: "web:1"}]}}`
	for name, each := range map[string]struct{ sent, live, result, want string }{
		"defaults and the server's plugins": {
			sent: sent,
			result: `{` + managed + `, status: {phase: Pending}, spec: {dnsPolicy: ClusterFirst, novel: 3, priority: 0, serviceAccountName: default,
  volumes: [{name: kube-api-access-x1}], containers: [{name: a, image: "web:1", imagePullPolicy: IfNotPresent}]}}`,
		},
		"a default that a policy changed": {
			sent:   sent,
			result: `{` + managed + `, spec: {dnsPolicy: Default, containers: [{name: a, image: "web:1", imagePullPolicy: Always}]}}`,
			want:   `spec.containers[0].imagePullPolicy  "Always"; spec.dnsPolicy  "Default"`,
		},
		"a container put in front, and a changed image": {
			sent:   sent,
			result: `{spec: {containers: [{name: b, image: "side:1", imagePullPolicy: IfNotPresent}, {name: a, image: "mirror/web:1"}]}}`,
			want:   `spec.containers[0]  {"image":"side:1","name":"b"}; spec.containers[1].image "web:1" "mirror/web:1"`,
		},
		"a field that is added as false, and one that is removed": {
			sent: `{spec: {hostPID: true}}`, result: `{spec: {automountServiceAccountToken: false}}`,
			want: `spec.automountServiceAccountToken  false; spec.hostPID true `,
		},
		"values that the server respells": {sent: `{spec: {cpu: 0.5, hostPID: false, volumes: []}}`, result: `{spec: {cpu: 500m}}`},
		"an update keeps what others set": {
			sent: `{metadata: {labels: {a: b}}}`, live: `{metadata: {labels: {old: x}}}`, result: `{metadata: {labels: {a: b, old: x, new: z}}}`,
			want: `metadata.labels.new  "z"`,
		},
	} {
		exchange := Exchange{Sent: asJSON(t, each.sent), Live: asJSON(t, each.live), Result: asJSON(t, each.result)}
		var got []string
		for _, mutation := range exchange.Read(Attempt{Object: plan.Ref{APIVersion: "v1", Kind: "Pod"}}).Mutations {
			got = append(got, fmt.Sprintf("%s %s %s", mutation.Path, mutation.Before, mutation.After))
		}
		if strings.Join(got, "; ") != each.want {
			t.Errorf("%s: got %q", name, got)
		}
	}
}

func TestNoSecretValueIsLeftInAnAttempt(t *testing.T) {
	exchange := Exchange{
		Sent:   asJSON(t, `{kind: Secret, stringData: {pin: "417", key: "first-line\nsecond-line"}}`),
		Live:   asJSON(t, `{kind: Secret, data: {old: b2xkLXZhbHVl}}`),
		Result: asJSON(t, `{kind: Secret, metadata: {labels: {copy: second-line}}, data: {pin: NDE3, key: bmV3LXZhbHVl}}`),
	}
	const quoting = `pin 417 or NDE3, "first-line\nsecond-line", old-value, b2xkLXZhbHVl, new-value`
	attempt := exchange.Read(Attempt{
		Object:  plan.Ref{APIVersion: "v1", Resource: "secrets"},
		Refusal: Refusal{Message: quoting, Denials: []Denial{{Message: quoting}}}, Warnings: []string{quoting},
	})
	shown := string(plan.Value(attempt))
	for _, value := range []string{"417", "NDE3", "-line", "-value", "b2xk", "bmV3"} {
		if strings.Contains(shown, value) || len(attempt.Mutations) != 2 {
			t.Errorf("%s shows, or a mutation is missing: %s", value, shown)
		}
	}
}

func TestAnUpdateRemovesWhatTheLastManifestHad(t *testing.T) {
	for tool, metadata := range map[string]string{
		"kubectl": `annotations: {kubectl.kubernetes.io/last-applied-configuration: '{"data":{"kept":"1","dropped":"1"}}'}`,
		"Helm": `managedFields: [{manager: helm, fieldsV1: {"f:data": {"f:kept": {}, "f:dropped": {}}}},
  {manager: other, fieldsV1: {"f:data": {"f:theirs": {}}}}]`,
	} {
		live := asJSON(t, `{metadata: {`+metadata+`}, data: {kept: "1", dropped: "1", theirs: "1"}}`)
		for _, kind := range []plan.Ref{{APIVersion: "v1", Kind: "ConfigMap"}, {APIVersion: "example.com/v1", Kind: "Custom"}} {
			_, patch, err := Patch(kind, asJSON(t, `{metadata: {}, data: {kept: "2"}}`), live)
			if err != nil || string(plan.Lookup(patch, "/data")) != `{"dropped":null,"kept":"2"}` {
				t.Errorf("%s, %s: %s, %v", tool, kind.Kind, patch, err)
			}
		}
	}
}

func TestAWorkloadsPodIsNamedAndLabelledAsItsControllerWould(t *testing.T) {
	const template = `template: {metadata: {labels: {app: a}}, spec: {containers: []}}`
	for _, each := range []struct{ apiVersion, kind, spec, name, label string }{
		{"apps/v1", "Deployment", template, "web-kytoptry00-x2x2x", "pod-template-hash"},
		{"apps/v1", "StatefulSet", "replicas: 3, " + template, "web-3", "statefulset.kubernetes.io/pod-name"},
		{"batch/v1", "CronJob", "jobTemplate: {spec: {" + template + "}}", "web-00000000-x2x2x", "job-name"},
	} {
		workload := plan.Ref{APIVersion: each.apiVersion, Kind: each.kind, Resource: strings.ToLower(each.kind) + "s", Name: "web"}
		pod, has := PodOf(workload, asJSON(t, "{spec: {"+each.spec+"}}"))
		if got := pod.Named().Metadata; !has || got.Name != each.name || got.Labels["app"] != "a" || got.Labels[each.label] == "" {
			t.Errorf("%s gives %+v", each.kind, got)
		}
	}
}
