package latency

import (
	"cmp"
	"fmt"
	"slices"
)

// Histogram is how long some calls took.
type Histogram struct {
	Count int64
	// Seconds is the time of all of them together.
	Seconds float64
	// buckets are cumulative and in order. The infinite one is Count.
	buckets []bucket
}

type bucket struct {
	bound float64
	count int64
}

func (h Histogram) search(bound float64) (int, bool) {
	return slices.BinarySearchFunc(h.buckets, bound, func(b bucket, bound float64) int { return cmp.Compare(b.bound, bound) })
}

// observe adds one series' bucket. All series of one metric in one process have the same bounds.
func (h *Histogram) observe(bound float64, count int64) {
	at, found := h.search(bound)
	if !found {
		h.buckets = slices.Insert(h.buckets, at, bucket{bound: bound})
	}
	h.buckets[at].count += count
}

// combined adds or subtracts. Replicas may have different buckets, and only the bounds that both have stay true.
func (h Histogram) combined(other Histogram, sign int64) Histogram {
	switch {
	case other.Count == 0:
		return h
	case h.Count == 0 && sign > 0:
		return other
	}
	result := Histogram{Count: h.Count + sign*other.Count, Seconds: h.Seconds + float64(sign)*other.Seconds}
	for _, b := range h.buckets {
		if at, found := other.search(b.bound); found {
			result.buckets = append(result.buckets, bucket{bound: b.bound, count: b.count + sign*other.buckets[at].count})
		}
	}
	return result
}

// sound is false for a difference that no counter could have made by growing.
func (h Histogram) sound() bool {
	var below int64
	for _, b := range h.buckets {
		if b.count < below {
			return false
		}
		below = b.count
	}
	return h.Count >= below
}

// Mean is nil if nothing was timed.
func (h Histogram) Mean() *float64 {
	if h.Count == 0 {
		return nil
	}
	return new(max(h.Seconds, 0) / float64(h.Count))
}

// Quantile is an estimate from buckets.
type Quantile struct {
	Seconds float64
	// MoreThan means that it lies beyond the last bucket, whose bound Seconds then is.
	MoreThan bool
}

// Quantile interpolates within a bucket, as Prometheus does. It is nil if nothing was timed.
func (h Histogram) Quantile(share float64) *Quantile {
	if h.Count == 0 || len(h.buckets) == 0 {
		return nil
	}
	rank := share * float64(h.Count)
	var below bucket
	for _, b := range h.buckets {
		if float64(b.count) >= rank {
			within := (rank - float64(below.count)) / float64(b.count-below.count)
			return &Quantile{Seconds: below.bound + within*(b.bound-below.bound)}
		}
		below = b
	}
	return &Quantile{Seconds: below.bound, MoreThan: true}
}

// Over gives the least and the most calls that can have taken longer than a limit. They are equal if it is a bucket's bound.
func (h Histogram) Over(seconds float64) (least, most int64) {
	at, isBound := h.search(seconds)
	if at < len(h.buckets) {
		least = h.Count - h.buckets[at].count
	}
	switch {
	case isBound:
		return least, least
	case at > 0:
		return least, h.Count - h.buckets[at-1].count
	}
	return least, h.Count
}

func (q *Quantile) String() string {
	switch {
	case q == nil:
		return "-"
	case q.MoreThan:
		return "more than " + Length(q.Seconds)
	}
	return Length(q.Seconds)
}

// Length gives a time to about two digits, as buckets know no more.
func Length(seconds float64) string {
	switch milliseconds := 1000 * seconds; {
	case milliseconds < 9.95:
		return fmt.Sprintf("%.1fms", milliseconds)
	case milliseconds < 999.5:
		return fmt.Sprintf("%.0fms", milliseconds)
	case seconds < 9.95:
		return fmt.Sprintf("%.1fs", seconds)
	}
	return fmt.Sprintf("%.0fs", seconds)
}
