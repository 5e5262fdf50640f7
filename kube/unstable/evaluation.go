package unstable

import (
	"io"

	"github.com/kytop/kytop/kube/internal/dryrun"
	"github.com/kytop/kytop/kube/internal/field"
	"github.com/kytop/kytop/kube/internal/manifest"
	"github.com/kytop/kytop/kube/internal/state"
)

// What the evaluator finds. Their fields are documented where they are declared.
type (
	Field     = field.Field
	Violation = dryrun.Violation
	Prospect  = state.Prospect
	Affected  = state.Affected
	Coverage  = state.Coverage
	Shift     = state.Shift
	Standing  = state.Standing
)

// The shifts of a workload under a new policy, and some standings of an object.
const (
	NewlyFails = state.NewlyFails
	Fixed      = state.Fixed
	StillFails = state.StillFails

	Passes   = state.Passes
	Fails    = state.Fails
	Unjudged = state.Unjudged
	Mended   = state.Mended
)

// GateFeeds are what decides whether admission applies a rule.
const GateFeeds = state.GateFeeds

// FieldSentence names some fields with their values, and counts those past the most.
func FieldSentence(fields []Field, most int) string { return field.Sentence(fields, most) }

// ReadPolicies is ReadObjects without a folder's files that hold nothing of Kyverno's.
func ReadPolicies(paths []string, stdin io.Reader) (Files, error) {
	return filesOf(sifted(manifest.Reader{Admit: manifest.KnownFormat, Only: []string{"kyverno.io/"}}, paths, stdin, manifest.ToTheBottom))
}
