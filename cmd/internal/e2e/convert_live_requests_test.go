package e2e

import (
	"encoding/json"
	"fmt"
	"maps"
	"net/http"
	"path"
	"slices"
	"strings"

	"k8s.io/apimachinery/pkg/api/meta"
	"k8s.io/client-go/rest"
)

const liveWorld = `{apiVersion: v1, kind: Namespace, metadata: {name: gen-other}}
---
{apiVersion: rbac.authorization.k8s.io/v1, kind: ClusterRoleBinding, metadata: {name: gen-users},
 roleRef: {apiGroup: rbac.authorization.k8s.io, kind: ClusterRole, name: cluster-admin},
 subjects: [{apiGroup: rbac.authorization.k8s.io, kind: Group, name: gen-users}]}
---
{apiVersion: apiextensions.k8s.io/v1, kind: CustomResourceDefinition, metadata: {name: widgets.gen.example.com},
 spec: {group: gen.example.com, scope: Namespaced, names: {kind: Widget, plural: widgets}, versions: [
  {name: v1, served: true, storage: true, schema: {openAPIV3Schema: {type: object, x-kubernetes-preserve-unknown-fields: true}}}]}}`

var liveUsers = []rest.ImpersonationConfig{
	{UserName: "ana", Groups: []string{"gen-users", "devs"}},
	{UserName: "bo", Groups: []string{"gen-users", "contractors"}},
	{UserName: "system:serviceaccount:gen-dev:robot", Groups: []string{"gen-users"}},
	{UserName: "https://login.example.com/id:gen-dev:cy", Groups: []string{"gen-users"}},
}

// liveRequest changes nothing: it is a dry run, a review, or an exec in a Pod that does not exist.
type liveRequest struct {
	method, path, body string
	// user is one of liveUsers, and stored the object that the request is about.
	user   int
	stored string
}

func (r liveRequest) String() string {
	return fmt.Sprintf("%s %s by %s\nbody: %s\nstored: %s", r.method, r.path, liveUsers[r.user].UserName, r.body, r.stored)
}

var oddValues = strings.Fields(`null null null "red" 3 true [] {} [null] ["red",{}] [[3]] {"on":null} [{"name":null},3]`)

// spoiled puts null and other types here and there, as a field without a schema allows.
func (g generator) spoiled(value any) any {
	if g.IntN(9) == 0 {
		return json.RawMessage(g.pick(oddValues...))
	}
	switch value := value.(type) {
	case map[string]any:
		for _, name := range slices.Sorted(maps.Keys(value)) {
			value[name] = g.spoiled(value[name])
		}
	case []any:
		for i := range value {
			value[i] = g.spoiled(value[i])
		}
	}
	return value
}

func (g generator) liveObject(kind string, number int) map[string]any {
	var object map[string]any
	switch kind {
	case "Widget":
		object = g.valueOf(widgetOutline).(map[string]any)
		object["apiVersion"], object["spec"] = "gen.example.com/v1", g.spoiled(object["spec"])
	case "ConfigMap":
		object = g.valueOf(configMapOutline).(map[string]any)
		object["apiVersion"] = "v1"
	case "ClusterRole":
		object = map[string]any{"apiVersion": "rbac.authorization.k8s.io/v1"}
	default:
		_ = json.Unmarshal([]byte(g.judgedObject(kind, number).manifest), &object)
	}
	metadata := g.valueOf(metadataOutline).(map[string]any)
	metadata["name"] = fmt.Sprint(g.pick("web-", "api-"), number)
	if kind != "ClusterRole" {
		metadata["namespace"] = g.pick("gen-prod", "gen-dev", "gen-dev", "gen-other")
	}
	object["kind"], object["metadata"] = kind, metadata
	return object
}

// onOneLine keeps a value out of Kyverno's messages for which the API server would drop the warning.
func onOneLine(value any) string { return strings.ReplaceAll(asJSON(value), `\n`, " ") }

// replacing is a JSON patch that sets some fields to what another object has.
func replacing(from map[string]any, pointers ...string) string {
	var operations []map[string]any
	for _, pointer := range pointers {
		var value any = from
		for name := range strings.SplitSeq(pointer[1:], "/") {
			value = value.(map[string]any)[name]
		}
		operations = append(operations, map[string]any{"op": "add", "path": pointer, "value": value})
	}
	return onOneLine(operations)
}

var mutableFields = map[string][]string{
	"Widget": {"/spec"}, "ConfigMap": {"/data"}, "Deployment": {"/spec/template"}, "CronJob": {"/spec/jobTemplate"},
}

