package expr

import (
	"slices"
	"testing"

	"github.com/kytop/kytop/kube/internal/release"
)

func TestWhatOnePolicyDeclaresDoesNotReachAnother(t *testing.T) {
	for range 2 {
		for declared, want := range map[string]Output{"true": BoolOutput, "'a'": TextOutput, "object.a": OtherOutput, "isQuantity('1')": BoolOutput} {
			var checker Checker
			if err := checker.Declare("a", declared); err != nil {
				t.Fatal(err)
			}
			got, err := checker.Compile("variables.a")
			needs := slices.Contains(checker.Needs, release.LacksQuantities)
			if got != want || err != nil || checker.Work == 0 || needs != (declared == "isQuantity('1')") {
				t.Errorf("%s gives %v, %v, with %+v", declared, got, err, checker)
			}
		}
	}
}
