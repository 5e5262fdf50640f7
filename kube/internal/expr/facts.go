package expr

import (
	"maps"
	"strings"
	"time"

	"github.com/kytop/kytop/kube/internal/match"
	"github.com/kytop/kytop/kube/internal/release"
	"github.com/kytop/kytop/kube/plan"
)

// User is who sends a request.
type User struct {
	Name   string
	Groups []string
	// Roles are written namespace:name. RolesUnread says why neither they nor the ClusterRoles are known, or is empty.
	Roles, ClusterRoles []string
	RolesUnread         string
}

// Subject is what is known of a request. An empty kind, name or operation is not known, nor is anything that is nil.
type Subject struct {
	plan.Ref
	Operation               string
	Object, NamespaceObject *Document
	User                    *User
	Now                     time.Time
	// AfterRule means that another rule of the policy has run on the request. Kyverno has then made integers of the object's numbers.
	AfterRule bool
	// Stored means that the object has the fields which the API server sets, as in a scan.
	Stored bool
	// OnlyMetadata means that the object's other fields are not known.
	OnlyMetadata bool
	// Release is that of the controller which evaluates the condition.
	Release release.Release
	// Registry is the one that Kyverno gives to an image which names none.
	Registry string
	// SeenImages, if set, has the images of the objects that came before in a cleanup run.
	SeenImages *SeenImages
}

// Dialect is who evaluates a condition. Each offers other variables.
type Dialect int

const (
	// APIServer is CEL in a webhook's match conditions, a native policy, or a rule's celPreconditions.
	APIServer Dialect = iota
	// CELPolicy is CEL in a policies.kyverno.io admission policy or its exception.
	CELPolicy
	// DeletingPolicy is CEL in a scheduled run.
	DeletingPolicy
	// Rule is JMESPath in a kyverno.io rule or its exception.
	Rule
	// CleanupPolicy is JMESPath in a scheduled run.
	CleanupPolicy
)

// facts are the variables of one evaluation.
type facts struct {
	values map[string]any
	gaps   []gap
}

// gap is a variable, or a field of one, whose value is not known.
type gap struct {
	path  []string
	needs string
}

func (f *facts) lacks(needs string, paths ...string) {
	for _, path := range paths {
		f.gaps = append(f.gaps, gap{path: strings.Split(path, "."), needs: needs})
	}
}

const needsObject = "the object itself"

// serverFields are those in which an object that is being created differs from the stored one.
var serverFields = []string{"status", "resourceVersion", "uid", "generation", "creationTimestamp", "managedFields", "deletionTimestamp"}

const needsServerField = "a field that the API server sets when it stores the object"

func (s Subject) facts(dialect Dialect) *facts {
	f := &facts{values: map[string]any{}}
	switch dialect {
	case APIServer:
		f.values["request"] = s.request(f)
		s.addObjects(f, f.values, "", nil, (*Document).asIntegers)
		f.lacks("the Namespace, which is not given to every such condition", "namespaceObject")
	case CELPolicy:
		f.values["request"] = s.request(f)
		f.lacks("a copy of the object inside request", "request.object", "request.oldObject")
		s.addObjects(f, f.values, "", map[string]any{}, (*Document).asIntegers)
		s.addNamespace(f)
	case DeletingPolicy:
		f.values["object"] = s.Object.integers()
		s.addNamespace(f)
	case Rule:
		request := s.request(f)
		f.values["request"] = request
		s.addObjects(f, request, "request.", nil, (*Document).asFloats)
		if s.AfterRule && request["object"] != nil {
			request["object"] = s.Object.integers()
		}
		s.addRoles(f, request)
	case CleanupPolicy:
		f.values["target"] = s.Object.integers()
		f.values["request"] = map[string]any{"namespace": s.Namespace}
	}
	return f
}

func (d *Document) asIntegers() map[string]any { return d.integers() }
func (d *Document) asFloats() map[string]any   { return d.floats() }

func (s Subject) request(f *facts) map[string]any {
	version := s.APIVersion[strings.Index(s.APIVersion, "/")+1:]
	kind := map[string]any{"group": s.Group(), "version": version, "kind": s.Kind}
	resource := map[string]any{"group": s.Group(), "version": version, "resource": s.Resource}
	request := withoutEmpty(map[string]any{
		"kind": kind, "requestKind": kind, "resource": resource, "requestResource": resource,
		"name": s.Name, "namespace": s.Home(), "operation": s.Operation, "dryRun": false,
	})
	f.lacks("a detail of one real request", "request.uid", "request.options", "request.userInfo.uid", "request.userInfo.extra")
	if s.Kind == "" {
		f.lacks("the object's kind", "request.kind", "request.requestKind", "request.resource", "request.requestResource")
	}
	if s.Name == "" {
		f.lacks("the object's name", "request.name")
	}
	if s.Operation == "" {
		f.lacks("the operation", "request.operation")
	}
	if s.Operation == "" || s.Operation == match.Connect {
		f.lacks("the subresource", "request.subResource", "request.requestSubResource")
	}
	if s.User == nil {
		f.lacks("the user", "request.userInfo")
	} else {
		request["userInfo"] = withoutEmpty(map[string]any{"username": s.User.Name, "groups": anyList(s.User.Groups)})
	}
	return request
}

// addObjects takes an UPDATE to change nothing. Where a request has no object, its variable holds absent.
func (s Subject) addObjects(f *facts, into map[string]any, prefix string, absent any, decode func(*Document) map[string]any) {
	present := map[string]bool{"object": s.Operation != match.Delete, "oldObject": s.Operation != match.Create}
	for _, name := range []string{"object", "oldObject"} {
		switch {
		case !present[name]:
			into[name] = absent
		case s.Object == nil || s.Operation == "":
			f.lacks(needsObject, prefix+name)
		default:
			into[name] = decode(s.Object)
		}
	}
}

func (s Subject) addNamespace(f *facts) {
	switch {
	case s.Home() == "":
		f.values["namespaceObject"] = nil
	case s.NamespaceObject == nil:
		f.lacks("the Namespace itself", "namespaceObject")
	default:
		// Kyverno takes it from a typed cache, where it has lost these two.
		namespace := maps.Clone(s.NamespaceObject.integers())
		delete(namespace, "apiVersion")
		delete(namespace, "kind")
		f.values["namespaceObject"] = namespace
	}
}

func (s Subject) addRoles(f *facts, request map[string]any) {
	if s.User == nil {
		f.lacks("the user", "request.roles", "request.clusterRoles", "serviceAccountName", "serviceAccountNamespace")
		return
	}
	if s.User.RolesUnread != "" {
		f.lacks("the user's roles: "+s.User.RolesUnread, "request.roles", "request.clusterRoles")
	}
	maps.Copy(request, withoutEmpty(map[string]any{"roles": anyList(s.User.Roles), "clusterRoles": anyList(s.User.ClusterRoles)}))
	// Kyverno cuts this many characters from any name, without looking at them.
	cut := min(len(serviceAccountPrefix), len(s.User.Name))
	f.values["serviceAccountNamespace"], f.values["serviceAccountName"] = "", ""
	if parts := strings.Split(s.User.Name[cut:], ":"); len(parts) >= 2 {
		f.values["serviceAccountNamespace"], f.values["serviceAccountName"] = parts[0], parts[1]
	}
}

const serviceAccountPrefix = "system:serviceaccount:"

// creates reports whether conditions see the object as it is before the server stores it.
func (s Subject) creates(dialect Dialect) bool {
	return s.Operation == match.Create && !s.Stored && dialect != DeletingPolicy && dialect != CleanupPolicy
}
