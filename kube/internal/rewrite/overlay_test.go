package rewrite

import (
	"maps"
	"strings"
	"testing"
)

const (
	prod    = "prod/kustomization.yaml"
	onBase  = "resources: [../base]\n"
	patches = onBase + "patches:\n"
)

func mergeOf(name, mode string) string {
	return "{apiVersion: kyverno.io/v1, kind: ClusterPolicy, metadata: {name: " + name + "}, spec: {validationFailureAction: " + mode + "}}\n"
}

// withBase adds a policy with one rule, one with two, one whose rule has its own mode, and one that stays.
func withBase(files repo) repo {
	all := repo{
		"base/kustomization.yaml": "resources: [p.yaml]",
		"base/p.yaml": strings.Join([]string{
			strings.Replace(policyOf("one", check), "{name: one}", "{name: one, labels: {tier: core}}", 1), policyOf("two", check, check),
			policyOf("own", strings.Replace(check, "{", "{failureAction: Audit, ", 1)), policyOf("hard", manual),
		}, "---\n"),
	}
	maps.Copy(all, files)
	return all
}

func TestAnOverlayGivesTheSameModesAfterwards(t *testing.T) {
	entry := func(target string) string { return "- {target: " + target + ", patch: " + enforce + "}\n" }
	for name, c := range map[string]struct {
		files repo
		want  string
	}{
		"by kind":  {files: repo{prod: patches + entry("{kind: ClusterPolicy}")}, want: "one two-r0 two-r1 *hard"},
		"by regex": {files: repo{prod: patches + entry(`{group: kyverno.io, name: "t.*"}`)}, want: "two-r0 two-r1"},
		"by label": {files: repo{prod: patches + entry("{labelSelector: tier=core}")}, want: "one"},
		"one rule": {
			files: repo{
				prod:          patches + "- {target: {kind: ClusterPolicy, name: two}, path: p.json}",
				"prod/p.json": `[{"op": "add", "path": "/spec/rules/1/validate/failureAction", "value": "Enforce"}]`,
			},
			want: "two-r1",
		},
		"merges": {
			files: repo{
				prod:          onBase + "patchesStrategicMerge:\n- p.yaml\n- |\n  " + mergeOf("one", "enforce"),
				"prod/p.yaml": mergeOf("two", "Enforce") + "---\n" + mergeOf("hard", "Enforce"),
			},
			want: "one two-r0 two-r1 *hard",
		},
		"a file that a policy which stays needs": {
			files: repo{
				prod:          patches + "- {target: {name: two}, path: p.yaml}\n- {target: {name: hard}, path: p.yaml}\n",
				"prod/p.yaml": mergeOf("any", "Enforce"),
			},
			want: "two-r0 two-r1 *hard",
		},
		"after a prefix": {
			files: repo{prod: onBase + "namePrefix: x-\npatchesJson6902: [{target: {kind: ClusterPolicy, name: x-one}, patch: " + enforce + "}]"},
			want:  "x-one",
		},
		"a component, undone in part": {
			files: repo{
				"strict/kustomization.yaml": "kind: Component\npatches:\n" + entry("{kind: ClusterPolicy}"),
				prod:                        "components: [../strict]\n" + patches + "- patch: |\n    " + mergeOf("two", "Audit"),
			},
			want: "one *hard",
		},
		"Flux": {
			files: repo{prod: "apiVersion: kustomize.toolkit.fluxcd.io/v1\nkind: Kustomization\nmetadata: {name: k}\n" +
				"spec:\n  path: ./${FOLDER}se\n  patches:\n  " + entry("{kind: ClusterPolicy, name: two}")},
			want: "two-r0 two-r1",
		},
		"Argo CD": {
			files: repo{prod: "apiVersion: argoproj.io/v1alpha1\nkind: Application\nmetadata: {name: a}\n" +
				"spec:\n  source:\n    path: base\n    kustomize:\n      patches:\n      " + entry("{kind: ClusterPolicy, name: one}")},
			want: "one",
		},
	} {
		t.Run(name, func(t *testing.T) {
			after, tasks := withBase(c.files).settled(t)
			expect(t, tasks+after.objects(t, "base/p.yaml"), "[]one two-r0 two-r1 own *hard")
			expect(t, after.enforcing(t, prod), c.want)
			expect(t, after.enforcing(t, "base/kustomization.yaml"), "")
		})
	}
}

