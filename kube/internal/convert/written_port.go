package convert

import (
	"slices"
	"strings"

	"github.com/google/cel-go/common"
	"github.com/google/cel-go/common/ast"
	"github.com/google/cel-go/common/operators"
	"github.com/google/cel-go/common/types"
	"github.com/google/cel-go/parser"

	c "github.com/kytop/kytop/kube/internal/celtree"
	"github.com/kytop/kytop/kube/internal/match"
	"github.com/kytop/kytop/kube/internal/notation"
)

// parseCEL leaves macros as the calls that they are written as.
func parseCEL(source string) (tree *ast.AST, parses bool) {
	reader, err := parser.NewParser(parser.EnableOptionalSyntax(true), parser.EnableIdentEscapeSyntax(true))
	if err != nil {
		return nil, false
	}
	tree, issues := reader.Parse(common.NewTextSource(source))
	return tree, len(issues.GetErrors()) == 0
}

// readings are what an expression takes from the request.
type readings struct {
	// fields are such as request.name. A variable that is used as a whole is there by itself.
	fields []string
	// absence means that it can tell whether there is an object, or an old one.
	absence bool
}

func (r readings) some(fields ...string) bool {
	return slices.ContainsFunc(fields, func(field string) bool {
		whole, _, _ := strings.Cut(field, ".")
		return slices.Contains(r.fields, field) || slices.Contains(r.fields, whole)
	})
}

// ported is an author's expression as the new kinds must have it.
type ported struct {
	source string
	readings
	// missesAutogen means that autogen, which goes by the text, rewrites more than the reading of a field.
	missesAutogen bool
}

// edit replaces the characters from start up to end.
type edit struct {
	start, end int
	text       string
}

// porting is one walk over an expression. It edits the text at the places that the tree gives, which keeps the layout and the comments.
type porting struct {
	builder
	ported
	text   []rune
	places *ast.SourceInfo
	edits  []edit
	// moved counts the fields that it has moved into the Pod template.
	moved int
}

// port makes up for two differences: in the new kinds an absent object is an empty map and not null, and no autogen moves its fields.
func (b builder) port(source string) ported {
	tree, parses := parseCEL(source)
	if !parses {
		// compile reports what is wrong with it.
		return ported{source: source}
	}
	p := porting{builder: b, text: []rune(source), places: tree.SourceInfo()}
	for _, name := range ast.MatchDescendants(ast.NavigateAST(tree), ast.KindMatcher(ast.IdentKind)) {
		p.visit(name)
	}
	slices.SortFunc(p.edits, func(a, b edit) int { return a.start - b.start })
	var edited strings.Builder
	end := 0
	for _, each := range p.edits {
		edited.WriteString(string(p.text[end:each.start]) + each.text)
		end = each.end
	}
	p.source = strings.TrimSpace(edited.String() + string(p.text[end:]))
	for _, root := range notation.InCEL {
		for _, field := range notation.PodFields {
			p.moved -= strings.Count(source, root+"."+field)
		}
	}
	p.missesAutogen = len(b.controllers) > 0 && p.moved != 0
	return p.ported
}

func (p *porting) visit(name ast.NavigableExpr) {
	variable := name.AsIdent()
	if !slices.Contains([]string{"object", "oldObject", "request", "namespaceObject"}, strings.TrimPrefix(variable, ".")) {
		return
	}
	if strings.HasPrefix(variable, ".") || isDeclared(name) {
		p.unsupported("CEL that has a variable of its own named %s", strings.TrimPrefix(variable, "."))
		return
	}
	field, isRead := fieldReadOf(name)
	p.fields = appendNew(p.fields, strings.TrimSuffix(variable+"."+field, "."))
	switch {
	case variable == "namespaceObject":
		p.portNamespaceName(name)
	case variable == "request":
	case !isRead:
		p.portWhole(name)
	case len(p.controllers) > 0 && (p.spells(name, variable+".spec") || p.spells(name, variable+".metadata")):
		template := p.pod(nonNull(p.objectShape(), c.Name(variable)), map[string]string{"object": "pod", "oldObject": "oldPod"}[variable])
		p.replace(name, len(variable), template.cel.String())
		p.moved++
	}
}

