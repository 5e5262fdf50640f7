package views

import (
	"time"

	"github.com/kytop/kytop/kube"
	"github.com/kytop/kytop/kube/plan"
	"github.com/kytop/kytop/kube/ttl"
	"github.com/kytop/kytop/kube/words"
	"github.com/kytop/kytop/theme"
)

// labelled is an object with a TTL, as a row.
type labelled struct{ object *ttl.Object }

// Soon is when a countdown starts to call for attention.
const Soon = 5 * time.Minute

func (l labelled) ref() *plan.Ref        { return &l.object.Ref }
func (l labelled) due(Input) time.Time   { return l.object.Deadline }
func (l labelled) value() string         { return l.object.Value }
func (l labelled) state(in Input) string { return string(l.object.State(in.Now)) }
func (l labelled) target() Target        { return Target{Object: l.object.Ref, TTL: l.object} }

func (l labelled) spent(in Input) float64 {
	return in.Now.Sub(l.object.Created).Seconds() / max(l.object.Deadline.Sub(l.object.Created).Seconds(), 1)
}

func (l labelled) fate(in Input) kube.Fate {
	fate := in.Fate(l.object, in.Now)
	if misleading := l.object.Misleading; misleading != "" {
		fate.Brief = words.Join(", ", fate.Brief, "misleading")
		fate.Reason = words.Join("; ", misleading, fate.Reason)
	}
	return fate
}

func (l labelled) outcome(in Input) Span { return briefFate(l.fate(in)) }

func (l labelled) left(in Input) Span {
	switch left := l.object.Deadline.Sub(in.Now); l.object.State(in.Now) {
	case ttl.Terminating:
		return warn("terminating")
	case ttl.Invalid:
		return warn("invalid")
	case ttl.Expired:
		return bad(words.Span(left) + " overdue")
	default:
		if left < Soon {
			return warn(countdown(left))
		}
		return plain(countdown(left))
	}
}

func (l labelled) item(in Input) *deletionItem {
	fate := l.fate(in)
	item := &deletionItem{
		Type: "ttl", identity: identify(l.object.Ref), Value: l.object.Value, State: l.state(in),
		WillDelete: fate.WillDelete, Reason: fate.Reason, Misleading: l.object.Misleading, Matches: []string{},
	}
	if l.object.Valid {
		item.ExpiresAt = new(l.object.Deadline.Truncate(time.Second))
	}
	return item
}

func (l labelled) detail(in Input) []Line {
	object, fate := l.object, in.Fate(l.object, in.Now)
	var deadline, holder, fix string
	if object.Valid {
		deadline = words.Stamp(object.Deadline)
	}
	for _, other := range in.TTLs {
		if holder == "" && other.Valid && other.Holds(object) && (!object.Valid || other.Deadline.Before(object.Deadline)) {
			holder = other.String() + ", at " + words.Stamp(other.Deadline)
		}
	}
	if fate.Cause == kube.ByRBAC {
		fix = "kytop rbac cleanup prints the missing ClusterRole. Applying it releases every overdue object of this kind."
	}
	propagation := plain(object.Propagation)
	if object.PropagationIgnored {
		propagation = warn(object.Propagation + ", which this release of Kyverno ignores")
	}
	return facts(
		fact(object.Kind, Span{object.Key(), theme.Strong}),
		fact("TTL", plain(`"`+object.Value+`"`)),
		fact("Misleading", warn(object.Misleading)),
		fact("Left", l.left(in)),
		fact("Deadline", plain(deadline)),
		fact("Created", plain(words.Stamp(object.Created))),
		fact("Will delete", fateSpan(fate, words.Join(": ", fate.WillDelete, fate.Reason))),
		fact("Fix", plain(fix)),
		fact("Goes with", warn(holder)),
		fact("Propagation", propagation),
		fact("Managed by", plain(object.Manager)),
	)
}
