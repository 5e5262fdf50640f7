package doctor

import (
	"slices"
	"strings"

	"github.com/kytop/kytop/kube"
	"github.com/kytop/kytop/kube/admission"
	"github.com/kytop/kytop/kube/internal/release"
	"github.com/kytop/kytop/kube/words"
)

var crdVersions = check{
	name:  "crd-versions",
	finds: "a CRD that is missing, stale or left over for the running version",
	needs: kube.Controllers | kube.Definitions,
	run: func(c *cluster) {
		if len(c.Install.Controllers) == 0 {
			return
		}
		newest := slices.MaxFunc(c.Install.Controllers, func(a, b *admission.Controller) int {
			return release.Compare(release.Parse(a.Version), release.Parse(b.Version))
		})
		running := release.Parse(newest.Version)
		if !running.Tagged() {
			c.unread = []kube.Problem{{Source: "deployments.apps", Reason: "no image tag tells Kyverno's version", State: "failed"}}
			return
		}
		missing, stale, leftover := c.compareCRDs(running)
		apply := "Back up first (kytop backup FILE), then apply the CRDs of " + newest.Version +
			" with kubectl apply --server-side --force-conflicts. Do not delete the old ones."
		const loops = "The controllers crash-loop or stall at start-up, and fields that the CRD lacks are dropped silently."
		if len(missing) > 0 {
			c.report(critical,
				Finding{Subject: "missing CRDs", Message: "Kyverno " + newest.Version + " lacks CRDs: " + words.List(missing, 3) + ".",
					Evidence: "Not served: " + strings.Join(missing, ", "), Consequence: loops, Fix: apply})
		}
		if len(stale) > 0 {
			c.report(critical, Finding{
				Subject:     "stale CRDs",
				Message:     "CRDs are too old for Kyverno " + newest.Version + ": " + words.List(stale, 2) + ".",
				Evidence:    strings.Join(stale, "\n"),
				Consequence: loops,
				Fix:         apply,
			})
		}
		if len(leftover) > 0 {
			c.report(info, Finding{
				Subject:     "leftover CRDs",
				Message:     "CRDs of an older Kyverno remain: " + words.List(leftover, 2) + ".",
				Evidence:    "Kyverno " + newest.Version + " no longer uses " + strings.Join(leftover, ", "),
				Consequence: "Their objects take room in etcd and hold nothing of yours.",
				Fix:         c.command("kubectl", append([]string{"delete", "crd"}, leftover...)...),
			})
		}
	},
}

func (c *cluster) compareCRDs(running release.Release) (missing, stale, leftover []string) {
	used, retired := running.CRDs()
	for _, types := range append(used, c.reportCRDs()) {
		for _, resource := range types.Resources {
			switch name := resource + "." + types.Group; {
			case !c.Serves(types.Group, resource):
				missing = append(missing, name)
			case !c.Serves(types.Group, resource, types.Versions...):
				stale = append(stale, name+" does not serve "+types.Versions[0])
			}
		}
	}
	for _, types := range retired {
		for _, resource := range types.Resources {
			kyvernosOwn := strings.HasSuffix(resource, "reports") || resource == "generaterequests"
			if kyvernosOwn && c.Serves(types.Group, resource) {
				leftover = append(leftover, resource+"."+types.Group)
			}
		}
	}
	for _, definition := range c.Survey.CRDs {
		if !running.May(release.LacksRuleActions) && !definition.PerRuleActions {
			stale = append(stale, definition.Name+" has no failureAction field")
		}
	}
	return missing, stale, leftover
}

// reportCRDs depend on the reports controller's flags, and not on the release.
func (c *cluster) reportCRDs() release.CRDs {
	switch reports := c.Install.Controller(admission.Reports); {
	case reports == nil:
		return release.CRDs{}
	case reports.Enabled("openreportsEnabled", false):
		return release.CRDs{Group: "openreports.io", Versions: []string{"v1alpha1"}, Resources: []string{"reports", "clusterreports"}}
	}
	return release.CRDs{Group: "wgpolicyk8s.io", Versions: []string{"v1alpha2"}, Resources: []string{"policyreports", "clusterpolicyreports"}}
}
