package state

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

// InDoubt reports whether the journal cannot tell if a step stands, as it or its undo got no answer.
func InDoubt(r Record) bool { return unanswered(r.Outcome) || r.undoUnanswered }

// InEffect reports whether the step may have changed the cluster and still stands.
func InEffect(r Record) bool {
	sent := r.Outcome == plan.Done || r.Outcome == plan.Altered || unanswered(r.Outcome)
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
		if line.Undoes != "" && !line.Step.Touch && !line.Step.Prepares && !settled && (plan.Outcome{Status: line.Outcome}.OK() || unanswered(line.Outcome)) {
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

// Journal is the journal as read.
type Journal struct {
	// Records come newest first.
	Records []Record
	// Damaged has the numbers of the lines that do not parse, and Newer counts those of a later format.
	Damaged []int
	Newer   int
	Err     error
}

// JournalOf takes what reading the file returned.
func JournalOf(contents journal.Contents, err error) Journal {
	return Journal{Records: recordsOf(contents), Damaged: contents.Damaged, Newer: contents.Newer, Err: err}
}

// SetHistory puts the journal into a snapshot that is being made.
func SetHistory(s *Snapshot, read Journal) {
	status := feed.Status{Resource: api.Builtin("", "", "journal", true), State: feed.Live}
	switch {
	case read.Err != nil:
		status.State, status.Reason = feed.Failed, read.Err.Error()
	case read.Newer > 0:
		status.State, status.Reason = feed.Failed, words.Count(read.Newer, "line")+" from a newer kytop cannot be shown"
	}
	s.History, s.basis.Sources[History] = read.Records, []feed.Status{status}
	if damaged := read.Damaged; len(damaged) > 0 {
		s.TornJournal = fmt.Sprintf("skipped %s of the journal, the first at line %d",
			words.Count(len(damaged), "damaged line"), damaged[0])
	}
}
