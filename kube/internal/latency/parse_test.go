package latency

import (
	"errors"
	"fmt"
	"io"
	"os"
	"path/filepath"
	"strings"
	"testing"
	"testing/iotest"
)

func parsed(t *testing.T, page string) Counts {
	t.Helper()
	counts, err := Parse(strings.NewReader(page))
	if err != nil {
		t.Fatal(err)
	}
	return counts
}

func observedGrowth(t *testing.T, source string) Counts {
	t.Helper()
	if os.Getenv("KYTOP_LAB") == "" {
		t.Skip("KYTOP_LAB is not set")
	}
	read := func(when string) Counts {
		page, err := os.ReadFile(filepath.Join(os.Getenv("KYTOP_LAB"), "observed", "metrics", source+"-"+when+".txt"))
		if err != nil {
			t.Fatal(err)
		}
		return parsed(t, string(page))
	}
	grown, sound := read("after").since(read("before"))
	if !sound {
		t.Fatal("the counters look reset")
	}
	return grown
}

func describe(tally Tally) string {
	return fmt.Sprintf("%d calls, %d refused, %.2f s", tally.Count, tally.Refused, tally.Times.Seconds)
}

func TestAKnownLoadOnKyvernoIsCountedExactly(t *testing.T) {
	grown := observedGrowth(t, "admission")
	if got := describe(grown.Total()); got != "50 calls, 12 refused, 15.08 s" {
		t.Errorf("the total is %s", got)
	}
	if got := grown.Policies[Policy{Family: LegacyFamily, Name: "secret-owner"}]; got.Count != 42 || got.Refused != 12 {
		t.Errorf("the ClusterPolicy has %s", describe(got))
	}
	if got := describe(grown.Policies[Policy{Family: "ValidatingPolicy", Name: "slow-scan"}]); got != "8 calls, 0 refused, 13.47 s" {
		t.Errorf("the ValidatingPolicy has %s", got)
	}
}

func TestAKnownLoadOnTheAPIServerIsCountedExactly(t *testing.T) {
	var total Tally
	webhooks := observedGrowth(t, "apiserver").Webhooks
	for _, tally := range webhooks {
		total = total.combined(tally, 1)
	}
	if len(webhooks) != 2 || total.Count != 50 || total.Refused != 12 || total.Errors+total.FailedOpen != 0 {
		t.Errorf("got %+v", webhooks)
	}
}

func TestAnEvaluationIsCountedOnce(t *testing.T) {
	const labels = `{policy_name="team",policy_namespace="-",rule_result="fail",rule_execution_cause="admission_request"} 7` + "\n"
	const counter, histogram = "kyverno_policy_results_total" + labels, "kyverno_policy_execution_duration_seconds_count" + labels
	scan := strings.Replace(histogram, "admission_request", "background_scan", 1)
	for name, page := range map[string]string{
		"counter first": counter + histogram, "histogram first": histogram + counter,
		"counter alone": counter, "histogram alone": histogram, "beside a scan": histogram + scan,
	} {
		if got := parsed(t, page).Policies[Policy{Family: LegacyFamily, Name: "team"}]; got.Count != 7 || got.Refused != 7 {
			t.Errorf("%s: got %s", name, describe(got))
		}
	}
}

func TestADroppedLabelIsNoted(t *testing.T) {
	counts := parsed(t, `kyverno_admission_requests_total{resource_kind="Pod"} 3`+"\n")
	if counts.Hidden != HidesDenials|HidesNamespaces || counts.Total().Count != 3 {
		t.Errorf("got %+v", counts)
	}
}

type endless struct{}

func (endless) Read(into []byte) (int, error) {
	for i := range into {
		into[i] = '#'
	}
	into[len(into)-1] = '\n'
	return len(into), nil
}

func TestAPageThatIsNoWholeScrapeIsRefused(t *testing.T) {
	cut := errors.New("connection reset")
	for want, page := range map[string]io.Reader{
		"over the limit of 64 MiB": endless{},
		"not a page of metrics":    strings.NewReader("<html>Sign in</html>\n"),
		"a line is too long":       strings.NewReader(strings.Repeat("x", 1<<17)),
		cut.Error():                io.MultiReader(strings.NewReader("kyverno_admission_requests_total 1\n"), iotest.ErrReader(cut)),
	} {
		if _, err := Parse(page); err == nil || !strings.Contains(err.Error(), want) {
			t.Errorf("got %v, want %q", err, want)
		}
	}
}

func FuzzScrape(f *testing.F) {
	f.Add(`kyverno_admission_review_duration_seconds_bucket{le="1"} 2` + "\nkyverno_admission_review_duration_seconds_count 3\n")
	f.Fuzz(func(t *testing.T, page string) {
		counts, err := Parse(strings.NewReader(page))
		if grown, _ := counts.since(counts); err == nil && grown.Total().Count != 0 {
			t.Errorf("a scrape differs from itself by %+v", grown)
		}
	})
}
