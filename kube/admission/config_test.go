package admission

import (
	"testing"

	"github.com/kytop/kytop/kube/plan"
)

func configWith(t *testing.T, filters string) *Config {
	config, err := DecodeConfig(plan.Ref{}, plan.Value(map[string]map[string]string{"data": {"resourceFilters": filters}}))
	if err != nil {
		t.Fatal(err)
	}
	return config
}

func TestFiltersAreReadWithKyvernosQuirks(t *testing.T) {
	deployment := plan.Ref{APIVersion: "apps/v1", Kind: "Deployment", Namespace: "team-a", Name: "web"}
	namespace := plan.Ref{APIVersion: "v1", Kind: "Namespace", Name: "team-a"}
	for filters, want := range map[string][2]bool{
		"[*/*,team-?,*]":                    {true, true},
		"noise [[Deployment,*,w*]] noise":   {true, false},
		"[apps/v1/Deployment,team-a,web]":   {true, false},
		"[v1/Deployment,*,*]":               {true, false},
		"[*/Deployment,*,*]":                {true, false},
		"[Deployment/*,*,*]":                {true, false},
		"[*,team-a,other]":                  {false, true},
		"[Namespace,*,other]":               {false, true},
		"[*,team-a]":                        {false, true},
		"[Deployment, team-a, *]":           {false, false},
		"[deployment,*,*]":                  {false, false},
		"[Deployment/?*,*,*] [*/scale,*,*]": {false, false},
		"[Deployment.scale,*,*]":            {false, false},
		"[*,*,*,*] [,*,*] [Deployment]":     {false, false},
	} {
		config := configWith(t, filters)
		if got := [2]bool{config.Filters(deployment), config.Filters(namespace)}; got != want {
			t.Errorf("%s takes the Deployment and its Namespace: %v, want %v", filters, got, want)
		}
	}
}

func TestFlagsAreReadAsGoReadsThem(t *testing.T) {
	c := &Controller{Version: "v1.12.7", args: []string{"--exceptionNamespace", "one", "-backgroundScan", "--v=2", "--v=4"}}
	if c.Flag("exceptionNamespace", "") != "one" || !c.Enabled("backgroundScan", false) || c.Flag("v", "") != "4" || !c.ExceptionsOn() {
		t.Errorf("misread %v", c.args)
	}
}

func FuzzFilters(f *testing.F) {
	f.Add("[*/*,kube-*,*] [a/b/c/d/e,,] [.,./,]")
	f.Fuzz(func(t *testing.T, filters string) {
		if len(filters) > 40 {
			t.Skip("Kyverno's wildcard matcher is exponential in the number of stars")
		}
		config := configWith(t, filters)
		if whole, _ := config.filtersOf("ab"); whole != "" &&
			!config.Filters(plan.Ref{APIVersion: "v1", Kind: "Pod", Namespace: "ab", Name: "c"}) {
			t.Fatalf("%q filters the whole namespace but not a Pod in it", filters)
		}
	})
}
