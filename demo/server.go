package demo

import (
	"bytes"
	"encoding/json"
	"errors"
	"io"
	"net/http"
	"strings"
	"time"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
)

// RoundTrip answers a request to the API server.
func (c *Cluster) RoundTrip(request *http.Request) (*http.Response, error) {
	var body []byte
	if request.Body != nil {
		defer request.Body.Close()
		var err error
		if body, err = io.ReadAll(request.Body); err != nil {
			return nil, err
		}
	}
	c.mutex.Lock()
	defer c.mutex.Unlock()
	if c.unreachable {
		return nil, errors.New("no route to host")
	}
	response := c.route(request, body)
	response.Request = request
	return response, nil
}

func stream(code int, body io.ReadCloser) *http.Response {
	header := http.Header{"Content-Type": {"application/json"}, "Date": {time.Now().UTC().Format(http.TimeFormat)}}
	return &http.Response{StatusCode: code, Status: http.StatusText(code), Header: header, Body: body}
}

func reply[T any](code int, value T) *http.Response {
	return stream(code, io.NopCloser(bytes.NewReader(must(json.Marshal(value)))))
}

func refuse(code int, message string) *http.Response {
	return reply(code, metav1.Status{Status: metav1.StatusFailure, Code: int32(code), Message: message})
}

func (c *Cluster) route(request *http.Request, body []byte) *http.Response {
	switch path := request.URL.Path; {
	case path == "/version":
		return reply(http.StatusOK, map[string]string{"gitVersion": "v1.34.0"})
	case path == "/metrics":
		return c.serverMetrics()
	case path == "/api":
		return reply(http.StatusOK, metav1.APIVersions{Versions: []string{"v1"}})
	case path == "/apis":
		return reply(http.StatusOK, c.groupList())
	case strings.HasSuffix(path, "reviews"):
		return review(body)
	}
	apiVersion, rest := splitPath(request.URL.Path)
	if len(rest) == 0 {
		return reply(http.StatusOK, c.resourceList(apiVersion))
	}
	var target key
	if len(rest) > 2 && rest[0] == "namespaces" {
		target.namespace, rest = rest[1], rest[2:]
	}
	plural, after, _ := strings.Cut(strings.Join(rest, "/"), "/")
	name, subresource, _ := strings.Cut(after, "/")
	if subresource == "proxy/metrics" {
		name, _, _ = strings.Cut(name, ":")
	}
	target.resource, target.name = typeOf(apiVersion, plural), name
	if !c.serves(target.resource) {
		return refuse(http.StatusNotFound, "the server could not find the requested resource")
	}
	current := c.objects[target]
	switch {
	case request.Method == http.MethodPost:
		return c.create(request, body)
	case target.name == "":
		return c.list(request, target)
	case current == nil:
		return refuse(http.StatusNotFound, target.resource.Plural+` "`+target.name+`" not found`)
	case subresource == "proxy/metrics":
		return c.replicaMetrics(current)
	case subresource == "log":
		return logs(request, current)
	case request.Method == http.MethodPatch:
		return c.patch(request, current, body)
	case request.Method == http.MethodDelete:
		return c.delete(current, body)
	}
	return reply(http.StatusOK, current.json())
}

func splitPath(path string) (apiVersion string, rest []string) {
	parts := strings.Split(strings.Trim(path, "/"), "/")
	length := 3
	if parts[0] == "api" {
		length = 2
	}
	length = min(length, len(parts))
	return strings.Join(parts[1:length], "/"), parts[length:]
}
