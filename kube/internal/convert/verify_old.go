package convert

import (
	"encoding/json"
	"slices"
	"strings"

	"github.com/kytop/kytop/kube/policy"
)

// imageRule has the parts of a rule that are about images.
type imageRule struct {
	VerifyImages    []imageEntry
	ImageExtractors map[string][]oldExtractor
}

type signatureFormat string

const (
	cosignFormat signatureFormat = "Cosign"
	bundleFormat signatureFormat = "SigstoreBundle"
	notaryFormat signatureFormat = "Notary"
)

// imageEntry is one of verifyImages.
type imageEntry struct {
	FailureAction                        string
	Type                                 signatureFormat
	ImageReferences, SkipImageReferences []string
	Attestors                            []oldAttestorSet
	Attestations                         []oldAttestation
	Annotations                          map[string]string
	Repository                           string
	CosignOCI11                          bool
	Validate                             struct{ Deny json.RawMessage }
	ImageRegistryCredentials             *registryCredentials

	MutateDigest, VerifyDigest, Required, UseCache bool
	// These are the shorthand for one pattern and one attestor.
	Image, Key, Roots, Subject, Issuer string
}

// UnmarshalJSON fills in the defaults of the CRD, and mirrors ImageVerification.Convert.
func (e *imageEntry) UnmarshalJSON(raw []byte) error {
	type plain imageEntry
	*e = imageEntry{Type: cosignFormat, MutateDigest: true, VerifyDigest: true, Required: true, UseCache: true}
	if err := json.Unmarshal(raw, (*plain)(e)); err != nil {
		return err
	}
	if e.Image != "" {
		e.ImageReferences = append(e.ImageReferences, e.Image)
	}
	var short oldAttestor
	switch {
	// Beside attestations Kyverno loses the shorthand's attestor.
	case len(e.Attestations) > 0, e.Key == "" && e.Issuer == "":
		return nil
	case e.Key != "":
		short.Keys = &oldKeys{PublicKeys: e.Key}
	default:
		short.Keyless = &oldKeyless{Issuer: e.Issuer, Subject: e.Subject, Roots: e.Roots}
	}
	e.Attestors = append(e.Attestors, oldAttestorSet{Entries: []oldAttestor{short}})
	return nil
}

func (e imageEntry) verifies() bool { return len(e.Attestors)+len(e.Attestations) > 0 }

type oldAttestorSet struct {
	Count   int
	Entries []oldAttestor
}

type oldAttestor struct {
	Keys         *oldKeys
	Certificates *oldCertificates
	Keyless      *oldKeyless
	Attestor     *oldAttestorSet

	Annotations                    map[string]string
	Repository, SignatureAlgorithm string
}

type oldLogs struct {
	Rekor struct {
		URL, Pubkey string
		IgnoreTlog  bool
	}
	CTLog struct {
		Pubkey, TSACertChain string
		IgnoreSCT            bool
	}
}

type oldKeys struct {
	oldLogs
	PublicKeys, KMS, SignatureAlgorithm string
	Secret                              *struct{ Namespace, Name string }
}

type oldCertificates struct {
	oldLogs
	Cert, CertChain string
}

type oldKeyless struct {
	oldLogs
	Issuer, IssuerRegExp, Subject, SubjectRegExp, Roots string
	AdditionalExtensions                                map[string]string
}

type oldAttestation struct {
	Name, Type, PredicateType string
	Attestors                 []oldAttestorSet
	Conditions                []json.RawMessage
}

type oldExtractor struct{ Path, Value, Key, JMESPath string }

// action mirrors EngineResponse.ruleAction: one entry that enforces does so for all. It is empty if the policy decides.
func (rule imageRule) action() (action string) {
	for _, entry := range rule.VerifyImages {
		if action == "" || strings.EqualFold(entry.FailureAction, string(policy.Enforce)) {
			action = entry.FailureAction
		}
	}
	return action
}

func (rule imageRule) some(holds func(imageEntry) bool) bool {
	return slices.ContainsFunc(rule.VerifyImages, holds)
}

// mutatesDigests holds for the whole rule, since an entry also pins the images that only another one matches.
func (rule imageRule) mutatesDigests() bool {
	return rule.some(func(e imageEntry) bool { return e.MutateDigest })
}
