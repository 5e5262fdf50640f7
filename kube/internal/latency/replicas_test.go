package latency

import (
	"errors"
	"maps"
	"testing"
	"time"
)

var noon = time.Date(2026, 12, 25, 12, 0, 0, 0, time.UTC)

// process has counted some calls, and started some seconds after noon.
func process(started int, calls int64) Scrape {
	return Scrape{Counts: Counts{
		Started:  noon.Add(time.Duration(started) * time.Second),
		Kinds:    map[string]Tally{"Pod": {Count: calls}},
		Webhooks: map[string]Tally{"validate": {Count: calls}},
	}}
}

func TestReplicasAreComparedOnlyWithThemselves(t *testing.T) {
	const old, justNow = -3600, 5
	type round = map[string]Scrape
	unreachable := Scrape{Err: errors.New("refused")}
	for name, each := range map[string]struct {
		before, after round
		calls         int64
		gap           Gap
	}{
		"steady":                         {before: round{"b": process(old, 500)}, after: round{"b": process(old, 503)}, calls: 3},
		"a restart":                      {before: round{"b": process(old, 500)}, after: round{"b": process(justNow, 4)}, calls: 4, gap: Restarted},
		"a restart that has caught up":   {before: round{"b": process(old, 2)}, after: round{"b": process(justNow, 9)}, calls: 9, gap: Restarted},
		"a reset":                        {before: round{"b": process(old, 500)}, after: round{"b": process(old, 4)}, gap: Reset},
		"a new replica":                  {before: round{}, after: round{"b": process(justNow, 4)}, calls: 4},
		"an old replica, newly seen":     {before: round{}, after: round{"b": process(old, 9000)}, gap: Unread},
		"a replica that answers again":   {before: round{"b": unreachable}, after: round{"b": process(old, 9000)}, gap: Unread},
		"a replica that stops answering": {before: round{"b": process(old, 500)}, after: round{"b": unreachable}, gap: Unread},
		"a replica that ends":            {before: round{"b": process(old, 500)}, after: round{}, gap: Ended},
	} {
		maps.Copy(each.before, round{"a": process(old, 100)})
		maps.Copy(each.after, round{"a": process(old, 120)})
		got := Replicas{}.After(noon, each.before).After(noon.Add(10*time.Second), each.after)
		want := Rate{Requests: float64(20+each.calls) / 10, Partial: each.gap != 0}
		if got.Recent.Counts.Total().Count != 20+each.calls || got.Recent.Gaps["b"] != each.gap || got.Rates[0] != want {
			t.Errorf("%s: got %+v at %+v", name, got.Recent, got.Rates)
		}
	}
}

func TestTheWindowStaysBetweenOneAndTwoMinutes(t *testing.T) {
	var replicas Replicas
	for second := int64(0); second < 600; second += 3 {
		replicas = replicas.After(noon.Add(time.Duration(second)*time.Second), map[string]Scrape{"a": process(-60, second)})
		length := replicas.Recent.Length()
		if length > 2*time.Minute || second >= 60 && length < time.Minute || replicas.Recent.Counts.Total().Count != int64(length.Seconds()) {
			t.Fatalf("after %d s the window is %+v", second, replicas.Recent)
		}
	}
	if len(replicas.Rates) != ratesKept {
		t.Errorf("%d rates are kept", len(replicas.Rates))
	}
}

func TestOneAPIServerIsNeverSubtractedFromAnother(t *testing.T) {
	var servers Servers
	for i, each := range []struct {
		scrape Scrape
		want   int64
	}{
		{scrape: process(-100, 10), want: 0},
		{scrape: process(-900, 5000), want: 0},
		{scrape: process(-100, 13), want: 3},
		{scrape: process(-900, 5020), want: 23},
		{scrape: Scrape{Counts: Counts{Webhooks: map[string]Tally{"validate": {Count: 1}}}}, want: 23},
		{scrape: Scrape{Counts: Counts{Webhooks: map[string]Tally{"validate": {Count: 800}}}}, want: 23},
	} {
		servers = servers.After(noon.Add(time.Duration(i)*time.Second), each.scrape.Counts)
		if got := servers.Recent.Counts.Webhooks["validate"].Count; got != each.want {
			t.Errorf("after scrape %d there are %d calls, want %d", i, got, each.want)
		}
	}
}
