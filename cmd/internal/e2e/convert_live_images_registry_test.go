package e2e

import (
	"crypto"
	"crypto/ecdsa"
	"crypto/elliptic"
	"crypto/rand"
	"crypto/sha256"
	"crypto/x509"
	"encoding/base64"
	"encoding/pem"
	"fmt"
	"math/big"
	"net/http"
	"net/http/httptest"
	"strings"
	"sync"
	"testing"
	"time"
)

// imageSigner has one of cosign's key pairs.
type imageSigner struct {
	key  *ecdsa.PrivateKey
	hash crypto.Hash
	// publicKey and certificate are in PEM.
	publicKey, certificate string
}

func newImageSigner(t *testing.T, hash crypto.Hash) imageSigner {
	key, err := ecdsa.GenerateKey(elliptic.P256(), rand.Reader)
	check(t, err)
	public, err := x509.MarshalPKIXPublicKey(key.Public())
	check(t, err)
	template := &x509.Certificate{SerialNumber: big.NewInt(1), NotBefore: time.Now(), NotAfter: time.Now().Add(time.Hour)}
	certificate, err := x509.CreateCertificate(rand.Reader, template, template, key.Public(), key)
	check(t, err)
	return imageSigner{key: key, hash: hash,
		publicKey:   string(pem.EncodeToMemory(&pem.Block{Type: "PUBLIC KEY", Bytes: public})),
		certificate: string(pem.EncodeToMemory(&pem.Block{Type: "CERTIFICATE", Bytes: certificate}))}
}

func (s imageSigner) sign(t *testing.T, message string) string {
	sum := s.hash.New()
	sum.Write([]byte(message))
	signature, err := ecdsa.SignASN1(rand.Reader, s.key, sum.Sum(nil))
	check(t, err)
	return base64.StdEncoding.EncodeToString(signature)
}

const (
	ociManifest    = "application/vnd.oci.image.manifest.v1+json"
	ociIndex       = "application/vnd.oci.image.index.v1+json"
	sigstoreBundle = "application/vnd.dev.sigstore.bundle.v0.3+json"
	inTotoPayload  = "application/vnd.in-toto+json"
	// scanType is the predicate type of all attestations here.
	scanType = "https://example.com/scan/v1"
)

type ociDescriptor struct {
	MediaType    string            `json:"mediaType"`
	Digest       string            `json:"digest"`
	Size         int               `json:"size"`
	ArtifactType string            `json:"artifactType,omitempty"`
	Annotations  map[string]string `json:"annotations,omitempty"`
	Platform     map[string]string `json:"platform,omitempty"`
}

// imageRegistry serves images on loopback, and takes no writes but the test's own.
type imageRegistry struct {
	t *testing.T
	// host has the start of the path too, since no repository's name may be a single letter.
	host string
	// served has a registryFile for each path.
	served sync.Map
	// digests has that of each repository's one image.
	digests map[string]string
}

type registryFile struct{ mediaType, body string }

func newImageRegistry(t *testing.T) *imageRegistry {
	r := &imageRegistry{t: t, digests: map[string]string{}}
	r.served.Store("/v2/", registryFile{mediaType: "application/json", body: "{}"})
	server := httptest.NewServer(r)
	t.Cleanup(server.Close)
	r.host = server.Listener.Addr().String() + "/shop"
	return r
}

func (r *imageRegistry) ServeHTTP(w http.ResponseWriter, request *http.Request) {
	found, has := r.served.Load(request.URL.Path)
	if !has || request.Method != http.MethodGet && request.Method != http.MethodHead {
		http.Error(w, `{"errors": [{"code": "MANIFEST_UNKNOWN", "message": "manifest unknown"}]}`, http.StatusNotFound)
		return
	}
	file := found.(registryFile)
	w.Header().Set("Content-Type", file.mediaType)
	w.Header().Set("Docker-Content-Digest", digestOf(file.body))
	http.ServeContent(w, request, "", time.Time{}, strings.NewReader(file.body))
}

func digestOf(body string) string { return fmt.Sprintf("sha256:%x", sha256.Sum256([]byte(body))) }

// put serves a body in a folder such as app/blobs, under its digest and any further names.
func (r *imageRegistry) put(folder, mediaType, body string, names ...string) ociDescriptor {
	for _, name := range append(names, digestOf(body)) {
		r.served.Store("/v2/shop/"+folder+"/"+name, registryFile{mediaType: mediaType, body: body})
	}
	return ociDescriptor{MediaType: mediaType, Digest: digestOf(body), Size: len(body)}
}