// portNamespaceName reads the same name from the request, where the Kyverno CLI knows it without being given the Namespace.
func (p *porting) portNamespaceName(name ast.NavigableExpr) {
	const path = "namespaceObject.metadata.name"
	if !p.allNamespaced() || !p.spells(name, path) {
		return
	}
	metadata, _ := name.Parent()
	if field, _ := fieldReadOf(metadata); field == "name" {
		p.replace(name, len(path), "request.namespace")
	}
}

// portWhole is for an object that is compared, stored or passed on, so that it matters whether it is null.
func (p *porting) portWhole(name ast.NavigableExpr) {
	variable, operation := name.AsIdent(), c.Field(celRequest, "operation")
	absent := c.In(operation, c.Texts([]string{match.Create, match.Connect}))
	if variable == "object" {
		absent = c.Equal(operation, c.Text(match.Delete))
	}
	p.absence = true
	parent, hasParent := name.Parent()
	if !hasParent || !p.isBareNullTest(parent) {
		p.replace(name, len(variable), "("+c.If(absent, c.Null, c.Name(variable)).String()+")")
		return
	}
	if parent.AsCall().FunctionName() == operators.NotEquals {
		absent = c.Not(absent)
	}
	first := parent.AsCall().Args()[0]
	p.replace(first, p.nullTestEnd(parent)-p.startOf(first), "("+absent.String()+")")
}

// isBareNullTest holds for a comparison of a variable with null that has no brackets or comments inside, and so can be replaced whole.
func (p *porting) isBareNullTest(e ast.Expr) bool {
	args := e.AsCall().Args()
	if !slices.Contains([]string{operators.Equals, operators.NotEquals}, e.AsCall().FunctionName()) || !slices.ContainsFunc(args, isNull) {
		return false
	}
	return !strings.ContainsAny(string(p.text[p.startOf(args[0]):p.nullTestEnd(e)]), "()/")
}

func (p *porting) nullTestEnd(test ast.Expr) int {
	last := test.AsCall().Args()[1]
	if isNull(last) {
		return p.startOf(last) + len("null")
	}
	return p.startOf(last) + len(last.AsIdent())
}

func isNull(e ast.Expr) bool { return e.Kind() == ast.LiteralKind && e.AsLiteral() == types.NullValue }

func (p *porting) startOf(e ast.Expr) int {
	place, _ := p.places.GetOffsetRange(e.ID())
	return int(place.Start)
}

func (p *porting) spells(e ast.Expr, text string) bool {
	start := p.startOf(e)
	return string(p.text[start:min(start+len(text), len(p.text))]) == text
}

func (p *porting) replace(from ast.Expr, length int, text string) {
	p.edits = append(p.edits, edit{start: p.startOf(from), end: p.startOf(from) + length, text: text})
}

// fieldReadOf reports whether only a field is taken from an expression. Its name is empty if it is computed.
func fieldReadOf(e ast.NavigableExpr) (field string, isRead bool) {
	parent, hasParent := e.Parent()
	switch {
	case !hasParent:
		return "", false
	case parent.Kind() == ast.SelectKind:
		return parent.AsSelect().FieldName(), true
	case !slices.Contains([]string{operators.OptSelect, operators.Index, operators.OptIndex}, parent.AsCall().FunctionName()):
		return "", false
	}
	args := parent.AsCall().Args()
	if args[0].ID() != e.ID() {
		return "", false
	}
	field, _ = textOf(args[1])
	return field, true
}

func textOf(e ast.Expr) (text string, is bool) {
	written, is := e.AsLiteral().(types.String)
	return string(written), is
}

// isDeclared holds for a name that a macro such as all or cel.bind gives to a variable.
func isDeclared(name ast.NavigableExpr) bool {
	parent, hasParent := name.Parent()
	if !hasParent || !parent.AsCall().IsMemberFunction() || parent.AsCall().Target().ID() == name.ID() {
		return false
	}
	macros := strings.Fields("all exists exists_one existsOne map filter bind optMap optFlatMap sortBy transformList transformMap transformMapEntry")
	args := parent.AsCall().Args()
	return slices.Contains(macros, parent.AsCall().FunctionName()) && args[len(args)-1].ID() != name.ID() &&
		(parent.AsCall().FunctionName() != "bind" || args[0].ID() == name.ID())
}
