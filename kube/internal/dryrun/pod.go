package dryrun

import (
	"cmp"
	"encoding/json"
	"fmt"
	"maps"
	"strings"

	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/types"
	"k8s.io/utils/ptr"

	"github.com/kytop/kytop/kube/plan"
)

// These stand in for the parts of a name that a controller makes up. No controller makes up these.
const (
	revision = "kytoptry00"
	minute   = "00000000"
)

const madeUpUID = "00000000-0000-4000-8000-000000000000"

// Pod is the one that a workload's controller would create next.
type Pod struct {
	Metadata metav1.ObjectMeta
	// Sender is the ServiceAccount as which that controller works.
	Sender string
	spec   map[string]json.RawMessage
}

type template struct {
	Metadata metav1.ObjectMeta
	Spec     map[string]json.RawMessage
}

type workloadSpec struct {
	Replicas             *int
	Template             template
	JobTemplate          struct{ Spec struct{ Template template } }
	VolumeClaimTemplates []struct{ Metadata metav1.ObjectMeta }
}

// PodOf reports false for an object that is none of Kubernetes' own workloads.
func PodOf(workload plan.Ref, document json.RawMessage) (Pod, bool) {
	var wire struct{ Spec workloadSpec }
	if json.Unmarshal(document, &wire) != nil {
		return Pod{}, false
	}
	from := wire.Spec.Template
	owner := metav1.OwnerReference{
		APIVersion: workload.APIVersion, Kind: workload.Kind, Name: strings.TrimSuffix(workload.Name, "-"),
		UID: types.UID(madeUpUID), Controller: new(true),
	}
	added, controller := map[string]string{}, ""
	switch workload.GroupResource() {
	case "deployments.apps":
		owner.Kind, owner.Name = "ReplicaSet", owner.Name+"-"+revision
		added["pod-template-hash"], controller = revision, "replicaset"
	case "cronjobs.batch":
		from, owner.Kind, owner.Name = wire.Spec.JobTemplate.Spec.Template, "Job", owner.Name+"-"+minute
		fallthrough
	case "jobs.batch":
		added["job-name"], added["batch.kubernetes.io/job-name"], controller = owner.Name, owner.Name, "job"
	case "statefulsets.apps":
		added["controller-revision-hash"], controller = revision, "statefulset"
	case "daemonsets.apps":
		added["controller-revision-hash"], controller = revision, "daemon-set"
	case "replicasets.apps":
		controller = "replicaset"
	case "replicationcontrollers":
		controller = "replication"
	}
	if controller == "" || from.Spec == nil {
		return Pod{}, false
	}
	maps.Copy(added, from.Metadata.Labels)
	pod := Pod{
		Metadata: metav1.ObjectMeta{
			GenerateName: owner.Name + "-", Namespace: workload.Namespace, Labels: added, Annotations: from.Metadata.Annotations,
			OwnerReferences: []metav1.OwnerReference{owner},
		},
		Sender: "system:serviceaccount:kube-system:" + controller + "-controller",
		spec:   from.Spec,
	}
	if workload.Kind == "StatefulSet" {
		pod.giveIdentity(wire.Spec)
	}
	return pod, true
}

// giveIdentity makes it the StatefulSet's next replica, with that replica's claims.
func (p *Pod) giveIdentity(set workloadSpec) {
	p.Metadata.Name = fmt.Sprint(p.Metadata.GenerateName, ptr.Deref(set.Replicas, 1))
	p.Metadata.Labels["statefulset.kubernetes.io/pod-name"] = p.Metadata.Name
	var volumes []json.RawMessage
	// A list of another form is the server's to refuse, when the workload is tried.
	_ = json.Unmarshal(p.spec["volumes"], &volumes)
	for _, claim := range set.VolumeClaimTemplates {
		source := &corev1.PersistentVolumeClaimVolumeSource{ClaimName: claim.Metadata.Name + "-" + p.Metadata.Name}
		volume := corev1.Volume{Name: claim.Metadata.Name, VolumeSource: corev1.VolumeSource{PersistentVolumeClaim: source}}
		volumes = append(volumes, plan.Value(volume))
		p.spec["volumes"] = plan.Value(volumes)
	}
}

// Named gives the Pod a name such as the API server would, as validating webhooks see it.
func (p Pod) Named() Pod {
	const longestPrefix = 58
	prefix := p.Metadata.GenerateName
	p.Metadata.Name = cmp.Or(p.Metadata.Name, prefix[:min(len(prefix), longestPrefix)]+"x2x2x")
	return p
}

// Manifest is the body of its CREATE.
func (p Pod) Manifest() json.RawMessage {
	return plan.Value(struct {
		metav1.TypeMeta
		Metadata metav1.ObjectMeta          `json:"metadata"`
		Spec     map[string]json.RawMessage `json:"spec"`
	}{TypeMeta: metav1.TypeMeta{APIVersion: "v1", Kind: "Pod"}, Metadata: p.Metadata, Spec: p.spec})
}

// WorkloadTried finds the workload behind an owner's name that PodOf made up.
func WorkloadTried(namespace, owner string) (plan.Ref, bool) {
	if name, is := strings.CutSuffix(owner, "-"+revision); is {
		return plan.Ref{APIVersion: "apps/v1", Kind: "Deployment", Namespace: namespace, Name: name}, true
	}
	name, is := strings.CutSuffix(owner, "-"+minute)
	return plan.Ref{APIVersion: "batch/v1", Kind: "CronJob", Namespace: namespace, Name: name}, is
}

// podNeeds are the fields of a Pod whose objects the API server looks up before any webhook is called.
var podNeeds = []struct {
	kind   string
	fields []string
}{
	{kind: "ServiceAccount", fields: []string{"serviceAccountName", "serviceAccount"}},
	{kind: "PriorityClass", fields: []string{"priorityClassName"}},
	{kind: "RuntimeClass", fields: []string{"runtimeClassName"}},
}

// WithoutPending drops from a Pod the names of the objects that are yet to be created, and says which.
func WithoutPending(pod json.RawMessage, pending func(kind, name string) bool) (json.RawMessage, []string) {
	var step plan.Step
	var dropped []string
	for _, need := range podNeeds {
		var name string
		if json.Unmarshal(plan.Lookup(pod, "/spec/"+need.fields[0]), &name) != nil || !pending(need.kind, name) {
			continue
		}
		dropped = append(dropped, need.kind+" "+name)
		for _, field := range need.fields {
			step.Set(pod, "/spec/"+field, nil)
		}
	}
	if changed, err := step.Preview(pod); err == nil && len(dropped) > 0 {
		return changed, dropped
	}
	return pod, nil
}
