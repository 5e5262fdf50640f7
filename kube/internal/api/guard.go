package api

import (
	"errors"
	"net/http"
	"slices"
	"strings"

	"github.com/go-json-experiment/json"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
)

// ErrReadOnly is what a write gets from a read-only client.
var ErrReadOnly = errors.New("kytop is read-only here")

// The reviews are POSTs that store nothing.
const (
	AccessReviews     = "/apis/authorization.k8s.io/v1/subjectaccessreviews"
	SelfAccessReviews = "/apis/authorization.k8s.io/v1/selfsubjectaccessreviews"
	SelfReviews       = "/apis/authentication.k8s.io/v1/selfsubjectreviews"
)

// guard is the one place where read-only mode is enforced. It lets through only what it knows is harmless.
type guard struct {
	next   http.RoundTripper
	prefix string
}

func (g guard) RoundTrip(request *http.Request) (*http.Response, error) {
	if g.harmless(request) {
		return g.next.RoundTrip(request)
	}
	if request.Body != nil {
		_ = request.Body.Close()
	}
	return nil, ErrReadOnly
}

func (g guard) harmless(request *http.Request) bool {
	dryRun := []string{metav1.DryRunAll}
	switch request.Method {
	case http.MethodGet, http.MethodHead:
		return true
	case http.MethodPost, http.MethodPut, http.MethodPatch:
		review := slices.Contains([]string{AccessReviews, SelfAccessReviews, SelfReviews}, strings.TrimPrefix(request.URL.Path, g.prefix))
		return review && request.Method == http.MethodPost || slices.Equal(request.URL.Query()["dryRun"], dryRun)
	case http.MethodDelete:
		// The server ignores ?dryRun on a DELETE that has a body, so only the body counts.
		if request.GetBody == nil {
			return false
		}
		body, err := request.GetBody()
		// Like the server, this decoder minds the case of field names.
		var options struct {
			DryRun []string `json:"dryRun"`
		}
		return err == nil && json.UnmarshalRead(body, &options) == nil && slices.Equal(options.DryRun, dryRun)
	}
	return false
}
