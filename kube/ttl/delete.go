package ttl

import (
	"errors"
	"fmt"
	"slices"
	"time"

	"github.com/kytop/kytop/kube/internal/match"
	"github.com/kytop/kytop/kube/plan"
	"github.com/kytop/kytop/kube/words"
)

// protectedNamespaces are those of Kubernetes itself, of Flux, and those that GKE, EKS, AKS and OpenShift create and manage.
var protectedNamespaces = []string{
	"default", "kube-*", "flux-system",
	"gke-managed-*", "gke-gmp-system", "gke-system", "gke-connect", "gke-mcs", "gmp-system", "gmp-public", "config-management-*",
	"amazon-cloudwatch", "amazon-guardduty", "aws-observability",
	"aks-command", "aks-istio-*", "app-routing-system", "azure-arc", "calico-system", "tigera-operator",
	"openshift", "openshift-*",
}

// Protected reports whether a namespace is one of the platform's, which kytop never deletes.
func Protected(name string) bool { return match.AnyName(protectedNamespaces, name) }

// Delete removes an expired object. In bulk nobody reads each row, so more is refused.
func Delete(object *Object, bulk bool, now time.Time) (plan.Step, error) {
	switch state := object.State(now); {
	case state == Terminating:
		return plan.Step{}, errors.New("it is already being deleted")
	case !object.Labelled:
		return plan.Step{}, errors.New("it has no TTL")
	case state == Invalid:
		return plan.Step{}, fmt.Errorf("its TTL %q is invalid, so it never expires", object.Value)
	case state == Active:
		return plan.Step{}, fmt.Errorf("it has %s left", words.Span(object.Deadline.Sub(now)))
	case bulk && object.Misleading != "":
		return plan.Step{}, fmt.Errorf("its TTL %q misleads (%s): delete it on its own", object.Value, object.Misleading)
	case bulk && object.GroupResource() == "customresourcedefinitions.apiextensions.k8s.io":
		return plan.Step{}, errors.New("a CRD takes all its objects with it: delete it on its own")
	}
	step := plan.Step{
		Verb: plan.Delete, Object: object.Ref, Manager: object.Manager,
		ResourceVersion: object.ResourceVersion,
		Propagation:     object.Propagation,
		Summary:         fmt.Sprintf("TTL %s, %s → deleted", object.Value, object.describe(now)),
	}
	// Naming the default keeps the dialog and kubectl true.
	if Orphans(object.Ref, step.Propagation) {
		step.Propagation = "Orphan"
	}
	return step, nil
}

// Orphans reports whether deleting an object leaves what it owns behind. Two types do when Kyverno sends no propagation policy.
func Orphans(object plan.Ref, propagation string) bool {
	return propagation == "Orphan" || propagation == "" && slices.Contains([]string{"jobs.batch", "replicationcontrollers"}, object.GroupResource())
}
