package preview

import (
	"slices"
	"strings"
	"unique"

	"github.com/go-json-experiment/json"
	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	"github.com/kytop/kytop/kube/internal/api"
	"github.com/kytop/kytop/kube/internal/reach"
	"github.com/kytop/kytop/kube/plan"
)

// Object is one item of a list, for as long as the policies look at it. Nothing may keep it, since it can be a Secret.
type Object struct {
	plan.Meta
	// Whole means that more than its metadata was read.
	Whole    bool
	metadata metav1.ObjectMeta
	finished bool
	request  reach.Request
}

// Decode reads an item, whole or only its metadata.
func Decode(kind plan.Ref, raw []byte, world World) (*Object, error) {
	var wire struct {
		Metadata metav1.ObjectMeta `json:"metadata"`
	}
	if err := json.Unmarshal(raw, &wire, api.Lenient); err != nil {
		return nil, err
	}
	wire.Metadata.Namespace = unique.Make(wire.Metadata.Namespace).Value()
	o := &Object{Meta: plan.MetaOf(kind, &wire.Metadata), metadata: wire.Metadata}
	if kind.GroupResource() == api.Pods.GroupResource() && metav1.GetControllerOfNoCopy(&o.metadata) != nil {
		var pod struct {
			Status struct {
				Phase corev1.PodPhase `json:"phase"`
			} `json:"status"`
		}
		// A Pod whose phase cannot be read counts as running.
		_ = json.Unmarshal(raw, &pod, api.Lenient)
		o.finished = pod.Status.Phase == corev1.PodSucceeded || pod.Status.Phase == corev1.PodFailed
	}
	o.request = world.requestFor(o.Ref).WithObject(&o.metadata, api.Typed(kind, raw))
	return o, nil
}

// Owners lists the UIDs of what owns the object.
func (o *Object) Owners() (uids []string) {
	for _, owner := range o.metadata.OwnerReferences {
		uids = append(uids, unique.Make(string(owner.UID)).Value())
	}
	return uids
}

// recreated says what will create the object again, or is empty.
func (o *Object) recreated() string {
	owner := metav1.GetControllerOfNoCopy(&o.metadata)
	generator := o.metadata.Labels["generate.kyverno.io/policy-name"]
	switch {
	case o.Kind == "ConfigMap" && o.Name == "kube-root-ca.crt", o.Kind == "ServiceAccount" && o.Name == "default":
		return "Kubernetes creates it again"
	case owner != nil && (o.finished || owner.Kind == "CronJob"):
		return ""
	case owner != nil && slices.Contains([]string{"ReplicaSet", "ReplicationController", "StatefulSet", "DaemonSet"}, owner.Kind) && o.Kind == "Pod":
		return owner.Kind + " " + owner.Name + " replaces it"
	case owner != nil:
		return owner.Kind + " " + owner.Name + " may create it again"
	case generator != "":
		return "policy " + generator + " generated it and may do so again"
	case o.Manager != "":
		return o.Manager + " may create it again"
	}
	return ""
}

// lingers says why the object does not go at once, or is empty.
func (o *Object) lingers() string {
	switch {
	case o.Deleting:
		return "it is already being deleted"
	case len(o.metadata.Finalizers) > 0:
		return "it goes only once its finalizers let it: " + strings.Join(o.metadata.Finalizers, ", ")
	}
	return ""
}
