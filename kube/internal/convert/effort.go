package convert

import c "github.com/kytop/kytop/kube/internal/celtree"

// Effort is counted in bytes of CEL that are built, whether or not they end up in the result.
// Each reading of a context entry works it out anew, so 30 entries that each read the last twice would never end.
const (
	// stepEffort is what a step costs however little it builds.
	stepEffort = 64
	// mostEffort is the limit for one rule, one exception to it, or one cleanup policy.
	mostEffort = 8 << 20
	// Once a conversion has spent mostExtraEffort beyond what is ordinary, each further rule gets only the ordinary.
	ordinaryEffort  = 512 << 10
	mostExtraEffort = 16 * mostEffort
)

const tooMuchWork = "a rule that takes more work than its limit allows"

// effort is what one rule has spent. The copies of its builder share it.
type effort struct {
	spent int
	// extra is what the whole conversion has spent beyond the ordinary.
	extra *int
}

func (e *effort) spend(amount int) {
	*e.extra += max(e.spent+amount, ordinaryEffort) - max(e.spent, ordinaryEffort)
	e.spent += amount
}

func (e *effort) exhausted() bool {
	return e.spent > mostEffort || e.spent > ordinaryEffort && *e.extra > mostExtraEffort
}

// affords pays for a step. If it reports false, the rule has an obstacle and the caller must not go deeper.
func (b builder) affords(amount int) bool {
	if !b.effort.exhausted() {
		b.effort.spend(stepEffort + amount)
	}
	if b.effort.exhausted() {
		b.unsupported(tooMuchWork)
		return false
	}
	return true
}

// paid works out a value, unless the rule has no effort left.
func (b builder) paid(work func() value) value {
	if b.affords(0) {
		if v := work(); b.affords(v.bulk()) {
			if v.cel == c.TooLarge {
				b.tooLong()
			}
			return v
		}
	}
	return b.unknown(tooMuchWork)
}

// bulk is about what it has cost to build a value.
func (v value) bulk() int {
	written, _ := v.text()
	sum := len(written) + c.Length(v.cel, v.present, v.keysFound, v.errorFree)
	for _, member := range v.members {
		sum += stepEffort + member.bulk()
	}
	if v.fallback != nil {
		sum += stepEffort + v.fallback.bulk()
	}
	return sum
}
