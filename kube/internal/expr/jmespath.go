package expr

import (
	"slices"
	"time"

	jmespath "github.com/kyverno/go-jmespath"

	"github.com/kytop/kytop/kube/internal/notation"
)

const longestQuery = 16 << 10

// query is a compiled JMESPath, or why it cannot be run.
type query struct {
	tree node
	err  error
	// reads are the paths that it takes from its input.
	reads [][]string
}

// compile pays whether or not the query is remembered, so that the answer does not depend on that.
func (b *budget) compile(text string) query {
	if len(text) > longestQuery {
		return query{err: errTooCostly}
	}
	b.spend(scanWork * len(text))
	return compileQuery(text)
}

var compileQuery = remembered(func(text string) query {
	tree, err := jmespath.NewParser().Parse(text)
	if err != nil {
		return query{err: err}
	}
	if name := lackedFunction(tree); name != "" {
		return query{err: lacksFunction(name)}
	}
	return query{tree: then(metered(tree), paying(payWeight, 0)), reads: pathsRead(tree)}
})

func (q query) search(input any, now time.Time, b *budget) (found any, err error) {
	if q.err != nil {
		return nil, q.err
	}
	m := machines.Get().(*machine)
	m.budget, m.now = b, now
	defer func() {
		machines.Put(m)
		switch cause := recover().(type) {
		case nil:
		case halt:
			found, err = nil, cause.cause
		default:
			// Some of the library's functions do not check their arguments.
			found, err = nil, unknownError{needs: "a function to take a value of the wrong type"}
		}
	}()
	return jmespath.NewInterpreter().Execute(q.tree, input, jmespath.WithFunctionCaller(m.caller))
}

func lackedFunction(node jmespath.ASTNode) string {
	if name, _ := node.Value.(string); node.NodeType == jmespath.ASTFunctionExpression && !hasFunction(name) {
		return name
	}
	for _, child := range node.Children {
		if name := lackedFunction(child); name != "" {
			return name
		}
	}
	return ""
}

// chains reports whether a node gives its first child's result to the others as their input.
func chains(node jmespath.ASTNode) bool {
	return slices.Contains([]jmespath.ASTNodeType{
		jmespath.ASTSubexpression, jmespath.ASTIndexExpression, jmespath.ASTPipe, jmespath.ASTFlatten,
		jmespath.ASTProjection, jmespath.ASTFilterProjection, jmespath.ASTValueProjection,
	}, node.NodeType)
}

// pathsRead lists what a node takes from its input. An empty path is the whole input.
func pathsRead(node jmespath.ASTNode) [][]string {
	if path, plain := notation.PlainPath(node); plain {
		return [][]string{path}
	}
	switch node.NodeType {
	case jmespath.ASTExpRef:
		return nil
	case jmespath.ASTSubexpression, jmespath.ASTPipe:
		start, plain := notation.PlainPath(node.Children[0])
		if !plain {
			break
		}
		var paths [][]string
		for _, rest := range pathsRead(node.Children[1]) {
			paths = append(paths, slices.Concat(start, rest))
		}
		if len(paths) > 0 {
			return paths
		}
	}
	if chains(node) {
		return pathsRead(node.Children[0])
	}
	var paths [][]string
	for _, child := range node.Children {
		paths = append(paths, pathsRead(child)...)
	}
	return paths
}

// overlaps reports whether one path leads into the other.
func overlaps(a, b []string) bool {
	shared := min(len(a), len(b))
	return slices.Equal(a[:shared], b[:shared])
}
