package e2e

import "slices"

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
	byForm   = []string{"pod a", "pod a@", "pod a:v1@", "pod none", "pod none@", "pod none:v1@", "pod a:absent",
		"pod registry.invalid/app:v1"}
	byPlace = []string{"init a:v1", "init none:v1", "deployment a:v1", "deployment none:v1", "cronjob a:v1", "cronjob none:v1",
		"replicationcontroller a:v1", "replicationcontroller none:v1", "second a:v1", "second none:v1", "secret a:v1",
		"label", "replace ab:v1", "replace none:v1", "debug none:v1", "earlier"}
	bySkipped = []string{"pod a:v1", "pod skipped/none:v1", "pod skipped/none@", "pod skipped/none:v1@", "pod skipped/none", "pod none@"}
	byScan    = []string{"pod clean:v1", "pod flawed:v1", "pod foreign:v1", "pod empty:v1", "pod a:v1", "pod rescanned:v1",
		"deployment clean:v1"}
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
		differ: map[string]string{"pod arm:v1": "admitted refused",
			"pod clean:v1": "refused admitted", "debug ab:v1": "refused admitted"}},
	"tags": {entries: `{imageReferences: ["HOST/a:*", "HOST/none:*"], ` + signedByA + `}`, requests: slices.Concat(bySigner, byForm),
		differ: map[string]string{"pod none:v1@": "admitted refused"}},
	"latest": {entries: `{imageReferences: ["HOST/*n?:latest", "HOST/*@sha256:*"], ` + leavesTags + signedByA + `}`, fails: "pod none",
		requests: slices.Concat(bySigner, byForm)},
	"audit": {entries: `{` + allImages + leavesTags + signedByA + `}`, audits: true, requests: slices.Concat(bySigner, byPlace)},
	"switched": {entries: `{` + allImages + leavesTags + `required: false, ` + signedByA + `}`, thenDeny: true,
		requests: slices.Concat(bySigner, byPlace, []string{"debug ab:v1"})},
	"overridden": {entries: `{` + allImages + signedByA + `}`, requests: bySigner,
		spec: `validationFailureActionOverrides: [{action: Audit, namespaces: ["images-over*"]}]`},
	"digests": {entries: `{` + allImages + `mutateDigest: false, ` + signedByA + `}`, passes: "a@", requests: byForm, namespaced: true},
	"either":  {entries: `{` + allImages + `attestors: [{count: 1, entries: [KEYS_AB]}]}`, requests: bySigner},
	"both":    {entries: `{` + allImages + `attestors: [{entries: [KEYS_AB]}]}`, passes: "ab:v1", requests: bySigner},
	"nested": {entries: `{` + allImages + `attestors: [{count: 2, entries: [KEY_A, {attestor: {entries: [KEY_B, KEY_C]}}]}]}`,
		passes: "abc:v1", requests: bySigner},
	"skip": {entries: `{` + allImages + skipsSkipped + signedByA + `}`, requests: bySkipped},
	"skip-tag": {entries: `{` + allImages + leavesTags + `skipImageReferences: ["*/skipped/none:latest"], ` + signedByA + `}`,
		requests: bySkipped},
	"skip-any": {entries: `{` + allImages + skipsSkipped + `mutateDigest: false, ` + signedByA + `}`, passes: "a@", requests: bySkipped},
	"entries": {entries: `{imageReferences: ["HOST/a*"], failureAction: Audit, ` + leavesTags + signedByA + `},
		{imageReferences: ["HOST/b*", "HOST/none*"], failureAction: Enforce, mutateDigest: false, attestors: [{entries: [KEY_B]}]}`,
		audits: true, requests: slices.Concat(bySigner, []string{"pod b@", "pod none@", "pod another:v1"})},
	"others": {entries: `{` + allImages + `attestors: [{count: 1, entries: [CERTIFICATE_B, KEY_LONG, KEY_ELSEWHERE]}]}`, passes: "b:v1",
		requests: slices.Concat(bySigner, []string{"pod long:v1", "pod apart:v1"})},
	"precondition": {entries: `{` + allImages + signedByA + `}`, requests: []string{"trusted none:v1", "trusted a:v1",
		"deployment none:v1", "pod a:v1"},
		rule: `preconditions: {all: [{key: "{{ request.object.metadata.labels.trusted || '' }}", operator: NotEquals, value: "yes"}]}`},
	"excepted": {entries: `{` + allImages + signedByA + `}`, requests: []string{"trusted none:v1", "trusted a:v1", "pod a:v1"},
		beside: `{apiVersion: kyverno.io/v2, kind: PolicyException, metadata: {name: images-excepted, namespace: policy-exceptions},
			spec: {exceptions: [{policyName: images-excepted, ruleNames: [r]}],
			match: {any: [{resources: {kinds: [Pod], selector: {matchLabels: {trusted: "yes"}}}}]}}}`},
	"extractor": {entries: `{` + allImages + leavesTags + signedByA + `}`, kind: "PodTemplate", fails: "podtemplate none:v1",
		rule:     `imageExtractors: {PodTemplate: [{path: "/template/spec/containers/*", value: image, key: name}]}`,
		requests: []string{"podtemplate a:v1", "podtemplate b@", "podtemplate registry.invalid/app:v1", "pod none:v1"}},
	"conditional": {entries: `{` + allImages + `required: false, mutateDigest: false, ` + signedByA + `}`, passes: "a@",
		requests: []string{"pod a:v1", "pod none@"},
		spec:     `webhookConfiguration: {matchConditions: [{name: own, expression: "request.namespace == 'images-conditional'"}]}`,
		differ:   map[string]string{"pod none@": "admitted refused"}},
	"labelled": {entries: `{` + allImages + signedByA + `}`, requests: bySigner,
		rule: `exclude: {any: [{resources: {namespaceSelector: {matchLabels: {tier: lab}}}}]}`},
	"overlapping": {entries: `{` + allImages + signedByA + `}, {` + allImages + `attestors: [{entries: [KEY_B]}]}`, passes: "ab:v1",
		requests: []string{"pod a:v1", "pod ab:v1", "pod b:v1"}, differ: map[string]string{"pod a:v1": "admitted refused"}},
	"configured": {
		entries: `{` + allImages + `attestors: [{entries: [{keys: {publicKeys: "{{ keys.data.release }}", ` + withoutLogs + `}}]}]}`,
		rule: `context: [{name: keys, configMap: {namespace: images-configured, name: keys}}],
			preconditions: {all: [{key: "{{ keys.data.state }}", operator: Equals, value: active}]}`,
		beside: `{apiVersion: v1, kind: ConfigMap, metadata: {name: keys, namespace: images-configured},
			data: {release: PEM_A, state: active}}`,
		requests: append(bySigner, "deployment b:v1")},
	"bundle": {entries: `{type: SigstoreBundle, ` + allImages + scannedByA + `}]}`, passes: "clean:v1", requests: byScan},
	"conditions": {passes: "clean:v1", requests: append(byScan, "pod twice:v1"),
		differ: map[string]string{"pod twice:v1": "admitted refused"},
		entries: `{` + allImages + scannedByA + `, conditions: [{all: [{key: "{{ scanner.name }}", operator: Equals, value: "scan*"},
			{key: "{{ findings[?severity == 'high'] | length(@) }}", operator: LessThan, value: 1}]}]}]}`},
}
