package strict

import (
	"fmt"
	"maps"
	"slices"
	"strings"

	"github.com/kytop/kytop/kube/plan"
)

const (
	oldGroup = "kyverno.io"
	newGroup = "policies.kyverno.io"
)

// kind is one of Kyverno's. Only those that kytop interprets without a cluster have a layout and versions.
type kind struct {
	spec     string
	versions []string
}

var (
	policyVersions   = []string{"v1", "v2beta1"}
	laterVersions    = []string{"v2", "v2beta1", "v2alpha1"}
	deletingVersions = []string{"v1", "v1beta1", "v1alpha1"}
)

// kinds is by group and name.
var kinds = map[string]map[string]kind{
	oldGroup: {
		"ClusterPolicy":        {spec: "policy", versions: policyVersions},
		"Policy":               {spec: "policy", versions: policyVersions},
		"PolicyException":      {spec: "exception", versions: laterVersions},
		"ClusterCleanupPolicy": {spec: "cleanup", versions: laterVersions},
		"CleanupPolicy":        {spec: "cleanup", versions: laterVersions},

		"GlobalContextEntry": {}, "UpdateRequest": {},
		"AdmissionReport": {}, "ClusterAdmissionReport": {}, "BackgroundScanReport": {}, "ClusterBackgroundScanReport": {},
	},
	newGroup: {
		"DeletingPolicy":           {spec: "deleting", versions: deletingVersions},
		"NamespacedDeletingPolicy": {spec: "deleting", versions: deletingVersions},

		"PolicyException":  {},
		"ValidatingPolicy": {}, "NamespacedValidatingPolicy": {},
		"MutatingPolicy": {}, "NamespacedMutatingPolicy": {},
		"GeneratingPolicy": {}, "NamespacedGeneratingPolicy": {},
		"ImageValidatingPolicy": {}, "NamespacedImageValidatingPolicy": {},
	},
}

// CheckKind refuses what is meant for one of Kyverno's kinds and is none. To pass over it would lose a policy.
func CheckKind(object plan.Ref) error {
	group := object.Group()
	if _, known := kinds[group][object.Kind]; known {
		return nil
	}
	for name := range kinds[group] {
		if strings.EqualFold(name, object.Kind) {
			return fmt.Errorf("its kind must be written %s", name)
		}
	}
	// Kyverno's other programs have groups of their own, such as json.kyverno.io.
	ownGroup := kinds[group] != nil
	mistypedGroup := strings.Contains(strings.ToLower(object.APIVersion), "kyverno") && !strings.HasSuffix(group, "."+oldGroup)
	if !ownGroup && !mistypedGroup {
		return nil
	}
	for _, home := range slices.Sorted(maps.Keys(kinds)) {
		if _, known := kinds[home][object.Kind]; known {
			return fmt.Errorf("a %s belongs to %s, not to %s", object.Kind, home, object.APIVersion)
		}
	}
	if ownGroup {
		return fmt.Errorf("%s has no kind %s", group, object.Kind)
	}
	return nil
}
