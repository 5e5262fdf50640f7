package expr

import (
	"slices"

	"github.com/google/cel-go/cel"
	"github.com/google/cel-go/common/ast"
	"github.com/google/cel-go/common/operators"
	"github.com/google/cel-go/common/types"
	"github.com/google/cel-go/common/types/ref"
	"github.com/google/cel-go/interpreter"
)

// cel-go's own cost limit counts a call after it is made, and takes a + of two untyped texts for one step.
// So each operand passes through payFunction, and the last one pays for the call before it is made.
const (
	payFunction   = "@pay"
	meterVariable = "@meter"
)

// site is a place in an expression at which work is paid for.
type site struct {
	ref.Val
	price    price
	operands int
	// given holds the operands so far, in a plan that only one goroutine runs.
	given []ref.Val
}

// meter is the budget of one run, with the operands that each site has been given so far.
type meter struct {
	ref.Val
	*budget
	operands map[*site][]ref.Val
}

func newMeter(b *budget) *meter {
	return &meter{Val: types.NullValue, budget: b, operands: map[*site][]ref.Val{}}
}

func payingFunction() cel.EnvOption {
	pay := func(args ...ref.Val) ref.Val {
		m, at, position, value := args[0].(*meter), args[1].(*site), int(args[2].(types.Int)), args[3]
		if m.operands[at] == nil {
			m.operands[at] = make([]ref.Val, at.operands)
		}
		m.operands[at][position] = value
		if position == at.operands-1 {
			m.spend(valueWork)
			at.price(m.budget, m.operands[at])
		}
		return value
	}
	takes := slices.Repeat([]*cel.Type{cel.DynType}, 4)
	return cel.Function(payFunction, cel.Overload(payFunction, takes, cel.DynType, cel.FunctionBinding(pay)))
}

// payment is a call of payFunction that allocates nothing. It is for one goroutine.
type payment struct {
	operand  interpreter.InterpretableV2
	id       int64
	at       *site
	position int
}

// payingInPlace turns each call of payFunction into a payment.
func payingInPlace(node interpreter.InterpretableV2) (interpreter.InterpretableV2, error) {
	call, isCall := node.(interpreter.InterpretableCall)
	if !isCall || call.Function() != payFunction {
		return node, nil
	}
	literal := func(i int) ref.Val { return call.Args()[i].(interpreter.InterpretableConst).Value() }
	at := literal(1).(*site)
	at.given = make([]ref.Val, at.operands)
	return &payment{operand: call.Args()[3], id: call.ID(), at: at, position: int(literal(2).(types.Int))}, nil
}

func (p *payment) ID() int64 { return p.id }

func (p *payment) Eval(names interpreter.Activation) ref.Val {
	return p.Exec(interpreter.AsFrame(names))
}

func (p *payment) Exec(frame *interpreter.ExecutionFrame) ref.Val {
	value := p.operand.Exec(frame)
	if p.at.given[p.position] = value; types.IsUnknownOrError(value) {
		p.at.given[p.position] = nil
	} else if p.position == p.at.operands-1 {
		found, _ := frame.ResolveName(meterVariable)
		m := found.(*meter)
		m.spend(valueWork)
		p.at.price(m.budget, p.at.given)
	}
	return value
}

// unmetered take one step whatever their operands are. The planner also needs some of them as they were written.
var unmetered = []string{
	operators.LogicalAnd, operators.LogicalOr, operators.LogicalNot, operators.Conditional, operators.NotStrictlyFalse,
	operators.Index, operators.OptIndex, operators.OptSelect, orValueFunction, "or", "hasValue", "value", "dyn", "type",
}

// metering rewrites one checked expression.
type metering struct {
	ast.ExprFactory
	lastID int64
}

// addMeters changes an expression in place.
func addMeters(checked *ast.AST) { addMetersAfter(ast.MaxID(checked), checked.Expr()) }

// addMetersAfter gives its new nodes the IDs that follow lastID.
func addMetersAfter(lastID int64, root ast.Expr) {
	m := &metering{ExprFactory: ast.NewExprFactory(), lastID: lastID}
	ast.PostOrderVisit(root, ast.NewExprVisitor(func(e ast.Expr) {
		switch e.Kind() {
		case ast.CallKind:
			if call := e.AsCall(); !slices.Contains(unmetered, call.FunctionName()) {
				m.pay(priceOf(call.FunctionName()), operandsOf(call)...)
			}
		case ast.ListKind:
			m.pay(readsAll, e.AsList().Elements()...)
		case ast.MapKind:
			for _, entry := range e.AsMap().Entries() {
				m.pay(readsAll, entry.AsMapEntry().Key(), entry.AsMapEntry().Value())
			}
		case ast.ComprehensionKind:
			loop := e.AsComprehension()
			m.pay(loops(nodesOf(loop.LoopStep())), loop.IterRange())
		}
	}))
}

func operandsOf(call ast.CallExpr) []ast.Expr {
	if call.IsMemberFunction() {
		return append([]ast.Expr{call.Target()}, call.Args()...)
	}
	return call.Args()
}

// pay wraps literals too, or the library would compile a regular expression before it is paid for.
func (m *metering) pay(p price, operands ...ast.Expr) {
	at := &site{Val: types.NullValue, price: p, operands: len(operands)}
	for i, operand := range operands {
		// The checker's findings go by ID, so the operand keeps its own.
		inner := m.NewUnspecifiedExpr(operand.ID())
		inner.SetKindCase(operand)
		operand.SetKindCase(m.NewUnspecifiedExpr(0))
		operand.RenumberIDs(func(int64) int64 { return m.nextID() })
		operand.SetKindCase(m.NewCall(0, payFunction,
			m.NewIdent(m.nextID(), meterVariable), m.NewLiteral(m.nextID(), at), m.NewLiteral(m.nextID(), types.Int(i)), inner))
	}
}

func (m *metering) nextID() int64 {
	m.lastID++
	return m.lastID
}

func nodesOf(e ast.Expr) (count int) {
	ast.PostOrderVisit(e, ast.NewExprVisitor(func(ast.Expr) { count++ }))
	return count
}
