package reach

// Answer is ordered, so that min is "and" and max is "or".
type Answer int

// Maybe means that the answer depends on something that is not known.
const (
	No Answer = iota
	Maybe
	Yes
)

// If turns a certainty into an answer.
func If(holds bool) Answer {
	if holds {
		return Yes
	}
	return No
}

// Step is the gate that decided.
type Step int

// The gates, of which those for ordinary doubts come first.
const (
	Passed Step = iota
	// PolicyScope is the policy's own match, exclude or constraints.
	PolicyScope
	Precondition
	EarlierRule
	Exception
	ObjectSelector
	NoWebhook
	NamespaceSelector
	ExcludedUser
	ResourceFilter
	MatchCondition
	// SharedWebhook is another policy's selector on the webhook.
	SharedWebhook
)

// Verdict is an answer with the step that decided it. A plain yes has no step and no reason.
type Verdict struct {
	Answer Answer
	Step   Step
	Reason string
	// OtherKind means that the rule is not about this kind of object at all.
	OtherKind bool
	// Errors means that the step ends in an error, so Kyverno goes no further and reports that.
	Errors       bool
	errorIgnored bool
}

var reached = Verdict{Answer: Yes}

func no(step Step, reason string) Verdict { return Verdict{Answer: No, Step: step, Reason: reason} }
func maybe(step Step, reason string) Verdict {
	return Verdict{Answer: Maybe, Step: step, Reason: reason}
}

// and keeps the first refusal, or else the graver doubt, or else the first remark.
func (v Verdict) and(next Verdict) Verdict {
	graver := next.Answer == Maybe && v.Answer == Maybe && next.Step > v.Step
	if next.Answer < v.Answer || graver || v == reached {
		return next
	}
	return v
}

// or keeps the better answer, and of two refusals the more telling.
func (v Verdict) or(other Verdict) Verdict {
	vague := v.Answer == No && !other.OtherKind && (v.OtherKind || v.Step == NoWebhook && other.Step != NoWebhook)
	if other.Answer > v.Answer || vague {
		return other
	}
	return v
}

// inOrder goes through the gates as Kyverno does, and stops at the first that refuses or errors.
func inOrder(gates ...func() Verdict) Verdict {
	verdict := reached
	for _, gate := range gates {
		next := gate()
		verdict = verdict.and(next)
		if next.Answer == No || next.Errors {
			break
		}
	}
	return verdict
}
