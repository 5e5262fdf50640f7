package plan

import (
	"net/url"
	"strings"
	"time"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
)

// Ref names one object. With a UID it names one life of that object.
type Ref struct {
	APIVersion string `json:"apiVersion"`
	Kind       string `json:"kind"`
	Resource   string `json:"resource,omitempty"`
	Namespace  string `json:"namespace"`
	Name       string `json:"name"`
	UID        string `json:"uid,omitempty"`
}

// Group is the API group, empty for the core group.
func (r Ref) Group() string {
	if group, _, found := strings.Cut(r.APIVersion, "/"); found {
		return group
	}
	return ""
}

// GroupResource is the resource as kubectl takes it, such as "cronjobs.batch".
func (r Ref) GroupResource() string {
	return strings.TrimSuffix(r.Resource+"."+r.Group(), ".")
}

// Key is "namespace/name", or the name alone outside namespaces.
func (r Ref) Key() string {
	return strings.TrimPrefix(r.Namespace+"/"+r.Name, "/")
}

func (r Ref) String() string { return r.Kind + " " + r.Key() }

// IsNamespace reports whether the object is itself a Namespace.
func (r Ref) IsNamespace() bool { return r.Kind == "Namespace" && r.Group() == "" }

// Home is the namespace that the object belongs to. A Namespace belongs to itself.
func (r Ref) Home() string {
	if r.IsNamespace() {
		return r.Name
	}
	return r.Namespace
}

// Path is the URL path of the object, or of its collection when it has no name.
func (r Ref) Path() string {
	path := "/apis/" + r.APIVersion
	if r.Group() == "" {
		path = "/api/" + r.APIVersion
	}
	if r.Namespace != "" {
		path += "/namespaces/" + url.PathEscape(r.Namespace)
	}
	path += "/" + r.Resource
	if r.Name != "" {
		path += "/" + url.PathEscape(r.Name)
	}
	return path
}

// Meta is what every record keeps of an object's metadata. Annotations are left
// behind on purpose: a Secret's last-applied annotation holds its data.
type Meta struct {
	Ref
	ResourceVersion string
	Generation      int64
	Created         time.Time
	Deleting        bool
	// Manager names the GitOps tool that may revert a change, if there is one.
	Manager string
}

// MetaOf reduces the metadata of an object of the given type.
func MetaOf(kind Ref, meta *metav1.ObjectMeta) Meta {
	kind.Namespace = meta.Namespace
	kind.Name = meta.Name
	kind.UID = string(meta.UID)
	return Meta{
		Ref:             kind,
		ResourceVersion: meta.ResourceVersion,
		Generation:      meta.Generation,
		Created:         meta.CreationTimestamp.UTC(),
		Deleting:        meta.DeletionTimestamp != nil,
		Manager:         managerOf(meta),
	}
}
