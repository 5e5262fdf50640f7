package release

import (
	"slices"
	"strings"
)

// CRDs are some types that a span of releases uses, in one of some versions.
type CRDs struct {
	Group               string
	Versions, Resources []string
	in                  span
}

const (
	legacyGroup = "kyverno.io"
	celGroup    = "policies.kyverno.io"

	cleaners = "policyexceptions cleanuppolicies clustercleanuppolicies"
	celFirst = "validatingpolicies imagevalidatingpolicies policyexceptions"
	celLater = "mutatingpolicies generatingpolicies deletingpolicies"
	celOwn   = "namespacedvalidatingpolicies namespacedimagevalidatingpolicies namespaceddeletingpolicies"
)

func uses(in span, group, versions, resources string) CRDs {
	return CRDs{in: in, Group: group, Versions: strings.Fields(versions), Resources: strings.Fields(resources)}
}

var crds = []CRDs{
	uses(before("1.20"), legacyGroup, "v1", "clusterpolicies policies"),
	uses(between("1.9.0", "1.10.7"), legacyGroup, "v2alpha1", cleaners),
	uses(between("1.11.0", "1.12.7"), legacyGroup, "v2beta1", cleaners),
	uses(between("1.13.0", "1.19.0"), legacyGroup, "v2", cleaners),
	uses(before("1.13"), legacyGroup, "v1beta1", "updaterequests"),
	uses(from("1.13.0"), legacyGroup, "v2", "updaterequests"),
	uses(before("1.10"), legacyGroup, "v1", "generaterequests"),
	uses(before("1.13"), legacyGroup, "v1alpha2", "admissionreports clusteradmissionreports backgroundscanreports clusterbackgroundscanreports"),
	uses(between("1.12.0", "1.15.3"), legacyGroup, "v2alpha1", "globalcontextentries"),
	uses(from("1.16.0"), legacyGroup, "v2beta1 v2", "globalcontextentries"),
	uses(from("1.12.0"), "reports.kyverno.io", "v1", "ephemeralreports clusterephemeralreports"),
	uses(between("1.14.0", "1.15.3"), celGroup, "v1alpha1", celFirst),
	uses(between("1.15.0", "1.15.3"), celGroup, "v1alpha1", celLater),
	uses(from("1.16.0"), celGroup, "v1beta1 v1", celFirst+" "+celLater+" "+celOwn),
	uses(from("1.17.0"), celGroup, "v1beta1 v1", "namespacedmutatingpolicies namespacedgeneratingpolicies"),
}

// CRDs lists those that the release uses, and those that only older ones did.
func (r Release) CRDs() (used, retired []CRDs) {
	for _, each := range crds {
		switch {
		case each.in.covers(r.span()):
			used = append(used, each)
		case each.in.last.compare(r.span().first) < 0:
			retired = append(retired, each)
		}
	}
	return used, retired
}

// FromDiscovery is what the served types tell of the release. Most minors up to 1.17 brought a type, or a version of one.
func FromDiscovery(serves func(group, version, resource string) bool) Release {
	signs := []struct {
		minor                    int
		group, version, resource string
	}{
		{minor: 11, group: legacyGroup, version: "v2beta1", resource: "cleanuppolicies"},
		{minor: 12, group: legacyGroup, version: "v2alpha1", resource: "globalcontextentries"},
		{minor: 14, group: celGroup, version: "v1alpha1", resource: "validatingpolicies"},
		{minor: 15, group: celGroup, version: "v1alpha1", resource: "generatingpolicies"},
		{minor: 16, group: celGroup, version: "v1beta1", resource: "validatingpolicies"},
		{minor: 17, group: celGroup, version: "v1", resource: "validatingpolicies"},
	}
	last := onward
	for _, sign := range slices.Backward(signs) {
		if serves(sign.group, sign.version, sign.resource) {
			return Release{known: span{first: number{minor: sign.minor}, last: last}}
		}
		last = number{minor: sign.minor - 1, patch: lastPatches[sign.minor-1]}
	}
	return Release{}
}
