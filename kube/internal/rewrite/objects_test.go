package rewrite

import (
	"encoding/json"
	"fmt"
	"strings"
	"testing"

	"golang.org/x/text/encoding/unicode"
	"sigs.k8s.io/yaml"

	"github.com/kytop/kytop/kube/internal/release"
)

const bystander = "apiVersion:   v1 # as it was\nkind: 'ConfigMap'\nmetadata: {name:   other}\n"

func asJSON(text string) string {
	value, _ := yaml.YAMLToJSON([]byte(text))
	return string(value)
}

func TestAPolicyIsReplacedWhereverItLiesInItsFile(t *testing.T) {
	old, other := policyOf("p", check, check), asJSON(bystander)
	pretty, _ := json.MarshalIndent(json.RawMessage(asJSON(old)), "", "\t")
	for name, c := range map[string]struct{ before, policy, after, want string }{
		"documents": {before: "# top\n---\n" + bystander + "--- # next\n\n", policy: old,
			after: "\n# end\n---\n---\n", want: "other p-r0 p-r1"},
		"no last feed": {policy: strings.TrimSpace(old), want: "p-r0 p-r1"},
		"indented":     {policy: indented(old, "  ", "  "), after: "...\n", want: "p-r0 p-r1"},
		"block list": {
			before: "items:\n" + asItem(bystander, "  ") + "  # why\n", policy: asItem(old, "  "),
			after: "kind: List\napiVersion: v1\n", want: "other p-r0 p-r1",
		},
		"flow list": {
			before: `{kind: List, note: "é]", items: [`, policy: "{" + strings.ReplaceAll(old, "\n", ", ") + "}",
			after: ", " + other + "]}\n", want: "p-r0 p-r1 other",
		},
		"JSON":       {policy: string(pretty), after: "\n", want: "p-r0 p-r1"},
		"JSON array": {before: "[" + other + ",\n", policy: string(pretty), after: "]", want: "other p-r0 p-r1"},
		"JSON escapes": {before: `[{"apiVersion": "v1", "kind": "A", "metadata": {"name": "a"}, "x": "\ud83d\ude00"},`,
			policy: asJSON(old), after: "]", want: "a p-r0 p-r1"},
		"JSON stream": {before: other + "\n", policy: asJSON(old), after: "\n", want: "other p-r0 p-r1"},
	} {
		t.Run(name, func(t *testing.T) {
			after, tasks := repo{"p.yaml": c.before + c.policy + c.after}.settled(t)
			expect(t, tasks+after.objects(t, "p.yaml"), "[]"+c.want)
			if text := after["p.yaml"]; !strings.HasPrefix(text, c.before) || !strings.HasSuffix(text, c.after) {
				t.Errorf("the text around the policy has changed:\n%s", text)
			}
			if (name == "JSON" || name == "JSON array") && !json.Valid([]byte(after["p.yaml"])) {
				t.Errorf("this is no longer JSON:\n%s", after["p.yaml"])
			}
		})
	}
}

func TestAFileKeepsItsEncodingAndLineEndings(t *testing.T) {
	plain := "# é\n" + bystander + "---\n" + policyOf("p", check, check) + "---\n" + policyOf("q", check)
	want, _ := repo{"p.yaml": plain}.settled(t)
	for name, stored := range map[string]func(string) string{
		"CRLF":  func(text string) string { return "\ufeff" + strings.ReplaceAll(text, "\n", "\r\n") },
		"mixed": func(text string) string { return strings.Replace(text, "\n", "\r\n", 2) },
		"UTF-16": func(text string) string {
			text, _ = unicode.UTF16(unicode.LittleEndian, unicode.UseBOM).NewEncoder().String(text)
			return text
		},
	} {
		after, _ := repo{"p.yaml": stored(plain)}.settled(t)
		expect(t, name+after["p.yaml"], name+stored(want["p.yaml"]))
	}
}

func TestCommentsAndTheOrdersOfDeliveryToolsAreCarriedOver(t *testing.T) {
	after, _ := repo{"p.yaml": `# head
apiVersion: kyverno.io/v1
kind: ClusterPolicy
metadata:
  name: p # fixed
  namespace: unused
  annotations:
    # after the CRDs
    helm.sh/hook: post-install
    argocd.argoproj.io/tracking-id: of-the-old-kind
spec:
  validationFailureAction: Audit # for now
  rules:
  - name: one
    match:
      any:
      - resources:
          kinds: [Secret, # the first
            ConfigMap]
    validate:
      message: |
        Ask
        # help
      pattern: {metadata: {name: "a #b"}}
  # for finance
  - name: two
    match: {any: [{resources: {kinds: [Secret]}}]}
    ` + check + `
    # last
`}.settled(t)
	text := after["p.yaml"]
	says(t, text, "# head\napiVersion", "name: p-one # fixed\n", "# after the CRDs\n    helm.sh/hook: post-install", "[Audit] # for now\n",
		"# the first (kinds: [Secret,)\n  matchConstraints", "---\n# for finance\napiVersion", "name: p-two\n", "helm.sh/hook", "# last\n")
	if strings.Count(text, "# help") != 1 || strings.Contains(text, "tracking-id") || strings.Contains(text, "unused") {
		t.Errorf("too much was carried over:\n%s", text)
	}
}

