package ttl

import (
	"cmp"
	"encoding/json"
	"fmt"
	"slices"
	"time"

	"github.com/aptible/supercronic/cronexpr"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	"github.com/kytop/kytop/kube/internal/lists"
	"github.com/kytop/kytop/kube/internal/match"
	"github.com/kytop/kytop/kube/plan"
	"github.com/kytop/kytop/kube/policy"
	"github.com/kytop/kytop/kube/words"
)

// Cleaner is a policy that deletes on a schedule, of any of the four kinds. None has an Audit mode.
type Cleaner struct {
	plan.Meta
	Schedule string
	LastRun  time.Time
	Targets  []match.Target
	Scope    match.Scope
	// Paused means that it has the condition which Pause adds. Scope leaves that one out.
	Paused bool
	// Propagation is its deletionPropagationPolicy, or empty.
	Propagation string
	// Due is the first run after the last, or after creation. It is zero if there is none.
	Due time.Time
	// ConvertedFrom is the "KIND/NAME" that it was converted from, or empty.
	ConvertedFrom string
	// fault is what is wrong with the schedule itself.
	fault    Run
	block    match.Block
	selector *metav1.LabelSelector
}

// DecodeCleaner reduces a CleanupPolicy or DeletingPolicy, of either scope.
func DecodeCleaner(kind plan.Ref, raw []byte) (*Cleaner, error) {
	var wire struct {
		Metadata metav1.ObjectMeta
		Spec     struct {
			Schedule                  string
			DeletionPropagationPolicy string
			Match                     match.Block
			Exclude                   *match.Block
			Context                   []match.ContextEntry
			MatchConstraints          match.Constraints
			Variables                 []match.Expression
			Conditions                json.RawMessage
		}
		Status struct{ LastExecutionTime metav1.Time }
	}
	if err := json.Unmarshal(raw, &wire); err != nil {
		return nil, err
	}
	spec := wire.Spec
	// These kinds have only any and all. The server drops what stands beside them.
	spec.Match.Term = match.Term{}
	c := &Cleaner{
		Meta:        plan.MetaOf(kind, &wire.Metadata),
		Schedule:    spec.Schedule,
		LastRun:     wire.Status.LastExecutionTime.UTC(),
		Targets:     slices.Concat(spec.Match.Targets(), spec.MatchConstraints.Targets()),
		Propagation: spec.DeletionPropagationPolicy,
		Scope:       match.Scope{Match: spec.Match, Context: spec.Context, Variables: spec.Variables},
		block:       spec.Match,
		selector:    spec.MatchConstraints.ObjectSelector,
	}
	c.ConvertedFrom = wire.Metadata.Annotations[policy.OriginAnnotation]
	if spec.Exclude != nil {
		c.Scope.Exclude = match.Block{Any: spec.Exclude.Any, All: spec.Exclude.All}
		c.Scope.ExcludesAll = len(spec.Exclude.Any)+len(spec.Exclude.All) == 0
	}
	if err := c.readConditions(spec.Conditions); err != nil {
		return nil, err
	}
	if len(spec.MatchConstraints.ResourceRules) > 0 {
		c.Scope.Constraints = &spec.MatchConstraints
	}
	schedule, err := cronexpr.Parse(c.Schedule)
	if err != nil {
		c.fault = Run{State: RunNever, Reason: fmt.Sprintf("it never runs: the controller cannot parse the schedule %q", c.Schedule)}
		return c, nil
	}
	// The schedule is read in the zone of its input, and the controller's is UTC.
	c.Due = schedule.Next(cmp.Or(c.LastRun, c.Created))
	switch {
	case c.Due.IsZero():
		c.fault = Run{
			State:  RunConstant,
			Reason: fmt.Sprintf("it runs about every second: %q has no next time, which the controller takes for overdue", c.Schedule),
		}
	case schedule.Next(c.Due).Sub(c.Due) == time.Second:
		c.fault = Run{
			State:  RunConstant,
			Reason: fmt.Sprintf("it runs every second: %q has seven fields, and the first is seconds", c.Schedule),
		}
	}
	return c, nil
}

// Run is how a cleaner is keeping to its schedule.
type Run struct {
	// State is one of the constants below.
	State, Reason string
}

// The states of a Run. A constant one fires every second.
const (
	RunScheduled = "scheduled"
	RunMissed    = "missed"
	RunNever     = "never"
	RunConstant  = "constant"
	RunPaused    = "paused"
)

// runGrace is how long a run may take before it counts as missed.
const runGrace = 2 * time.Minute

// Run judges the schedule at a moment.
func (c *Cleaner) Run(now time.Time) Run {
	if c.fault.State != "" {
		return c.fault
	}
	if c.Paused {
		return Run{State: RunPaused, Reason: "it is paused"}
	}
	if now.Sub(c.Due) <= runGrace {
		return Run{State: RunScheduled}
	}
	const mostCounted = 100
	schedule, missed, at := cronexpr.MustParse(c.Schedule), 0, c.Due
	for ; !at.IsZero() && at.Before(now) && missed < mostCounted; at = schedule.Next(at) {
		missed++
	}
	if missed == mostCounted && !at.IsZero() {
		missed = int(mostCounted * now.Sub(c.Due).Seconds() / at.Sub(c.Due).Seconds())
	}
	last := "never ran"
	if !c.LastRun.IsZero() {
		last = "last ran " + words.Span(now.Sub(c.LastRun)) + " ago"
	}
	return Run{State: RunMissed, Reason: fmt.Sprintf("%s, about %s missed", last, words.Count(missed, "run"))}
}

// NextRun is when it is due, or now if it is overdue or has no time to be due at.
func (c *Cleaner) NextRun(now time.Time) time.Time {
	if c.Due.After(now) {
		return c.Due
	}
	return now
}

// LastRunBy is its last run between two moments, or the zero time.
func (c *Cleaner) LastRunBy(from, until time.Time) (last time.Time) {
	switch c.fault.State {
	case RunNever:
		return last
	case RunConstant:
		return until
	}
	schedule := cronexpr.MustParse(c.Schedule)
	for at := schedule.Next(from); !at.IsZero() && !at.After(until); at = schedule.Next(at) {
		last = at
	}
	return last
}

// Matches names what it selects.
func (c *Cleaner) Matches() []string {
	var names []string
	for _, target := range c.Targets {
		names = append(names, target.String())
	}
	return names
}

// MaySelect reports whether a run could delete an object of a targeted type.
// Conditions and exclusions are not evaluated, so this is an upper bound.
//
// Deprecated: Use Session.PreviewCleanup, which evaluates them.
func (c *Cleaner) MaySelect(object *Object) bool {
	fits := func(term match.Term) bool {
		r := term.Resources
		return (len(r.Kinds) == 0 ||
			slices.ContainsFunc(r.Kinds, func(kind string) bool { return match.Name(match.ParseKind(kind).Kind, object.Kind) })) &&
			(len(r.Namespaces) == 0 || match.AnyName(r.Namespaces, object.Home())) &&
			(len(r.Names) == 0 || match.AnyName(r.Names, object.Name)) &&
			(r.Selector == nil || match.WildLabels(r.Selector, object.Labels))
	}
	return (c.selector == nil || match.Labels(c.selector, object.Labels)) &&
		(len(c.block.Any) == 0 || slices.ContainsFunc(c.block.Any, fits)) &&
		lists.All(c.block.All, fits)
}
