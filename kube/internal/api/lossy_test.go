package api

import "testing"

func TestAMutatingPolicyIsNotReadInTheVersionThatLosesItsMutations(t *testing.T) {
	for best, want := range map[string]string{"v1beta1": "v1alpha1", "v1": "v1"} {
		in := func(version string) Resource {
			return Builtin(CELGroup+"/"+version, "MutatingPolicy", "mutatingpolicies", false)
		}
		catalog := &Catalog{Resources: []Resource{in(best)}, served: map[[2]string]Resource{{CELGroup + "/v1alpha1", "MutatingPolicy"}: in("v1alpha1")}}
		if catalog.avoidLossyVersions(); catalog.Resources[0].Ref != in(want).Ref {
			t.Errorf("beside %s, got %s", best, catalog.Resources[0].APIVersion)
		}
	}
}
