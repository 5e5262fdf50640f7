// Package testcluster runs a real kube-apiserver and etcd on loopback, for tests and benchmarks.
package testcluster

import (
	"context"
	"errors"
	"fmt"
	"slices"
	"strings"
	"time"

	"k8s.io/apimachinery/pkg/api/meta"
	"k8s.io/apimachinery/pkg/runtime/schema"
	"k8s.io/apimachinery/pkg/util/wait"
	"k8s.io/client-go/discovery"
	"k8s.io/client-go/discovery/cached/memory"
	"k8s.io/client-go/dynamic"
	"k8s.io/client-go/rest"
	"k8s.io/client-go/restmapper"
	"k8s.io/client-go/tools/clientcmd"
	clientcmdapi "k8s.io/client-go/tools/clientcmd/api"
)

// Server is an API server, and an administrator's client for it.
type Server struct {
	Config *rest.Config
	Client dynamic.Interface
	// Raw decodes no reply.
	Raw       rest.Interface
	discovery discovery.CachedDiscoveryInterface
	mapper    meta.ResettableRESTMapper
	plane     *controlPlane
	// ownKeys are those that etcd had when the server had started.
	ownKeys []string
}

// Start needs KUBEBUILDER_ASSETS.
func Start(options Options) (_ *Server, err error) {
	plane := &controlPlane{}
	defer func() {
		if err != nil {
			err = errors.Join(err, plane.stop())
		}
	}()
	if err := plane.start(options); err != nil {
		return nil, err
	}
	server, err := Attach(plane.admin)
	if err != nil {
		return nil, err
	}
	server.plane = plane
	server.ownKeys, err = server.keys()
	return server, err
}

// Attach makes the clients for a server that runs already.
func Attach(config *rest.Config) (*Server, error) {
	config = rest.CopyConfig(config)
	config.QPS, config.WarningHandler = -1, rest.NoWarnings{}
	client, err := dynamic.NewForConfig(config)
	if err != nil {
		return nil, err
	}
	cached := memory.NewMemCacheClient(discovery.NewDiscoveryClientForConfigOrDie(config))
	return &Server{
		Config:    config,
		Client:    client,
		Raw:       cached.RESTClient(),
		discovery: cached,
		mapper:    restmapper.NewDeferredDiscoveryRESTMapper(cached),
	}, nil
}

// Stop ends both processes.
func (s *Server) Stop() error { return s.plane.stop() }

// Restart kills the API server, calls meanwhile, and starts it again on the same port and data.
func (s *Server) Restart(meanwhile func()) error {
	s.plane.apiServer.stop()
	meanwhile()
	return s.plane.apiServer.start()
}

// User makes a user with no rights.
func (s *Server) User(name string) (*rest.Config, error) {
	certificate, err := s.plane.authority.issue(name)
	return &rest.Config{Host: s.plane.admin.Host, TLSClientConfig: certificate}, err
}

// Resource finds a type by a name such as "cronjobs.batch" or "Pod", and waits for a new CRD to be served.
func (s *Server) Resource(name, namespace string) (dynamic.ResourceInterface, error) {
	resource, group, _ := strings.Cut(strings.ToLower(name), ".")
	var found dynamic.ResourceInterface
	err := wait.PollUntilContextTimeout(context.Background(), 50*time.Millisecond, 30*time.Second, true,
		func(context.Context) (bool, error) {
			all, err := s.mapper.ResourcesFor(schema.GroupVersionResource{Group: group, Resource: resource})
			if i := slices.IndexFunc(all, func(r schema.GroupVersionResource) bool { return r.Group == group }); err == nil && i >= 0 {
				found = s.Client.Resource(all[i]).Namespace(namespace)
			} else {
				s.mapper.Reset()
			}
			return found != nil, nil
		})
	if err != nil {
		return nil, fmt.Errorf("%s is not served: %w", name, err)
	}
	return found, nil
}

// Context is one entry of a kubeconfig.
type Context struct {
	Name, Namespace string
	Config          *rest.Config
}

// WriteKubeconfig makes the first context the current one.
func WriteKubeconfig(path string, contexts ...Context) error {
	file := clientcmdapi.NewConfig()
	file.CurrentContext = contexts[0].Name
	for _, each := range contexts {
		config := each.Config
		file.Clusters[each.Name] = &clientcmdapi.Cluster{
			Server:                   config.Host,
			CertificateAuthorityData: config.CAData,
			CertificateAuthority:     config.CAFile,
		}
		file.AuthInfos[each.Name] = &clientcmdapi.AuthInfo{
			ClientCertificateData: config.CertData, ClientKeyData: config.KeyData, Token: config.BearerToken, Exec: config.ExecProvider,
		}
		file.Contexts[each.Name] = &clientcmdapi.Context{Cluster: each.Name, AuthInfo: each.Name, Namespace: each.Namespace}
	}
	return clientcmd.WriteToFile(*file, path)
}
