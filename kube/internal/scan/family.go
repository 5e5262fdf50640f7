package scan

import (
	"time"

	"github.com/go-json-experiment/json"
	"github.com/go-json-experiment/json/jsontext"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	"github.com/kytop/kytop/kube/internal/api"
	"github.com/kytop/kytop/kube/internal/state"
	"github.com/kytop/kytop/kube/plan"
)

// head is what a scan reads of every object.
type head struct {
	Metadata metav1.ObjectMeta `json:"metadata"`
	Spec     struct {
		Replicas jsontext.Value `json:"replicas"`
	} `json:"spec"`
}

func decodeHead(raw []byte) (*head, error) {
	var decoded head
	return &decoded, json.Unmarshal(raw, &decoded, api.Lenient)
}

// LastWrite is when an object was last changed, leaving aside its status.
func LastWrite(metadata *metav1.ObjectMeta) time.Time {
	last := metadata.CreationTimestamp.Time
	for _, entry := range metadata.ManagedFields {
		if entry.Subresource != "status" && entry.Time != nil && entry.Time.After(last) {
			last = entry.Time.Time
		}
	}
	return last
}

// member is an object with the workload that it belongs to, which may be itself.
type member struct {
	self, workload *plan.Ref
	// retired marks a revision with no replicas, and what it still owns.
	retired bool
}

// family rolls objects up to workloads as reports are, and has one pointer for each workload.
type family struct {
	members map[state.ObjectKey]member
	// withPods has the workloads of which a Pod has been seen.
	withPods map[*plan.Ref]bool
}

func newFamily() family {
	return family{members: map[state.ObjectKey]member{}, withPods: map[*plan.Ref]bool{}}
}

// add takes an owner before what it owns.
func (f family) add(object plan.Ref, head *head) member {
	isPod := object.GroupResource() == api.Pods.Resource
	isLink := object.GroupResource() == replicaSets.GroupResource() || object.GroupResource() == batchJobs.GroupResource()
	added := member{self: &object, workload: &object}
	if owner, owned := controllerOf(&head.Metadata); owned && (isPod || isLink) {
		parent := f.named(owner)
		added.workload, added.retired = parent.workload, parent.retired || string(head.Spec.Replicas) == "0"
	}
	if isPod {
		f.withPods[added.workload] = f.withPods[added.workload] || head.Metadata.DeletionTimestamp == nil
	} else {
		f.members[state.KeyOf(&object)] = added
	}
	return added
}

// controllerOf leaves out the Node that owns a static Pod's mirror, which is no workload.
func controllerOf(metadata *metav1.ObjectMeta) (controller plan.Ref, owned bool) {
	owner := metav1.GetControllerOfNoCopy(metadata)
	if len(metadata.OwnerReferences) == 1 {
		owner = &metadata.OwnerReferences[0]
	}
	if owner == nil || owner.Kind == "Node" {
		return plan.Ref{}, false
	}
	return plan.Ref{APIVersion: owner.APIVersion, Kind: owner.Kind, Namespace: metadata.Namespace, Name: owner.Name}, true
}

func (f family) named(object plan.Ref) member {
	known, is := f.members[state.KeyOf(&object)]
	if !is {
		known = member{self: &object, workload: &object}
		f.members[state.KeyOf(&object)] = known
	}
	return known
}
