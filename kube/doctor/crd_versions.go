package doctor

import (
	"slices"
	"strings"

	"github.com/kytop/kytop/kube"
	"github.com/kytop/kytop/kube/admission"
	"github.com/kytop/kytop/kube/words"
)

// need is a set of CRDs that Kyverno 1.from to 1.to uses, in one of some versions.
type need struct {
	from, to                   int
	group, versions, resources string
}

const (
	latest   = 99
	cleaners = "policyexceptions cleanuppolicies clustercleanuppolicies"
	celFirst = "validatingpolicies imagevalidatingpolicies policyexceptions"
	celLater = "mutatingpolicies generatingpolicies deletingpolicies"
)

var needs = []need{
	{from: 0, to: 19, group: "kyverno.io", versions: "v1", resources: "clusterpolicies policies"},
	{from: 9, to: 10, group: "kyverno.io", versions: "v2alpha1", resources: cleaners},
	{from: 11, to: 12, group: "kyverno.io", versions: "v2beta1", resources: cleaners},
	{from: 13, to: 19, group: "kyverno.io", versions: "v2", resources: cleaners},
	{from: 0, to: 12, group: "kyverno.io", versions: "v1beta1", resources: "updaterequests"},
	{from: 13, to: latest, group: "kyverno.io", versions: "v2", resources: "updaterequests"},
	{from: 0, to: 9, group: "kyverno.io", versions: "v1", resources: "generaterequests"},
	{
		from:      0,
		to:        12,
		group:     "kyverno.io",
		versions:  "v1alpha2",
		resources: "admissionreports clusteradmissionreports backgroundscanreports clusterbackgroundscanreports",
	},
	{from: 12, to: 15, group: "kyverno.io", versions: "v2alpha1", resources: "globalcontextentries"},
	{from: 16, to: latest, group: "kyverno.io", versions: "v2beta1 v2", resources: "globalcontextentries"},
	{from: 12, to: latest, group: "reports.kyverno.io", versions: "v1", resources: "ephemeralreports clusterephemeralreports"},
	{from: 14, to: 15, group: "policies.kyverno.io", versions: "v1alpha1", resources: celFirst},
	{from: 15, to: 15, group: "policies.kyverno.io", versions: "v1alpha1", resources: celLater},
	{
		from:      16,
		to:        latest,
		group:     "policies.kyverno.io",
		versions:  "v1beta1 v1",
		resources: celFirst + " " + celLater + " namespacedvalidatingpolicies namespacedimagevalidatingpolicies namespaceddeletingpolicies",
	},
	{
		from:      17,
		to:        latest,
		group:     "policies.kyverno.io",
		versions:  "v1beta1 v1",
		resources: "namespacedmutatingpolicies namespacedgeneratingpolicies",
	},
}

var crdVersions = check{
	name:  "crd-versions",
	finds: "a CRD that is missing, stale or left over for the running version",
	needs: kube.Controllers | kube.Definitions,
	run: func(c *cluster) {
		if len(c.Install.Controllers) == 0 {
			return
		}
		newest := slices.MaxFunc(c.Install.Controllers, func(a, b *admission.Controller) int { return a.Minor() - b.Minor() })
		if newest.Minor() == 0 {
			c.unread = []kube.Problem{{Source: "deployments.apps", Reason: "no image tag tells Kyverno's version", State: "failed"}}
			return
		}
		missing, stale, leftover := c.compareCRDs(newest.Minor())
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

func (c *cluster) compareCRDs(minor int) (missing, stale, leftover []string) {
	all := slices.Clone(needs)
	if reports := c.Install.Controller(admission.Reports); reports.Enabled("openreportsEnabled", false) {
		all = append(all, need{from: 0, to: latest, group: "openreports.io", versions: "v1alpha1", resources: "reports clusterreports"})
	} else if reports != nil {
		all = append(all, need{
			from:      0,
			to:        latest,
			group:     "wgpolicyk8s.io",
			versions:  "v1alpha2",
			resources: "policyreports clusterpolicyreports",
		})
	}
	for _, n := range all {
		for resource := range strings.FieldsSeq(n.resources) {
			name, served := resource+"."+n.group, c.Serves(n.group, resource)
			switch retired := strings.HasSuffix(resource, "reports") || resource == "generaterequests"; {
			case minor > n.to && retired && served:
				leftover = append(leftover, name)
			case minor < n.from || minor > n.to:
			case !served:
				missing = append(missing, name)
			case !c.Serves(n.group, resource, strings.Fields(n.versions)...):
				stale = append(stale, name+" does not serve "+strings.Fields(n.versions)[0])
			}
		}
	}
	for _, definition := range c.Survey.CRDs {
		if minor >= 13 && !definition.PerRuleActions {
			stale = append(stale, definition.Name+" has no failureAction field")
		}
	}
	return missing, stale, leftover
}
