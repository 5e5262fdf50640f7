package latency

import "time"

// forgetAfter is the longest pause between scrapes that a window spans.
const forgetAfter = 2 * generation

// Scrape is one attempt to read a replica.
type Scrape struct {
	Counts Counts
	Err    error
}

// Replicas follows the admission replicas from one round of scrapes to the next. Its zero value has seen none.
type Replicas struct {
	At time.Time
	// Last is the latest round, by Pod name.
	Last map[string]Scrape
	// Rates come oldest first, and Recent is the last minute or two.
	Rates  []Rate
	Recent Window
	// Lifetime is what the replicas of the latest round have counted since each started, without the senders.
	Lifetime Counts
	sliding  sliding
}

// After adds a round. Each replica is compared with its own last scrape, and only then are they summed.
func (r Replicas) After(at time.Time, round map[string]Scrape) Replicas {
	next := Replicas{At: at, Last: round}
	for _, scrape := range round {
		scrape.Counts.Senders = nil
		next.Lifetime = next.Lifetime.plus(scrape.Counts)
	}
	if r.At.IsZero() || !at.After(r.At) {
		return next
	}
	step := r.step(at, round)
	next.sliding, next.Rates = r.sliding.with(step), r.Rates
	next.Recent = next.sliding.window()
	if len(step.Requests) > 0 {
		next.Rates = withRate(r.Rates, step)
	}
	return next
}

// Resumed is what is still of use after nothing was scraped for a while.
func (r Replicas) Resumed(now time.Time) Replicas {
	if now.Sub(r.At) > forgetAfter {
		return Replicas{}
	}
	return r
}

func (r Replicas) step(at time.Time, round map[string]Scrape) Window {
	step := Window{From: r.At, To: at, Requests: map[string]Calls{}, Gaps: map[string]Gap{}}
	for pod := range r.Last {
		if _, stays := round[pod]; !stays {
			step.Gaps[pod] = Ended
		}
	}
	for pod, scrape := range round {
		grown, gap := r.growthOf(pod, scrape)
		if gap != 0 {
			step.Gaps[pod] = gap
		}
		if grown != nil {
			step.Counts = step.Counts.plus(*grown)
			step.Requests[pod] = Calls{Count: grown.Total().Count}
		}
	}
	return step
}

// growthOf is nil unless all that it returns is sure to have happened since the last round.
func (r Replicas) growthOf(pod string, scrape Scrape) (*Counts, Gap) {
	before, known := r.Last[pod]
	startedSince := scrape.Counts.Started.After(r.At)
	switch {
	case scrape.Err != nil:
		return nil, Unread
	case !known && startedSince:
		return &scrape.Counts, 0
	case !known:
		return nil, Unread
	case before.Err != nil && startedSince:
		return &scrape.Counts, Unread
	case before.Err != nil:
		return nil, Unread
	case !scrape.Counts.Started.Equal(before.Counts.Started) && startedSince:
		return &scrape.Counts, Restarted
	case !scrape.Counts.Started.Equal(before.Counts.Started):
		return nil, Restarted
	}
	grown, sound := scrape.Counts.since(before.Counts)
	if !sound {
		return nil, Reset
	}
	return &grown, 0
}