func (r *imageRegistry) putManifest(repository string, layers []ociDescriptor, tags ...string) ociDescriptor {
	config := r.put(repository+"/blobs", "application/vnd.oci.image.config.v1+json",
		asJSON(map[string]string{"architecture": "amd64", "os": "linux", "author": repository}))
	manifest := map[string]any{"schemaVersion": 2, "mediaType": ociManifest, "config": config, "layers": layers}
	return r.put(repository+"/manifests", ociManifest, asJSON(manifest), tags...)
}

func (r *imageRegistry) putIndex(folder string, manifests []ociDescriptor, names ...string) ociDescriptor {
	return r.put(folder, ociIndex, asJSON(map[string]any{"schemaVersion": 2, "mediaType": ociIndex, "manifests": manifests}), names...)
}

// push adds an image with the tags v1 and latest.
func (r *imageRegistry) push(repository string, signers ...imageSigner) {
	r.digests[repository] = r.putManifest(repository, []ociDescriptor{}, "v1", "latest").Digest
	r.sign(repository, repository, r.digests[repository], signers...)
}

// pushForARM adds an index that has no image for amd64.
func (r *imageRegistry) pushForARM(repository string, signer imageSigner) {
	image := r.putManifest(repository, []ociDescriptor{})
	image.Platform = map[string]string{"os": "linux", "architecture": "arm64"}
	r.digests[repository] = r.putIndex(repository+"/manifests", []ociDescriptor{image}, "v1").Digest
	r.sign(repository, repository, r.digests[repository], signer)
}

func (r *imageRegistry) cosignTag(repository, suffix string) string {
	return strings.Replace(r.digests[repository], ":", "-", 1) + suffix
}

// sign replaces an image's signatures in some repository with those of a claim to a digest, in cosign's simple signing.
func (r *imageRegistry) sign(repository, storedIn, claimed string, signers ...imageSigner) {
	payload := fmt.Sprintf(`{"critical": {"identity": {"docker-reference": %q}, "image": {"docker-manifest-digest": %q},
		"type": "cosign container image signature"}, "optional": {"stage": "prod"}}`, r.host+"/"+repository, claimed)
	var layers []ociDescriptor
	for _, signer := range signers {
		layer := r.put(storedIn+"/blobs", "application/vnd.dev.cosign.simplesigning.v1+json", payload)
		layer.Annotations = map[string]string{"dev.cosignproject.cosign/signature": signer.sign(r.t, payload)}
		layers = append(layers, layer)
	}
	r.served.Delete("/v2/shop/" + storedIn + "/manifests/" + r.cosignTag(repository, ".sig"))
	if layers != nil {
		r.putManifest(storedIn, layers, r.cosignTag(repository, ".sig"))
	}
}

// attest adds an image with a statement for each predicate, both under cosign's tag and as a Sigstore bundle.
func (r *imageRegistry) attest(repository string, signer imageSigner, predicates ...string) {
	r.push(repository)
	var layers, referrers []ociDescriptor
	for _, predicate := range predicates {
		statement := fmt.Sprintf(`{"_type": "https://in-toto.io/Statement/v1", "predicateType": %q, "predicate": %s,
			"subject": [{"name": %q, "digest": {"sha256": %q}}]}`, scanType, predicate, repository, r.digests[repository][len("sha256:"):])
		signed := fmt.Sprintf("DSSEv1 %d %s %d %s", len(inTotoPayload), inTotoPayload, len(statement), statement)
		envelope := fmt.Sprintf(`{"payloadType": %q, "payload": %q, "signatures": [{"sig": %q}]}`,
			inTotoPayload, base64.StdEncoding.EncodeToString([]byte(statement)), signer.sign(r.t, signed))
		layer := r.put(repository+"/blobs", "application/vnd.dsse.envelope.v1+json", envelope)
		layer.Annotations = map[string]string{"dev.cosignproject.cosign/signature": "", "predicateType": scanType}
		bundle := fmt.Sprintf(`{"mediaType": %q, "verificationMaterial": {"publicKey": {"hint": "key"}}, "dsseEnvelope": %s}`,
			sigstoreBundle, envelope)
		referrer := r.putManifest(repository, []ociDescriptor{r.put(repository+"/blobs", sigstoreBundle, bundle)})
		referrer.ArtifactType = sigstoreBundle
		layers, referrers = append(layers, layer), append(referrers, referrer)
	}
	r.putManifest(repository, layers, r.cosignTag(repository, ".att"))
	r.putIndex(repository+"/referrers", referrers, r.digests[repository])
}

// address spells out an image such as app:v1@, whose @ stands for its digest. One of another host stays as it is.
func (r *imageRegistry) address(short string) string {
	if strings.Contains(short, ".invalid/") {
		return short
	}
	if strings.HasSuffix(short, "@") {
		short += r.digests[short[:strings.IndexAny(short, ":@")]]
	}
	return r.host + "/" + short
}
