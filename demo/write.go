package demo

import (
	"encoding/json"
	"net/http"
	"slices"
	"strings"

	jsonpatch "github.com/evanphx/json-patch/v5"
	authorizationv1 "k8s.io/api/authorization/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/runtime/schema"
	"k8s.io/apimachinery/pkg/types"
	"k8s.io/apimachinery/pkg/util/strategicpatch"
	"k8s.io/client-go/kubernetes/scheme"
)

func dryRun(request *http.Request) bool { return request.URL.Query().Has("dryRun") }

func (c *Cluster) create(request *http.Request, body []byte) *http.Response {
	o, err := decode(body)
	switch {
	case err != nil:
		return refuse(http.StatusBadRequest, err.Error())
	case o.namespace != "" && c.objects[named("Namespace", "", o.namespace)] == nil:
		return refuse(http.StatusNotFound, `namespaces "`+o.namespace+`" not found`)
	}
	store := func(o *object) *http.Response {
		if c.objects[o.key] != nil {
			return refuse(http.StatusConflict, o.resource.Plural+` "`+o.name+`" already exists`)
		}
		if !dryRun(request) {
			c.put(o)
		}
		return reply(http.StatusCreated, o.json())
	}
	if dryRun(request) {
		return c.admit(o, nil, store)
	}
	return store(o)
}

func (c *Cluster) patch(request *http.Request, current *object, body []byte) *http.Response {
	var o *object
	body, err := patched(request, current, body)
	if err == nil {
		o, err = decode(body)
	}
	if err != nil {
		return refuse(http.StatusUnprocessableEntity, err.Error())
	}
	if dryRun(request) {
		return c.admit(o, current, func(o *object) *http.Response { return reply(http.StatusOK, o.json()) })
	}
	return reply(http.StatusOK, c.put(o).json())
}

func (c *Cluster) delete(current *object, body []byte) *http.Response {
	var options metav1.DeleteOptions
	if err := json.Unmarshal(body, &options); err != nil {
		return refuse(http.StatusBadRequest, err.Error())
	}
	if must := options.Preconditions; must != nil && (must.UID != nil && *must.UID != current.meta.UID ||
		must.ResourceVersion != nil && *must.ResourceVersion != current.meta.ResourceVersion) {
		return refuse(http.StatusConflict, "the precondition failed")
	}
	if len(options.DryRun) == 0 {
		c.remove(current.key)
	}
	return reply(http.StatusOK, metav1.Status{Status: metav1.StatusSuccess})
}

// cleanable is what the cleanup controller's role lets it delete.
var cleanable = []string{"pods", "namespaces", "persistentvolumeclaims"}

// review lets everyone do anything, but for the cleanup controller, and the background controller on Secrets.
func review(body []byte) *http.Response {
	var asked authorizationv1.SubjectAccessReview
	if err := json.Unmarshal(body, &asked); err != nil {
		return refuse(http.StatusBadRequest, err.Error())
	}
	if asked.Spec.ResourceAttributes == nil {
		return reply(http.StatusCreated, json.RawMessage(`{"status":{"userInfo":{"username":"demo"}}}`))
	}
	switch user, resource := asked.Spec.User, asked.Spec.ResourceAttributes.Resource; {
	case strings.HasSuffix(user, "cleanup-controller"):
		asked.Status.Allowed = slices.Contains(cleanable, resource)
	default:
		asked.Status.Allowed = !strings.HasSuffix(user, "background-controller") || resource != "secrets"
	}
	return reply(http.StatusCreated, asked)
}

func patched(request *http.Request, current *object, body []byte) ([]byte, error) {
	switch types.PatchType(request.Header.Get("Content-Type")) {
	case types.MergePatchType:
		return jsonpatch.MergePatch(current.json(), body)
	case types.StrategicMergePatchType:
		typed, err := scheme.Scheme.New(schema.FromAPIVersionAndKind(current.resource.APIVersion, current.resource.Kind))
		if err != nil {
			return nil, err
		}
		return strategicpatch.StrategicMergePatch(current.json(), body, typed)
	}
	patch, err := jsonpatch.DecodePatch(body)
	if err != nil {
		return nil, err
	}
	return patch.Apply(current.json())
}
