package preview

import (
	"fmt"

	"github.com/kytop/kytop/kube/words"
)

// Summary says what the run does, as the end of a sentence.
func (r *Run) Summary() string {
	count, unread := r.Count, r.Unread()
	text := "deletes " + words.Count(count.Deleted, "object")
	switch {
	case r.Cleaner.Paused:
		return "deletes nothing, as the policy is paused"
	case count.Deleted == 0 && unread == "" && count.Unknown > 0:
		text = "is not sure to delete anything"
	case count.Deleted == 0 && unread != "":
		text = "deletes an unknown number of objects"
	case unread != "":
		text = "deletes at least " + words.Count(count.Deleted, "object")
	case count.Deleted == 0:
		text = "deletes nothing"
	}
	parts := []string{text}
	if barred := r.Barred(); barred > 0 {
		parts[0] = "selects " + words.Count(count.Deleted, "object") + " for deletion"
		parts = append(parts, fmt.Sprintf("the controller cannot delete %d of them", barred))
	}
	if count.Unknown > 0 {
		parts = append(parts, "the outcome is unknown for "+words.Count(count.Unknown, "object"))
	}
	if count.Errors > 0 {
		parts = append(parts, "a condition fails on "+words.Count(count.Errors, "object"))
	}
	return words.Join("; ", append(parts, unread)...)
}

// Barred counts the objects that the policy decides to delete and the controller cannot.
func (r *Run) Barred() (count int) {
	for _, verdict := range r.Verdicts {
		if verdict.Outcome == Deleted && verdict.WillDelete == "no" {
			count++
		}
	}
	return count
}

// Consequences says in a line what keeps the object from going, what goes with it and what brings it back.
func (v *Verdict) Consequences() string {
	if v.Sequel == nil {
		return ""
	}
	return words.Join("; ", v.Obstacle, v.GoesWith, v.Recreated)
}
