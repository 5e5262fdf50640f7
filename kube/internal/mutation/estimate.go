package mutation

import (
	"encoding/json"
	"strings"

	merge "github.com/evanphx/json-patch/v5"
	"k8s.io/apimachinery/pkg/runtime/schema"
	"k8s.io/apimachinery/pkg/util/strategicpatch"
	"k8s.io/client-go/kubernetes/scheme"

	"github.com/kytop/kytop/kube/internal/expr"
	"github.com/kytop/kytop/kube/internal/notation"
	"github.com/kytop/kytop/kube/plan"
)

// Estimate is Apply for one who can check the result against the cluster's. It takes an applyConfiguration for a strategic merge,
// and autogen for the policy's work on the template as a Pod. It is nil where it cannot tell.
func Estimate(policy json.RawMessage, request Request, byAutogen bool) json.RawMessage {
	if !byAutogen {
		mutated, _ := apply(policy, request, request.merged)
		return mutated
	}
	workload, place := request.Object, "/"+strings.Join(notation.TemplatePath(request.Kind), "/")
	request.APIVersion, request.Kind = "v1", "Pod"
	request.Object, request.OldObject = plan.Lookup(workload, place), nil
	template := Estimate(policy, request, false)
	if template == nil {
		return nil
	}
	mutated, _ := patched(workload, []expr.Operation{{Op: "replace", Path: place, Value: template}})
	return mutated
}

func (r Request) merged(object, configuration json.RawMessage) (json.RawMessage, error) {
	typed, err := scheme.Scheme.New(schema.FromAPIVersionAndKind(r.APIVersion, r.Kind))
	if err != nil {
		return merge.MergePatch(object, configuration)
	}
	return strategicpatch.StrategicMergePatch(object, configuration, typed)
}
