package convert

import "github.com/kytop/kytop/kube/internal/match"

// The fields of these types are in the order in which people write them.

type verifyingSpec struct {
	ValidationActions        []string             `json:"validationActions"`
	FailurePolicy            string               `json:"failurePolicy"`
	Evaluation               evaluation           `json:"evaluation,omitzero"`
	WebhookConfiguration     webhookSettings      `json:"webhookConfiguration"`
	Autogen                  *autogen             `json:"autogen,omitempty"`
	MatchConstraints         constraints          `json:"matchConstraints"`
	MatchConditions          []match.Expression   `json:"matchConditions,omitempty"`
	MatchImageReferences     []referenceMatch     `json:"matchImageReferences"`
	Images                   []match.Expression   `json:"images,omitempty"`
	ValidationConfigurations digestSettings       `json:"validationConfigurations"`
	Credentials              *registryCredentials `json:"credentials,omitempty"`
	Attestors                []attestor           `json:"attestors"`
	Attestations             []attestation        `json:"attestations,omitempty"`
	Variables                []match.Expression   `json:"variables,omitempty"`
	Validations              []validation         `json:"validations"`
}

type referenceMatch struct {
	Glob       string `json:"glob,omitempty"`
	Expression string `json:"expression,omitempty"`
}

// digestSettings are all on by default, so each is written outright.
type digestSettings struct {
	MutateDigest bool `json:"mutateDigest"`
	VerifyDigest bool `json:"verifyDigest"`
	Required     bool `json:"required"`
}

// registryCredentials are the same in both kinds.
type registryCredentials struct {
	AllowInsecureRegistry bool     `json:"allowInsecureRegistry,omitempty"`
	Providers             []string `json:"providers,omitempty"`
	Secrets               []string `json:"secrets,omitempty"`
}

type attestor struct {
	Name   string         `json:"name"`
	Cosign cosignAttestor `json:"cosign,omitzero"`
	Notary struct {
		Certs textOrExpression `json:"certs"`
	} `json:"notary,omitzero"`
}

type cosignAttestor struct {
	Key         cosignKey         `json:"key,omitzero"`
	Keyless     *cosignKeyless    `json:"keyless,omitempty"`
	Certificate cosignCertificate `json:"certificate,omitzero"`
	Source      struct {
		Repository string `json:"repository"`
	} `json:"source,omitzero"`
	CTLog cosignLog `json:"ctlog"`
}

type cosignKey struct {
	Data          string `json:"data,omitempty"`
	Expression    string `json:"expression,omitempty"`
	KMS           string `json:"kms,omitempty"`
	HashAlgorithm string `json:"hashAlgorithm,omitempty"`
}

type cosignKeyless struct {
	Identities []cosignIdentity `json:"identities"`
}

type cosignIdentity struct {
	Issuer        string `json:"issuer,omitempty"`
	IssuerRegExp  string `json:"issuerRegExp,omitempty"`
	Subject       string `json:"subject,omitempty"`
	SubjectRegExp string `json:"subjectRegExp,omitempty"`
}

type cosignCertificate struct {
	Cert      textOrExpression `json:"cert,omitzero"`
	CertChain textOrExpression `json:"certChain,omitzero"`
}

type cosignLog struct {
	URL                string `json:"url,omitempty"`
	InsecureIgnoreTlog bool   `json:"insecureIgnoreTlog,omitempty"`
	InsecureIgnoreSCT  bool   `json:"insecureIgnoreSCT,omitempty"`
}

type textOrExpression struct {
	Value      string `json:"value,omitempty"`
	Expression string `json:"expression,omitempty"`
}

type attestation struct {
	Name     string       `json:"name"`
	InToto   artifactType `json:"intoto,omitzero"`
	Referrer artifactType `json:"referrer,omitzero"`
}

type artifactType struct {
	Type string `json:"type"`
}

// attestorExpressions are those by which the attestors find their keys and certificates.
func (s verifyingSpec) attestorExpressions() (all []string) {
	for _, each := range s.Attestors {
		key, certificate, certs := each.Cosign.Key, each.Cosign.Certificate, each.Notary.Certs
		for _, text := range []string{key.Expression, certificate.Cert.Expression, certificate.CertChain.Expression, certs.Expression} {
			if text != "" {
				all = append(all, text)
			}
		}
	}
	return all
}
