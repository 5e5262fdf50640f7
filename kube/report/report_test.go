package report

import (
	"strings"
	"testing"

	"github.com/kytop/kytop/kube/plan"
)

func TestAutogenNamesAreMappedForwards(t *testing.T) {
	long := strings.Repeat("long-", 12)
	rules := RuleNames{"p": {"cronjob-x", "x", long, "autogen-mine"}, "twins": {long + "a", long + "b"}}
	for _, c := range []struct{ policy, kind, reported, want string }{
		{"p", "Deployment", "autogen-cronjob-x", "cronjob-x"},
		{"p", "CronJob", "autogen-cronjob-x", "x"},
		{"p", "CronJob", Autogen(long, "CronJob"), long},
		{"p", "Pod", "autogen-mine", "autogen-mine"},
		{"twins", "Job", Autogen(long, "Job"), Autogen(long, "Job")},
		{"unread", "Job", "autogen-y", "y"},
	} {
		if got := rules.authored(&Check{Source: "kyverno", Policy: c.policy, Rule: c.reported}, c.kind); got != c.want {
			t.Errorf("%s on a %s is taken for %q, want %q", c.reported, c.kind, got, c.want)
		}
	}
}

func TestOneReportLeavesNothingInTheNext(t *testing.T) {
	var decoder Decoder
	_, _ = decoder.Decode(plan.Ref{},
		[]byte(`{"scope":{"name":"a"},"results":[{"result":"fail","severity":"high","resources":[{"name":"x"}]}]}`))
	second, err := decoder.Decode(plan.Ref{}, []byte(`{"metadata":{"name":"b"},"results":[{"result":"warn"}]}`))
	if err != nil || len(second.results) != 1 || second.results[0].Severity != "" || second.results[0].Subject.Name != "b" {
		t.Errorf("got %+v, %v", second.results, err)
	}
}

func FuzzAReportReadTwiceCountsOnce(f *testing.F) {
	f.Add(`{"scope":{"kind":"Pod","name":"a"},"results":[{"result":"fail","policy":"p"},{"result":"FAIL","policy":"p",` +
		`"message":"m"},{"result":"pass","resources":[{}]}]}`)
	f.Fuzz(func(t *testing.T, raw string) {
		var decoder Decoder
		var once, twice Indexer
		first, err := decoder.Decode(plan.Ref{APIVersion: "a/v1"}, []byte(raw))
		if err != nil || !strings.Contains(raw, `"scope":{"kind"`) || first.results == nil ||
			first.results[0].Subject.APIVersion == "a/v1" {
			return
		}
		second, _ := decoder.Decode(plan.Ref{APIVersion: "b/v1"}, []byte(raw))
		once.Update("", []*Report{first}, nil, nil)
		twice.Update("", []*Report{first, second}, nil, nil)
		if len(once.Index().Raw()) != len(twice.Index().Raw()) {
			t.Fatalf("%d results became %d", len(once.Index().Raw()), len(twice.Index().Raw()))
		}
	})
}
