package reach

import (
	"strings"
	"testing"

	"github.com/kytop/kytop/kube/internal/match"
	"github.com/kytop/kytop/kube/plan"
)

func TestAWildcardThatKyvernoCannotFinishIsMaybe(t *testing.T) {
	stars := match.Block{Term: match.Term{Resources: match.Resources{Names: []string{strings.Repeat("*a", 25)}}}}
	pods := match.Block{Term: match.Term{Resources: match.Resources{Kinds: []string{"Pod"}}}}
	request := About(plan.Ref{APIVersion: "v1", Kind: "Pod", Name: strings.Repeat("a", 59) + "b"})
	for _, scope := range []match.Scope{{Match: stars}, {Match: pods, Exclude: stars}} {
		if got := matchesAndIsNotExcluded(scope, request, asRule); got.Answer != Maybe {
			t.Errorf("got %+v", got)
		}
	}
}
