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
	// undoUnanswered means that a step to reverse it may or may not have been applied.
	undoUnanswered bool
}

func unanswered(status plan.Status) bool { return status == plan.Pending || status == plan.Unknown }

func (r Record) unanswered() bool { return unanswered(r.Outcome) }

// inEffect reports whether the step may have changed the cluster and still stands.
func (r Record) inEffect() bool {
	sent := r.Outcome == plan.Done || r.Outcome == plan.Altered || r.unanswered()
	return sent && !r.Undone && r.Undoes == "" && !r.Step.Touch
}

// recordsOf lists the steps newest first.
func recordsOf(contents journal.Contents) []Record {
	type target struct{ plan, resource, object string }
	undos := map[target]plan.Status{}
	records := make([]Record, 0, len(contents.Steps))
	for _, line := range slices.Backward(contents.Steps) {
		object := line.Step.Object
		reversed := target{plan: line.Undoes, resource: object.GroupResource(), object: object.Key()}
		settled := plan.Outcome{Status: undos[reversed]}.OK()
		if line.Undoes != "" && !line.Step.Touch && !settled && (plan.Outcome{Status: line.Outcome}.OK() || unanswered(line.Outcome)) {
			undos[reversed] = line.Outcome
		}
		undo := undos[target{plan: line.Plan, resource: reversed.resource, object: reversed.object}]
		records = append(records, Record{
			ID:             line.Plan,
			Index:          line.Index,
			Time:           line.Time,
			Cluster:        line.Cluster,
			Server:         line.Server,
			Context:        line.Context,
			User:           line.User,
			Title:          line.Title,
			Command:        line.Command,
			Step:           line.Step,
			Outcome:        line.Outcome,
			Detail:         line.Detail,
			Undoes:         line.Undoes,
			Undone:         plan.Outcome{Status: undo}.OK(),
			undoUnanswered: unanswered(undo),
		})
	}
	return records
}

type history struct {
	records []Record
	// damaged has the numbers of the lines that do not parse, and newer counts those of a later format.
	damaged []int
	newer   int
}

func readHistory(from *journal.Journal) (history, error) {
	contents, err := from.Read()
	return history{records: recordsOf(contents), damaged: contents.Damaged, newer: contents.Newer}, err
}

func (s *Snapshot) setHistory(read history, err error) {
	status := feed.Status{Resource: api.Builtin("", "", "journal", true), State: feed.Live}
	switch {
	case err != nil:
		status.State, status.Reason = feed.Failed, err.Error()
	case read.newer > 0:
		status.State, status.Reason = feed.Failed, words.Count(read.newer, "line")+" from a newer kytop cannot be shown"
	}
	s.History, s.sources[History] = read.records, []feed.Status{status}
	if damaged := read.damaged; len(damaged) > 0 {
		s.TornJournal = fmt.Sprintf("skipped %s of the journal, the first at line %d", words.Count(len(damaged), "damaged line"), damaged[0])
	}
}

// ReadHistory makes a snapshot that holds only the journal, so that history needs no cluster.
func ReadHistory(path string) *Snapshot {
	snapshot := emptySnapshot(Cluster{})
	snapshot.setHistory(readHistory(&journal.Journal{Path: path}))
	return snapshot
}

// collectHistory looks at the file every second, since another kytop may be writing to it, and reads it when it has grown.
func collectHistory(env *feed.Env, from *journal.Journal) collector {
	var (
		looked time.Time
		size   int64
		read   history
		err    error
	)
	return func(r *round) {
		if r.wanted&History == 0 {
			looked, read = time.Time{}, history{}
			return
		}
		if time.Since(looked) >= time.Second {
			if now := from.Size(); looked.IsZero() || now != size || err != nil {
				size = now
				read, err = readHistory(from)
			}
			looked = time.Now()
			time.AfterFunc(time.Second, func() { feed.Signal(env.Changed) })
		}
		r.setHistory(read, err)
	}
}
