package latency

import (
	"maps"
	"time"
)

// Servers follows the API servers behind one address. Any of them may answer a scrape, and each counts alone.
type Servers struct {
	At time.Time
	// Latest is what the last one to answer has counted since it started.
	Latest Counts
	// Recent is the last minute or two of those that answered twice. Its Requests has an entry for each.
	Recent  Window
	sliding sliding
	last    map[int64]sighting
}

type sighting struct {
	at     time.Time
	counts Counts
}

// After adds a scrape. A server is known by its start time, and is only ever compared with itself.
func (s Servers) After(at time.Time, counts Counts) Servers {
	next := Servers{At: at, Latest: counts, last: map[int64]sighting{}}
	if at.Sub(s.sliding.newer.To) <= forgetAfter {
		next.sliding = s.sliding
	}
	maps.Copy(next.last, s.last)
	maps.DeleteFunc(next.last, func(_ int64, seen sighting) bool { return at.Sub(seen.at) > forgetAfter && !seen.at.Equal(s.At) })
	if !counts.Started.IsZero() {
		next.last[counts.Started.UnixMilli()] = sighting{at: at, counts: counts}
	}
	if before, known := s.last[counts.Started.UnixMilli()]; known {
		if grown, sound := counts.since(before.counts); sound {
			server := map[string]Calls{counts.Started.String(): {}}
			next.sliding = next.sliding.with(Window{From: before.at, To: at, Counts: grown, Requests: server})
		}
	}
	next.Recent = next.sliding.window()
	return next
}

// Knows reports whether a scrape is from a server that has answered before.
func (s Servers) Knows(counts Counts) bool {
	_, known := s.last[counts.Started.UnixMilli()]
	return known
}

// Resumed is what is still of use after nothing was scraped for a while.
func (s Servers) Resumed(now time.Time) Servers {
	if now.Sub(s.At) > forgetAfter {
		return Servers{}
	}
	return s
}
