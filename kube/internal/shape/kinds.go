package shape

import (
	"cmp"
	"reflect"
	"slices"
	"strings"
	"sync"

	admissionv1 "k8s.io/api/admission/v1"
	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/api/meta"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/runtime"
	"k8s.io/apimachinery/pkg/runtime/schema"
	"k8s.io/client-go/kubernetes/scheme"
)

// Kind is a kind of object, with every version in which it is served.
type Kind struct {
	Group, Name, Resource string
	Versions              []string
	Namespaced            bool
	// Unnamed means that the object is seen before the API server has made a name of generateName.
	Unnamed bool
	// Listed means that it is seen as an item of a list, where a built-in kind has neither kind nor apiVersion.
	Listed bool
}

var clusterScoped = strings.Fields(`APIService CSIDriver CSINode CertificateSigningRequest ClusterRole ClusterRoleBinding
	ClusterTrustBundle ComponentStatus CustomResourceDefinition DeviceClass DeviceTaintRule FlowSchema IPAddress IngressClass
	MutatingAdmissionPolicy MutatingAdmissionPolicyBinding MutatingWebhookConfiguration Namespace Node PersistentVolume PriorityClass
	PriorityLevelConfiguration ResourceSlice RuntimeClass ServiceCIDR StorageClass ValidatingAdmissionPolicy
	ValidatingAdmissionPolicyBinding ValidatingWebhookConfiguration VolumeAttachment VolumeAttributesClass`)

// Builtin lists the kinds of Kubernetes itself, in their stable versions.
var Builtin = sync.OnceValue(func() []Kind {
	kinds := []Kind{
		{Group: "apiextensions.k8s.io", Name: "CustomResourceDefinition", Resource: "customresourcedefinitions", Versions: []string{"v1"}},
		{Group: "apiregistration.k8s.io", Name: "APIService", Resource: "apiservices", Versions: []string{"v1"}},
	}
	for known := range scheme.Scheme.AllKnownTypes() {
		stable := len(known.Version) == 2
		if !stable || !scheme.Scheme.Recognizes(known.GroupVersion().WithKind(known.Kind+"List")) {
			continue
		}
		i := slices.IndexFunc(kinds, func(kind Kind) bool { return kind.Group == known.Group && kind.Name == known.Kind })
		if i < 0 {
			resource, _ := meta.UnsafeGuessKindToResource(known)
			namespaced := !slices.Contains(clusterScoped, known.Kind)
			i, kinds = len(kinds), append(kinds, Kind{Group: known.Group, Name: known.Kind, Resource: resource.Resource, Namespaced: namespaced})
		}
		kinds[i].Versions = slices.Sorted(slices.Values(append(kinds[i].Versions, known.Version)))
	}
	slices.SortFunc(kinds, func(a, b Kind) int { return cmp.Or(cmp.Compare(a.Group, b.Group), cmp.Compare(a.Name, b.Name)) })
	return kinds
})

// passingKinds are sent to the API server, which answers or acts and keeps nothing.
var passingKinds = strings.Fields(`Binding Eviction LocalSubjectAccessReview PodAttachOptions PodExecOptions PodPortForwardOptions Scale
	SelfSubjectAccessReview SelfSubjectReview SelfSubjectRulesReview SubjectAccessReview TokenRequest TokenReview`)

// Stored reports whether each object of the kind has metadata and a name. That is not so of the kind *.
func (k Kind) Stored() bool { return k.Name != "*" && !slices.Contains(passingKinds, k.Name) }

// Object is the shape of an object that has one of some kinds.
func Object(kinds []Kind) Shape {
	whole := Shape{Type: Map, role: object}
	for _, kind := range kinds {
		whole.unnamed, whole.listed = whole.unnamed || kind.Unnamed, whole.listed || kind.Listed
		if !kind.Stored() {
			whole.role = passing
		}
		for _, version := range kind.Versions {
			example, err := scheme.Scheme.New(schema.GroupVersionKind{Group: kind.Group, Version: version, Kind: kind.Name})
			if runtime.IsNotRegisteredError(err) {
				example, whole.open = &metav1.PartialObjectMetadata{}, true
			}
			whole.types = append(whole.types, reflect.TypeOf(example).Elem())
		}
	}
	return whole
}

// PodOrTemplate is the shape of a Pod or of a controller's template for one, which has no name and may have no metadata.
func PodOrTemplate() Shape {
	return Shape{Type: Map, types: []reflect.Type{reflect.TypeFor[corev1.Pod]()}}
}

// Request is the shape of an admission request.
func Request() Shape { return of([]reflect.Type{reflect.TypeFor[admissionv1.AdmissionRequest]()}) }

// Metadata is the shape of an object's metadata, in which any field may be missing.
func Metadata() Shape { return of([]reflect.Type{reflect.TypeFor[metav1.ObjectMeta]()}) }
