// Package api is kytop's connection to one API server: requests, the read-only
// guard, credentials, discovery and the server's clock.
package api

import (
	"bytes"
	"cmp"
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"net"
	"net/http"
	"net/url"
	"strings"
	"sync/atomic"
	"time"

	apierrors "k8s.io/apimachinery/pkg/api/errors"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	utilnet "k8s.io/apimachinery/pkg/util/net"
	"k8s.io/client-go/discovery"
	"k8s.io/client-go/rest"
	"k8s.io/client-go/util/connrotation"
)

// Accept headers that ask for metadata only. An aggregated API may answer with whole objects.
const (
	MetadataOnly = "application/json;as=PartialObjectMetadata;g=meta.k8s.io;v=v1,application/json"
	MetadataList = "application/json;as=PartialObjectMetadataList;g=meta.k8s.io;v=v1,application/json"
)

// Client talks to one API server. It never retries: its callers decide, and say so.
type Client struct {
	Clock       Clock
	Credentials *Plugin
	base        string
	http        *http.Client
	discovery   *discovery.DiscoveryClient
	dialer      *connrotation.Dialer
	timeout     time.Duration
	answered    atomic.Bool
}

// New prepares a client without touching the network.
func New(config *rest.Config, readOnly bool) (*Client, error) {
	config = rest.CopyConfig(config)
	client := &Client{
		timeout: cmp.Or(config.Timeout, time.Minute),
		dialer:  connrotation.NewDialer((&net.Dialer{Timeout: 10 * time.Second, KeepAlive: 30 * time.Second}).DialContext),
	}
	// A client-wide timeout would cut watches short, and callers bound the requests in flight themselves.
	config.Timeout, config.QPS = 0, -1
	config.UserAgent = "kytop"
	config.WarningHandler = rest.NoWarnings{}
	config.Dial = client.dialer.DialContext
	base, _, err := rest.DefaultServerUrlFor(config)
	if err != nil {
		return nil, err
	}
	client.base = strings.TrimSuffix(base.String(), "/")
	var transport http.RoundTripper
	if transport, client.Credentials, err = transportFor(config, client.DropConnections); err != nil {
		return nil, err
	}
	if readOnly {
		transport = guard{next: transport, prefix: strings.TrimSuffix(base.Path, "/")}
	}
	client.http = &http.Client{Transport: transport}
	client.discovery, err = discovery.NewDiscoveryClientForConfigAndClient(config, client.http)
	return client, err
}

// Nowhere is a client that has no server, and fails every request.
func Nowhere() *Client { return &Client{http: &http.Client{}, dialer: connrotation.NewDialer(nil)} }

// DropConnections closes every connection, so that nothing more is sent down one that has stalled.
func (c *Client) DropConnections() { c.dialer.CloseAll() }

// HasAnswered reports whether the server has ever granted a request.
func (c *Client) HasAnswered() bool { return c.answered.Load() }

// Request is one call. The method defaults to GET and both content types to JSON.
type Request struct {
	Method, Path        string
	Query               url.Values
	Accept, ContentType string
	Body                []byte
	// Buffer, if set, receives the reply's body, so that pages can share memory.
	Buffer *bytes.Buffer
}

// Reply is the server's answer. Warnings can come with an error too.
type Reply struct {
	Body     []byte
	Warnings []string
}

// Do sends a request and reads the whole answer.
func (c *Client) Do(ctx context.Context, request Request) (Reply, error) {
	if err := c.Credentials.Ready(ctx); err != nil {
		return Reply{}, err
	}
	ctx, cancel := context.WithTimeout(ctx, c.timeout)
	defer cancel()
	body, warnings, err := c.Open(ctx, request)
	if err != nil {
		return Reply{Warnings: warnings}, err
	}
	defer body.Close()
	buffer := cmp.Or(request.Buffer, &bytes.Buffer{})
	buffer.Reset()
	_, err = buffer.ReadFrom(body)
	return Reply{Body: buffer.Bytes(), Warnings: warnings}, err
}

// Open sends a request and returns its body as a stream.
func (c *Client) Open(ctx context.Context, request Request) (body io.ReadCloser, warnings []string, err error) {
	target := strings.TrimSuffix(c.base+request.Path+"?"+request.Query.Encode(), "?")
	outgoing, err := http.NewRequestWithContext(ctx, cmp.Or(request.Method, http.MethodGet), target, bytes.NewReader(request.Body))
	if err != nil {
		return nil, nil, bare(err)
	}
	outgoing.Header.Set("Accept", cmp.Or(request.Accept, "application/json"))
	if request.Body != nil {
		outgoing.Header.Set("Content-Type", cmp.Or(request.ContentType, "application/json"))
	}
	sent := time.Now()
	response, err := c.http.Do(outgoing)
	if err != nil {
		return nil, nil, bare(err)
	}
	// An aggregated API stamps its own replies, and its clock is not the one that counts.
	if strings.HasPrefix(request.Path, "/api/") || request.Path == "/version" {
		c.Clock.observe(response.Header.Get("Date"), sent, time.Now())
	}
	parsed, _ := utilnet.ParseWarningHeaders(response.Header.Values("Warning"))
	for _, warning := range parsed {
		warnings = append(warnings, warning.Text)
	}
	if response.StatusCode < http.StatusMultipleChoices {
		c.answered.Store(true)
		return response.Body, warnings, nil
	}
	defer response.Body.Close()
	return nil, warnings, refusal(response)
}

// bare drops the URL from an error: it says nothing new and may hold a password.
func bare(err error) error {
	if wrapped, ok := errors.AsType[*url.Error](err); ok {
		return wrapped.Err
	}
	return err
}

func refusal(response *http.Response) error {
	body, _ := io.ReadAll(io.LimitReader(response.Body, 1<<20))
	var status metav1.Status
	if json.Unmarshal(body, &status) != nil || status.Message == "" {
		status.Message = fmt.Sprintf("the server answered %d %s", response.StatusCode, http.StatusText(response.StatusCode))
	}
	status.Status, status.Code = metav1.StatusFailure, int32(response.StatusCode)
	return &apierrors.StatusError{ErrStatus: status}
}

// Code is the HTTP status behind an error, or 0 if the server never answered.
func Code(err error) int {
	if status, ok := errors.AsType[*apierrors.StatusError](err); ok {
		return int(status.ErrStatus.Code)
	}
	return 0
}
