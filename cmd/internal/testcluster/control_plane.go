package testcluster

import (
	"cmp"
	"errors"
	"fmt"
	"net/http"
	"os"
	"path/filepath"

	"k8s.io/client-go/rest"
)

// Options chooses a server.
type Options struct {
	// Stock keeps what costs CPU and matters only to a measurement: flow control and compression.
	Stock bool
	// CallWebhooks makes the server call webhooks. Without it their configurations are only stored.
	CallWebhooks bool
	// Etcd is a program to run in place of the one in KUBEBUILDER_ASSETS.
	Etcd string
}

// controlPlane is the two processes, and the folder with their data and certificates.
type controlPlane struct {
	folder, etcdURL string
	authority       authority
	admin           *rest.Config
	etcd, apiServer process
}

const caFile, certificateFile, keyFile = "ca.crt", "server.crt", "server.key"

func (c *controlPlane) start(options Options) (err error) {
	if c.folder, err = os.MkdirTemp("", "kytop-server"); err != nil {
		return err
	}
	if err := c.writeCertificates(); err != nil {
		return err
	}
	if err := c.startEtcd(options); err != nil {
		return err
	}
	return c.startAPIServer(options)
}

func (c *controlPlane) stop() error {
	c.apiServer.stop()
	c.etcd.stop()
	return os.RemoveAll(c.folder)
}

func (c *controlPlane) path(name string) string { return filepath.Join(c.folder, name) }

func (c *controlPlane) writeCertificates() (err error) {
	if c.authority, err = newAuthority(); err != nil {
		return err
	}
	serving, err := c.authority.issue("kube-apiserver")
	return errors.Join(err,
		os.WriteFile(c.path(caFile), serving.CAData, 0o600),
		os.WriteFile(c.path(certificateFile), serving.CertData, 0o600),
		os.WriteFile(c.path(keyFile), serving.KeyData, 0o600))
}

func (c *controlPlane) startEtcd(options Options) error {
	port, err := freePort()
	if err != nil {
		return err
	}
	c.etcdURL = fmt.Sprintf("http://127.0.0.1:%d", port)
	c.etcd = process{program: cmp.Or(options.Etcd, asset("etcd")), readyURL: c.etcdURL + "/health", client: http.DefaultClient, args: []string{
		"--data-dir=" + c.path("etcd"), "--unsafe-no-fsync", "--quota-backend-bytes=4294967296",
		"--listen-client-urls=" + c.etcdURL, "--advertise-client-urls=" + c.etcdURL, "--listen-peer-urls=http://127.0.0.1:0",
	}}
	return c.etcd.start()
}

func (c *controlPlane) startAPIServer(options Options) error {
	port, err := freePort()
	if err != nil {
		return err
	}
	c.admin = &rest.Config{Host: fmt.Sprintf("https://127.0.0.1:%d", port)}
	if c.admin.TLSClientConfig, err = c.authority.issue("admin", "system:masters"); err != nil {
		return err
	}
	client, err := rest.HTTPClientFor(c.admin)
	if err != nil {
		return err
	}
	disabled := "ServiceAccount,MutatingAdmissionWebhook,ValidatingAdmissionWebhook"
	if options.CallWebhooks {
		disabled = "ServiceAccount"
	}
	args := []string{
		"--etcd-servers=" + c.etcdURL, "--bind-address=127.0.0.1", fmt.Sprint("--secure-port=", port),
		"--advertise-address=127.0.0.1", "--endpoint-reconciler-type=none",
		"--client-ca-file=" + c.path(caFile), "--tls-cert-file=" + c.path(certificateFile), "--tls-private-key-file=" + c.path(keyFile),
		"--service-account-issuer=" + c.admin.Host,
		"--service-account-key-file=" + c.path(keyFile), "--service-account-signing-key-file=" + c.path(keyFile),
		"--authorization-mode=RBAC", "--allow-privileged", "--disable-admission-plugins=" + disabled,
		// With loopback Service addresses, a webhook that points nowhere never dials another host.
		"--service-cluster-ip-range=127.96.0.0/24",
	}
	if !options.Stock {
		args = append(args, "--enable-priority-and-fairness=false", "--feature-gates=APIResponseCompression=false")
	}
	c.apiServer = process{program: asset("kube-apiserver"), args: args, readyURL: c.admin.Host + "/readyz", client: client}
	return c.apiServer.start()
}
