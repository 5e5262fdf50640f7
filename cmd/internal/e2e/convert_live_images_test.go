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

// imageCase is one old policy. HOST stands for the registry, and KEY_A for an attestor with that key.
type imageCase struct {
	// entries are those of verifyImages. The others are further fields of the rule, of the spec, and of the match.
	entries, rule, spec, kind string
	// namespaced makes it a Policy, audits leaves out validationFailureAction, and thenDeny switches the successor after it is converted.
	namespaced, audits, thenDeny bool
	// beside are exceptions, or objects that the rule reads.
	beside string
	// passes is an image that the policy admits, and fails a request that it does not.
	passes, fails string
	requests      []string
	// differ has the old and the new verdict of the requests on which those are known to differ.
	differ map[string]string
}

var (
	bySigner = []string{"pod a:v1", "pod b:v1", "pod ab:v1", "pod abc:v1", "pod c:v1", "pod none:v1"}
	byForm   = []string{"pod a", "pod a@", "pod a:v1@", "pod none", "pod none@", "pod none:v1@", "pod a:absent", "pod registry.invalid/app:v1"}
	byPlace  = []string{"init a:v1", "init none:v1", "deployment a:v1", "deployment none:v1", "cronjob a:v1", "cronjob none:v1",
		"replicationcontroller a:v1", "replicationcontroller none:v1", "second a:v1", "second none:v1", "secret a:v1",
		"label", "replace ab:v1", "replace none:v1", "debug none:v1", "earlier"}
	bySkipped = []string{"pod a:v1", "pod skipped/none:v1", "pod skipped/none@", "pod skipped/none:v1@", "pod skipped/none", "pod none@"}
	byScan    = []string{"pod clean:v1", "pod flawed:v1", "pod foreign:v1", "pod empty:v1", "pod a:v1", "pod rescanned:v1", "deployment clean:v1"}
)

const (
	allImages    = `imageReferences: ["HOST/*"], `
	signedByA    = `attestors: [{entries: [KEY_A]}]`
	leavesTags   = `mutateDigest: false, verifyDigest: false, `
	scannedByA   = `attestations: [{type: "` + scanType + `", ` + signedByA
	skipsSkipped = `skipImageReferences: ["HOST/skipped/*"], `
)

