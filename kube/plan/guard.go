package plan

import "context"

// Guard is asked before each step is sent, with the outcomes so far, and once more with them all.
type Guard func(ctx context.Context, outcomes []Outcome) Ruling

// Ruling is a guard's answer. Its zero value lets the plan go on.
type Ruling struct {
	// Notes are told with the outcomes.
	Notes []Note
	// Skip says why the next step is left out.
	Skip string
	// TakeBack ends the plan, and undoes what it has done. The notes say why.
	TakeBack bool
}
