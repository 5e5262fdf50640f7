package convert

import (
	"cmp"
	"reflect"
	"regexp"
	"slices"
	"strings"

	c "github.com/kytop/kytop/kube/internal/celtree"
	"github.com/kytop/kytop/kube/internal/shape"
)

const (
	keyStart    = "-----BEGIN PUBLIC KEY-----"
	keyEnd      = "-----END PUBLIC KEY-----"
	publicRekor = "https://rekor.sigstore.dev"
	defaultHash = "sha256"
	// mostAttestors bounds the work of giving each a name.
	mostAttestors       = 256
	unsignedAnnotations = "annotations, which the new kind looks for outside the signed payload"
	// publicRootsOnly is why a private Sigstore cannot be carried over: cosign passes over other roots once it has a trusted root.
	publicRootsOnly = "since the new kind would trust the public Sigstore instead"
)

// byKey mirrors ExpandStaticKeys, by which each key of a bundle counts as an attestor.
func (a oldAttestor) byKey() (each []oldAttestor) {
	if a.Keys == nil || strings.Count(a.Keys.PublicKeys, keyEnd) < 2 {
		return []oldAttestor{a}
	}
	keys := strings.SplitAfter(a.Keys.PublicKeys, keyEnd)
	for _, key := range keys[:len(keys)-1] {
		one := *a.Keys
		one.PublicKeys, a.Keys = strings.TrimSpace(key), &one
		each = append(each, a)
	}
	return each
}

// attestor adds one to the policy, unless that has its like, and reads it.
func (k imageChecks) attestor(old oldAttestor) *c.Expr {
	if len(k.spec.Attestors) >= mostAttestors || !k.affords(0) {
		return k.unsupported("a rule with more than %d attestors", mostAttestors)
	}
	var made attestor
	switch {
	case k.entry.Type == notaryFormat && old.Certificates != nil:
		certs := strings.TrimSpace(old.Certificates.Cert + "\n" + old.Certificates.CertChain)
		made.Name, made.Notary.Certs = "notary", k.certificateText(certs)
	case k.entry.Type == cosignFormat, k.entry.Type == bundleFormat:
		made.Name, made.Cosign = k.cosign(old)
	default:
		return k.unsupported("an attestor that does not suit the type %s", k.entry.Type)
	}
	isLike := func(other attestor) bool {
		return reflect.DeepEqual(other.Cosign, made.Cosign) && other.Notary == made.Notary
	}
	if i := slices.IndexFunc(k.spec.Attestors, isLike); i >= 0 {
		made = k.spec.Attestors[i]
	} else {
		made.Name = unused(made.Name, func(name string) bool {
			return slices.ContainsFunc(k.spec.Attestors, func(other attestor) bool { return other.Name == name })
		})
		k.spec.Attestors = append(k.spec.Attestors, made)
	}
	return c.Field(c.Name("attestors"), made.Name)
}

// cosign mirrors imageVerifier.buildCosignVerifier.
func (k imageChecks) cosign(old oldAttestor) (name string, made cosignAttestor) {
	if len(old.Annotations) > 0 {
		k.unsupported(unsignedAnnotations)
	}
	switch {
	case old.Keys != nil:
		name, made.Key = "key", k.key(*old.Keys)
	case old.Certificates != nil:
		name, made.Certificate = "certificate", k.certificate(*old.Certificates, old.SignatureAlgorithm)
	case old.Keyless != nil:
		name, made.Keyless = "keyless", &cosignKeyless{Identities: []cosignIdentity{k.identity(*old.Keyless)}}
	default:
		k.unsupported("an attestor without keys, certificates or keyless")
	}
	made.Source.Repository, made.CTLog = k.spelledOut(cmp.Or(old.Repository, k.entry.Repository)), k.log(old)
	if k.entry.Type == bundleFormat {
		k.mindBundle(made)
	}
	return name, made
}

func (k imageChecks) mindBundle(made cosignAttestor) {
	switch {
	case made.Source.Repository != "", made.Certificate != cosignCertificate{}:
		k.unsupported("a repository or certificates for a SigstoreBundle, of which the old kind takes no notice")
	case made.Keyless == nil && !made.CTLog.InsecureIgnoreSCT:
		k.unsupported("a key for a SigstoreBundle without ignoreSCT, since the new kind would not ask for a timestamp")
	}
}

func (a oldAttestor) logs() oldLogs {
	switch {
	case a.Keys != nil:
		return a.Keys.oldLogs
	case a.Certificates != nil:
		return a.Certificates.oldLogs
	case a.Keyless != nil:
		return a.Keyless.oldLogs
	}
	return oldLogs{}
}

