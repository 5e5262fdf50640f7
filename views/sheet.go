package views

import (
	"encoding/json"
	"hash/maphash"
	"iter"
	"time"

	"github.com/kytop/kytop/kube"
	"github.com/kytop/kytop/kube/admission"
	"github.com/kytop/kytop/kube/doctor"
	"github.com/kytop/kytop/kube/exception"
	"github.com/kytop/kytop/kube/fleet"
	"github.com/kytop/kytop/kube/plan"
	"github.com/kytop/kytop/kube/policy"
	"github.com/kytop/kytop/kube/report"
	"github.com/kytop/kytop/kube/ttl"
	"github.com/kytop/kytop/kube/unstable"
)

// Query is how the user wants a pane.
type Query struct {
	Namespace, Filter, Sort string
	// By groups violations or traffic, and Raw shows each result instead of each fault.
	By  string
	Raw bool
	// Within holds the groups that were drilled into, one "name=key" a line.
	Within string
	// EffectiveIn gives policies' modes in one namespace.
	EffectiveIn string
	// Uninstalled makes the doctor verify a removal.
	Uninstalled bool
}

// Input is all that a pane is built from.
type Input struct {
	*kube.Snapshot
	Query
	Now time.Time
	// Fleet is what the fleet's pane is built from, in place of the snapshot. A pointer keeps Input comparable.
	Fleet *[]fleet.Row
	// Printed means that the sheet goes to a file or a pipe, where there is room for whole names.
	Printed bool
	// Since, if set, is an earlier export that violations are compared with.
	Since *unstable.Export
	// Diagnoser, if set, is asked what to change in each workload of a sheet of violations.
	Diagnoser Diagnoser
	// Checkup is what the doctor's card shows.
	Checkup doctor.Glance
	kept    keptWork
}

// keptWork is what a sheet hands on to the next one of its pane.
type keptWork struct {
	violations *keptViolations
	policies   *keptPolicies
	ttls       *keptTTLs
}

func (in Input) clusters() []fleet.Row {
	if in.Fleet == nil {
		return nil
	}
	return *in.Fleet
}

// Column says how a column gives way on a narrow screen.
type Column struct {
	Title string
	// Least is how far it is cut before a spare column is dropped. At 0 it is never cut.
	Least int
	// Spare columns are dropped, the highest first.
	Spare int
	// Wide columns are left out of -o table, and Drawn ones out of everything printed.
	Wide, Drawn bool
	Right       bool
	// Prose is cut at its end, and first. Names are cut in the middle.
	Prose bool
}

// Target is what the keys can do with a row.
type Target struct {
	Object  plan.Ref
	TTL     *ttl.Object
	Policy  *policy.Policy
	Cleaner *ttl.Cleaner
	Finding *report.Finding
	// Denial is the latest of those that the row stands for.
	Denial    *report.Denial
	Exception *exception.Exception
	Pod       *admission.Pod
	// Drill is the query that opens the row.
	Drill *Query
	// Context is the cluster that a row of the fleet stands for.
	Context string
	// Change is the id of a plan in the journal.
	Change string
	// Copy is the text to copy, when it is not the object's name.
	Copy string
}

// Sheet is a pane's content at one moment. It formats a row only when asked for it.
type Sheet struct {
	Title   string
	Summary Line
	// Notes stand above the rows. Caveats limit what the rows prove, and are among the notes unless the sheet is printed.
	Notes    []Line
	Caveats  []string
	Problems []kube.Problem
	// Headline is the answer itself, where the pane has one. It is printed with the data.
	Headline string
	// Empty says why there are no rows, and what to do next.
	Empty   string
	Columns []Column
	// Detailed sheets print each row's detail in place of a table, since that is where their answer is.
	Detailed bool
	// Len rows are left of Total after the filter.
	Len, Total int
	// Err is what is wrong with the query.
	Err error
	// Sorts are the orders on offer beside the pane's own.
	Sorts []string
	// Extra holds top-level JSON fields, and Blank an item's zero value.
	Extra map[string]json.RawMessage
	Blank json.RawMessage

	ID     func(row int) uint64
	Cells  func(row int) []Span
	Detail func(row int) []Line
	Target func(row int) Target
	// Caption, if set, says of the selected row what a narrow screen may cut.
	Caption func(row int) string
	// Item is the row as JSON, or nil for a row that belongs to the one above.
	Item func(row int) json.RawMessage
	// Severity is the row's, on a pane that has them.
	Severity func(row int) string
	// Counted, if set, has the severities that a gate goes by in place of the rows'.
	Counted iter.Seq[string]
	// Remedies say what to change, once they have been added.
	Remedies []Remedy

	widths []int
	words  []string
	kept   keptWork
	from   grounds
	// below is a card's last line.
	below Line
	// headless sheets are drawn without column titles.
	headless bool
}

var seed = maphash.MakeSeed()

func idOf[T comparable](key T) uint64 { return maphash.Comparable(seed, key) }

// table describes a pane's rows, of type T, and their JSON form, of type I.
type table[T, I any] struct {
	columns []column[T]
	fields  []field[T]
	id      func(T) uint64
	item    func(T) *I
	detail  func(T) []Line
	target  func(T) Target
	caption func(T) string
}

type column[T any] struct {
	Column
	cell func(T) Span
}

// sheet filters and sorts rows as the query says.
func (t table[T, I]) sheet(in Input, rows []T) *Sheet {
	shown, err := arrange(t.fields, rows, in.Query)
	sheet := t.show(in, shown)
	sheet.Total, sheet.Err = len(rows), err
	return sheet
}

// show takes rows as they are.
func (t table[T, I]) show(in Input, rows []T) *Sheet {
	sheet := &Sheet{
		Len: len(rows), Total: len(rows), Blank: plan.Value(new(I)), words: searchWords(in.Filter),
		ID:     func(row int) uint64 { return t.id(rows[row]) },
		Detail: func(row int) []Line { return t.detail(rows[row]) },
		Target: func(row int) Target { return t.target(rows[row]) },
		Item: func(row int) json.RawMessage {
			if item := t.item(rows[row]); item != nil {
				return plan.Value(item)
			}
			return nil
		},
		Cells: func(row int) []Span {
			cells := make([]Span, len(t.columns))
			for i, column := range t.columns {
				cells[i] = column.cell(rows[row])
			}
			return cells
		},
	}
	if t.caption != nil {
		sheet.Caption = func(row int) string { return t.caption(rows[row]) }
	}
	for _, column := range t.columns {
		sheet.Columns = append(sheet.Columns, column.Column)
	}
	for _, field := range t.fields {
		if !field.prose {
			sheet.Sorts = append(sheet.Sorts, field.name)
		}
	}
	return sheet
}

// identity starts every JSON item that names an object.
type identity struct {
	APIVersion string `json:"apiVersion"`
	Kind       string `json:"kind"`
	Namespace  string `json:"namespace"`
	Name       string `json:"name"`
}

func identify(object plan.Ref) identity {
	return identity{APIVersion: object.APIVersion, Kind: object.Kind, Namespace: object.Namespace, Name: object.Name}
}

// whole reports whether the query is narrowed to no namespace and no group.
func (q Query) whole() bool { return q.Namespace == "" && q.Within == "" }
