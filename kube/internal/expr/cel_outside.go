package expr

import (
	"fmt"
	"strings"

	"github.com/google/cel-go/cel"
	"github.com/google/cel-go/common/ast"
	"github.com/google/cel-go/common/types"
	"github.com/google/cel-go/common/types/ref"

	"github.com/kytop/kytop/kube/internal/release"
)

// declaration is one of Kyverno's functions that kytop compiles and never runs.
type declaration struct {
	gives *cel.Type
	takes [][]*cel.Type
}

var httpClient = cel.OpaqueType("http.Context")

// declared has both forms of each call for a resource: a namespaced policy names no namespace.
var declared = func() map[string]declaration {
	type args = []*cel.Type
	text, labels, object := cel.StringType, cel.MapType(cel.StringType, cel.StringType), cel.MapType(cel.StringType, cel.AnyType)
	ofText := func(gives *cel.Type) declaration { return declaration{gives: gives, takes: []args{{text}}} }
	return map[string]declaration{
		"resource.Get":      {gives: object, takes: []args{{text, text, text}, {text, text, text, text}}},
		"resource.List":     {gives: object, takes: []args{{text, text}, {text, text, labels}, {text, text, text}, {text, text, text, labels}}},
		"resource.Post":     {gives: object, takes: []args{{text, text, object}, {text, text, text, object}}},
		"globalContext.Get": {gives: cel.DynType, takes: []args{{text}, {text, text}}},
		"http.Get":          {gives: cel.AnyType, takes: []args{{text}, {text, labels}}},
		"http.Post":         {gives: cel.AnyType, takes: []args{{text, cel.AnyType}, {text, cel.AnyType, labels}}},
		"http.Client":       ofText(httpClient),
		"image.GetMetadata": ofText(cel.DynType),
		"json.marshal":      {gives: text, takes: []args{{cel.DynType}}},
		"json.unmarshal":    ofText(cel.DynType),
		"yaml.parse":        ofText(cel.DynType),
		"x509.decode":       ofText(cel.DynType),
		"random":            ofText(text),
		"md5":               ofText(text),
		"sha1":              ofText(text),
		"sha256":            ofText(text),
		"time.toCron":       {gives: text, takes: []args{{cel.TimestampType}}},
	}
}()

func init() {
	for _, name := range strings.Fields("json.unmarshal yaml.parse x509.decode random time.toCron") {
		laterNames[name] = release.LacksDataLibraries
	}
	for _, name := range []string{"md5", "sha1", "sha256"} {
		laterNames[name] = release.LacksHashes
	}
	laterNames["json.marshal"] = release.LacksJSONWriter
}

func outsideFunctions() (options []cel.EnvOption) {
	unknown := cel.FunctionBinding(func(...ref.Val) ref.Val { return types.NewUnknown(0, nil) })
	for name, function := range declared {
		for i, takes := range function.takes {
			options = append(options, cel.Function(name, cel.Overload(fmt.Sprint(name, i), takes, function.gives, unknown)))
			if method, ofClient := strings.CutPrefix(name, "http."); ofClient && function.gives != httpClient {
				takes = append([]*cel.Type{httpClient}, takes...)
				overload := cel.MemberOverload(fmt.Sprint("client.", method, i), takes, function.gives, unknown)
				options = append(options, cel.Function(method, overload))
			}
		}
	}
	return options
}

// whyNotRun finds a call of a declared function. One that fetches something comes first.
func whyNotRun(checked *ast.AST) (why error) {
	for _, call := range ast.MatchDescendants(ast.NavigateAST(checked), ast.KindMatcher(ast.CallKind)) {
		name := call.AsCall().FunctionName()
		if _, is := declared[name]; !is {
			continue
		}
		library, method, _ := strings.Cut(name, ".")
		if needs := outsideData[library] + outsideData[method]; needs != "" {
			return unknownError{needs: needs}
		}
		why = lacksFunction(name)
	}
	return why
}
