package convert

import (
	"cmp"
	"encoding/json"
	"slices"
	"strings"
	"sync"
	"testing"

	"github.com/google/cel-go/cel"
	"github.com/google/cel-go/common/types"
	"github.com/google/cel-go/common/types/ref"
	"github.com/google/cel-go/common/types/traits"
	"github.com/google/cel-go/ext"

	"github.com/kytop/kytop/kube/internal/lists"
	"github.com/kytop/kytop/kube/internal/match"
)

// In these tests an image's name tells what the registry has for it: by-a-b is signed by the keys a and b,
// and scan-high-low has two attestations of the key a, with those severities.

func testKey(name string) string { return `"` + keyStart + name + keyEnd + `"` }

func wordsAfter(mark string, image ref.Val) []string {
	_, rest, _ := strings.Cut(string(image.(types.String)), mark)
	return strings.FieldsFunc(rest[:strings.IndexAny(rest+":", ":@")], func(r rune) bool { return r == '-' })
}

func countSigners(signers []string, attestors ref.Val) (count types.Int) {
	for each := attestors.(traits.Lister).Iterator(); each.HasNext() == types.True; {
		key := strings.TrimSuffix(strings.TrimPrefix(string(each.Next().(types.String)), keyStart), keyEnd)
		if slices.Contains(signers, key) {
			count++
		}
	}
	return count
}

var pretendRegistry = sync.OnceValues(func() (*cel.Env, error) {
	native := types.DefaultTypeAdapter.NativeToValue
	function := func(name string, arity int, run func(...ref.Val) ref.Val) cel.EnvOption {
		return cel.Function(name, cel.Overload(name, slices.Repeat([]*cel.Type{cel.DynType}, arity), cel.DynType, cel.FunctionBinding(run)))
	}
	options := []cel.EnvOption{cel.OptionalTypes(), ext.Bindings(), ext.Strings(), ext.Lists(), ext.Regex(),
		function("verifyImageSignatures", 2, func(args ...ref.Val) ref.Val { return countSigners(wordsAfter("by-", args[0]), args[1]) }),
		function("verifyAttestationSignatures", 3, func(args ...ref.Val) ref.Val {
			return countSigners([]string{"a"}[:min(1, len(wordsAfter("scan-", args[0])))], args[2])
		}),
		function("extractPayload", 2, func(args ...ref.Val) ref.Val {
			severities := wordsAfter("scan-", args[0])
			return native(map[string]any{"predicate": map[string]any{"worst": severities[len(severities)-1]}})
		}),
		function("image.GetMetadata", 1, func(args ...ref.Val) ref.Val {
			layers := lists.Map(wordsAfter("scan-", args[0]), func(string) map[string]any { return map[string]any{} })
			return native(map[string]any{"registry": "", "repository": args[0], "digest": "", "manifest": map[string]any{"layers": layers}})
		}),
	}
	for _, name := range strings.Fields("ref images attestors attestations variables object request") {
		options = append(options, cel.Variable(name, cel.DynType))
	}
	return cel.NewEnv(options...)
})

// imagePolicy runs a converted policy as Kyverno 1.19 does.
type imagePolicy struct {
	verifyingSpec
	t        *testing.T
	programs map[string]cel.Program
}

func imagePolicyOf(t *testing.T, kind, rule string) imagePolicy {
	t.Helper()
	item := converted(t, policyOf(kind, rule, "validationFailureAction: Enforce")).Items[0]
	if item.Status == Manual {
		t.Fatalf("%s: %s", rule, item.Reason)
	}
	var wire manifest[verifyingSpec]
	if err := json.Unmarshal(item.Objects[0].Manifest, &wire); err != nil {
		t.Fatal(err)
	}
	return imagePolicy{verifyingSpec: wire.Spec, t: t, programs: map[string]cel.Program{}}
}

func (p imagePolicy) evaluate(expression string, values map[string]any) ref.Val {
	if p.programs[expression] == nil {
		environment, err := pretendRegistry()
		if err != nil {
			p.t.Fatal(err)
		}
		parsed, issues := environment.Compile(expression)
		p.programs[expression], err = environment.Program(parsed)
		if err = cmp.Or(issues.Err(), err); err != nil {
			p.t.Fatal(err)
		}
	}
	result, _, err := p.programs[expression].Eval(values)
	if err != nil {
		return types.WrapErr(err)
	}
	return result
}

func (p imagePolicy) matches(image string) bool {
	return slices.ContainsFunc(p.MatchImageReferences, func(each referenceMatch) bool {
		if each.Glob != "" {
			return match.Name(each.Glob, image)
		}
		return p.evaluate(each.Expression, map[string]any{"ref": image}) == types.True
	})
}

// normalImage is the form in which the old kind matches an image, and in which both kinds pin it.
func normalImage(image string) string {
	first, _, hasSlash := strings.Cut(image, "/")
	if !hasSlash || !strings.ContainsAny(first, ".:") && first != "localhost" {
		image = "docker.io/" + image
	}
	image, digest, pinned := strings.Cut(image, "@")
	folder := image[:strings.LastIndex(image, "/")+1]
	name, tag, _ := strings.Cut(image[len(folder):], ":")
	if pinned {
		return folder + name + "@" + digest
	}
	return folder + name + ":" + cmp.Or(tag, "latest")
}

// admit gives the image that a Pod is stored with, or refused.
func (p imagePolicy) admit(image string) string {
	if p.ValidationConfigurations.MutateDigest && !strings.Contains(image, "@") && p.matches(normalImage(image)) {
		image = normalImage(image) + "@sha256:0"
	}
	matched := lists.Filter([]string{image}, p.matches)
	if p.ValidationConfigurations.VerifyDigest && len(matched) > 0 && !strings.Contains(image, "@") {
		return "refused"
	}
	attestors, attestations, variables := map[string]string{}, map[string]string{}, map[string]any{}
	for _, each := range p.Attestors {
		attestors[each.Name] = each.Cosign.Key.Data
	}
	for _, each := range p.Attestations {
		attestations[each.Name] = each.Name
	}
	values := map[string]any{"images": map[string][]string{"containers": matched}, "attestors": attestors, "attestations": attestations}
	values["variables"] = variables
	for _, each := range p.Validations {
		for _, variable := range p.Variables {
			if _, has := variables[variable.Name]; !has && (variable.Name == "references" || strings.Contains(each.Expression, variable.Name+")")) {
				variables[variable.Name] = p.evaluate(variable.Expression, values)
			}
		}
		switch result := p.evaluate(each.Expression, values); result {
		case types.False:
			return "refused"
		case types.True:
		default:
			p.t.Fatalf("%v in %s", result, each.Expression)
		}
	}
	return image
}
