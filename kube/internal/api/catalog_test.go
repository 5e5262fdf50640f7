package api_test

import (
	"errors"
	"testing"

	"github.com/kytop/kytop/kube/internal/api"
	f "github.com/kytop/kytop/kube/internal/fixture"
)

func TestTypesAreResolvedAsKubectlResolvesThem(t *testing.T) {
	f.Run(t, "the demo's types", nil, func(t *testing.T, c *f.Cluster) {
		snapshot := c.Snapshot()
		for typed, want := range map[string]string{
			"deploy": "deployments.apps", "Deployment": "deployments.apps", "deployments.apps": "deployments.apps", "po": "pods",
			"policyexceptions.policies.kyverno.io": "policyexceptions.policies.kyverno.io", "widgets": "",
		} {
			if got, err := snapshot.ResolveKind(typed); got.GroupResource() != want || (err != nil) != (want == "") {
				t.Errorf("%s gives %s, %v", typed, got.GroupResource(), err)
			}
		}
	})
}

func TestAWebhooksPartInARefusal(t *testing.T) {
	denied := errors.New(`admission webhook "a.example" denied the request: no team`)
	failed := errors.New(`Internal error occurred: failed calling webhook "b.example": failed to call webhook: timeout`)
	if got, _ := api.DeniedBy(denied); got != (api.WebhookError{Webhook: "a.example", Detail: "no team"}) {
		t.Errorf("the denial is %+v", got)
	}
	if got, _ := api.FailedToCall(failed); got != (api.WebhookError{Webhook: "b.example", Detail: "timeout"}) {
		t.Errorf("the failure is %+v", got)
	}
	if _, isDenial := api.DeniedBy(failed); isDenial {
		t.Error("a failed call is taken for a denial")
	}
}
