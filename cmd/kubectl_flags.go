package cmd

import (
	"slices"
	"strings"

	"github.com/spf13/pflag"
	"k8s.io/client-go/tools/clientcmd"
	"k8s.io/client-go/tools/clientcmd/api"
)

// kubectlFlags are kubectl's connection flags. They are bound through client-go, since cli-runtime
// brings in kustomize and Go's plugin support, with which the linker can leave out no code.
type kubectlFlags struct {
	clientcmd.ConfigOverrides
	kubeconfig string
	// extras are those of --as-user-extra, as KEY=VALUE.
	extras []string
}

func (k *kubectlFlags) bind(flags *pflag.FlagSet) {
	names := clientcmd.RecommendedConfigOverrideFlags("")
	names.ClusterOverrideFlags.APIServer.ShortName = "s"
	names.AuthOverrideFlags.Username.LongName, names.AuthOverrideFlags.Password.LongName = "", ""
	names.AuthOverrideFlags.Impersonate.Description = "the user or service account to act as"
	names.ContextOverrideFlags.Namespace.Description = "the namespace to read and to find names in"
	names.CurrentContext.Description = "the kube context, in place of the current one"
	clientcmd.BindOverrideFlags(&k.ConfigOverrides, flags, names)
	flags.StringVar(&k.kubeconfig, "kubeconfig", "", "the kubeconfig file, in place of $KUBECONFIG and ~/.kube/config")
	flags.StringArrayVar(&k.extras, "as-user-extra", nil, "an extra of the user to act as, as KEY=VALUE")
	flags.String("cache-dir", "", "has no effect, as kytop caches nothing on disk")
	// The rest of kubectl's flags work too, but would bury kytop's own in the help.
	flags.VisitAll(func(flag *pflag.Flag) {
		flag.Hidden = !slices.Contains([]string{"kubeconfig", "context", "namespace", "as"}, flag.Name)
	})
}

// loader reads the kubeconfig with every flag applied.
func (k *kubectlFlags) loader() clientcmd.ClientConfig {
	rules := clientcmd.NewDefaultClientConfigLoadingRules()
	rules.DefaultClientConfig, rules.ExplicitPath = &clientcmd.DefaultClientConfig, k.kubeconfig
	overrides := k.ConfigOverrides
	overrides.ClusterDefaults = clientcmd.ClusterDefaults
	overrides.AuthInfo.ImpersonateUserExtra = k.userExtras()
	return clientcmd.NewNonInteractiveDeferredLoadingClientConfig(rules, &overrides)
}

// overridesFor keeps the flags that limit a user. Dropping --as would turn a viewer into whoever the context names.
func (k *kubectlFlags) overridesFor(context string) *clientcmd.ConfigOverrides {
	return &clientcmd.ConfigOverrides{CurrentContext: context, Timeout: k.Timeout, AuthInfo: api.AuthInfo{
		Impersonate:          k.AuthInfo.Impersonate,
		ImpersonateUID:       k.AuthInfo.ImpersonateUID,
		ImpersonateGroups:    k.AuthInfo.ImpersonateGroups,
		ImpersonateUserExtra: k.userExtras(),
	}}
}

func (k *kubectlFlags) userExtras() map[string][]string {
	extras := map[string][]string{}
	for _, extra := range k.extras {
		if key, value, whole := strings.Cut(extra, "="); whole {
			extras[key] = append(extras[key], value)
		}
	}
	return extras
}

// nameOneCluster reports whether some flag chooses a cluster or its credentials.
func (k *kubectlFlags) nameOneCluster() bool {
	return k.CurrentContext+k.ClusterInfo.Server+k.AuthInfo.Token+k.Context.Cluster+k.Context.AuthInfo != ""
}
