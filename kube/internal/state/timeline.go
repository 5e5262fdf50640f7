package state

import (
	"time"

	"github.com/kytop/kytop/kube/internal/preview"
	"github.com/kytop/kytop/kube/plan"
	"github.com/kytop/kytop/kube/ttl"
)

// TimelineSpans are how far a timeline looks ahead.
var TimelineSpans = []time.Duration{time.Hour, 24 * time.Hour}

// Outlook counts the objects that Kyverno deletes within a span, if they stay as they are. Each counts once.
type Outlook struct {
	Within          time.Duration
	ByTTL, ByPolicy int
	// Perhaps are those for which it is not known, and Uncounted the policies that run and whose objects are not known.
	Perhaps, Uncounted int
}

// Timeline puts TTLs and cleanup policies together, for one namespace or for all.
func (s *Snapshot) Timeline(namespace string, now time.Time) []Outlook {
	outlooks := make([]Outlook, len(TimelineSpans))
	for i, span := range TimelineSpans {
		tally := tally{Outlook: Outlook{Within: span}, namespace: namespace, sure: map[string]bool{}}
		for _, object := range s.TTLs {
			if object.Valid && !object.Deleting && !object.Deadline.After(now.Add(span)) {
				tally.add(object.Ref, s.Fate(object, now).WillDelete, &tally.ByTTL)
			}
		}
		for _, cleaner := range s.Cleaners {
			s.tallyRuns(&tally, cleaner, now)
		}
		outlooks[i] = tally.Outlook
	}
	return outlooks
}

func (s *Snapshot) tallyRuns(t *tally, cleaner *ttl.Cleaner, now time.Time) {
	until, fate := now.Add(t.Within), s.CleanerFate(cleaner, now)
	elsewhere := t.namespace != "" && cleaner.Namespace != "" && cleaner.Namespace != t.namespace
	if elsewhere || fate.WillDelete == No || cleaner.NextRun(now).After(until) {
		return
	}
	run := s.NextRun(cleaner)
	if run == nil || run.Unread() != "" {
		t.Uncounted++
		return
	}
	for _, verdict := range run.Verdicts {
		if verdict.Sequel == nil || verdict.Outcome == preview.Kept && verdict.Later.After(until) {
			continue
		}
		willDelete := verdict.WillDelete
		if willDelete == Yes {
			willDelete = fate.WillDelete
		}
		t.add(verdict.Object(), willDelete, &t.ByPolicy)
	}
}

type tally struct {
	Outlook
	namespace string
	// sure has each object that was counted, by UID, and whether it is sure to go.
	sure map[string]bool
}

func (t *tally) add(object plan.Ref, willDelete string, count *int) {
	sure, counted := t.sure[object.UID]
	switch {
	case sure, willDelete == No, t.namespace != "" && object.Home() != t.namespace:
	case willDelete == Yes:
		t.sure[object.UID] = true
		*count++
		if counted {
			t.Perhaps--
		}
	case !counted:
		t.sure[object.UID] = false
		t.Perhaps++
	}
}
