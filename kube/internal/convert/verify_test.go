package convert

import (
	"fmt"
	"reflect"
	"regexp"
	"strings"
	"testing"

	"github.com/kytop/kytop/kube/backup"
	"github.com/kytop/kytop/kube/internal/match"
)

// imageWords are short for the parts of a rule that many tests need.
var imageWords = strings.NewReplacer(
	"ALL", `imageReferences: ["*"]`, "TAGS", "mutateDigest: false, verifyDigest: false",
	"BY_A", "attestors: [{entries: [{keys: {publicKeys: "+testKey("a")+"}}]}]",
	"KEY_A", "{keys: {publicKeys: "+testKey("a")+"}}", "KEY_B", "{keys: {publicKeys: "+testKey("b")+"}}",
	"KEY_C", "{keys: {publicKeys: "+testKey("c")+"}}", "PEM_A", testKey("a"),
	"BUNDLE", "{keys: {publicKeys: "+strings.Replace(testKey("a")+testKey("b"), `""`, `\n`, 1)+"}}",
	"NOT_HIGH", `conditions: [{all: [{key: "{{ worst }}", operator: NotEquals, value: high}]}]`)

func verifyImages(entries string) string {
	return "verifyImages: [" + imageWords.Replace(entries) + "]"
}

func TestImagePatternsSeeTheNormalForm(t *testing.T) {
	var images []string
	for _, name := range strings.Fields("app team/app docker.io/app example.com/app example.com/app2 " +
		"example.com/team/app localhost/app localhost:5000/app") {
		images = append(images, name, name+":v1", name+":app", name+"@sha256:0", name+":v1@sha256:0")
	}
	for _, pattern := range strings.Fields(`* app* *app* docker.io/* docker.io/app:* docker.io/library/* example.com*
		example.com/app example.com/app* example.com/app:* example.com/app:v? example.com/*/app*
		*/app:latest */team/* *@sha256:* *:* localhost:5000/* localhost/app:* example.com/{app}*`) {
		matching := imagePolicyOf(t, "Pod", verifyImages(fmt.Sprintf("{imageReferences: [%q], TAGS, BY_A}", pattern)))
		pinning := imagePolicyOf(t, "Pod", verifyImages(fmt.Sprintf("{imageReferences: [%q], BY_A}", pattern)))
		skipping := imagePolicyOf(t, "Pod", verifyImages(fmt.Sprintf("{ALL, skipImageReferences: [%q], TAGS, BY_A}", pattern)))
		for _, image := range images {
			matched := match.Name(pattern, normalImage(image))
			if skipped := skipping.admit(image) == image; skipped != matched {
				t.Errorf("%s skips %s: %t", pattern, image, skipped)
			}
			// Pinning must not take an image out of its pattern.
			if tagged, hasBoth := strings.CutSuffix(image, ":v1@sha256:0"); hasBoth {
				matched = matched || match.Name(pattern, normalImage(tagged+":v1"))
			}
			if (matching.admit(image) == "refused") != matched || (pinning.admit(image) == "refused") != matched {
				t.Errorf("under %s, %s is %s, and with pinning %s", pattern, image, matching.admit(image), pinning.admit(image))
			}
		}
	}
}

func TestImageRulesAskForTheSameProof(t *testing.T) {
	const scanned = "attestations: [{type: example.com/scan, BY_A"
	for entries, outcomes := range map[string]string{
		"{ALL, BY_A}":                      "by-a=docker.io/by-a:latest@sha256:0 by-b=refused",
		"{image: '*', key: PEM_A, TAGS}":   "by-a by-b=refused",
		"{ALL, mutateDigest: false, BY_A}": "by-a=refused by-a@sha256:0",

		"{ALL, TAGS, attestors: [{entries: [BUNDLE]}]}":                                                 "by-a=refused by-b=refused by-a-b",
		"{ALL, TAGS, attestors: [{count: 1, entries: [BUNDLE]}]}":                                       "by-a by-b by-c=refused",
		"{ALL, TAGS, attestors: [{count: 2, entries: [BUNDLE, KEY_C]}]}":                                "by-a=refused by-a-b by-b-c",
		"{ALL, TAGS, attestors: [{entries: [KEY_A]}, {count: 1, entries: [KEY_B, KEY_C]}]}":             "by-a=refused by-b-c=refused by-a-c",
		"{ALL, TAGS, attestors: [{count: 1, entries: [KEY_A, {attestor: {entries: [KEY_B, KEY_C]}}]}]}": "by-a by-b=refused by-b-c",
		"{ALL, TAGS, attestors: [{entries: [KEY_A, {attestor: {count: 1, entries: [KEY_B, KEY_C]}}]}]}": "by-a=refused by-b-c=refused by-a-b",

		"{ALL, skipImageReferences: ['*/own/*'], BY_A}":                      "own/x=docker.io/own/x:latest@sha256:0 x=refused",
		"{ALL, skipImageReferences: ['*/own/*'], mutateDigest: false, BY_A}": "own/x=refused own/x@sha256:0",

		"{imageReferences: ['*/x/*'], TAGS, BY_A}, {imageReferences: ['*/y/*'], mutateDigest: false, attestors: [{entries: [KEY_B]}]}": "" +
			"x/by-a x/by-b=refused y/by-b=refused y/by-b@sha256:0 y/by-a@sha256:0=refused z/none",

		"{ALL, TAGS, " + scanned + "}]}":           "scan-high by-a=refused",
		"{ALL, TAGS, BY_A, " + scanned + "}]}":     "scan-low=refused by-a-scan-low",
		"{ALL, TAGS, " + scanned + ", NOT_HIGH}]}": "scan-low scan-high=refused scan-high-low=refused by-a=refused",
		"{ALL, TAGS, " + scanned + `, conditions: [{all: [{key: "{{ absent || worst }}", operator: Equals, value: low}]}]}]}`: "scan-low scan-high=refused",
		"{ALL, TAGS, " + scanned + `, conditions: [{all: [{key: "{{ absent }}", operator: NotEquals, value: high}]}]}]}`:      "scan-low=refused",
		"{ALL, TAGS, " + scanned + `, conditions: [{any: [{key: "{{ worst }}", operator: Equals, value: low},
			{key: "{{ absent }}", operator: Equals, value: 1}]}]}]}`: "scan-low=refused",
	} {
		converted := imagePolicyOf(t, "Pod", verifyImages(entries))
		for outcome := range strings.FieldsSeq(outcomes) {
			image, want, changes := strings.Cut(outcome, "=")
			if got := converted.admit(image); changes && got != want || !changes && got != image {
				t.Errorf("under %s, want %s, got %s", entries, outcome, got)
			}
		}
	}
}

