package e2e

import (
	"cmp"
	"crypto"
	"fmt"
	"maps"
	"slices"
	"strings"
	"testing"
	"time"
)

// imageTrial has the registry, and what the cases' capital words stand for.
type imageTrial struct {
	*imageRegistry
	spelled *strings.Replacer
}

// withoutLogs keeps Kyverno from asking anything but the registry.
const withoutLogs = `rekor: {ignoreTlog: true}, ctlog: {ignoreSCT: true}`

func newImageTrial(t *testing.T) imageTrial {
	r, long := newImageRegistry(t), newImageSigner(t, crypto.SHA512)
	a, b, c := newImageSigner(t, crypto.SHA256), newImageSigner(t, crypto.SHA256), newImageSigner(t, crypto.SHA256)
	for repository, signers := range map[string][]imageSigner{"a": {a}, "b": {b}, "c": {c}, "ab": {a, b}, "abc": {a, b, c}, "long": {long},
		"none": nil, "another": nil, "skipped/none": nil, "copied": nil, "apart": nil} {
		r.push(repository, signers...)
	}
	r.sign("copied", "copied", r.digests["a"], a)
	r.sign("apart", "signatures", r.digests["apart"], c)
	r.pushForARM("arm", a)
	const clean = `{"scanner": {"name": "scan1"}, "findings": [{"severity": "low"}]}`
	flawed := strings.Replace(clean, "low", "high", 1)
	r.attest("clean", a, clean)
	r.attest("flawed", a, flawed)
	r.attest("foreign", b, clean)
	r.attest("empty", a, `{"findings": []}`)
	r.attest("rescanned", a, flawed, clean)
	r.attest("twice", a, clean, strings.Replace(clean, "scan1", "scan2", 1))
	keys := func(text, more string) string {
		return fmt.Sprintf("keys: {publicKeys: %q, %s%s}", text, more, withoutLogs)
	}
	return imageTrial{imageRegistry: r, spelled: strings.NewReplacer("HOST", r.host,
		"KEY_A", "{"+keys(a.publicKey, "")+"}", "KEY_B", "{"+keys(b.publicKey, "")+"}", "KEY_C", "{"+keys(c.publicKey, "")+"}",
		"KEYS_AB", "{"+keys(a.publicKey+b.publicKey, "")+"}", "KEY_LONG", "{"+keys(long.publicKey, "signatureAlgorithm: sha512, ")+"}",
		"KEY_ELSEWHERE", fmt.Sprintf("{repository: %q, %s}", r.host+"/signatures", keys(c.publicKey, "")),
		"CERTIFICATE_B", fmt.Sprintf("{certificates: {cert: %q, %s}}", b.certificate, withoutLogs), "PEM_A", fmt.Sprintf("%q", a.publicKey))}
}

func (tr imageTrial) manifest(name string, each imageCase) string {
	head := "kind: ClusterPolicy, metadata: {name: " + name + "}"
	if each.namespaced {
		head = "kind: Policy, metadata: {name: " + name + ", namespace: " + name + "}"
	}
	scope := map[bool]string{false: ", namespaces: [" + name + "]"}[each.namespaced]
	mode := map[bool]string{false: "validationFailureAction: Enforce, "}[each.audits]
	return tr.spelled.Replace(fmt.Sprintf(`{apiVersion: kyverno.io/v1, %s, spec: {background: false, webhookTimeoutSeconds: 30, %s
		rules: [{name: r, match: {any: [{resources: {kinds: [%s]%s}}]}, verifyImages: [%s], %s}], %s}}`,
		head, mode, cmp.Or(each.kind, "Pod"), scope, each.entries, each.rule, each.spec))
}