// populate stores objects before there is any policy, so that some are existing violators. It returns the requests to compare.
func (c *cluster) populate(g generator) (requests []liveRequest) {
	kinds := strings.Fields("Pod Widget Pod Widget Deployment Pod Widget ConfigMap Pod Widget CronJob Pod Widget ConfigMap Deployment Widget ClusterRole")
	for number, kind := range kinds {
		object, other := g.liveObject(kind, number), g.liveObject(kind, number)
		stored := onOneLine(object)
		eventually(c.t, func() string { return complaintOf(c.install(stored)) })
		typed := parsed(c.t, stored)
		resource, _ := meta.UnsafeGuessKindToResource(typed.GroupVersionKind())
		collection := path.Join("/apis", typed.GetAPIVersion())
		if resource.Group == "" {
			collection = "/api/v1"
		}
		if typed.GetNamespace() != "" {
			collection = path.Join(collection, "namespaces", typed.GetNamespace())
		}
		collection = path.Join(collection, resource.Resource)
		add := func(method, path, body string) {
			requests = append(requests, liveRequest{method: method, path: path, body: body, user: g.IntN(len(liveUsers)), stored: stored})
		}
		own, relabel := path.Join(collection, typed.GetName()), replacing(other, "/metadata/labels", "/metadata/annotations")
		add(http.MethodPost, collection, stored)
		add(http.MethodPatch, own, "[]")
		add(http.MethodPatch, own, replacing(other, append(mutableFields[kind], "/metadata/labels", "/metadata/annotations")...))
		add(http.MethodDelete, own, "")
		switch kind {
		case "Pod":
			debugger := `{"name": "debugger", "image": "` + g.pick("busybox", "nginx:latest") + `"}`
			add(http.MethodPatch, own+"/ephemeralcontainers", `[{"op": "add", "path": "/spec/ephemeralContainers", "value": [`+debugger+`]}]`)
			add(http.MethodPatch, own+"/status", relabel)
			add(http.MethodPost, own+"-gone/exec?"+g.pick("stdout=true&command=red&container=red", "command=3&command=ls", "container=blue"), "")
			add(http.MethodPost, own+"/eviction", `{"apiVersion": "policy/v1", "kind": "Eviction", "metadata": {"name": "`+typed.GetName()+`"}}`)
		case "Deployment":
			add(http.MethodPatch, own+"/scale", `[{"op": "add", "path": "/spec", "value": {"replicas": 3}}]`)
			add(http.MethodPatch, own+"/scale", `[{"op": "add", "path": "/spec", "value": {"replicas": 80}}]`)
			add(http.MethodPatch, own+"/status", "[]")
		}
	}
	return append(requests, g.bystanders()...)
}

// bystanders are about Namespaces, and about what has no name or is never stored.
func (g generator) bystanders() []liveRequest {
	relabel := `[{"op": "add", "path": "/metadata/labels/team", "value": "red"}]`
	const review = `{"spec": {"user": "ana", "resourceAttributes": {"verb": "get", "resource": "pods"}}}`
	requests := []liveRequest{
		{method: http.MethodPost, path: "/api/v1/namespaces", body: `{"metadata": {"name": "web-new", "labels": {"team": "red", "tier": "prod"}}}`},
		{method: http.MethodPatch, path: "/api/v1/namespaces/gen-dev", body: relabel},
		{method: http.MethodPatch, path: "/api/v1/namespaces/gen-prod", body: relabel},
		{method: http.MethodDelete, path: "/api/v1/namespaces/gen-dev"},
		{method: http.MethodPost, path: "/api/v1/namespaces/gen-dev/configmaps", body: `{"metadata": {"generateName": "web-x"}}`},
		{method: http.MethodPost, path: "/api/v1/namespaces/gen-prod/serviceaccounts", body: `{"metadata": {"name": "api-1"}}`},
		{method: http.MethodPost, path: "/apis/authorization.k8s.io/v1/subjectaccessreviews", body: review},
		{method: http.MethodPost, path: "/apis/authorization.k8s.io/v1/selfsubjectaccessreviews", body: review},
		{method: http.MethodPost, path: "/apis/authentication.k8s.io/v1/tokenreviews", body: `{"spec": {"token": "none"}}`},
	}
	for i := range requests {
		requests[i].user = g.IntN(len(liveUsers))
	}
	return requests
}

func complaintOf(err error) string {
	if err != nil {
		return err.Error()
	}
	return ""
}
