// Package release is the one place that knows how Kyverno's releases differ. No other code compares versions:
// a judgement names a behaviour, and asks whether the cluster's release has it.
package release

import (
	"cmp"
	"fmt"
	"math"
	"sync"

	"k8s.io/apimachinery/pkg/util/version"
)

// number is the minor and the patch of a Kyverno 1.x.
type number struct{ minor, patch int }

func (n number) String() string { return fmt.Sprintf("1.%d.%d", n.minor, n.patch) }

func (n number) compare(other number) int {
	return cmp.Or(cmp.Compare(n.minor, other.minor), cmp.Compare(n.patch, other.patch))
}

// span holds both of its ends.
type span struct{ first, last number }

func (s span) covers(other span) bool {
	return s.first.compare(other.first) <= 0 && other.last.compare(s.last) <= 0
}

func (s span) overlaps(other span) bool {
	return s.first.compare(other.last) <= 0 && other.first.compare(s.last) <= 0
}

var onward = number{minor: math.MaxInt}

// lastPatches has the last release of each minor.
var lastPatches = map[int]int{9: 5, 10: 7, 11: 5, 12: 7, 13: 6, 14: 5, 15: 3, 16: 4, 17: 2, 18: 2, 19: 0}

var (
	oldest = number{minor: 11}
	newest = number{minor: 19}
)

// Release is what is known of the release that a controller runs: one, or a span of them. The zero value may be any.
type Release struct {
	tag   string
	known span
	// newer means that the table ends before it, so it is taken to behave as the last release before it.
	newer bool
}

// Newest is the last release in the table.
func Newest() Release { return exactly(newest) }

func exactly(n number) Release { return Release{tag: "v" + n.String(), known: span{first: n, last: n}} }

// Parse reads an image's tag. One that is no version of Kyverno gives the zero value.
func Parse(tag string) Release {
	// The matcher asks for each request.
	known, found := parsedTags.Load(tag)
	if !found {
		known = parse(tag)
		parsedTags.Store(tag, known)
	}
	return known.(Release)
}

var parsedTags sync.Map

func parse(tag string) Release {
	parsed, err := version.ParseGeneric(tag)
	if err != nil || parsed.Major() != 1 || parsed.Minor() == 0 {
		return Release{}
	}
	given := number{minor: int(parsed.Minor()), patch: int(parsed.Patch())}
	lastPatch, listed := lastPatches[given.minor]
	r := Release{tag: tag, known: span{first: given, last: given}, newer: given.compare(newest) > 0}
	switch {
	case len(parsed.Components()) == 2:
		r.known.last.patch = lastPatch
	case listed && given.patch > lastPatch:
		r.known.first.patch, r.known.last.patch, r.newer = lastPatch, lastPatch, true
	}
	return r
}

// OfMinor is any patch of Kyverno 1.minor.
func OfMinor(minor int) Release { return Parse(fmt.Sprintf("1.%d", minor)) }

func (r Release) span() span {
	return span{first: cmp.Or(r.known.first, oldest), last: cmp.Or(r.known.last, onward)}
}

// Tagged reports whether an image's tag has told the release.
func (r Release) Tagged() bool { return r.tag != "" }

// Minor is N in Kyverno 1.N, or 0 if no tag tells.
func (r Release) Minor() int {
	if !r.Tagged() {
		return 0
	}
	return r.known.first.minor
}

// Compare orders tagged releases by age, after those that are not.
func Compare(a, b Release) int { return a.known.last.compare(b.known.last) }

// Or is a release that may be either, as while two of them run side by side.
func (r Release) Or(other Release) Release {
	if r == other {
		return r
	}
	either, others := r.span(), other.span()
	if others.first.compare(either.first) < 0 {
		either.first = others.first
	}
	if others.last.compare(either.last) > 0 {
		either.last = others.last
	}
	return Release{known: either}
}

// Candidates lists each release that it may be, oldest first.
func (r Release) Candidates() []Release {
	within := r.span()
	if within.first == within.last {
		return []Release{r}
	}
	var all []Release
	for minor := oldest.minor; minor <= newest.minor; minor++ {
		for patch := range lastPatches[minor] + 1 {
			if each := exactly(number{minor: minor, patch: patch}); within.covers(each.known) {
				all = append(all, each)
			}
		}
	}
	if len(all) == 0 {
		return []Release{exactly(within.first)}
	}
	return all
}

// Likeliest is the newest that it may be.
func (r Release) Likeliest() Release {
	candidates := r.Candidates()
	return candidates[len(candidates)-1]
}

// String is the subject of a sentence.
func (r Release) String() string {
	switch within := r.span(); {
	case r.Tagged():
		return "Kyverno " + r.tag
	case within.first.minor == within.last.minor:
		return fmt.Sprintf("Kyverno 1.%d", within.first.minor)
	}
	return "this Kyverno"
}

// Does reports whether the release is sure to have a behaviour.
func (r Release) Does(b Behaviour) bool { return table[b].in.covers(r.span()) }

// May reports whether it has it, or might.
func (r Release) May(b Behaviour) bool { return table[b].in.overlaps(r.span()) }

// Unsure reports whether it cannot be told.
func (r Release) Unsure(b Behaviour) bool { return r.May(b) && !r.Does(b) }

// Says is a clause about a behaviour that the release has, or might.
func (r Release) Says(b Behaviour) string {
	if r.Unsure(b) {
		return "Kyverno's exact release is not known, and " + b.Releases() + " " + b.String()
	}
	return r.String() + " " + b.String()
}

// Caveat says why answers that depend on the release may be wrong, or is empty.
func (r Release) Caveat() string {
	const depend = "answers that depend on the release"
	switch within := r.span(); {
	case r.newer && within.first.compare(newest) > 0:
		return fmt.Sprintf("%s is newer than this kytop, so %s are those of %s", r, depend, newest)
	case r.newer:
		return fmt.Sprintf("%s is newer than this kytop, so %s are those of %s", r, depend, within.first)
	case within.first != within.last:
		return "Kyverno's exact release is not known, so " + depend + " may be unknown, or those of " + r.Likeliest().known.first.String()
	}
	return ""
}
