package expr

import "github.com/kytop/kytop/kube/internal/match"

// Work is counted in units of about one byte read or written, so that one limit bounds both time and memory.
const (
	// mostWork is the limit of one evaluation: all the conditions and variables of one rule, on one object.
	mostWork = 8 << 20
	// valueWork is what a value costs however short it is.
	valueWork = 16
	// scanWork is what a regular expression or a parser takes for each byte.
	scanWork = 4
)

// budget is what one evaluation may spend. Once it is overdrawn, it stays so.
type budget struct{ limit, spent int }

func (b *budget) overdrawn() bool { return b.spent > b.limit }

// halt is the panic that ends an evaluation from inside a library, which would swallow an error.
type halt struct{ cause error }

// halted is deferred wherever an evaluation begins.
func halted(err *error) {
	switch cause := recover().(type) {
	case nil:
	case halt:
		*err = cause.cause
	default:
		panic(cause)
	}
}

// spend comes before the work that it pays for.
func (b *budget) spend(work int) {
	b.spent = min(b.spent+min(work, mostWork+1), mostWork+1)
	if b.overdrawn() {
		panic(halt{cause: errTooCostly})
	}
}

// product does not overflow.
func product(a, b int) int {
	return int(min(float64(a)*float64(b), mostWork+1))
}

// spendOn pays for reading a value whole. What it holds several times counts each time.
func (b *budget) spendOn(value any) { b.spend(weight(value, b.limit-b.spent)) }

// weight gives up once it is past a bound, since values that share their parts can be vast.
func weight(value any, bound int) int {
	sum := valueWork
	switch value := value.(type) {
	case string:
		sum += len(value)
	case []any:
		for i := 0; i < len(value) && sum <= bound; i++ {
			sum += weight(value[i], bound-sum)
		}
	case map[string]any:
		for key, child := range value {
			if sum += len(key) + weight(child, bound-sum); sum > bound {
				break
			}
		}
	}
	return sum
}

var errStalls = unknownError{needs: "a wildcard match that Kyverno may never finish"}

// matches applies one of Kyverno's wildcard patterns.
func (b *budget) matches(pattern, text string) bool {
	trial := match.Try(pattern, text)
	b.spend(trial.Steps + 1 + len(pattern)/valueWork)
	if trial.Stalls {
		// Kyverno would not get to the later conditions, so they decide nothing.
		b.spent = max(b.spent, b.limit+1)
		panic(halt{cause: errStalls})
	}
	return trial.Matches
}

// spendOnQuantity comes before a text is taken for a quantity.
func (b *budget) spendOnQuantity(text string) {
	b.spend(len(text))
	if match.VastQuantity(text) {
		b.spend(mostWork + 1)
	}
}
