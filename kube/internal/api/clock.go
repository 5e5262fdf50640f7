package api

import (
	"net/http"
	"sync"
	"time"
)

// Clock tells the API server's time, from the Date header of its replies.
// A header has whole seconds, so each reply only bounds the offset; the bounds narrow as replies come.
type Clock struct {
	mutex     sync.Mutex
	low, high time.Duration
	observed  bool
}

func (c *Clock) observe(header string, sent, received time.Time) {
	date, err := http.ParseTime(header)
	if err != nil {
		return
	}
	low, high := date.Sub(received), date.Add(time.Second).Sub(sent)
	c.mutex.Lock()
	defer c.mutex.Unlock()
	// Bounds that do not overlap the old ones mean that one of the clocks was set.
	if c.observed && low <= c.high && high >= c.low {
		low, high = max(low, c.low), min(high, c.high)
	}
	c.low = low
	c.high = high
	c.observed = true
}

// Now trusts the local clock while the replies agree with it. Otherwise it takes
// the earliest time they allow, so that nothing counts as expired too soon.
func (c *Clock) Now() time.Time {
	c.mutex.Lock()
	defer c.mutex.Unlock()
	now := time.Now().Round(0).UTC()
	if c.low > 0 || c.high < 0 {
		return now.Add(c.low)
	}
	return now
}
