package api

import (
	"crypto/tls"
	"net/http"

	authentication "k8s.io/client-go/pkg/apis/clientauthentication/v1"
	_ "k8s.io/client-go/plugin/pkg/client/auth/oidc" // kubeconfigs still name this provider
	"k8s.io/client-go/rest"
	"k8s.io/client-go/transport"
)

// transportFor is client-go's transport, with a credential plugin taken over by Plugin.
func transportFor(config *rest.Config, rotated func()) (http.RoundTripper, *Plugin, error) {
	provider := config.ExecProvider
	static := rest.CopyConfig(config)
	static.ExecProvider = nil
	settings, err := static.TransportConfig()
	if err != nil {
		return nil, nil, err
	}
	// As in kubectl, a credential given outright beats the plugin.
	if provider == nil || settings.HasTokenAuth() || settings.HasBasicAuth() || settings.HasCertAuth() {
		next, err := transport.New(settings)
		return next, nil, err
	}
	plugin := &Plugin{config: provider, rotated: rotated, turn: make(chan struct{}, 1)}
	if provider.ProvideClusterInfo {
		cluster, err := rest.ConfigToExecCluster(config)
		if err != nil {
			return nil, nil, err
		}
		plugin.cluster = &authentication.Cluster{}
		if err := authentication.Convert_clientauthentication_Cluster_To_v1_Cluster(cluster, plugin.cluster, nil); err != nil {
			return nil, nil, err
		}
	}
	settings.TLS.GetCertHolder = &transport.GetCertHolder{GetCert: func() (*tls.Certificate, error) {
		return plugin.current.Load().certificate, nil
	}}
	next, err := transport.New(settings)
	return authenticated{next: next, plugin: plugin}, plugin, err
}

type authenticated struct {
	next   http.RoundTripper
	plugin *Plugin
}

func (a authenticated) RoundTrip(request *http.Request) (*http.Response, error) {
	if err := a.plugin.Ready(request.Context()); err != nil {
		return nil, err
	}
	used := a.plugin.current.Load()
	if used.token != "" {
		request = request.Clone(request.Context())
		request.Header.Set("Authorization", "Bearer "+used.token)
	}
	response, err := a.next.RoundTrip(request)
	switch {
	case err != nil:
	case response.StatusCode == http.StatusUnauthorized:
		used.rejected.Store(true)
	case used.usable():
		used.accepted.Store(true)
	}
	return response, err
}
