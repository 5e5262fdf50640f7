package podspec

import (
	"slices"

	"github.com/google/cel-go/common/ast"
	"github.com/google/cel-go/common/operators"
	"github.com/google/cel-go/common/types"
)

// OfApplyConfiguration reads the expression of a MutatingPolicy's applyConfiguration, parsed without macros.
// Without useServerSideApply, one write to an atomic field makes it an error, and it then changes nothing.
func OfApplyConfiguration(expression ast.Expr, serverSide bool) []Write {
	m := &merging{}
	m.read(nil, treeOf(expression))
	if !serverSide && slices.ContainsFunc(m.writes, Write.atomic) {
		return nil
	}
	return m.result()
}

// atomicFields are the common ones of a Pod that server-side apply does not merge, or that hold only such.
var atomicFields = []string{
	"nodeSelector", "affinity", "tolerations", "imagePullSecrets", "dnsConfig", "sysctls", "supplementalGroups", "readinessGates",
	"args", "command", "envFrom", "valueFrom", "capabilities", "labelSelector",
}

func (w Write) atomic() bool {
	return slices.ContainsFunc(w.path, func(each step) bool { return slices.Contains(atomicFields, each.field) })
}

// treeOf writes an expression as the strategic merge patch that does the same.
func treeOf(e ast.Expr) any {
	fields := map[string]any{}
	switch e.Kind() {
	case ast.LiteralKind:
		return literalOf(e)
	case ast.StructKind:
		for _, field := range e.AsStruct().Fields() {
			fields[field.AsStructField().Name()] = treeOf(field.AsStructField().Value())
		}
		return fields
	case ast.MapKind:
		for _, entry := range e.AsMap().Entries() {
			key, literal := literalOf(entry.AsMapEntry().Key()).(string)
			if !literal {
				return computed{}
			}
			fields[key] = treeOf(entry.AsMapEntry().Value())
		}
		return fields
	case ast.ListKind:
		var items []any
		for _, item := range e.AsList().Elements() {
			items = append(items, treeOf(item))
		}
		return items
	case ast.CallKind:
		return treeOfCall(e.AsCall())
	}
	return computed{}
}

func treeOfCall(call ast.CallExpr) any {
	args := call.Args()
	switch {
	case call.FunctionName() == operators.Conditional:
		return either{treeOf(args[1]), treeOf(args[2])}
	case call.FunctionName() != "map" || !call.IsMemberFunction() || len(args) < 2:
		return computed{}
	}
	item, isObject := treeOf(args[len(args)-1]).(map[string]any)
	if !isObject || item["name"] != (computed{}) {
		return computed{}
	}
	delete(item, "name")
	item["(name)"] = "*"
	// Anything but a plain field may leave items out.
	if call.Target().Kind() != ast.SelectKind || len(args) > 2 {
		return either{[]any{item}}
	}
	return []any{item}
}

func literalOf(e ast.Expr) any {
	if e.Kind() == ast.LiteralKind {
		switch value := e.AsLiteral().(type) {
		case types.String, types.Bool:
			return value.Value()
		case types.Int:
			return float64(value)
		}
	}
	return computed{}
}

// OfCELPatch reads the expression of a MutatingPolicy's jsonPatch, parsed without macros.
func OfCELPatch(expression ast.Expr) (writes []Write) {
	unconditional := map[int64]bool{}
	if expression.Kind() == ast.ListKind {
		for _, item := range expression.AsList().Elements() {
			unconditional[item.ID()] = true
		}
	}
	ast.PreOrderVisit(expression, ast.NewExprVisitor(func(e ast.Expr) {
		if e.Kind() != ast.StructKind || e.AsStruct().TypeName() != "JSONPatch" {
			return
		}
		var op, pointer string
		var value any = computed{}
		for _, entry := range e.AsStruct().Fields() {
			switch field := entry.AsStructField(); field.Name() {
			case "op":
				op = textOf(field.Value())
			case "path":
				pointer = textOf(field.Value())
			case "value":
				value = literalOf(field.Value())
			}
		}
		if op == "test" {
			clear(unconditional)
		}
		writes = append(writes, ofOperation(op, pointer, value, !unconditional[e.ID()])...)
	}))
	return writes
}

// textOf keeps the literal parts of a concatenation.
func textOf(e ast.Expr) string {
	if e.Kind() == ast.CallKind && e.AsCall().FunctionName() == operators.Add {
		return textOf(e.AsCall().Args()[0]) + textOf(e.AsCall().Args()[1])
	}
	if text, literal := literalOf(e).(string); literal {
		return text
	}
	return unknownPart
}