func TestWhatWouldVerifyLessIsManual(t *testing.T) {
	by := func(attestor string) string { return verifyImages("{ALL, attestors: [{entries: [" + attestor + "]}]}") }
	attested := func(entry, fields string) string {
		return verifyImages("{ALL, " + entry + " attestations: [{type: example.com/scan, " + fields + "}]}")
	}
	const unlogged = "attestors: [{entries: [{keys: {publicKeys: PEM_A, rekor: {ignoreTlog: true}}}]}]"
	for rule, want := range map[string]string{
		verifyImages("{ALL}"): "required without attestors",
		verifyImages("{image: '*', required: false, annotations: {a: b}}"): "annotations",
		verifyImages("{ALL, useCache: false, BY_A}"):                       "useCache",
		verifyImages("{ALL, cosignOCI11: true, BY_A}"):                     "cosignOCI11",
		verifyImages("{ALL, validate: {deny: {}}, BY_A}"):                  "validate",
		verifyImages("{ALL, key: PEM_A, annotations: {a: b}}"):             "annotations",
		verifyImages("{ALL, skipImageReferences: ['*:dev'], BY_A}"):        "skipImageReferences",
		verifyImages("{ALL, attestors: [{entries: []}]}"):                  "count",
		verifyImages("{ALL, type: SigstoreBundle, BY_A}"):                  "timestamp",
		verifyImages("{ALL, attestations: [{type: vuln, BY_A}]}"):          "vuln",
		by("{keys: {publicKeys: PEM_A}, annotations: {a: b}}"):             "annotations",
		by("{keyless: {additionalExtensions: {a: b}}}"):                    "additionalExtensions",
		by("{keyless: {roots: x}}"):                                        "roots",
		by("{keyless: {issuer: a, issuerRegExp: b}}"):                      "issuerRegExp",
		by("{keyless: {subject: '{{request.namespace}}'}}"):                "variable",
		by("{keyless: {rekor: {url: 'https://rekor.example.com'}}}"):       "Rekor",
		by("{keyless: {rekor: {pubkey: x}}}"):                              "Rekor",
		by("{keyless: {ctlog: {pubkey: x}}}"):                              "certificate log",
		by("{keys: {publicKeys: PEM_A, ctlog: {tsaCertChain: x}}}"):        "tsaCertChain",
		by("{keys: {}}"):                                                 "neither",
		by("{certificates: {}}"):                                         "without a cert",
		by("{certificates: {certChain: x}}"):                             "public Sigstore",
		by("{certificates: {cert: x}, signatureAlgorithm: sha512}"):      "sha512",
		attested("key: PEM_A,", ""):                                      "without attestors",
		attested("", unlogged):                                           "ignoreTlog",
		attested("", "attestors: [{entries: [KEY_A, KEY_B]}], NOT_HIGH"): "several attestors",

		attested("type: Notary,", "attestors: [{entries: [{certificates: {cert: x}}]}], NOT_HIGH"): "another payload",
		"imageExtractors: {Pod: [{path: /spec/x}]}, " + by("KEY_A"):                                "imageExtractors",

		`preconditions: {all: [{key: "{{request.object.spec.containers[].image}}", operator: AnyIn, value: ["*:prod"]}]}, ` +
			by("KEY_A"): "pinned",
	} {
		if item := converted(t, policyOf("Pod", rule, "")).Items[0]; item.Status != Manual || !strings.Contains(item.Reason, want) {
			t.Errorf("%s is %s: %s", rule, item.Status, item.Reason)
		}
	}
	for tag, want := range map[string]Status{"v1.13.6": Manual, "v1.18.2": Manual, "latest": Manual, "v1.19.0": Differs} {
		if item := convertedFor(t, tag, policyOf("Pod", by("KEY_A"), "")); item.Status != want {
			t.Errorf("for %s it is %s: %s", tag, item.Status, item.Reason)
		}
	}
}

