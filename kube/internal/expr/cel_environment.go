package expr

import (
	"cmp"
	"slices"
	"strings"
	"sync"

	"github.com/google/cel-go/cel"
	"github.com/google/cel-go/common/ast"
	"github.com/google/cel-go/common/types"
	"github.com/google/cel-go/common/types/ref"
	"github.com/google/cel-go/ext"
	"k8s.io/apiserver/pkg/cel/library"
)

// nowVariable stands in for time.now(), so that a condition can be judged at any moment.
const nowVariable = "@now"

// celEnvironment has the libraries of Kyverno 1.19, and those of its own functions that need no outside data and are in common use.
var celEnvironment = sync.OnceValue(func() *cel.Env {
	options := []cel.EnvOption{
		cel.HomogeneousAggregateLiterals(), cel.DefaultUTCTimeZone(true), cel.CrossTypeNumericComparisons(true), cel.OptionalTypes(),
		ext.Bindings(), ext.Encoders(), ext.Lists(ext.ListsVersion(3)), ext.Math(), ext.Sets(), ext.TwoVarComprehensions(),
		ext.Strings(ext.StringsVersion(2)), ext.Regex(ext.RegexVersion(1)),
		library.CIDR(), library.Format(), library.IP(), library.Lists(), library.Regex(), library.URLs(), library.Quantity(),
		library.SemverLib(library.SemverVersion(1)),
		cel.Variable(nowVariable, cel.TimestampType), payingFunction(),
	}
	for _, name := range []string{"object", "oldObject", "request", "namespaceObject", "variables"} {
		options = append(options, cel.Variable(name, cel.DynType))
	}
	environment, err := cel.NewEnv(slices.Concat(options, timeFunctions(), lenientOrValue(), imageFunctions(), userFunctions(), outsideFunctions())...)
	if err != nil {
		panic(err)
	}
	return environment
})

func timeFunctions() []cel.EnvOption {
	now := func(build cel.MacroExprFactory, target ast.Expr, _ []ast.Expr) (ast.Expr, *cel.Error) {
		if target.AsIdent() != "time" {
			return nil, nil
		}
		return build.NewIdent(nowVariable), nil
	}
	truncate := func(moment, unit ref.Val) ref.Val {
		return types.Timestamp{Time: moment.(types.Timestamp).Truncate(unit.(types.Duration).Duration)}
	}
	return []cel.EnvOption{
		cel.Macros(cel.ReceiverMacro("now", 0, now)),
		cel.Function("time.truncate",
			cel.Overload("time_truncate", []*cel.Type{cel.TimestampType, cel.DurationType}, cel.TimestampType, cel.BinaryBinding(truncate))),
	}
}

const orValueFunction = "@orValue"

// lenientOrValue lets orValue take a value that is no optional, as Kyverno does.
func lenientOrValue() []cel.EnvOption {
	rewrite := func(build cel.MacroExprFactory, target ast.Expr, args []ast.Expr) (ast.Expr, *cel.Error) {
		return build.NewCall(orValueFunction, target, args[0]), nil
	}
	unwrap := func(value, fallback ref.Val) ref.Val {
		optional, is := value.(*types.Optional)
		switch {
		case !is:
			return value
		case optional.HasValue():
			return optional.GetValue()
		}
		return fallback
	}
	return []cel.EnvOption{
		cel.Macros(cel.ReceiverMacro("orValue", 1, rewrite)),
		cel.Function(orValueFunction,
			cel.Overload(orValueFunction, []*cel.Type{cel.DynType, cel.DynType}, cel.DynType, cel.BinaryBinding(unwrap))),
	}
}

// imageFunctions keep an image as its text. Kyverno has checked the types already.
func imageFunctions() []cel.EnvOption {
	text := []*cel.Type{cel.StringType}
	reading := func(part func(image) ref.Val) cel.OverloadOpt {
		return cel.UnaryBinding(func(value ref.Val) ref.Val {
			parsed, plain := parseImage(string(value.(types.String)))
			if !plain {
				return types.NewUnknown(0, nil)
			}
			return part(parsed.asInCEL())
		})
	}
	member := func(name string, part func(image) string) cel.EnvOption {
		binding := reading(func(i image) ref.Val { return types.String(part(i)) })
		return cel.Function(name, cel.MemberOverload("image_"+name, text, cel.StringType, binding))
	}
	same := cel.UnaryBinding(func(value ref.Val) ref.Val { return value })
	hasDigest := reading(func(i image) ref.Val { return types.Bool(i.digest != "") })
	return []cel.EnvOption{
		cel.Function("image", cel.Overload("image", text, cel.StringType, same)),
		cel.Function("parseImageReference", cel.Overload("parseImageReference", text, cel.StringType, same)),
		cel.Function("isImage", cel.Overload("isImage", text, cel.BoolType, reading(func(image) ref.Val { return types.True }))),
		cel.Function("containsDigest", cel.MemberOverload("image_containsDigest", text, cel.BoolType, hasDigest)),
		member("registry", func(i image) string { return i.registry }),
		member("repository", func(i image) string { return i.path }),
		member("tag", func(i image) string { return i.tag }),
		member("digest", func(i image) string { return i.digest }),
		member("identifier", func(i image) string { return cmp.Or(i.digest, i.tag) }),
	}
}

func userFunctions() []cel.EnvOption {
	parse := func(user ref.Val) ref.Val {
		account := map[string]string{"Namespace": "", "Name": ""}
		rest, isAccount := strings.CutPrefix(string(user.(types.String)), serviceAccountPrefix)
		if namespace, name, whole := strings.Cut(rest, ":"); isAccount && whole {
			account["Namespace"], account["Name"] = namespace, name
		}
		return types.DefaultTypeAdapter.NativeToValue(account)
	}
	account := cel.MapType(cel.StringType, cel.StringType)
	return []cel.EnvOption{
		cel.Function("parseServiceAccount",
			cel.Overload("parseServiceAccount", []*cel.Type{cel.StringType}, account, cel.UnaryBinding(parse))),
	}
}
