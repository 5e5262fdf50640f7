package views

import (
	"encoding/json"
	"time"

	"github.com/kytop/kytop/kube"
	"github.com/kytop/kytop/kube/plan"
	"github.com/kytop/kytop/kube/unstable"
	"github.com/kytop/kytop/kube/words"
	"github.com/kytop/kytop/theme"
)

// foreseen is what one policy's run does with one object, as a row.
type foreseen struct {
	run *kube.CleanupRun
	*kube.CleanupVerdict
}

type foreseenItem struct {
	identity
	Policy     string `json:"policy"`
	PolicyKind string `json:"policyKind"`
	Outcome    string `json:"outcome"`
	Reason     string `json:"reason"`
	WillDelete string `json:"willDelete"`
	Obstacle   string `json:"obstacle"`
	GoesWith   string `json:"goesWith"`
	Recreated  string `json:"recreated"`
}

type runItem struct {
	identity
	At      time.Time  `json:"at"`
	Paused  bool       `json:"paused"`
	Deleted int        `json:"deleted"`
	Errors  int        `json:"errors"`
	Unknown int        `json:"unknown"`
	Kept    int        `json:"kept"`
	Traps   []trapItem `json:"traps"`
}

type trapItem struct {
	Trap    string `json:"trap"`
	Message string `json:"message"`
}

// outcomes are in the order in which they are listed.
var outcomes = []Span{
	{Text: string(kube.CleanupDeletes), Role: theme.Bad},
	{Text: string(kube.CleanupUnknown), Role: theme.Warn},
	{Text: string(kube.CleanupErrors), Role: theme.Warn},
	{Text: string(kube.CleanupKeeps), Role: theme.Muted},
}

func (f foreseen) willDelete() string {
	if f.Sequel == nil || f.Outcome == kube.CleanupKeeps {
		return kube.No
	}
	return f.WillDelete
}

func (f foreseen) item() *foreseenItem {
	item := &foreseenItem{
		identity:   identify(f.Object()),
		Policy:     f.run.Cleaner.Key(),
		PolicyKind: f.run.Cleaner.Kind,
		Outcome:    string(f.Outcome),
		Reason:     f.Reason,
		WillDelete: f.willDelete(),
	}
	if f.Sequel != nil {
		item.Obstacle, item.GoesWith, item.Recreated = f.Obstacle, f.GoesWith, f.Recreated
	}
	return item
}

// Preview lists what some runs of cleanup policies would do with each object.
func Preview(in Input, answer kube.Preview) *Sheet {
	var rows []foreseen
	for _, run := range answer.Runs {
		for _, outcome := range outcomes {
			for _, verdict := range run.Verdicts {
				if string(verdict.Outcome) == outcome.Text {
					rows = append(rows, foreseen{run: run, CleanupVerdict: verdict})
				}
			}
		}
	}
	sheet := table[foreseen, foreseenItem]{
		columns: []column[foreseen]{
			{Column{Title: "POLICY"}, func(f foreseen) Span { return plain(f.run.Cleaner.Key()) }},
			{Column{Title: "OUTCOME"}, func(f foreseen) Span { return plain(string(f.Outcome)) }},
			{Column{Title: "KIND"}, func(f foreseen) Span { return plain(f.Object().Kind) }},
			{Column{Title: "OBJECT"}, func(f foreseen) Span { return plain(f.Object().Key()) }},
			{Column{Title: "WILL DELETE"}, func(f foreseen) Span { return plain(f.willDelete()) }},
			{Column{Title: "REASON"}, func(f foreseen) Span { return plain(words.Join("; ", f.Reason, f.Consequences())) }},
		},
		item: foreseen.item,
	}.show(in, rows)
	sheet.Title, sheet.Problems = "Cleanup preview", answer.Problems()
	runs := []runItem{}
	for _, run := range answer.Runs {
		item := describeRun(run)
		runs = append(runs, item)
		sheet.Notes = append(sheet.Notes, Text(theme.Plain, run.Cleaner.Key()+", "+judgedAt(run)+", "+run.Summary()+"."))
		for _, trap := range item.Traps {
			sheet.Caveats = append(sheet.Caveats, run.Cleaner.Key()+" "+trap.Message)
		}
	}
	if in.Namespace != "" {
		sheet.Caveats = append(sheet.Caveats, "only the objects in "+in.Namespace+" were read")
	}
	sheet.Caveats = append(sheet.Caveats, unstable.ReleaseCaveats(in.Snapshot)...)
	if len(answer.Runs) == 0 {
		sheet.Empty = "There are no cleanup policies. To preview one that is not applied yet, give -f FILE."
	}
	sheet.Extra = map[string]json.RawMessage{"runs": plan.Value(runs)}
	return sheet
}

func judgedAt(run *kube.CleanupRun) string {
	if run.At.Sub(run.ReadAt).Abs() < time.Second {
		return "if it runs now"
	}
	return "at " + words.Stamp(run.At)
}

func describeRun(run *kube.CleanupRun) runItem {
	item := runItem{
		identity: identify(run.Cleaner.Ref),
		At:       run.At.UTC().Truncate(time.Second),
		Paused:   run.Cleaner.Paused,
		Deleted:  run.Count.Deleted,
		Errors:   run.Count.Errors,
		Unknown:  run.Count.Unknown,
		Kept:     run.Count.Kept,
		Traps:    []trapItem{},
	}
	for _, trap := range run.Traps() {
		item.Traps = append(item.Traps, trapItem{Trap: string(trap.Kind), Message: trap.Message})
	}
	return item
}