// log names Rekor outright. Without that the new kind would not look up a signature that comes without its log entry.
func (k imageChecks) log(old oldAttestor) cosignLog {
	rekor, ctlog := old.logs().Rekor, old.logs().CTLog
	made := cosignLog{InsecureIgnoreTlog: rekor.IgnoreTlog, InsecureIgnoreSCT: ctlog.IgnoreSCT}
	if !rekor.IgnoreTlog {
		made.URL = publicRekor
	}
	switch {
	case !rekor.IgnoreTlog && (rekor.Pubkey != "" || strings.TrimSuffix(cmp.Or(rekor.URL, publicRekor), "/") != publicRekor):
		k.unsupported("a Rekor of your own, " + publicRootsOnly)
	case !ctlog.IgnoreSCT && ctlog.Pubkey != "" && old.Keyless != nil:
		k.unsupported("a certificate log of your own, " + publicRootsOnly)
	case ctlog.TSACertChain != "":
		k.unsupported("tsaCertChain, beside which the new kind may trust the public Sigstore's timestamps")
	case rekor.IgnoreTlog && old.Keyless == nil:
	case k.cluster.OwnTUF:
		k.unsupported("an attestor that rests on Kyverno's --enableTuf, " + publicRootsOnly)
	case k.cluster.Kinds == nil:
		k.note("It trusts the public Sigstore. If Kyverno runs with --tufMirror, add that to each attestor as cosign.tuf before you apply it.")
	}
	return made
}

func (k imageChecks) key(old oldKeys) (made cosignKey) {
	// The attestor's own signatureAlgorithm does not count for keys.
	if hash := cmp.Or(old.SignatureAlgorithm, defaultHash); hash != defaultHash {
		if made.HashAlgorithm = hash; !slices.Contains([]string{"sha224", "sha384", "sha512"}, hash) {
			k.unsupported("the signatureAlgorithm %s", hash)
		}
	}
	source := cmp.Or(old.PublicKeys, old.KMS)
	if old.PublicKeys == "" && old.Secret != nil {
		source = "k8s://" + old.Secret.Namespace + "/" + old.Secret.Name
	}
	if hasVariable(old.PublicKeys) {
		key := k.variableText("publicKey", source)
		pieces := c.Call("size", c.Method(key, "split", c.Text(keyEnd)))
		k.demand(c.Equal(pieces, c.Number(2)), "An attestor's variable does not hold exactly one public key.")
		k.differs("A variable in publicKeys has to give one key in PEM. The new policy refuses the images if it gives several, or an address.")
		made.Expression = key.String()
		return made
	}
	switch {
	case strings.HasPrefix(strings.TrimSpace(source), keyStart):
		made.Data = source
	// Both kinds hand such an address to the same function of cosign, be it a Secret's or a KMS's.
	case keyAddress.MatchString(k.spelledOut(source)):
		made.KMS = source
	default:
		k.unsupported("a key that is neither a public key in PEM nor an address")
	}
	return made
}

var keyAddress = regexp.MustCompile(`^\w+://\S+$`)

func (k imageChecks) certificate(old oldCertificates, hash string) cosignCertificate {
	switch {
	case k.entry.Roots != "", old.CertChain != "" && !old.Rekor.IgnoreTlog:
		k.unsupported("roots or a certChain beside a transparency log, " + publicRootsOnly)
	case old.CertChain != "" && (old.Cert != "" || !old.CTLog.IgnoreSCT):
		k.unsupported("a certChain beside a cert or without ignoreSCT, for which the two kinds ask different proof of the certificate")
	case old.CertChain != "":
		return cosignCertificate{CertChain: k.certificateText(old.CertChain)}
	case cmp.Or(hash, defaultHash) != defaultHash:
		k.unsupported("a cert with the signatureAlgorithm %s, for which the new kind has no field", hash)
	}
	return cosignCertificate{Cert: k.certificateText(old.Cert)}
}

// certificateText must not be empty, or cosign would take any certificate of the public Sigstore.
func (k imageChecks) certificateText(text string) textOrExpression {
	if text == "" {
		k.unsupported("certificates without a cert or a certChain")
	}
	if !hasVariable(text) {
		return textOrExpression{Value: text}
	}
	certificate := k.variableText("certificate", text)
	k.demand(c.Compare(certificate, "!=", c.Text("")), "An attestor's variable holds no certificate.")
	return textOrExpression{Expression: certificate.String()}
}

// variableText is empty where the variables give no text.
func (k imageChecks) variableText(name, text string) *c.Expr {
	filled, none := k.template(text), c.Text("")
	read := filled.test(func(v value) *c.Expr { return c.If(v.hasType(shape.Text), v.cel, none) })
	return k.named(name, c.If(filled.errorFree, read, none))
}

func (k imageChecks) spelledOut(text string) string {
	if hasVariable(text) {
		k.unsupported("the variable in %s, where the new kind takes no expression", text)
	}
	return text
}
