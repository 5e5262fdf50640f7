package scan_test

import (
	"encoding/json"
	"fmt"
	"os"
	"slices"
	"testing"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/client-go/tools/clientcmd"

	"github.com/kytop/kytop/kube"
	"github.com/kytop/kytop/kube/internal/api"
	"github.com/kytop/kytop/kube/internal/evaluate"
	"github.com/kytop/kytop/kube/internal/field"
	"github.com/kytop/kytop/kube/internal/match"
	"github.com/kytop/kytop/kube/internal/scan"
	"github.com/kytop/kytop/kube/internal/state"
	"github.com/kytop/kytop/kube/policy"
	"github.com/kytop/kytop/kube/report"
)

// TestTheEvaluatorAgreesWithLiveReports only reads. It takes whatever policies and objects a cluster has, once Kyverno has scanned them.
// With -v it logs a line for each result.
func TestTheEvaluatorAgreesWithLiveReports(t *testing.T) {
	kubeconfig := os.Getenv("KYTOP_LIVE_KUBECONFIG")
	if kubeconfig == "" {
		t.Skip("KYTOP_LIVE_KUBECONFIG is not set")
	}
	must := func(err error) {
		t.Helper()
		if err != nil {
			t.Fatal(err)
		}
	}
	config, err := clientcmd.BuildConfigFromFlags("", kubeconfig)
	must(err)
	session, err := kube.Connect(t.Context(), kube.Options{Config: config, ReadOnly: "a test", Feeds: kube.ImpactFeeds, Once: true})
	must(err)
	defer session.Close()
	session.Start(nil)
	s, err := session.Settled()
	must(err)
	client, err := api.New(config, true)
	must(err)
	evaluator, _ := scan.NewEvaluator(t.Context(), client, s)

	types := map[string]api.Resource{}
	for _, p := range s.Policies {
		for _, rule := range p.Rules {
			for _, resource := range state.JudgedTypes(s, rule) {
				types[resource.GroupResource()] = resource
			}
		}
	}
	results, decided, excepted := 0, 0, s.Reports.Excepted()
	for _, resource := range types {
		must(client.Each(t.Context(), api.Selection{Collection: resource.Ref}, func(raw []byte) {
			var head metav1.PartialObjectMetadata
			must(json.Unmarshal(raw, &head))
			request := state.RequestAbout(s, resource.In(head.Namespace, head.Name), session.Now()).With(match.Create)
			object := evaluator.Object(request, &head.ObjectMeta, api.Typed(resource.Ref, raw), nil)
			for key, result := range state.ResultsOn(s, object.Ref) {
				rule, exists := key.Policy.Rule(key.Rule)
				if !exists || rule.Job != policy.Validates || result.At < scan.LastWrite(&head.ObjectMeta).Unix() {
					continue
				}
				own := evaluator.Judge(key.Policy, &rule, object)
				line := fmt.Sprintf("%s|%s|%s|%s|%s|%s", key.Policy, rule.Name, object.Ref, result.Outcome, own.Outcome, own.Reason)
				if own.Outcome == evaluate.Fail {
					line += "|" + field.Sentence(evaluator.Fields(key.Policy, &rule, object), 4) +
						"|" + field.Sentence(evaluator.Changes(key.Policy, &rule, object), 4)
				}
				t.Log(line)
				if results++; own.Outcome == evaluate.Unknown {
					continue
				}
				decided++
				isExcepted := slices.ContainsFunc(excepted, func(f report.Finding) bool {
					return f.Check == result.Check && f.Subject == result.Subject
				})
				if violates := result.Outcome != "pass" && result.Outcome != "skip"; violates != (own.Outcome == evaluate.Fail) && !isExcepted {
					t.Errorf("wrong: %s", line)
				}
			}
		}))
	}
	if t.Logf("%d of %d results decided", decided, results); decided == 0 || decided*10 < results*9 {
		t.Error("that is less than 90%")
	}
}
