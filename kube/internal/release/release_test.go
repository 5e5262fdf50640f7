package release

import (
	"flag"
	"os"
	"slices"
	"strings"
	"testing"
)

func answer(r Release, b Behaviour) string {
	switch {
	case r.Does(b):
		return "yes"
	case r.May(b):
		return "unknown"
	}
	return "no"
}

func TestABehaviourIsExactToThePatch(t *testing.T) {
	for tag, want := range map[string]string{
		"v1.14.5": "no", "v1.15.0": "yes", "1.16.4": "yes", "v1.17.0": "yes", "v1.17.1": "no", "v1.19.0": "no",
		"v1.16.2-n4k.nirmata.3": "yes", "v1.17.0-rc.1": "yes",
		"v1.16": "yes", "v1.17": "unknown", "v1.18": "no",
		"v1.16.9": "yes", "v1.17.9": "no", "v1.23.0": "no",
		"": "unknown", "latest": "unknown", "v3.5.1": "unknown", "20260101": "unknown",
	} {
		if got := answer(Parse(tag), ActsOnDryRuns); got != want {
			t.Errorf("%q: got %s, want %s", tag, got, want)
		}
	}
}

func TestOnlyAReleaseOfTheTableHasNoCaveat(t *testing.T) {
	for tag, want := range map[string]string{
		"v1.13.6": "", "v1.19.0": "", "v1.9.5": "",
		"v1.18.3": "Kyverno v1.18.3 is newer than this kytop, so answers that depend on the release are those of 1.18.2",
		"v1.19.1": "Kyverno v1.19.1 is newer than this kytop, so answers that depend on the release are those of 1.19.0",
		"v1.20.0": "Kyverno v1.20.0 is newer than this kytop, so answers that depend on the release are those of 1.19.0",
		"latest":  "Kyverno's exact release is not known, so answers that depend on the release may be unknown, or those of 1.19.0",
	} {
		if got := Parse(tag).Caveat(); got != want {
			t.Errorf("%q: got %q, want %q", tag, got, want)
		}
	}
}

func TestTwoReleasesSideBySideMayDoWhatEitherDoes(t *testing.T) {
	both := Parse("v1.17.1").Or(Parse("v1.16.4"))
	if got := []string{answer(both, ActsOnDryRuns), answer(both, SharesSelectors), answer(both, LacksQuantities)}; !slices.Equal(got, []string{"unknown", "yes", "no"}) {
		t.Errorf("got %v", got)
	}
	if got := len(both.Candidates()); got != 3 {
		t.Errorf("got %d candidates, want 1.16.4, 1.17.0 and 1.17.1", got)
	}
}

func TestDiscoveryNarrowsTheRelease(t *testing.T) {
	for served, want := range map[string]string{
		"":                              "unknown",
		"v2alpha1/globalcontextentries": "no",
		"v1alpha1/validatingpolicies":   "no",
		"v1alpha1/validatingpolicies v1alpha1/generatingpolicies": "yes",
		"v1alpha1/generatingpolicies v1beta1/validatingpolicies":  "yes",
		"v1beta1/validatingpolicies v1/validatingpolicies":        "unknown",
	} {
		r := FromDiscovery(func(_, version, resource string) bool {
			return slices.Contains(strings.Fields(served), version+"/"+resource)
		})
		if got := answer(r, ActsOnDryRuns); got != want {
			t.Errorf("%q: got %s, want %s", served, got, want)
		}
	}
}

func TestEveryBehaviourTellsSomeReleasesApart(t *testing.T) {
	all := append(Release{}.Candidates(), Parse("v1.20.0"))
	for b := range behaviours {
		does := func(r Release) bool { return r.Does(b) }
		lacks := func(r Release) bool { return !r.May(b) }
		if b.String() == "" || !slices.ContainsFunc(all, does) || !slices.ContainsFunc(all, lacks) {
			t.Errorf("behaviour %d, %q, holds for %s", b, b, b.Releases())
		}
	}
}

var update = flag.Bool("update", false, "rewrite the table in the docs")

func TestGeneratedTableOfReleases(t *testing.T) {
	const path, mark = "../../../docs/releases.md", "<!-- generated: releases -->\n"
	page, err := os.ReadFile(path)
	if err != nil {
		t.Fatal(err)
	}
	head, _, _ := strings.Cut(string(page), mark)
	want := head + mark + Reference()
	if *update {
		page, err = []byte(want), os.WriteFile(path, []byte(want), 0o644)
	}
	if err != nil || string(page) != want {
		t.Errorf("%s is stale: run make generate (%v)", path, err)
	}
}
