package convert

import (
	"regexp"
	"slices"
	"strings"

	c "github.com/kytop/kytop/kube/internal/celtree"
	"github.com/kytop/kytop/kube/internal/lists"
)

// The old kind matches an image in its normal form: with a registry, and with its digest or else a tag.
// The new kind matches that form when it pins digests, and the text as it then stands when it validates.

// celReference is the image in matchImageReferences, and has the same name in the validations.
var celReference = c.Name("ref")

const (
	defaultRegistry = "docker.io/"
	// startsWithRegistry mirrors image.addDefaultRegistry.
	startsWithRegistry = `^([^/]*[.:A-Z][^/]*|localhost)/`
	tagBeforeDigest    = `:[^:/]*@`
	endsInTagOrDigest  = `:[^/]*$`
)

var (
	spellsRegistry = regexp.MustCompile(`^([^/*?]*[.:][^/*?]*|localhost)/`)
	// anyTag finds a pattern that has been decided before the tag starts.
	anyTag = regexp.MustCompile(`(^[^/*?]*|/[^/*?:@]*)\*+$`)
	// plainPrefix means the same as a glob. oneRepository takes each tag of its first group.
	plainPrefix   = regexp.MustCompile(`^[\w.:/-]*\*$`)
	oneRepository = regexp.MustCompile(`^([\w.:/-]*/[\w.-]+):\*$`)
)

// missesDefaultRegistry holds for a pattern that need not know which registry an image has by default.
func missesDefaultRegistry(pattern string) bool {
	return pattern == everything || spellsRegistry.MatchString(pattern) && !strings.HasPrefix(pattern, defaultRegistry)
}

// globsFor is nil if no globs say what matchesReference does.
func globsFor(pattern string) []string {
	repository := oneRepository.FindStringSubmatch(pattern)
	switch {
	case !missesDefaultRegistry(pattern):
	case repository != nil:
		return []string{repository[1], pattern}
	case plainPrefix.MatchString(pattern) && anyTag.MatchString(pattern):
		return []string{pattern}
	}
	return nil
}

func celBind(name string, to *c.Expr, body func(bound *c.Expr) *c.Expr) *c.Expr {
	return c.Call("cel.bind", c.Name(name), to, body(c.Name(name)))
}

// withRegistry gives a test the image with its registry, if the patterns need that.
func withRegistry(patterns []string, test func(image *c.Expr) *c.Expr) *c.Expr {
	if lists.All(patterns, missesDefaultRegistry) {
		return test(celReference)
	}
	full := c.If(c.Method(celReference, "matches", c.Text(startsWithRegistry)), celReference, c.Plus(c.Text(defaultRegistry), celReference))
	return celBind("full", full, test)
}

func fitsSome(patterns []string, image *c.Expr) *c.Expr {
	return anyWildcard(patterns, nonNull(wildcardFreeText, image))
}

func withoutTagBeforeDigest(image *c.Expr) *c.Expr {
	return c.Call("regex.replace", image, c.Text(tagBeforeDigest), c.Text("@"))
}

func withDefaultTag(image, tagged *c.Expr) *c.Expr {
	return c.If(c.Method(image, "matches", c.Text(endsInTagOrDigest)), tagged, c.Plus(image, c.Text(":latest")))
}

// matchesReference also tries the tag of an image that has a digest. The old kind saw that tag before any policy had pinned it.
func matchesReference(patterns []string) *c.Expr {
	if slices.Contains(patterns, everything) {
		return c.True
	}
	return withRegistry(patterns, func(image *c.Expr) *c.Expr {
		if lists.All(patterns, anyTag.MatchString) {
			return fitsSome(patterns, image)
		}
		both := c.List(c.Index(c.Method(image, "split", c.Text("@")), c.Number(0)), withoutTagBeforeDigest(image))
		forms := c.If(c.Method(image, "matches", c.Text(tagBeforeDigest)), both, c.List(withDefaultTag(image, image)))
		return c.Exists(forms, "form", fitsSome(patterns, c.Name("form")))
	})
}

// skipsReference goes by the normal form alone. Otherwise a skipped tag before any digest would spare that digest.
func skipsReference(patterns []string) *c.Expr {
	return withRegistry(patterns, func(image *c.Expr) *c.Expr {
		if lists.All(patterns, anyTag.MatchString) {
			return fitsSome(patterns, image)
		}
		normal := withDefaultTag(image, withoutTagBeforeDigest(image))
		return celBind("form", normal, func(form *c.Expr) *c.Expr { return fitsSome(patterns, form) })
	})
}

func referenceHasDigest() *c.Expr { return c.Method(celReference, "contains", c.Text("@")) }

// matchesSkipped holds if the entry skips images that must still get or have a digest. Those stay matched until they do.
func (v imageConversion) matchesSkipped(entry imageEntry) bool {
	return len(entry.SkipImageReferences) > 0 && (v.mutatesDigests() || entry.VerifyDigest)
}

// referenceMatches leave out all that they can, since Kyverno fetches each image that they match.
func (v imageConversion) referenceMatches() (all []referenceMatch) {
	for _, entry := range v.VerifyImages {
		if v.mutatesDigests() && !lists.All(entry.SkipImageReferences, anyTag.MatchString) {
			v.unsupported("skipImageReferences that go by the tag, beside mutateDigest: the new kind cannot tell such an image once it is pinned")
		}
		if len(entry.SkipImageReferences) == 0 && lists.All(entry.ImageReferences, func(each string) bool { return globsFor(each) != nil }) {
			for _, glob := range slices.Concat(lists.Map(entry.ImageReferences, globsFor)...) {
				all = appendNew(all, referenceMatch{Glob: glob})
			}
			continue
		}
		leftOut := c.And(skipsReference(entry.SkipImageReferences), c.Or(c.Bool(!v.matchesSkipped(entry)), referenceHasDigest()))
		all = appendNew(all, referenceMatch{Expression: c.And(matchesReference(entry.ImageReferences), c.Not(leftOut)).String()})
	}
	return all
}
