package collect

import (
	"context"
	"errors"
	"fmt"
	"sync"
	"time"

	"github.com/kytop/kytop/kube/admission"
	"github.com/kytop/kytop/kube/internal/api"
	"github.com/kytop/kytop/kube/internal/feed"
	"github.com/kytop/kytop/kube/internal/latency"
)

// A firewall between the API server and a Pod drops packets in silence, so the first byte has a short deadline of its own.
const answerWithin, readWithin = 5 * time.Second, 30 * time.Second

var (
	errNoAnswer = fmt.Errorf("it did not answer in %s", answerWithin)
	errTooSlow  = fmt.Errorf("its metrics did not arrive in %s", readWithin)
)

// scraper reads pages of metrics. It parses one at a time, which leaves a core for the keys.
type scraper struct {
	env     *feed.Env
	parsing sync.Mutex
}

func (s *scraper) scrape(ctx context.Context, path string) (latency.Counts, error) {
	if err := s.env.Client.Credentials.Ready(ctx); err != nil {
		return latency.Counts{}, err
	}
	ctx, cancel := context.WithCancelCause(ctx)
	defer cancel(nil)
	unanswered := time.AfterFunc(answerWithin, func() { cancel(errNoAnswer) })
	page, _, err := s.env.Client.Open(ctx, api.Request{Path: path, Accept: "text/plain;version=0.0.4,*/*;q=0.1"})
	unanswered.Stop()
	var counts latency.Counts
	if err == nil {
		defer page.Close()
		s.parsing.Lock()
		defer s.parsing.Unlock()
		defer time.AfterFunc(readWithin, func() { cancel(errTooSlow) }).Stop()
		counts, err = latency.Parse(page)
	}
	if errors.Is(err, context.Canceled) {
		err = context.Cause(ctx)
	}
	return counts, err
}

// replicas scrapes each Pod itself. Their Service would lead to a different one each time.
func (s *scraper) replicas(ctx context.Context, pods []*admission.Pod) map[string]latency.Scrape {
	var mutex sync.Mutex
	round := map[string]latency.Scrape{}
	s.env.InParallel(ctx, len(pods), func(i int) {
		path, err := pods[i].MetricsPath()
		if path == "" && err == nil {
			return
		}
		scrape := latency.Scrape{Err: err}
		if err == nil {
			scrape.Counts, scrape.Err = s.scrape(ctx, path)
		}
		mutex.Lock()
		defer mutex.Unlock()
		round[pods[i].Name] = scrape
	})
	return round
}

// server scrapes whichever API server answers. If asked to, it tries a few times for one that has answered before.
func (s *scraper) server(ctx context.Context, known latency.Servers, insist bool) (counts latency.Counts, err error) {
	const attempts = 5
	for range attempts {
		if counts, err = s.scrape(ctx, "/metrics"); err != nil || !insist || counts.Started.IsZero() || known.Knows(counts) {
			break
		}
	}
	return counts, err
}
