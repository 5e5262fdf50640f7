package e2e

import (
	"bytes"
	"encoding/pem"
	"io"
	"log"
	"net/http"
	"net/http/httptest"
	"net/http/httputil"
	"net/url"
	"slices"
	"sync"
	"sync/atomic"

	"k8s.io/client-go/rest"
)

// proxy stands between kytop and the API server. It records requests and can answer in the server's place.
type proxy struct {
	server   *httptest.Server
	config   *rest.Config
	mutex    sync.Mutex
	requests []request
	// fault, if set, gets each request first, with the way to pass it on.
	fault atomic.Pointer[fault]
	// stalled swallows whatever the server sends, on old connections too.
	stalled atomic.Pointer[func(*http.Request) bool]
	// authorizes, if set, judges the Authorization header.
	authorizes atomic.Pointer[func(string) bool]
	open       atomic.Int64
}

type fault func(w http.ResponseWriter, r *http.Request, next http.Handler)

type request struct{ method, url, body, accept string }

func (c *cluster) proxied() (*cluster, *proxy) {
	c.t.Helper()
	upstream, err := url.Parse(c.server.Config.Host)
	check(c.t, err)
	forward := httputil.NewSingleHostReverseProxy(upstream)
	forward.FlushInterval, forward.ErrorLog = -1, log.New(io.Discard, "", 0)
	forward.Transport, err = rest.TransportFor(c.server.Config)
	check(c.t, err)
	p := &proxy{}
	p.server = httptest.NewUnstartedServer(http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		p.open.Add(1)
		defer p.open.Add(-1)
		body, _ := io.ReadAll(r.Body)
		r.Body = io.NopCloser(bytes.NewReader(body))
		p.mutex.Lock()
		p.requests = append(p.requests, request{r.Method, r.URL.String(), string(body), r.Header.Get("Accept")})
		p.mutex.Unlock()
		if accepts := p.authorizes.Load(); accepts != nil && !(*accepts)(r.Header.Get("Authorization")) {
			w.WriteHeader(http.StatusUnauthorized)
			return
		}
		r.Header.Del("Authorization")
		r.Header.Del("Accept-Encoding")
		w = stallingWriter{w, r, p}
		if handle := p.fault.Load(); handle != nil {
			(*handle)(w, r, forward)
		} else {
			forward.ServeHTTP(w, r)
		}
	}))
	p.server.EnableHTTP2, p.server.Config.ErrorLog = true, forward.ErrorLog
	p.server.StartTLS()
	c.t.Cleanup(func() {
		p.server.CloseClientConnections()
		p.server.Close()
	})
	p.config = &rest.Config{Host: p.server.URL, BearerToken: "test-token"}
	p.config.CAData = pem.EncodeToMemory(&pem.Block{Type: "CERTIFICATE", Bytes: p.server.Certificate().Raw})
	return c.using(p.config, ""), p
}

func (p *proxy) set(handle fault) { p.fault.Store(&handle) }

func (p *proxy) heal() {
	p.fault.Store(nil)
	p.stalled.Store(nil)
}

func (p *proxy) seen() []request {
	p.mutex.Lock()
	defer p.mutex.Unlock()
	return slices.Clone(p.requests)
}

type stallingWriter struct {
	http.ResponseWriter
	request *http.Request
	proxy   *proxy
}

// hang never recovers: a stalled connection is dead for good, and only a new one works.
func (w stallingWriter) hang() {
	if stalls := w.proxy.stalled.Load(); stalls != nil && (*stalls)(w.request) {
		<-w.request.Context().Done()
	}
}

func (w stallingWriter) Write(data []byte) (int, error) {
	w.hang()
	return w.ResponseWriter.Write(data)
}

func (w stallingWriter) Flush() {
	w.hang()
	w.ResponseWriter.(http.Flusher).Flush()
}

func watching(r *http.Request) bool { return r.URL.Query().Get("watch") == "true" }
