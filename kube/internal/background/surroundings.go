package background

import (
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	"github.com/kytop/kytop/kube/internal/podspec"
	"github.com/kytop/kytop/kube/plan"
)

// Census is the Pods in which some rules may change what is immutable.
type Census struct {
	Rules []RuleKey
	// Pods has those that wait for a finalizer first.
	Pods []*Pod
	// Unread says why there may be more, or is empty.
	Unread string
}

// RuleKey names a rule in one generation of its policy.
type RuleKey struct {
	PolicyUID  string
	Generation int64
	Rule       string
}

// Pod is one of a census.
type Pod struct {
	plan.Ref
	Metadata *metav1.ObjectMeta
	Document []byte
	Changes  map[RuleKey]podspec.Change
}

// Waits reports whether the Pod is being deleted, and takes an UPDATE to go.
func (p *Pod) Waits() bool {
	return p.Metadata.DeletionTimestamp != nil && len(p.Metadata.Finalizers) > 0
}
