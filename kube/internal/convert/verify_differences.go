package convert

import (
	"slices"
	"strings"

	c "github.com/kytop/kytop/kube/internal/celtree"
	"github.com/kytop/kytop/kube/internal/lists"
	"github.com/kytop/kytop/kube/internal/release"
)

// mindDifferences says where the answers differ although the new policy asks for the same proof. No image rule is without one.
func (v imageConversion) mindDifferences(enforced *c.Expr) {
	v.differs("The new policy checks an unchanged image again on each update, and refuses one that it cannot fetch for linux/amd64.")
	if v.some(func(e imageEntry) bool { return e.verifies() && e.Type != notaryFormat }) {
		v.differs("It reads both of cosign's formats, and any Sigstore bundle from an attestor counts as that one's signature.")
	}
	if v.some(func(e imageEntry) bool { return e.Required }) && slices.ContainsFunc(v.targets, target.isEphemeral) {
		v.differs("It lets kubectl debug add an image that passes, which the old rule took for unverified.")
	}
	if v.settings().MutateDigest && v.release.May(release.PinningHangsOnRepeats) {
		v.differs("A request may time out unless its images come with digests: for the new kind, %s.",
			v.release.Says(release.PinningHangsOnRepeats))
	}
	v.mindErrors(enforced)
	if v.cannotPinSome() {
		v.differs("The new kind cannot pin what imageExtractors find, so it refuses such an image unless that has a digest already.")
	}
	if v.some(func(e imageEntry) bool { return !lists.All(e.ImageReferences, anyTag.MatchString) }) {
		v.differs("It also matches the tag of an image that has both a tag and a digest, which the old rule did not.")
	}
	if v.entriesOverlap() {
		v.differs("An image that two entries match has to pass both. Kyverno's cache let it pass the old rule's second entry unchecked.")
	}
	if v.old.Conditional {
		v.differs("Beside webhookConfiguration.matchConditions, Kyverno never verifies the old rule's images. It does verify the new policy's.")
	}
	if !v.mutatesDigests() && (v.cluster.Kinds == nil || v.cluster.ConfigErr != nil) {
		v.note("If Kyverno's defaultRegistry is not docker.io, add patterns for the images that name no registry.")
	}
}

func (v imageConversion) mindErrors(enforced *c.Expr) {
	if enforced != c.True && !v.ignoresErrors() {
		v.differs("In Audit it admits a request on which it ends in an error, such as a registry that is down. The old rule refused that.")
	}
	if enforced != c.False && v.ignoresErrors() && v.some(func(e imageEntry) bool { return !e.Required }) {
		v.differs("It refuses a request on which it ends in an error, such as a registry that is down, even with failurePolicy Ignore.")
	}
	if enforced == c.False && v.settings().MutateDigest {
		v.differs("It pins digests in Audit too, as mutateDigest asks. Kyverno does not accept that of the old kind.")
	}
}

// entriesOverlap reports whether two entries that verify may match one image, going by how their patterns start.
func (v imageConversion) entriesOverlap() bool {
	var earlier []string
	for _, entry := range lists.Filter(v.VerifyImages, imageEntry.verifies) {
		starts := lists.Map(entry.ImageReferences, func(pattern string) string { return pattern[:strings.IndexAny(pattern+"*", "*?")] })
		for _, start := range starts {
			overlaps := func(other string) bool { return strings.HasPrefix(start, other) || strings.HasPrefix(other, start) }
			if !v.affords(len(earlier)) || slices.ContainsFunc(earlier, overlaps) {
				return true
			}
		}
		earlier = append(earlier, starts...)
	}
	return false
}
