package doctor

import (
	"slices"
	"time"

	"github.com/kytop/kytop/kube"
	"github.com/kytop/kytop/kube/internal/feed"
)

const (
	// recountEvery is how long a count is kept. The checks go over every policy and TTL.
	recountEvery = 10 * time.Second
	// polled are the feeds that cannot be watched. An idle screen reads them only every pollEvery.
	polled    = kube.Backlogs | kube.UpdateRequests
	pollEvery = 5 * time.Minute
	// costly are the feeds that are never read unasked.
	costly = kube.Annotations | kube.Rewrites | kube.Candidates | kube.Traffic | kube.Callers
)

// Glance counts the findings for a screen that stays open, at little cost to the cluster. Its zero value has no count yet.
type Glance struct {
	countedAt, polledAt time.Time
	watched, polled     tally
	// worst is behind a pointer, which keeps a Glance comparable.
	worst *[]Finding
}

type tally struct {
	critical, warnings int
	partial            bool
	findings           *[]Finding
}

// Feeds is what to read now.
func (g Glance) Feeds(now time.Time) kube.Feed {
	// Reading begins one count early, so that the count is not made from the last poll's answers.
	if now.Sub(g.polledAt) < pollEvery-recountEvery {
		return Feeds() &^ (costly | polled)
	}
	return Feeds() &^ costly
}

// After counts again if that is due.
func (g Glance) After(snapshot *kube.Snapshot, now time.Time) Glance {
	if now.Sub(g.countedAt) < recountEvery || snapshot.Loading(g.Feeds(now)) {
		return g
	}
	g.countedAt, g.watched = now, count(snapshot, now, false)
	if now.Sub(g.polledAt) >= pollEvery {
		g.polledAt, g.polled = now, count(snapshot, now, true)
	}
	g.worst = new(slices.Concat(*g.watched.findings, *g.polled.findings))
	slices.SortStableFunc(*g.worst, worstFirst)
	return g
}

// Findings are those that are counted, worst first.
func (g Glance) Findings() []Finding {
	if g.worst == nil {
		return nil
	}
	return *g.worst
}

// Count is the last count, if there is one. Partial means that some check could not see everything.
func (g Glance) Count() (critical, warnings int, partial, counted bool) {
	return g.watched.critical + g.polled.critical, g.watched.warnings + g.polled.warnings,
		g.watched.partial || g.polled.partial, !g.countedAt.IsZero()
}

// count runs either the checks that poll or those that do not.
func count(snapshot *kube.Snapshot, now time.Time, polls bool) tally {
	chosen := slices.DeleteFunc(slices.Clone(checks), func(each check) bool {
		return each.consults != 0 || ((each.needs|each.sweeps)&polled != 0) != polls
	})
	findings, problems := run(chosen, snapshot, now)
	sum := tally{partial: slices.ContainsFunc(problems, func(problem kube.Problem) bool { return problem.State != string(feed.Loading) })}
	sum.findings = new(slices.DeleteFunc(findings, func(finding Finding) bool { return finding.Severity == info }))
	for _, finding := range *sum.findings {
		switch finding.Severity {
		case critical:
			sum.critical++
		case warning:
			sum.warnings++
		}
	}
	return sum
}
