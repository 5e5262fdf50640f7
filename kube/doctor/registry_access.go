package doctor

import (
	"fmt"

	"github.com/kytop/kytop/kube"
	"github.com/kytop/kytop/kube/internal/cause"
	"github.com/kytop/kytop/kube/internal/state"
	"github.com/kytop/kytop/kube/policy"
	"github.com/kytop/kytop/kube/words"
)

var registryAccess = check{
	name:  "registry-access",
	finds: "a policy that fails because Kyverno cannot read a registry, and not because of the image",
	needs: kube.Policies | kube.Controllers, sweeps: kube.Reports | kube.Denials,
	run: func(c *cluster) {
		for _, p := range c.Policies {
			for _, fault := range state.RegistryFaults(c.Snapshot, p) {
				consequence := "Its results on these images say nothing about them."
				if fault.Refuses {
					consequence = "Good images are refused with the bad, so workloads that use them get no new Pods."
				}
				c.report(warning, Finding{
					Object:      p.Ref,
					Message:     fmt.Sprintf("Kyverno cannot judge images for policy %s: %s.", p.Key(), fault.Cause),
					Evidence:    fmt.Sprintf("%s ago, on %s: %s", words.Span(c.now.Sub(fault.At)), fault.Object, fault.Message),
					Consequence: consequence,
					Fix:         c.mendRegistry(p, fault.Cause),
				})
			}
		}
	},
}

func (c *cluster) mendRegistry(p *policy.Policy, why cause.Registry) string {
	secrets, insecure := "imageRegistryCredentials.secrets", "imageRegistryCredentials.allowInsecureRegistry"
	if !p.Legacy() {
		secrets, insecure = "spec.credentials.secrets", "spec.credentials.allowInsecureRegistry"
	}
	signIn := "Put a pull Secret in the namespace " + c.Install.Namespace + ", and name it in existingImagePullSecrets in the chart's values"
	if p.Legacy() || p.Rules[0].Job == policy.Verifies {
		signIn += ", or in the policy's " + secrets
	}
	switch why {
	case cause.NoCredentials:
		return "Kyverno signs in by itself, and does not have the node's credentials. " + signIn + ".\n" +
			"Some registries give the same answer for a repository that does not exist."
	case cause.RateLimited:
		return "Sign Kyverno in for a higher limit, or use a mirror. " + signIn + "."
	case cause.UnknownCA:
		return "Give Kyverno the registry's CA in global.caCertificates.data in the chart's values. That replaces its whole bundle, so keep the public CAs in it."
	case cause.PlainHTTP:
		return "Serve the registry over HTTPS, or allow HTTP with features.registryClient.allowInsecure in the chart's values or the policy's " + insecure + "."
	case cause.SigstoreUnreachable:
		return "Let Kyverno's Pods reach that host, or point the policy's attestors and features.tuf in the chart's values at a Sigstore of your own."
	}
	return "Let Kyverno's Pods reach the registry, which the nodes may reach another way: look at NetworkPolicies, DNS, " +
		"and HTTPS_PROXY in global.extraEnvVars in the chart's values."
}
