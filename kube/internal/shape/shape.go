// Package shape knows what type each field of a built-in Kubernetes kind has. It reads that from the kinds' Go types.
package shape

import (
	"encoding/json"
	"reflect"
	"slices"
	"strings"

	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/api/resource"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/util/intstr"
)

// Type is a type in JSON, or a set of them.
type Type uint8

// Quantity and IntOrText are a string or a number. Timestamp and Duration are CEL's own, and no field has them.
const (
	Unknown Type = iota
	Text
	Number
	Bool
	Quantity
	IntOrText
	List
	Map
	Timestamp
	Duration
)

// Shape is what is known of a value. The zero value knows nothing.
type Shape struct {
	Type Type
	// Always means that the field is in every valid object that has its parent. Nullable means that it may be there as null.
	Always, Nullable bool
	// Required is Always for a field that a manifest under test may still leave out.
	Required bool
	// NoWildcards text cannot hold * or ?.
	NoWildcards bool
	// NeverEmpty text is left out of its object where it would be empty. Moment marks a time in RFC 3339 and UTC.
	NeverEmpty, Moment bool
	// Fractional marks a number that CEL may hold as a double. The built-in kinds have only integers.
	Fractional bool
	// Absent marks a field that is never there.
	Absent bool
	// Built marks a map that CEL puts together, or a value that may be one. Kyverno cannot write all of those as JSON.
	Built bool
	// Partial marks a map that stands in for one of Kyverno's, and of which only single fields may be read.
	Partial bool

	// Unordered marks a list that was made of a map, and so comes in a random order.
	Unordered bool
	// Bulk is how many bytes the texts of a map may have in all, if it is meant for long ones.
	Bulk int
	// types has one Go type for each kind that has the value.
	types []reflect.Type
	item  *Shape
	// open means that some kind's other fields are not known.
	open bool
	// unnamed and listed are those of its Kind.
	unnamed, listed bool
	role            role
}

// role is what a map is to its object, where that says more than its Go type.
type role uint8

const (
	ordinary role = iota
	object
	// passing is an object that is never stored, such as a review. It need have no name and no metadata.
	passing
	metadata
	// looseMetadata is that of an RBAC kind, whose names may hold any character.
	looseMetadata
	labels
)

// ListOf is the shape of a list that was worked out.
func ListOf(item Shape) Shape { return Shape{Type: List, item: &item} }

// MapOf is the shape of a map whose fields, if they are there, all have one shape.
func MapOf(item Shape) Shape { return Shape{Type: Map, item: &item} }

// Either is the shape of a value that has one of two.
func Either(one, other Shape) Shape {
	if len(one.types) == 0 || len(other.types) == 0 {
		return Shape{}
	}
	// Each type is kept once, or a value that is joined with itself would double them.
	added := slices.DeleteFunc(slices.Clone(other.types), func(t reflect.Type) bool { return slices.Contains(one.types, t) })
	return of(slices.Concat(one.types, added))
}

// Item is the shape of a list's items, or of a map's values.
func (s Shape) Item() Shape {
	if s.item != nil {
		return *s.item
	}
	var items []reflect.Type
	for _, t := range s.types {
		if t.Kind() != reflect.Slice && t.Kind() != reflect.Map {
			return Shape{}
		}
		items = append(items, t.Elem())
	}
	item := of(items)
	item.NoWildcards = item.NoWildcards || s.role == labels
	return item
}

var (
	// required are the fields that a valid object has, and that a policy's reader would not expect to be guarded.
	required = []string{
		"Pod.spec", "PodSpec.containers", "PodTemplateSpec.spec", "Container.name", "EphemeralContainerCommon.name",
		"Deployment.spec", "DeploymentSpec.template", "StatefulSet.spec", "StatefulSetSpec.template",
		"DaemonSet.spec", "DaemonSetSpec.template", "ReplicaSet.spec", "Job.spec", "JobSpec.template",
		"CronJob.spec", "CronJobSpec.jobTemplate", "JobTemplateSpec.spec", "Service.spec",
	}
	requiredByServer = []string{
		"Container.image", "EphemeralContainerCommon.image", "ContainerPort.containerPort", "EnvVar.name", "Volume.name", "VolumeMount.name",
		"VolumeMount.mountPath", "HostPathVolumeSource.path", "ServicePort.port", "PolicyRule.verbs", "Subject.kind", "Subject.name",
	}
	wildcardFreeFields = []string{
		"TypeMeta.kind", "TypeMeta.apiVersion", "ObjectMeta.namespace", "OwnerReference.kind", "OwnerReference.apiVersion",
		"Container.name", "EphemeralContainerCommon.name", "Volume.name", "VolumeMount.name", "ContainerPort.name", "ServicePort.name",
		"PodSpec.serviceAccountName", "PodSpec.priorityClassName", "PodSpec.nodeName", "PodSpec.runtimeClassName", "PodSpec.schedulerName",
		"PersistentVolumeClaimSpec.storageClassName", "IngressSpec.ingressClassName", "RoleRef.kind", "Subject.kind",
	}
	// bulky has the API server's limits. Bytes grow by a third in base64.
	bulky = map[string]int{
		"ObjectMeta.annotations": 256 << 10, "ConfigMap.data": 1 << 20, "ConfigMap.binaryData": 4 << 20 / 3, "Secret.data": 4 << 20 / 3,
	}
)

