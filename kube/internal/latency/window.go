package latency

import (
	"maps"
	"slices"
	"time"
)

// generation is how long counts are gathered before the older ones are dropped. So a window holds one to two of them.
const generation = time.Minute

// Gap is why some of a replica's traffic is missing from a window.
type Gap uint8

// The gaps.
const (
	Unread Gap = iota + 1
	Restarted
	Reset
	Ended
)

func (g Gap) String() string {
	return map[Gap]string{
		Unread:    "could not be read for a part of the window",
		Restarted: "restarted, so its last requests before that are not counted",
		Reset:     "reset its counters, so a part of the window is not counted",
		Ended:     "ended, so its last requests are not counted",
	}[g]
}

// Window is the growth of the counters over some time.
type Window struct {
	From, To time.Time
	Counts   Counts
	// Requests has each replica that was measured, by its Pod's name.
	Requests map[string]Calls
	Gaps     map[string]Gap
}

// Length is zero until two scrapes have been compared.
func (w Window) Length() time.Duration { return w.To.Sub(w.From) }

func (w Window) then(next Window) Window {
	switch {
	case w.To.IsZero():
		return next
	case next.To.IsZero():
		return w
	}
	joined := Window{From: w.From, To: next.To, Counts: w.Counts.plus(next.Counts), Requests: sum(w.Requests, next.Requests)}
	if next.From.Before(w.From) {
		joined.From = next.From
	}
	joined.Gaps = map[string]Gap{}
	maps.Copy(joined.Gaps, w.Gaps)
	maps.Copy(joined.Gaps, next.Gaps)
	return joined
}

// sliding keeps a recent window in bounded memory, however often it is added to.
type sliding struct{ older, newer Window }

func (s sliding) with(step Window) sliding {
	if s.newer.Length() >= generation {
		s = sliding{older: s.newer}
	}
	return sliding{older: s.older, newer: s.newer.then(step)}
}

func (s sliding) window() Window { return s.older.then(s.newer) }

// Rate is the calls a second between two scrapes.
type Rate struct {
	Requests, Denied float64
	// Partial means that some replica's are missing.
	Partial bool
}

const ratesKept = 60

func withRate(rates []Rate, step Window) []Rate {
	total, seconds := step.Counts.Total(), step.Length().Seconds()
	rate := Rate{Requests: float64(total.Count) / seconds, Denied: float64(total.Refused) / seconds, Partial: len(step.Gaps) > 0}
	return append(slices.Clone(rates[max(0, len(rates)+1-ratesKept):]), rate)
}
