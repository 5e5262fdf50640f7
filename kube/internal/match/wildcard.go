package match

import (
	"math"
	"slices"
	"strings"
)

const (
	// mostSteps bounds one match. Only a pattern and a text that both run to kilobytes can reach it.
	mostSteps = 1 << 20
	// mostKyvernoSteps take about a second. Kyverno's matcher backtracks, so each further * can multiply its steps.
	mostKyvernoSteps = 200_000_000
)

// Trial is how a text fares against a wildcard pattern.
type Trial struct {
	Matches bool
	// Stalls means that Kyverno would be too slow to give an answer, or that kytop would.
	Stalls bool
	// Steps is the work that it took to tell.
	Steps int
}

// Try is Name for a caller that can answer unknown.
func Try(pattern, name string) Trial {
	if pattern == "*" || pattern == name || !IsPattern(pattern) {
		return Trial{Matches: pattern == "*" || pattern == name}
	}
	wanted, text := []rune(pattern), []rune(name)
	trial := walk(wanted, text)
	// Where there is a match, Kyverno finds it by the same walk. Where there is none, it tries every way to place the stars.
	placings := math.Pow(float64(len(text)+1), float64(strings.Count(pattern, "*")))
	if trial.Matches || trial.Stalls || placings*float64(len(wanted)) <= mostKyvernoSteps {
		return trial
	}
	stalls, steps := backtracksTooLong(wanted, text)
	return Trial{Stalls: stalls, Steps: trial.Steps + steps}
}

// walk goes back only to the latest star, since an earlier one could gain nothing by taking more.
func walk(pattern, text []rune) Trial {
	const none = -1
	p, t, star, taken := 0, 0, none, 0
	steps := len(pattern) + len(text)
	for ; t < len(text); steps++ {
		switch {
		case steps > mostSteps:
			return Trial{Stalls: true, Steps: steps}
		case p < len(pattern) && pattern[p] == '*':
			star, taken = p, t
			p++
		case p < len(pattern) && (pattern[p] == '?' || pattern[p] == text[t]):
			p++
			t++
		case star == none:
			return Trial{Steps: steps}
		default:
			taken++
			p, t = star+1, taken
		}
	}
	return Trial{Matches: !slices.ContainsFunc(pattern[p:], func(r rune) bool { return r != '*' }), Steps: steps}
}

// backtracksTooLong counts the steps of Kyverno's matcher on a text that does not match, without taking them.
func backtracksTooLong(pattern, text []rune) (stalls bool, steps int) {
	// ways has, for each place in the text, how often the matcher gets there with the pattern read so far.
	ways := make([]int64, len(text)+1)
	ways[0] = 1
	var total int64
	for _, wanted := range pattern {
		var before int64
		for t, here := range ways {
			switch {
			case wanted == '*':
				ways[t] += before
				here = ways[t]
			case t > 0 && (wanted == '?' || wanted == text[t-1]):
				ways[t] = before
			default:
				ways[t] = 0
			}
			before = here
			total += ways[t]
			steps++
			if total > mostKyvernoSteps || steps > mostSteps {
				return true, steps
			}
		}
	}
	return false, steps
}
