package kube

import (
	"fmt"
	"slices"
	"time"

	"github.com/kytop/kytop/kube/internal/api"
	"github.com/kytop/kytop/kube/internal/feed"
	"github.com/kytop/kytop/kube/internal/journal"
	"github.com/kytop/kytop/kube/plan"
	"github.com/kytop/kytop/kube/words"
)

// Record is one step in the journal.
type Record struct {
	// ID is shared by the steps of one plan, and Index tells them apart.
	ID    string
	Index int
	Time  time.Time
	// Cluster is the ID of the cluster.
	Cluster, Server, Context, User string
	Title, Command                 string
	Step                           plan.Step
	Outcome                        plan.Status
	Detail                         string
	// Undoes is the plan that this step reverses. Undone means that a later one reversed this step.
	Undoes string
	Undone bool
}

// inEffect reports whether the step may have changed the cluster and still stands.
func (r Record) inEffect() bool {
	return !r.Undone && r.Undoes == "" && slices.Contains([]plan.Status{plan.Done, plan.Altered, plan.Pending, plan.Unknown}, r.Outcome)
}

// recordsOf lists the steps newest first.
func recordsOf(contents journal.Contents) []Record {
	type target struct{ plan, object string }
	undone := map[target]bool{}
	records := make([]Record, 0, len(contents.Steps))
	for _, line := range slices.Backward(contents.Steps) {
		object := line.Step.Object.GroupResource() + "/" + line.Step.Object.Key()
		if (plan.Outcome{Status: line.Outcome}).OK() {
			undone[target{line.Undoes, object}] = true
		}
		records = append(records, Record{
			line.Plan, line.Index, line.Time, line.Cluster, line.Server, line.Context, line.User, line.Title, line.Command,
			line.Step, line.Outcome, line.Detail, line.Undoes, undone[target{line.Plan, object}],
		})
	}
	return records
}

type history struct {
	records  []Record
	contents journal.Contents
}

func readHistory(from *journal.Journal) (history, error) {
	contents, err := from.Read()
	return history{recordsOf(contents), contents}, err
}

func (s *Snapshot) setHistory(read history, err error) {
	status := feed.Status{Resource: api.Builtin("", "", "journal", true), State: feed.Live}
	switch {
	case err != nil:
		status.State, status.Reason = feed.Failed, err.Error()
	case read.contents.Newer > 0:
		status.State, status.Reason = feed.Failed, words.Count(read.contents.Newer, "line")+" from a newer kytop cannot be shown"
	}
	s.History, s.sources[History] = read.records, []feed.Status{status}
	if damaged := read.contents.Damaged; len(damaged) > 0 {
		s.TornJournal = fmt.Sprintf("skipped %s of the journal, the first at line %d", words.Count(len(damaged), "damaged line"), damaged[0])
	}
}

// ReadHistory makes a snapshot that holds only the journal, so that history needs no cluster.
func ReadHistory(path string) *Snapshot {
	snapshot := emptySnapshot(Cluster{})
	snapshot.setHistory(readHistory(&journal.Journal{Path: path}))
	return snapshot
}

// collectHistory reads the file again every second, since another kytop may be writing to it.
func collectHistory(env *feed.Env, from *journal.Journal) collector {
	var last time.Time
	var read history
	var err error
	return func(r *round) {
		if r.wanted&History == 0 {
			last, read = time.Time{}, history{}
			return
		}
		if time.Since(last) >= time.Second {
			last = time.Now()
			read, err = readHistory(from)
			time.AfterFunc(time.Second, func() { feed.Signal(env.Changed) })
		}
		r.setHistory(read, err)
	}
}
