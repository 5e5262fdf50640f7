package match

import (
	"math/rand/v2"
	"strings"
	"testing"

	wildcard "github.com/IGLOU-EU/go-wildcard"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
)

func TestWildcardsAgreeWithKyvernosLibrary(t *testing.T) {
	random := rand.New(rand.NewPCG(1, 2))
	textOf := func(letters ...string) string {
		var text strings.Builder
		for range random.IntN(14) {
			text.WriteString(letters[random.IntN(len(letters))])
		}
		return text.String()
	}
	for range 50_000 {
		pattern, name := textOf("a", "b", "é", "*", "*", "?"), textOf("a", "a", "a", "b", "é", "*", "\xff")
		want := wildcard.Match(pattern, name)
		if trial := Try(pattern, name); trial.Matches != want || trial.Stalls || Name(pattern, name) != want {
			t.Fatalf("%q against %q gives %+v, want %t", name, pattern, trial, want)
		}
	}
}

var (
	manyStars = strings.Repeat("*a", 25)
	nearMiss  = strings.Repeat("a", 59) + "b"
)

func TestAWildcardStallsWhereKyvernoWouldNotFinish(t *testing.T) {
	for name, each := range map[string]struct {
		pattern, text   string
		matches, stalls bool
	}{
		"a near miss":           {pattern: manyStars, text: nearMiss, stalls: true},
		"a match":               {pattern: manyStars, text: strings.Repeat("a", 60), matches: true},
		"a plain miss":          {pattern: manyStars, text: strings.Repeat("b", 60)},
		"a miss at the start":   {pattern: "x" + manyStars, text: nearMiss},
		"an image with 6 stars": {pattern: "*.*.*/*/*:*-rc", text: "eu.gcr.io/shop/" + strings.Repeat("web-", 30) + ":1.2"},
		"two long texts":        {pattern: "*" + strings.Repeat("a", 50_000) + "b", text: strings.Repeat("a", 200_000), stalls: true},
	} {
		if got := Try(each.pattern, each.text); got.Matches != each.matches || got.Stalls != each.stalls {
			t.Errorf("%s gives %+v", name, got)
		}
	}
}

func TestATermStallsOnEachOfItsWildcards(t *testing.T) {
	wanted, set := map[string]string{"team": manyStars}, map[string]string{"team": nearMiss}
	selector := &metav1.LabelSelector{MatchLabels: wanted}
	for name, each := range map[string]struct {
		resources Resources
		texts     Texts
	}{
		"name":              {resources: Resources{Name: manyStars}, texts: Texts{Name: nearMiss}},
		"names":             {resources: Resources{Names: []string{manyStars}}, texts: Texts{Name: nearMiss}},
		"namespaces":        {resources: Resources{Namespaces: []string{manyStars}}, texts: Texts{Namespace: nearMiss}},
		"annotations":       {resources: Resources{Annotations: wanted}, texts: Texts{Annotations: set}},
		"selector":          {resources: Resources{Selector: selector}, texts: Texts{Labels: set}},
		"namespaceSelector": {resources: Resources{NamespaceSelector: selector}, texts: Texts{NamespaceLabels: set}},
	} {
		if term := (Term{Resources: each.resources}); !term.StallsOn(each.texts) || term.StallsOn(Texts{Name: "web"}) {
			t.Errorf("%s is judged wrongly", name)
		}
	}
}

func TestVastQuantities(t *testing.T) {
	digits := strings.Repeat("9", 2000)
	for text, want := range map[string]bool{
		"1e999999999": true, "-1.5E-99999": true, digits + "Gi": true,
		"1e308": false, "1e00003": false, "500Mi": false, "release99999": false, digits + " apples": false,
	} {
		if VastQuantity(text) != want {
			t.Errorf("%.20s: want %t", text, want)
		}
	}
}