func TestAPatchByKindStaysOneWhereThatSelectsNoMore(t *testing.T) {
	const entry = "patches:\n  # strict\n  - target:\n      kind: ClusterPolicy # all\n    patch: " + enforce + "\n"
	const byKind = "patches:\n  # strict\n  # all (kind: ClusterPolicy)\n  - patch: |-\n      - op: replace\n" +
		"        path: /spec/validationActions\n        value: [Deny]\n    target:\n      kind: ValidatingPolicy\n"
	files := repo{
		"prod/p.yaml": policyOf("p", check, check),
		"prod/new.yaml": "{apiVersion: policies.kyverno.io/v1, kind: ValidatingPolicy, " +
			"metadata: {name: new}, spec: {validationActions: [Audit]}}",
	}
	for resources, want := range map[string]string{
		"resources: [p.yaml]\n":           byKind,
		"resources: [p.yaml, new.yaml]\n": byKind + "      name: p-r0|p-r1\n",
		// The old patch is kept for whatever the remote base has.
		"resources: [p.yaml, example.com/base]\n": entry + byKind[strings.Index(byKind, "  - patch"):] + "      name: p-r0|p-r1\n",
	} {
		files[prod] = resources + entry
		after, tasks := files.settled(t)
		expect(t, tasks+after[prod], "[]"+resources+want)
	}
}

func TestAPatchGoesWithTheLastPolicyThatItReaches(t *testing.T) {
	first, _ := repo{
		"prod/p.yaml": policyOf("p", check) + "---\n" + policyOf("g", copying),
		prod:          "resources: [p.yaml]\npatches:\n- {target: {kind: ClusterPolicy}, patch: " + enforce + "}\n",
	}.rewritten(t)
	expect(t, first.enforcing(t, prod), "p *g")
	second, tasks := first.settled(t)
	expect(t, tasks+second.enforcing(t, prod), "[]p")
}

func TestWhatCannotBeCarriedOverHoldsItsPolicyBack(t *testing.T) {
	patch := func(text string) repo { return repo{prod: patches + "- {target: {name: one}, patch: '" + text + "'}"} }
	const twin = "{apiVersion: policies.kyverno.io/v1, kind: ValidatingPolicy, metadata: {name: one}}"
	for name, c := range map[string]struct {
		files repo
		want  string
	}{
		"a stricter rule": {
			files: patch(`[{"op": "add", "path": "/spec/rules/0/validate/pattern/type", "value": "x"}]`), want: prod + ":3: this does more",
		},
		"a deletion":  {files: patch(`{$patch: delete, kind: ClusterPolicy, metadata: {name: one}}`), want: "does more than switch a mode"},
		"a variable":  {files: patch(mergeOf("one", `"${MODE}"`)), want: "neither Audit nor Enforce"},
		"a lost file": {files: repo{prod: patches + "- {target: {name: one}, path: patch.txt}"}, want: "does more than switch a mode"},
		"a replacement": {
			files: repo{prod: onBase + "replacements: [{source: {kind: ConfigMap}, targets: [{select: {name: one}}]}]"}, want: "a replacement",
		},
		"a transformer": {
			files: repo{prod: onBase + "transformers: [t.yaml]",
				"prod/t.yaml": "{kind: PatchTransformer, target: {name: one}, patch: " + enforce + "}"},
			want: "prod/t.yaml:1: kytop does not rewrite",
		},
		"a patch for the new kind": {
			files: repo{prod: patches + `- {target: {kind: ValidatingPolicy, name: one}, patch: '{spec: {validationActions: [Warn]}}'}`},
			want:  "would not build the same",
		},
		"an overlay elsewhere": {
			files: repo{"around/kustomization.yaml": patches + "- {target: {name: one}, patch: " + enforce + "}"}, want: "outside the paths",
		},
		"an exception elsewhere":     {files: repo{"around/e.yaml": exceptionOf("a", "one")}, want: "outside the paths"},
		"an exception in a template": {files: repo{"e.yaml": exceptionOf("{{ .Values.name }}", "one")}, want: "an exception that kytop cannot"},
		"an exception by a new name": {files: repo{prod: onBase + "nameSuffix: -x", "e.yaml": exceptionOf("a", "one-x")}, want: "renames it"},
		"a patched exception": {
			files: repo{prod: "resources: [e.yaml]\npatches: [{target: {name: e}, patch: '{spec: {background: false}}'}]",
				"prod/e.yaml": exceptionOf("a", "one")},
			want: "patches an exception",
		},
		"a namesake": {files: repo{prod: "resources: [../base, new.yaml]", "prod/new.yaml": twin}, want: "has ValidatingPolicy one already"},
	} {
		t.Run(name, func(t *testing.T) {
			after, tasks := withBase(c.files).settled(t)
			expect(t, after.objects(t, "base/p.yaml"), "*one two-r0 two-r1 own *hard")
			says(t, tasks, c.want, "kytop has not converted ClusterPolicy one.")
			for path, text := range c.files {
				expect(t, after[path], text)
			}
		})
	}
}

func TestOverlaysThatIncludeEachOtherEnd(t *testing.T) {
	after, _ := withBase(repo{prod: "resources: [../base, ../prod]\ncomponents: [.]"}).settled(t)
	expect(t, after.objects(t, "base/p.yaml"), "one two-r0 two-r1 own *hard")
}