// successors converts a policy. The new kind takes an attestation under cosign's tag only from a transparency log, of which there is none.
// So such a policy is converted as if it had one, and its successor then reads the same statement from the bundle.
func (tr imageTrial) successors(c *cluster, old string, each imageCase) (manifests []string) {
	if each.thenDeny {
		old = strings.Replace(old, "Action: Enforce", "Action: Audit", 1)
	}
	if strings.Contains(old, " conditions: [") {
		old = strings.ReplaceAll(old, "ignoreTlog: true", "ignoreTlog: false")
	}
	item := c.json("policy convert -f " + c.write("old.yaml", "---\n"+old+"\n---\n"+tr.spelled.Replace(each.beside))).items[0]
	if item["status"] == "manual" {
		c.t.Fatalf("%s\n%s", item["reason"], old)
	}
	for _, object := range slices.Backward(item["objects"].([]any)) {
		manifest := strings.ReplaceAll(asJSON(object), `"url":"https://rekor.sigstore.dev"`, `"insecureIgnoreTlog":true`)
		if strings.Count(manifest, `"cosign":`) != strings.Count(manifest, `"insecureIgnoreTlog":true`) {
			c.t.Fatalf("Kyverno would call Sigstore for %s", manifest)
		}
		if each.thenDeny {
			manifest = strings.Replace(manifest, `["Audit","Warn"]`, `["Deny"]`, 1)
		}
		manifests = append(manifests, manifest)
	}
	return manifests
}

// answers installs some policies, and sends a case's requests.
func (tr imageTrial) answers(c *cluster, name string, each imageCase, manifests []string) (all []imageAnswer) {
	fails := cmp.Or(each.fails, "pod none:v1")
	await := func(inForce bool) {
		eventually(c.t, func() string {
			time.Sleep(300 * time.Millisecond)
			answer := c.tryImage(tr.imageRegistry, name, fails)
			return map[bool]string{true: fails + ": " + answer.said}[answer.verdict == "broken" || (answer.verdict == "admitted") == inForce]
		})
		// Nothing tells when the API server has the other of the two webhooks too.
		time.Sleep(2 * time.Second)
	}
	await(false)
	for _, manifest := range manifests {
		eventually(c.t, func() string { return complaintOf(c.install(manifest)) })
	}
	await(true)
	eventually(c.t, func() string {
		return complaintOf(c.install(tr.object("pod", "kept", name, cmp.Or(each.passes, "a:v1"))))
	})
	for _, request := range each.requests {
		answer := c.tryImage(tr.imageRegistry, name, request)
		if answer.verdict == "broken" {
			answer = c.tryImage(tr.imageRegistry, name, request)
		}
		all = append(all, answer)
	}
	return all
}

// TestConvertedImageRulesAdmitAndPinAlikeOnLiveKyverno needs a Kyverno that shares this machine's loopback.
func TestConvertedImageRulesAdmitAndPinAlikeOnLiveKyverno(t *testing.T) {
	c, tr := live(t), newImageTrial(t)
	if !strings.Contains(c.field(admissionDeployment, "/spec/template/spec/containers/0/image"), ":v1.19.") {
		t.Skip("only Kyverno 1.19 is known to verify a key's signature without calling Sigstore")
	}
	for _, short := range slices.Sorted(maps.Keys(imageCases)) {
		name, each := "images-"+short, imageCases[short]
		t.Run(short, func(t *testing.T) {
			inner := *c
			inner.t = t
			tr.compare(&inner, name, each)
		})
	}
}

func (tr imageTrial) compare(c *cluster, name string, each imageCase) {
	c.create(`{apiVersion: v1, kind: Namespace, metadata: {name: %s}}`, name)
	check(c.t, c.install(tr.object("deployment", "earlier", name, "none:v1")))
	old := []string{tr.manifest(name, each)}
	if beside := tr.spelled.Replace(each.beside); strings.Contains(beside, "PolicyException") {
		old = append(old, beside)
	} else if beside != "" {
		check(c.t, c.install(beside))
	}
	var before, after []imageAnswer
	successors := tr.successors(c, old[0], each)
	slices.Reverse(old)
	c.stage("before", func(c *cluster) { before = tr.answers(c, name, each, old) })
	c.stage("after", func(c *cluster) { after = tr.answers(c, name, each, successors) })
	for i, request := range each.requests {
		c.t.Logf("%s: %.40s, then %.40s", request, before[i], after[i])
		verdicts, known := each.differ[request]
		if known && verdicts != before[i].verdict+" "+after[i].verdict || !known && before[i].String() != after[i].String() ||
			before[i].verdict == "broken" {
			c.t.Errorf("%s was %s, and is %s\nbefore: %s\nafter: %s", request, before[i], after[i], before[i].said, after[i].said)
		}
	}
}
