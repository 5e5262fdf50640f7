package evaluate

import "github.com/kytop/kytop/kube/internal/expr"

// program is a rule's check, ready to be run. The parts of an old rule are documented at convert.Check.
type program struct {
	checks                   *expr.Checks
	loads, applies, onlyErrs *expr.Check
	validations              []validation
	// Each of these is a reason for an unknown outcome.
	obstacle, doubt, errorDoubt string
}

type validation struct {
	check   *expr.Check
	message string
}

func (c *program) judge(scene *expr.Scene) Judgement {
	run := c.checks.On(scene)
	defer run.End()
	found := c.outcomeOf(run)
	switch {
	case found.Outcome == Unknown, found.Outcome == Skip:
	case c.doubt != "":
		return Judgement{Outcome: Unknown, Reason: c.doubt}
	case found.Errors && c.errorDoubt != "":
		return Judgement{Outcome: Unknown, Reason: c.errorDoubt}
	}
	return found
}

func (c *program) outcomeOf(run *expr.Run) Judgement {
	if c.applies != nil {
		switch loads, applies := run.Truth(c.loads), run.Truth(c.applies); {
		case loads.Truth == expr.False:
			return Judgement{Outcome: Fail, Errors: true, Reason: "a field that its preconditions read is missing"}
		case loads.Truth != expr.True:
			return undecided(loads)
		case applies.Truth == expr.False:
			return Judgement{Outcome: Skip, Reason: "its preconditions do not hold"}
		case applies.Truth != expr.True:
			return undecided(applies)
		}
	}
	worst := Judgement{Outcome: Pass}
	for _, each := range c.validations {
		switch result := run.Truth(each.check); {
		case result.Truth == expr.False:
			return c.failure(run, each.message)
		case result.Truth == expr.Fails && c.onlyErrs == nil:
			return Judgement{Outcome: Fail, Errors: true, Message: each.message, Reason: "it ends in an error: " + result.Cause}
		case result.Truth != expr.True && worst.Outcome == Pass:
			worst = undecided(result)
		}
	}
	return worst
}

// failure tells an old rule's error from its failure, as its CEL is false on both.
func (c *program) failure(run *expr.Run, message string) Judgement {
	failed := Judgement{Outcome: Fail, Message: message}
	if c.onlyErrs != nil && run.Truth(c.onlyErrs).Truth != expr.False {
		failed.Errors, failed.Reason = true, "it ends in an error: something that it reads is missing"
	}
	return failed
}

// undecided is also for an error in the CEL that kytop wrote, which the old rule need not have.
func undecided(result expr.Result) Judgement {
	if result.Truth == expr.Fails {
		return Judgement{Outcome: Unknown, Reason: "kytop's evaluation ends in an error: " + result.Cause}
	}
	return Judgement{Outcome: Unknown, Reason: "it needs " + result.Cause}
}

// causes goes on past the first validation that fails, where Kyverno stops, so that one round of changes is enough.
func (c *program) causes(scene *expr.Scene) (causes []expr.Cause) {
	run := c.checks.On(scene)
	defer run.End()
	offends := func(check *expr.Check) bool {
		truth := run.Truth(check).Truth
		return truth == expr.False || truth == expr.Fails
	}
	switch {
	case c.applies == nil:
	case offends(c.loads):
		return run.Blame(c.loads)
	case offends(c.applies):
		return nil
	}
	for _, each := range c.validations {
		if offends(each.check) {
			causes = append(causes, run.Blame(each.check)...)
		}
	}
	return expr.Merged(causes)
}