var imageCases = map[string]imageCase{
	"key": {entries: `{` + allImages + signedByA + `}`,
		requests: slices.Concat(bySigner, byForm, byPlace, []string{"pod copied:v1", "pod arm:v1", "pod clean:v1", "debug ab:v1"}),
		differ:   map[string]string{"pod arm:v1": "admitted refused", "pod clean:v1": "refused admitted", "debug ab:v1": "refused admitted"}},
	"tags": {entries: `{imageReferences: ["HOST/a:*", "HOST/none:*"], ` + signedByA + `}`, requests: slices.Concat(bySigner, byForm),
		differ: map[string]string{"pod none:v1@": "admitted refused"}},
	"latest": {entries: `{imageReferences: ["HOST/*n?:latest", "HOST/*@sha256:*"], ` + leavesTags + signedByA + `}`, fails: "pod none",
		requests: slices.Concat(bySigner, byForm)},
	"audit": {entries: `{` + allImages + leavesTags + signedByA + `}`, audits: true, requests: slices.Concat(bySigner, byPlace)},
	"switched": {entries: `{` + allImages + leavesTags + `required: false, ` + signedByA + `}`, thenDeny: true,
		requests: slices.Concat(bySigner, byPlace, []string{"debug ab:v1"})},
	"overridden": {entries: `{` + allImages + signedByA + `}`, requests: bySigner,
		spec: `validationFailureActionOverrides: [{action: Audit, namespaces: ["images-over*"]}]`},
	"digests":  {entries: `{` + allImages + `mutateDigest: false, ` + signedByA + `}`, passes: "a@", requests: byForm, namespaced: true},
	"either":   {entries: `{` + allImages + `attestors: [{count: 1, entries: [KEYS_AB]}]}`, requests: bySigner},
	"both":     {entries: `{` + allImages + `attestors: [{entries: [KEYS_AB]}]}`, passes: "ab:v1", requests: bySigner},
	"nested":   {entries: `{` + allImages + `attestors: [{count: 2, entries: [KEY_A, {attestor: {entries: [KEY_B, KEY_C]}}]}]}`, passes: "abc:v1", requests: bySigner},
	"skip":     {entries: `{` + allImages + skipsSkipped + signedByA + `}`, requests: bySkipped},
	"skip-tag": {entries: `{` + allImages + leavesTags + `skipImageReferences: ["*/skipped/none:latest"], ` + signedByA + `}`, requests: bySkipped},
	"skip-any": {entries: `{` + allImages + skipsSkipped + `mutateDigest: false, ` + signedByA + `}`, passes: "a@", requests: bySkipped},
	"entries": {entries: `{imageReferences: ["HOST/a*"], failureAction: Audit, ` + leavesTags + signedByA + `},
		{imageReferences: ["HOST/b*", "HOST/none*"], failureAction: Enforce, mutateDigest: false, attestors: [{entries: [KEY_B]}]}`,
		audits: true, requests: slices.Concat(bySigner, []string{"pod b@", "pod none@", "pod another:v1"})},
	"others": {entries: `{` + allImages + `attestors: [{count: 1, entries: [CERTIFICATE_B, KEY_LONG, KEY_ELSEWHERE]}]}`, passes: "b:v1",
		requests: slices.Concat(bySigner, []string{"pod long:v1", "pod apart:v1"})},
	"precondition": {entries: `{` + allImages + signedByA + `}`, requests: []string{"trusted none:v1", "trusted a:v1", "deployment none:v1", "pod a:v1"},
		rule: `preconditions: {all: [{key: "{{ request.object.metadata.labels.trusted || '' }}", operator: NotEquals, value: "yes"}]}`},
	"excepted": {entries: `{` + allImages + signedByA + `}`, requests: []string{"trusted none:v1", "trusted a:v1", "pod a:v1"},
		beside: `{apiVersion: kyverno.io/v2, kind: PolicyException, metadata: {name: images-excepted, namespace: policy-exceptions},
			spec: {exceptions: [{policyName: images-excepted, ruleNames: [r]}],
			match: {any: [{resources: {kinds: [Pod], selector: {matchLabels: {trusted: "yes"}}}}]}}}`},
	"extractor": {entries: `{` + allImages + leavesTags + signedByA + `}`, kind: "PodTemplate", fails: "podtemplate none:v1",
		rule:     `imageExtractors: {PodTemplate: [{path: "/template/spec/containers/*", value: image, key: name}]}`,
		requests: []string{"podtemplate a:v1", "podtemplate b@", "podtemplate registry.invalid/app:v1", "pod none:v1"}},
	"conditional": {entries: `{` + allImages + `required: false, mutateDigest: false, ` + signedByA + `}`, passes: "a@", requests: []string{"pod a:v1", "pod none@"},
		spec:   `webhookConfiguration: {matchConditions: [{name: own, expression: "true"}]}`,
		differ: map[string]string{"pod none@": "admitted refused"}},
	"labelled": {entries: `{` + allImages + signedByA + `}`, requests: bySigner,
		rule: `exclude: {any: [{resources: {namespaceSelector: {matchLabels: {tier: lab}}}}]}`},
	"overlapping": {entries: `{` + allImages + signedByA + `}, {` + allImages + `attestors: [{entries: [KEY_B]}]}`, passes: "ab:v1",
		requests: []string{"pod a:v1", "pod ab:v1", "pod b:v1"}, differ: map[string]string{"pod a:v1": "admitted refused"}},
	"configured": {entries: `{` + allImages + `attestors: [{entries: [{keys: {publicKeys: "{{ keys.data.release }}", ` + withoutLogs + `}}]}]}`,
		rule: `context: [{name: keys, configMap: {namespace: images-configured, name: keys}}],
			preconditions: {all: [{key: "{{ request.object.metadata.labels.trusted || '' }}", operator: NotEquals, value: "{{ keys.data.spared }}"}]}`,
		beside:   `{apiVersion: v1, kind: ConfigMap, metadata: {name: keys, namespace: images-configured}, data: {release: PEM_A, spared: "yes"}}`,
		requests: append(bySigner, "trusted none:v1", "deployment b:v1")},
	"bundle": {entries: `{type: SigstoreBundle, ` + allImages + scannedByA + `}]}`, passes: "clean:v1", requests: byScan},
	"conditions": {passes: "clean:v1", requests: append(byScan, "pod twice:v1"), differ: map[string]string{"pod twice:v1": "admitted refused"},
		entries: `{` + allImages + scannedByA + `, conditions: [{all: [{key: "{{ scanner.name }}", operator: Equals, value: "scan*"},
			{key: "{{ findings[?severity == 'high'] | length(@) }}", operator: LessThan, value: 1}]}]}]}`},
}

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
	const clean, flawed = `{"scanner": {"name": "scan1"}, "findings": [{"severity": "low"}]}`, `{"scanner": {"name": "scan1"}, "findings": [{"severity": "high"}]}`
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