// Field is the shape of a field, or of the value at a key.
func (s Shape) Field(name string) Shape {
	if s.Type != Map {
		return Shape{}
	}
	if len(s.types) == 0 || s.types[0].Kind() == reflect.Map {
		return s.Item()
	}
	var types []reflect.Type
	bulk := 0
	always, byServer, noWildcards, neverEmpty, nullable := true, true, true, true, false
	for _, t := range s.types {
		field, owner, found := fieldNamed(t, name)
		if !found {
			always, byServer = false, false
			continue
		}
		types = append(types, field.Type)
		bulk = max(bulk, bulky[owner+"."+name])
		isRequired := slices.Contains(required, owner+"."+name)
		always = always && isRequired
		byServer = byServer && slices.Contains(requiredByServer, owner+"."+name)
		noWildcards = noWildcards && slices.Contains(wildcardFreeFields, owner+"."+name)
		neverEmpty = neverEmpty && field.Type.Kind() == reflect.String && strings.Contains(field.Tag.Get("json"), "omitempty")
		nullable = nullable || !isRequired && !byServer && marshalsAsNull(field)
	}
	if s.open && !slices.Contains([]string{"apiVersion", "kind", "metadata"}, name) {
		return Shape{}
	}
	field := of(types)
	field.Always, field.Required, field.Nullable, field.Bulk = always, byServer, nullable, bulk
	field.NoWildcards = field.NoWildcards || noWildcards && field.Type == Text
	field.NeverEmpty = field.Type == Text && (neverEmpty || always || byServer)
	return s.withRole(field, name)
}

func (s Shape) withRole(field Shape, name string) Shape {
	isRBAC := func(t reflect.Type) bool { return strings.Contains(t.PkgPath(), "/rbac/") }
	switch {
	case s.role == object && name == "metadata":
		field.Always, field.role, field.unnamed = true, metadata, s.unnamed
		if s.open || slices.ContainsFunc(s.types, isRBAC) {
			field.role = looseMetadata
		}
	case s.listed && !s.open && (name == "kind" || name == "apiVersion"):
		field.Absent = true
	case (s.role == object || s.role == passing) && (name == "kind" || name == "apiVersion"):
		field.Always = true
	case s.role == metadata && name == "name":
		field.Always, field.NoWildcards = !s.unnamed, true
	case s.role == looseMetadata && name == "name":
		field.Always = !s.unnamed
	case field.Type == Map && slices.Contains([]string{"labels", "matchLabels", "nodeSelector"}, name):
		field.role = labels
	}
	return field
}

func fieldNamed(t reflect.Type, name string) (field reflect.StructField, owner string, found bool) {
	if t.Kind() != reflect.Struct {
		return field, "", false
	}
	for field = range t.Fields() {
		tagged, _, _ := strings.Cut(field.Tag.Get("json"), ",")
		if tagged == "" && field.Anonymous {
			if inner, owner, found := fieldNamed(field.Type, name); found {
				return inner, owner, true
			}
		} else if tagged == name {
			return field, t.Name(), true
		}
	}
	return field, "", false
}

func marshalsAsNull(field reflect.StructField) bool {
	nilable := slices.Contains([]reflect.Kind{reflect.Slice, reflect.Map, reflect.Pointer}, field.Type.Kind())
	return nilable && !strings.Contains(field.Tag.Get("json"), "omitempty")
}

// of is what some Go types have in common.
func of(types []reflect.Type) Shape {
	var common Shape
	for i, t := range types {
		for t.Kind() == reflect.Pointer {
			t = t.Elem()
		}
		// A string type with a name of its own is an enumeration. The server checks all of those but capabilities.
		noWildcards := t.Kind() == reflect.String && t.PkgPath() != "" && t != reflect.TypeFor[corev1.Capability]()
		if i > 0 && (typeOf(t) != common.Type || t.Kind() != common.types[0].Kind()) {
			return Shape{}
		}
		common.Type, common.NoWildcards = typeOf(t), noWildcards && (i == 0 || common.NoWildcards)
		common.Moment = t == reflect.TypeFor[metav1.Time]() && (i == 0 || common.Moment)
		common.types = append(common.types, t)
	}
	return common
}

func typeOf(t reflect.Type) Type {
	switch {
	case t == reflect.TypeFor[resource.Quantity]():
		return Quantity
	case t == reflect.TypeFor[intstr.IntOrString]():
		return IntOrText
	case t.Kind() == reflect.String, t == reflect.TypeFor[[]byte](), t == reflect.TypeFor[metav1.Time]():
		return Text
	case reflect.PointerTo(t).Implements(reflect.TypeFor[json.Marshaler]()):
		return Unknown
	case t.Kind() == reflect.Bool:
		return Bool
	case t.Kind() == reflect.Int32, t.Kind() == reflect.Int64:
		return Number
	case t.Kind() == reflect.Slice:
		return List
	case t.Kind() == reflect.Struct, t.Kind() == reflect.Map:
		return Map
	}
	return Unknown
}