func TestAnExceptionStaysWhileAnOldPolicyMayNeedIt(t *testing.T) {
	for want, exception := range map[string]string{
		"e":       exceptionOf("a", "p"),
		"e-p e-q": exceptionOf("a", "p", "q"),
		"*e e-p":  exceptionOf("a", "p", "hard"),
		"*e e-q":  exceptionOf("a", "from-a-chart", "q"),
		"*e":      exceptionOf("a", "hard"),
	} {
		before := repo{"p.yaml": policyOf("p", check) + "---\n" + policyOf("q", check),
			"hard.yaml": policyOf("hard", check, manual), "x/e.yaml": exception}
		after, _ := before.settled(t)
		expect(t, after.objects(t, "x/e.yaml"), want)
		expect(t, after["hard.yaml"], before["hard.yaml"])
	}
	// It goes with the last of its policies.
	after, _ := repo{"p.yaml": policyOf("p", check), "q.yaml": policyOf("q", manual), "e.yaml": exceptionOf("a", "p", "q")}.settled(t)
	after["q.yaml"] = policyOf("q", check)
	after, _ = after.settled(t)
	expect(t, after.objects(t, "e.yaml"), "e-q e-p")
}

func TestEachCopyGetsTheSameNamesAndItsOwnExceptions(t *testing.T) {
	after, tasks := repo{
		"a/p.yaml": policyOf("p", check, check), "a/e.yaml": exceptionOf("only-in-a", "p"),
		"b/p.yaml": policyOf("p", check, check), "b/e.yaml": exceptionOf("only-in-b", "p"),
		"c/e.yaml": exceptionOf("only-in-c", "p"), "c/clash.yaml": policyOf("p-r0", check),
	}.settled(t)
	expect(t, tasks+after.objects(t, "a/p.yaml")+" "+after.objects(t, "b/p.yaml"), "[]p-r0 p-r1 p-r0 p-r1")
	for _, folder := range []string{"a", "b", "c"} {
		expect(t, after.objects(t, folder+"/e.yaml"), "e-p-r0 e-p-r1")
		says(t, after[folder+"/e.yaml"], "only-in-"+folder)
	}
	if after.objects(t, "c/clash.yaml") == "p-r0" {
		t.Error("two policies have a successor of one name")
	}
}

func TestGeneratedObjectsAreOrphanedOneCommitAhead(t *testing.T) {
	block := "apiVersion: kyverno.io/v1\nkind: ClusterPolicy\nmetadata: {name: g}\nspec:\n  rules:\n  - name: r\n" +
		"    match: {any: [{resources: {kinds: [Secret]}}]}\n    generate:\n      {apiVersion: v1, kind: ConfigMap, name: c, namespace: x, data: {}, "
	lines := strings.NewReplacer("{apiVersion", "apiVersion", ", ", "\n      ").Replace(block)
	for before, want := range map[string]string{
		lines + "synchronize: true # on":                     lines + "synchronize: true # on\n      " + orphanField + ": true",
		block + "synchronize: true}":                         block + orphanField + ": true, synchronize: true}",
		block + "synchronize: yes, " + orphanField + ": no}": block + "synchronize: yes, " + orphanField + ": true}",
		asJSON(policyOf("g", copying)): strings.Replace(
			asJSON(policyOf("g", copying)), `"sync`, `"`+orphanField+`": true, "sync`, 1),
	} {
		first, result := repo{"g.yaml": before}.rewritten(t)
		expect(t, first["g.yaml"], want)
		says(t, fmt.Sprint(result.Tasks), "the first of two commits")
		second, tasks := first.settled(t)
		expect(t, tasks+second.objects(t, "g.yaml"), "[]g")
	}
	once, _ := repo{"g.yaml": policyOf("g", strings.Replace(copying, "true", "false", 1))}.settled(t)
	expect(t, once.objects(t, "g.yaml"), "g")
}

func TestWhatAFolderCannotReadIsAProblemAndCostsNoOtherFile(t *testing.T) {
	converted, err := Convert(repo{
		"good.yaml": policyOf("p", check), "typo.yaml": policyOf("q", check+", excludes: {}"), "torn.yaml": policyOf("r", check) + "\t",
		"type.yaml": strings.Replace(policyOf("s", check), "spec: {", "spec: {background: [], ", 1), "unrelated.yaml": "kind: [",
		"variable.yaml": strings.Replace(policyOf("v", check), "spec: {", `spec: {validationFailureAction: "${MODE}", `, 1),
	}.tree(t), release.OfMinor(16))
	if err != nil {
		t.Fatal(err)
	}
	says(t, fmt.Sprint(converted.Problems), "torn.yaml", "type.yaml", "typo.yaml: line 1: ClusterPolicy q: unknown field")
	expect(t, fmt.Sprint(len(converted.Problems), converted.Files, converted.Summary()),
		"3 [good.yaml variable.yaml]2 rules: 1 exact, 0 differs, 1 manual")
	says(t, converted.YAML(), "apiVersion: policies.kyverno.io/v1beta1\n")
}
