package cmd

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"maps"
	"path/filepath"
	"slices"
	"strings"

	"github.com/adrg/xdg"
	"k8s.io/apimachinery/pkg/util/validation"
	"k8s.io/client-go/rest"
	"k8s.io/client-go/tools/clientcmd"

	"github.com/kytop/kytop/cmd/internal/config"
	"github.com/kytop/kytop/demo"
	"github.com/kytop/kytop/kube"
	"github.com/kytop/kytop/tui"
)

// scope is the namespace that reads are narrowed to, or empty.
func (a *app) scope() string {
	if a.allNamespaces {
		return ""
	}
	return cleanName(a.kubectl.Context.Namespace)
}

// cleanName is for namespaces. Their names are lower case, so another case can mean only one thing.
func cleanName(typed string) string { return strings.ToLower(strings.TrimSpace(typed)) }

// connect opens a context, or the one that the flags and kubeconfig choose if the name is empty.
func (a *app) connect(ctx context.Context, name string, options kube.Options) (*kube.Session, error) {
	a.connecting.Lock()
	defer a.connecting.Unlock()
	for _, namespace := range []*string{&a.kubectl.Context.Namespace, &a.kyvernoNamespace} {
		*namespace = cleanName(*namespace)
		if *namespace != "" && len(validation.IsDNS1123Label(*namespace)) > 0 {
			return nil, fmt.Errorf("%q is not a valid namespace name", *namespace)
		}
	}
	settings, err := a.settings()
	if err != nil {
		return nil, err
	}
	locate := a.fromKubeconfig
	if a.demo != "" {
		locate = a.fromDemo
	}
	if err := locate(name, &options); err != nil {
		return nil, err
	}
	if a.readsHomeOnly {
		options.Only = options.Home
	}
	options.KyvernoNamespace, options.Journal = a.kyvernoNamespace, a.journalPath()
	options.Keyring = &a.keyring
	if pattern := settings.ReadOnly(options.Context); pattern != "" {
		options.ReadOnly = pattern + " in the config"
	}
	if settings.NoProbe {
		if options.Probing == kube.ProbeAlways {
			return nil, fmt.Errorf("%s turns probes off, so --probe cannot be used", settings.Path)
		}
		options.Probing = kube.ProbeNever
	}
	options.Measuring.Off = settings.NoTraffic
	if a.readOnly {
		options.ReadOnly = "--readonly"
	}
	session, err := kube.Connect(ctx, options)
	if err != nil {
		return nil, &kube.ConnectError{Cause: err}
	}
	return session, nil
}

// settings reads the config file. Every connection does, so that none is made with a broken one.
func (a *app) settings() (config.Config, error) {
	settings, err := config.Load(a.configPath, filepath.Join(xdg.ConfigHome, "kytop"))
	if err != nil {
		return settings, err
	}
	if _, err = tui.KeyReference(settings.Keys); err != nil {
		fault, _ := errors.AsType[*tui.KeyError](err)
		return settings, fmt.Errorf("%s, line %d: %w", settings.Path, settings.KeyLine(fault.Action), err)
	}
	return settings, nil
}

func (a *app) fromDemo(name string, options *kube.Options) error {
	scenario := cmp.Or(strings.TrimPrefix(name, "demo-"), a.demo)
	if scenario == demoFleet {
		scenario = "prod-eu"
	}
	cluster, err := demo.New(scenario)
	if err != nil {
		return err
	}
	options.Alongside = cluster.Run
	options.Config = &rest.Config{Host: "https://demo.invalid", Transport: cluster}
	options.Context = "demo-" + strings.ToLower(scenario)
	if a.demo == demoFleet {
		options.Context = scenario
	}
	options.User = "demo"
	options.Home = cmp.Or(a.kubectl.Context.Namespace, "default")
	return nil
}

func (a *app) fromKubeconfig(name string, options *kube.Options) error {
	loader := a.kubectl.loader()
	raw, err := loader.RawConfig()
	if err != nil {
		return &kube.ConnectError{Cause: fmt.Errorf("cannot read the kubeconfig: %w", err)}
	}
	if name != "" {
		// Flags such as --server and --token were meant for the starting context, and must not follow to another.
		loader = clientcmd.NewNonInteractiveClientConfig(raw, name, a.kubectl.overridesFor(name), loader.ConfigAccess())
	}
	options.Context = cmp.Or(name, a.kubectl.CurrentContext, raw.CurrentContext)
	options.Config, err = loader.ClientConfig()
	// With nothing to go on, kubectl's loader falls back to localhost:8080.
	switch guessed := options.Context == "" && a.kubectl.ClusterInfo.Server+a.kubectl.Context.Cluster == "" &&
		(err != nil || options.Config.BearerTokenFile == ""); {
	case guessed && len(raw.Contexts) > 0:
		err = errors.New("the kubeconfig has no current context: choose one with --context")
	case guessed:
		err = fmt.Errorf("no kubeconfig with a context was found at %s", strings.Join(loader.ConfigAccess().GetLoadingPrecedence(), " or "))
	case err == nil:
		options.Home, _, err = loader.Namespace()
	}
	if err != nil {
		return &kube.ConnectError{Cause: err}
	}
	if context := raw.Contexts[options.Context]; context != nil {
		options.User = context.AuthInfo
	}
	options.User = cmp.Or(options.Config.Impersonate.UserName, options.User)
	return nil
}

func (a *app) contexts() []string {
	if a.demo == demoFleet {
		return demo.Fleet()
	}
	if a.demo != "" {
		return []string{"demo-sandbox", "demo-lockout", "demo-upgrade", "demo-slow", "demo-migration"}
	}
	raw, _ := a.kubectl.loader().RawConfig()
	return slices.Sorted(maps.Keys(raw.Contexts))
}

// once reads the feeds one time, and hands the result to a command.
func (a *app) once(ctx context.Context, options kube.Options, use func(*kube.Session, *kube.Snapshot) error) error {
	options.Once = true
	session, err := a.connect(ctx, "", options)
	if err != nil {
		return err
	}
	defer session.Close()
	session.Start(nil)
	snapshot, err := session.Settled()
	if err != nil {
		return err
	}
	return use(session, snapshot)
}
