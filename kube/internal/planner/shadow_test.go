package planner

import (
	"slices"
	"testing"

	"github.com/kytop/kytop/kube/internal/convert"
)

func TestANoteThatRulesShareIsSaidOnce(t *testing.T) {
	got := notesOf([]convert.Item{{Rule: "a", Notes: []string{"Shared.", "Own."}}, {Rule: "b"}, {Rule: "c", Notes: []string{"Shared."}}})
	if want := []string{"Rules a, c: Shared.", "Rule a: Own."}; !slices.Equal(got, want) {
		t.Errorf("got %q, want %q", got, want)
	}
}
