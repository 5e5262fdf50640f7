package expr

import (
	"errors"
	"sync"
	"time"

	jmespath "github.com/kyverno/go-jmespath"
)

// The library has no cost limit. So a query gets calls of these two functions, which pay and pass their input on.
// No query can name them.
const (
	payWeight = "@weight"
	payStep   = "@step"
)

type node = jmespath.ASTNode

// metered pays for each turn of a loop, and for each value that is copied, compared or given to a function.
func metered(original node) node {
	n := node{NodeType: original.NodeType, Value: original.Value, Children: make([]node, len(original.Children))}
	for i, child := range original.Children {
		n.Children[i] = metered(child)
		switch n.NodeType {
		case jmespath.ASTProjection, jmespath.ASTFilterProjection, jmespath.ASTValueProjection, jmespath.ASTExpRef:
			if i > 0 || n.NodeType == jmespath.ASTExpRef {
				n.Children[i] = then(paying(payStep, nodesIn(child)*valueWork), n.Children[i])
			}
		case jmespath.ASTFunctionExpression, jmespath.ASTComparator, jmespath.ASTFlatten:
			n.Children[i] = then(n.Children[i], paying(payWeight, 0))
		}
	}
	if n.NodeType == jmespath.ASTSlice {
		return then(paying(payWeight, 0), n)
	}
	return n
}

// then is a subexpression, which hands on the error of a missing key as it is. An argument or a pipe would take it for null.
func then(first, second node) node {
	return node{NodeType: jmespath.ASTSubexpression, Children: []node{first, second}}
}

func paying(function string, work int) node {
	arguments := []node{{NodeType: jmespath.ASTCurrentNode}, {NodeType: jmespath.ASTLiteral, Value: work}}
	return node{NodeType: jmespath.ASTFunctionExpression, Value: function, Children: arguments}
}

func nodesIn(n node) int {
	count := 1
	for _, child := range n.Children {
		count += nodesIn(child)
	}
	return count
}

// machine runs one query at a time. Its table of functions is too large to build for each.
type machine struct {
	*budget
	now    time.Time
	caller *jmespath.FunctionCaller
}

var machines = sync.Pool{New: func() any { return newMachine() }}

func newMachine() *machine {
	m := &machine{caller: jmespath.NewFunctionCaller()}
	for name, each := range m.functions() {
		m.register(name, each)
	}
	m.register(payWeight, function{call: func(a arguments) (any, error) {
		m.spendOn(a[0])
		return a[0], nil
	}})
	m.register(payStep, function{call: func(a arguments) (any, error) {
		m.spend(a[1].(int))
		return a[0], nil
	}})
	return m
}

func (m *machine) register(name string, f function) {
	entry := jmespath.FunctionEntry{Name: name, Handler: func(args []any) (any, error) {
		value, err := f.call(args)
		// A filter or a flattening takes an error for null, which must not become of what is only unknown.
		if _, unknown := errors.AsType[unknownError](err); unknown {
			panic(halt{cause: err})
		}
		return value, err
	}}
	for _, taken := range f.takes {
		entry.Arguments = append(entry.Arguments, jmespath.ArgSpec{Types: []jmespath.JpType{taken}})
	}
	m.caller.Register(entry)
}
