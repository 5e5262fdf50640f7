// Package testcluster runs a real kube-apiserver and etcd on loopback, for tests and benchmarks.
package testcluster

import (
	"context"
	"errors"
	"fmt"
	"os"
	"slices"
	"strings"
	"sync"
	"time"

	"github.com/go-logr/logr"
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
	"sigs.k8s.io/controller-runtime/pkg/envtest"
	"sigs.k8s.io/controller-runtime/pkg/log"
)

// Server is an API server, and an administrator's client for it.
type Server struct {
	Config *rest.Config
	Client dynamic.Interface
	// Raw decodes no reply.
	Raw       rest.Interface
	discovery discovery.CachedDiscoveryInterface
	mapper    meta.ResettableRESTMapper
	env       *envtest.Environment
	// ownKeys are those that etcd had when the server had started.
	ownKeys []string
}

var silenceLog = sync.OnceFunc(func() { log.SetLogger(logr.Discard()) })

// Options chooses a server.
type Options struct {
	// Stock keeps what costs CPU and matters only to a measurement: flow control and compression.
	Stock bool
	// CallWebhooks makes the server call webhooks. Without it their configurations are only stored.
	CallWebhooks bool
	// Etcd is a program to run in place of the one in KUBEBUILDER_ASSETS.
	Etcd string
}

// Start needs KUBEBUILDER_ASSETS.
func Start(options Options) (*Server, error) {
	silenceLog()
	env := &envtest.Environment{UseExistingCluster: new(false), ControlPlaneStartTimeout: 2 * time.Minute}
	disabled := "ServiceAccount,MutatingAdmissionWebhook,ValidatingAdmissionWebhook"
	if options.CallWebhooks {
		disabled = "ServiceAccount"
	}
	// With loopback Service addresses, a webhook that points nowhere never dials another host.
	env.ControlPlane.GetAPIServer().Configure().
		Set("disable-admission-plugins", disabled).Set("service-cluster-ip-range", "127.96.0.0/24").
		Set("advertise-address", "127.0.0.1").Set("endpoint-reconciler-type", "none").
		Set("shutdown-watch-termination-grace-period", "1s")
	if !options.Stock {
		env.ControlPlane.GetAPIServer().Configure().
			Set("enable-priority-and-fairness", "false").Set("feature-gates", "APIResponseCompression=false")
	}
	env.ControlPlane.Etcd = &envtest.Etcd{Path: options.Etcd}
	env.ControlPlane.Etcd.Configure().Set("quota-backend-bytes", "4294967296")
	// With a folder of its own, the server keeps its certificates over a restart.
	certificates, err := os.MkdirTemp("", "kytop-certificates")
	if err != nil {
		return nil, err
	}
	env.ControlPlane.APIServer.CertDir = certificates
	config, err := env.Start()
	if err != nil {
		return nil, err
	}
	server, err := Attach(config)
	if err != nil {
		return nil, errors.Join(err, env.Stop())
	}
	server.env = env
	if server.ownKeys, err = server.keys(); err != nil {
		return nil, errors.Join(err, env.Stop())
	}
	return server, nil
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
func (s *Server) Stop() error {
	return errors.Join(s.env.Stop(), os.RemoveAll(s.env.ControlPlane.APIServer.CertDir))
}

// Restart stops the API server, calls meanwhile, and starts it again on the same port and data.
func (s *Server) Restart(meanwhile func()) error {
	server := s.env.ControlPlane.GetAPIServer()
	if err := server.Stop(); err != nil {
		return err
	}
	meanwhile()
	return server.Start()
}

// User makes a user with no rights.
func (s *Server) User(name string) (*rest.Config, error) {
	user, err := s.env.AddUser(envtest.User{Name: name}, nil)
	if err != nil {
		return nil, err
	}
	return user.Config(), nil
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
