package latency

import "testing"

// histogram takes cumulative counts for the bounds 0.1, 1 and 10.
func histogram(count int64, cumulative ...int64) Histogram {
	h := Histogram{Count: count}
	for i, each := range cumulative {
		h.observe([]float64{0.1, 1, 10}[i], each)
	}
	return h
}

func TestQuantiles(t *testing.T) {
	for name, each := range map[string]struct {
		of    Histogram
		share float64
		want  string
	}{
		"nothing timed":           {of: histogram(0, 0, 0, 0), share: 0.5, want: "-"},
		"in the first bucket":     {of: histogram(10, 10, 10, 10), share: 0.5, want: "50ms"},
		"past an empty bucket":    {of: histogram(10, 0, 0, 10), share: 0.5, want: "5.5s"},
		"on a bound":              {of: histogram(100, 0, 99, 100), share: 0.99, want: "1.0s"},
		"beyond the last bucket":  {of: histogram(100, 98, 98, 98), share: 0.99, want: "more than 10s"},
		"a count with no buckets": {of: histogram(5), share: 0.5, want: "-"},
	} {
		if got := each.of.Quantile(each.share).String(); got != each.want {
			t.Errorf("%s: got %s, want %s", name, got, each.want)
		}
	}
}

func TestReplicasWithOtherBucketsKeepOnlyTheBoundsThatBothHave(t *testing.T) {
	both := histogram(10, 0, 10, 10).combined(histogram(10, 0, 0), 1)
	if got := both.Quantile(0.99).String(); got != "more than 1.0s" {
		t.Errorf("got %s", got)
	}
}

func TestCallsOverALimitAreARangeUnlessItIsABound(t *testing.T) {
	for limit, want := range map[float64][2]int64{0.05: {9, 10}, 1: {5, 5}, 5: {2, 5}, 30: {0, 2}} {
		if least, most := histogram(10, 1, 5, 8).Over(limit); [2]int64{least, most} != want {
			t.Errorf("over %v s: got %d to %d, want %v", limit, least, most, want)
		}
	}
}
