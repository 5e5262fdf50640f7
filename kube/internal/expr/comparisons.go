package expr

import (
	"strings"

	"github.com/kytop/kytop/kube/internal/match"
	"github.com/kytop/kytop/kube/internal/release"
)

// Preconditions evaluates a rule's conditions: any before all, and an empty any is false.
func Preconditions(conditions match.Comparisons, context []match.ContextEntry, subject Subject) Result {
	if conditions.Any == nil && len(conditions.All) == 0 {
		return Result{Truth: True}
	}
	work := jobOf(conditions, context, subject)
	s := newSubstituter(context, subject, Rule, sharedReserve.open(work))
	defer sharedReserve.settle(work, s.budget)
	some := Result{Truth: True}
	if conditions.Any != nil {
		some = s.anyOf(conditions.Any)
	}
	if some.Truth == Fails {
		return some
	}
	// Kyverno goes on after a false any, so an error in all still counts.
	all := s.allOf(conditions.All)
	if some.Truth == False && all.Truth != Fails {
		return some
	}
	return both(some, all)
}

// Conditions evaluates those of an exception or a cleanup policy: all before any, and an empty any is true.
func Conditions(conditions match.Comparisons, context []match.ContextEntry, subject Subject, dialect Dialect) Result {
	if len(conditions.Any)+len(conditions.All) == 0 {
		return Result{Truth: True}
	}
	work := jobOf(conditions, context, subject)
	s := newSubstituter(context, subject, dialect, sharedReserve.open(work))
	defer sharedReserve.settle(work, s.budget)
	all := s.allOf(conditions.All)
	if all.Truth == False || all.Truth == Fails || len(conditions.Any) == 0 {
		return all
	}
	return both(all, s.anyOf(conditions.Any))
}

func jobOf(conditions match.Comparisons, context []match.ContextEntry, subject Subject) job {
	return jobOn(subject).withComparisons(conditions.Any).withComparisons(conditions.All).withContext(context)
}

// both joins two results in their order. After an unknown one, only a false one decides.
func both(first, second Result) Result {
	if first.Truth == Unknown && second.Truth != False {
		return first
	}
	return second
}

func (s *substituter) allOf(comparisons []match.Comparison) Result {
	sofar := Result{Truth: True}
	for _, comparison := range comparisons {
		result := s.compare(comparison)
		if result.Truth == False || result.Truth == Fails {
			return both(sofar, result)
		}
		sofar = both(sofar, result)
		if s.overdrawn() {
			break
		}
	}
	return sofar
}

func (s *substituter) anyOf(comparisons []match.Comparison) Result {
	sofar := Result{Truth: False, Condition: "any: []"}
	var written []string
	for _, comparison := range comparisons {
		switch result := s.compare(comparison); {
		case result.Truth == True:
			return result
		case result.Truth == Fails:
			return both(sofar, result)
		case sofar.Truth == Unknown:
		case result.Truth == Unknown:
			sofar = result
		default:
			written = append(written, result.Condition)
		}
		if s.overdrawn() {
			break
		}
	}
	if sofar.Truth == False && len(written) > 0 {
		sofar.Condition = strings.Join(written, " or ")
	}
	return sofar
}

func (s *substituter) compare(comparison match.Comparison) Result {
	holds, err := s.holds(comparison)
	if holds {
		return Result{Truth: True}
	}
	result := Result{Truth: False}
	if err != nil {
		result = resultOf(err, string(comparison.Key)+string(comparison.Value))
	}
	result.Condition = comparison.String()
	return result
}

func (s *substituter) holds(comparison match.Comparison) (_ bool, err error) {
	defer halted(&err)
	key, err := s.operand(comparison.Key)
	if err != nil {
		return false, err
	}
	value, err := s.operand(comparison.Value)
	if err != nil {
		return false, err
	}
	holds, err := s.operate(comparison.Operator, key, value)
	if !holds || !strings.HasPrefix(comparison.Operator, "NotEqual") || !s.unlikeQuantity(key, value) {
		return holds, err
	}
	if s.subject.Release.Unsure(release.NotEqualsStopsAtQuantity) {
		return false, unknownError{needs: "Kyverno's exact release, as " + release.NotEqualsStopsAtQuantity.Releases() + " " + release.NotEqualsStopsAtQuantity.String()}
	}
	return !s.subject.Release.Does(release.NotEqualsStopsAtQuantity), nil
}
