// Package plan says what a change is: its consequences, and steps that each
// apply to exactly the object that was shown.
package plan

import (
	"encoding/json"
	"fmt"
	"slices"
	"time"
)

// Plan is one action, ready to be shown, dry-run and applied.
type Plan struct {
	Title string
	Notes []Note
	Steps []Step
	// Touches follow the steps if any was applied. They only make a controller look again, so they are never undone.
	Touches []Step
	// Skipped are the targets that were asked for and are left alone.
	Skipped []Skip
	// Risks must be accepted knowingly: the command line wants --force for them.
	Risks []string
	// Phrase, when set, has to be typed to confirm.
	Phrase string
	// Undoes is the journal id of the plan that this one reverses.
	Undoes string
	// Fresh means that the plan was made from direct reads, so stale watches do not hold it back.
	Fresh bool
	// Guard, if set, looks at the cluster while the plan is applied.
	Guard Guard
	// Again is the command that finishes the plan if it stops halfway, where there is one.
	Again string
}

// Note is one consequence of a plan.
type Note struct {
	Text    string
	Warning bool
}

// Skip is a target left out of a plan.
type Skip struct {
	Object Ref
	Reason string
	// Failed means that leaving it alone falls short of what was asked.
	Failed bool
}

// Say adds a consequence.
func (p *Plan) Say(format string, args ...any) {
	p.note(Note{Text: fmt.Sprintf(format, args...)})
}

// Warn adds a consequence that the user may not want.
func (p *Plan) Warn(format string, args ...any) {
	p.note(Note{Text: fmt.Sprintf(format, args...), Warning: true})
}

func (p *Plan) note(note Note) {
	if !slices.Contains(p.Notes, note) {
		p.Notes = append(p.Notes, note)
	}
}

// Risk adds a consequence that must be accepted knowingly.
func (p *Plan) Risk(text string) { p.Risks = append(p.Risks, text) }

// Skip leaves a target out, with the reason.
func (p *Plan) Skip(object Ref, reason string) {
	p.Skipped = append(p.Skipped, Skip{Object: object, Reason: reason, Failed: false})
}

// Fail leaves out a target that should have been changed.
func (p *Plan) Fail(object Ref, reason string) {
	p.Skipped = append(p.Skipped, Skip{Object: object, Reason: reason, Failed: true})
}

// Verb is what a step does.
type Verb string

// The verbs are those of Kubernetes RBAC.
const (
	Create Verb = "create"
	Patch  Verb = "patch"
	Delete Verb = "delete"
)

// Step is one write. Its JSON form is stored in the journal, so fields are only ever added.
type Step struct {
	Verb    Verb   `json:"verb"`
	Object  Ref    `json:"object"`
	Summary string `json:"summary,omitempty"`
	Manager string `json:"manager,omitempty"`

	// Preconditions, beside the object's UID and each change's Before.
	ResourceVersion string    `json:"resourceVersion,omitempty"`
	Generation      int64     `json:"generation,omitempty"`
	Anchors         []Field   `json:"anchors,omitempty"`
	ValidUntil      time.Time `json:"validUntil,omitzero"`

	// Parents are maps that a patch has to create before its changes.
	Parents []string `json:"parents,omitempty"`
	Changes []Change `json:"changes,omitempty"`
	// Manifest is the object to create, or the saved copy of one to delete.
	Manifest    json.RawMessage `json:"manifest,omitempty"`
	Propagation string          `json:"propagation,omitempty"`
	// Touch marks one of a plan's Touches.
	Touch bool `json:"touch,omitempty"`
	// Linked steps work only together: none is sent unless all pass their dry run, and none after one that fails.
	Linked bool `json:"linked,omitempty"`
	// Group parts the linked steps of a plan into sets that do not depend on each other.
	Group string `json:"group,omitempty"`
	// Prepares marks a patch that only makes the next step on the same object safe. That step holds the object as it was before both.
	Prepares bool `json:"prepares,omitempty"`
	// Met marks a step of an undo that someone has done already. It is journalled, and nothing is sent.
	Met bool `json:"met,omitempty"`
	// Awaits are the policies that Kyverno must be applying before the step is sent.
	Awaits []Awaited `json:"awaits,omitempty"`
}

// Awaited is a policy, with the mode that it must have if that matters.
type Awaited struct {
	Policy Ref    `json:"policy"`
	Mode   string `json:"mode,omitempty"`
}

// Reversible reports whether the step keeps what its inverse needs.
func (s Step) Reversible() bool { return s.Verb != Delete || s.Manifest != nil }

// Status is how a step ended.
type Status string

// Pending and Unknown both mean that the server may have applied the step. A Needless one was not sent, and TakenBack one is undone again.
const (
	Pending   Status = "pending"
	Done      Status = "done"
	Gone      Status = "gone"
	Altered   Status = "altered"
	Conflict  Status = "conflict"
	Failed    Status = "failed"
	Cancelled Status = "cancelled"
	Unknown   Status = "unknown"
	Needless  Status = "needless"
	TakenBack Status = "taken back"
)

// Outcome is the server's answer to a step.
type Outcome struct {
	// Step holds what the server stored, which may not be what was sent.
	Step     Step
	Status   Status
	Detail   string
	Warnings []string
}

// OK reports whether the cluster is now as the step wanted.
func (o Outcome) OK() bool { return o.Status == Done || o.Status == Gone || o.Status == Needless }
