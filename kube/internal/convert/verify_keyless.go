package convert

import (
	"regexp"

	"github.com/kytop/kytop/kube/internal/match"
)

// identity mirrors cosign.matchCertificateData, which wants both forms of the issuer and either of the subject.
func (k imageChecks) identity(old oldKeyless) (made cosignIdentity) {
	switch {
	case len(old.AdditionalExtensions) > 0:
		k.unsupported("additionalExtensions, which the new kind accepts and never checks")
	case old.Roots != "":
		k.unsupported("keyless roots, " + publicRootsOnly)
	case old.Issuer != "" && old.IssuerRegExp != "":
		k.unsupported("an issuer beside an issuerRegExp, of which the new kind checks only one")
	}
	made.Issuer, made.IssuerRegExp = k.identityPart(old.Issuer, old.IssuerRegExp)
	made.Subject, made.SubjectRegExp = k.identityPart(old.Subject, old.SubjectRegExp)
	return made
}

// identityPart turns wildcards into a regular expression, since the new kind takes a subject or an issuer letter for letter.
func (k imageChecks) identityPart(pattern, expression string) (string, string) {
	if _, err := regexp.Compile(k.spelledOut(expression)); err != nil {
		k.unsupported("the regular expression %s, which does not compile", expression)
	}
	isWild := match.IsPattern(k.spelledOut(pattern))
	switch {
	case pattern == "", !isWild && expression == "":
		return pattern, expression
	case k.entry.Type == bundleFormat:
		k.unsupported("a wildcard, or a subject beside a subjectRegExp, for a SigstoreBundle")
	}
	whole := "^" + wildcardsIn.Replace(regexp.QuoteMeta(pattern)) + "$"
	if expression != "" {
		whole += "|" + expression
	}
	return "", whole
}
