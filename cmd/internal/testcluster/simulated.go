package testcluster

import (
	"io"
	"log"
	"net/http/httptest"
	"net/http/httputil"

	"k8s.io/client-go/rest"

	"github.com/kytop/kytop/demo"
)

// Simulate serves the demo's sandbox on loopback, standing still. It costs next to nothing, and is no API server.
func Simulate() (server *Server, stop func(), err error) {
	cluster, err := demo.New("sandbox")
	if err != nil {
		return nil, nil, err
	}
	listener := httptest.NewServer(&httputil.ReverseProxy{
		Rewrite: func(*httputil.ProxyRequest) {}, Transport: cluster, FlushInterval: -1, ErrorLog: log.New(io.Discard, "", 0),
	})
	server, err = Attach(&rest.Config{Host: listener.URL})
	return server, func() {
		listener.CloseClientConnections()
		listener.Close()
	}, err
}