func TestOwnTrustRootsAndDefaultRegistriesAreManual(t *testing.T) {
	const unlogged = "{ALL, attestors: [{entries: [{keys: {publicKeys: PEM_A, rekor: {ignoreTlog: true}}}]}]}"
	for _, each := range []struct {
		cluster Cluster
		entry   string
		want    Status
	}{
		{cluster: Cluster{OwnTUF: true}, entry: "{ALL, BY_A}", want: Manual},
		{cluster: Cluster{OwnTUF: true}, entry: unlogged, want: Differs},
		{cluster: Cluster{OwnRegistry: true}, entry: unlogged, want: Manual},
	} {
		entries, err := backup.Parse(strings.NewReader(policyOf("Pod", verifyImages(each.entry), "")))
		if err != nil {
			t.Fatal(err)
		}
		got, err := All([]Object{{Ref: entries[0].Ref, Manifest: entries[0].Manifest}}, each.cluster)
		if err != nil || got.Items[0].Status != each.want {
			t.Errorf("%s on %+v: %+v, %v", each.entry, each.cluster, got.Items, err)
		}
	}
}

func TestKeylessIdentitiesKeepTheirWildcards(t *testing.T) {
	const subject, issuer = "https://example.com/a.b/*@refs/tags/v?", "https://login.example.com"
	rule := fmt.Sprintf("{ALL, attestors: [{entries: [{keyless: {subject: %q, subjectRegExp: '^bot@', issuer: %q}}]}]}", subject, issuer)
	got := imagePolicyOf(t, "Pod", verifyImages(rule)).Attestors[0].Cosign.Keyless.Identities[0]
	if got.Issuer != issuer || got.IssuerRegExp != "" || got.Subject != "" {
		t.Errorf("%+v", got)
	}
	for _, signer := range strings.Fields(`https://example.com/a.b/x/y@refs/tags/v1 https://example.com/a-b/x@refs/tags/v1 bot@example.com
		https://example.com/a.b/x@refs/tags/v12 https://other.invalid/https://example.com/a.b/x@refs/tags/v1 robot@example.com`) {
		want := match.Name(subject, signer) || strings.HasPrefix(signer, "bot@")
		if regexp.MustCompile(got.SubjectRegExp).MatchString(signer) != want {
			t.Errorf("%s should take %s: %t", got.SubjectRegExp, signer, want)
		}
	}
}

func TestImagesAreFoundWhereTheNewKindDoesNotLook(t *testing.T) {
	const extractors = `imageExtractors: {Widget: [{path: /spec/steps/*/tools/*, value: image},
		{path: /spec/base, jmesPath: "trim_prefix(@, 'oci://')"}]}, `
	for line, want := range map[string][]string{
		"CREATE ReplicationController x {spec: {template: {spec: {initContainers: [{image: a}], containers: [{image: b}]}}}}":   {"a", "b"},
		"CREATE Widget x {spec: {base: 'oci://c', steps: [{tools: {t: {image: a}}}, {}, {tools: [{image: b}, {image: ' '}]}]}}": {"a", "b", "c"},
		"CREATE Widget x {}": {},
	} {
		request, kind := requestIn(t, line), map[bool]string{true: "Widget", false: "Pod"}[strings.Contains(line, "Widget")]
		converted := imagePolicyOf(t, kind, extractors+verifyImages("{ALL, verifyDigest: false, BY_A}"))
		found := converted.evaluate(converted.Images[0].Expression, map[string]any{"object": request.object, "request": request.request})
		if got, err := found.ConvertToNative(reflect.TypeFor[[]string]()); err != nil || !reflect.DeepEqual(got, want) {
			t.Errorf("%s has %v: %v", line, got, err)
		}
		// What cannot be pinned has to come with its digest.
		settings := converted.ValidationConfigurations
		if settings.MutateDigest != (kind == "Pod") || settings.VerifyDigest != (kind == "Widget") {
			t.Errorf("%s: %+v", kind, settings)
		}
	}
}

func TestOneEnforcingEntryEnforcesForAll(t *testing.T) {
	for entries, want := range map[string]string{
		"{ALL, TAGS, BY_A}": "[Audit Warn]",
		"{ALL, TAGS, failureAction: Audit, BY_A}, {ALL, failureAction: Enforce, BY_A}": "[Deny]",
	} {
		got := ModeOf(converted(t, policyOf("Pod", verifyImages(entries), "")).Items[0].Objects[0])
		if fmt.Sprint(got.ValidationActions) != want {
			t.Errorf("%s has %v", entries, got)
		}
	}
}
