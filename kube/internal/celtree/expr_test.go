package celtree

import (
	"strings"
	"testing"

	"github.com/google/cel-go/cel"
	"pgregory.net/rapid"
)

func TestExpressionsAreSimplifiedAsTheyAreBuilt(t *testing.T) {
	a, b, x := Name("a"), Name("b"), Field(Name("object"), "x")
	is := func(text string) *Expr { return Equal(x, Text(text)) }
	for want, got := range map[string]*Expr{
		"a && b":                             And(a, True, Or(Not(a), b)),
		"false":                              And(a, b, Not(a)),
		"!a || !b":                           Not(And(a, b)),
		"(a && b) || object.x == 'y'":        Or(And(a, b), is("y")),
		"object.x in ['p', 'q']":             Or(is("p"), is("q")),
		"!(object.x in ['p', 'q'])":          And(Not(is("p")), Not(is("q"))),
		"object.x.exists(i, i < 3)":          Not(All(x, "i", Compare(Name("i"), ">=", Number(3)))),
		"object.x.all(i, !i)":                Equal(Call("size", Map(Filter(x, "i", Name("i")), "i", a)), Number(0)),
		"object.x in ['p', 'q', '*']":        Exists(Texts([]string{"p", "q"}), "i", Or(Equal(Name("i"), x), is("*"))),
		"'ab' + object.x":                    Plus(Text("a"), Plus(Text("b"), x)),
		"'k' in object.x":                    Exists(Keys(x), "i", Equal(Name("i"), Text("k"))),
		"object.x[?'a.b/c'].?d":              OptionalField(OptionalField(x, "a.b/c"), "d"),
		"object['in']":                       Field(Name("object"), "in"),
		"(a ? object.x : b).y":               Field(If(a, x, b), "y"),
		"!a || (b || a // why\n )":           Or(Not(a), Verbatim("b || a // why")),
		"('a' + object.x).contains(r'\\.x')": Method(Plus(Text("a"), x), "contains", Text(`\.x`)),
	} {
		if got.String() != want {
			t.Errorf("got %s, want %s", got, want)
		}
	}
}

func evaluate(t *rapid.T, e *Expr, variables map[string]any) any {
	environment, _ := cel.NewEnv(cel.Variable("v", cel.DynType))
	checked, issues := environment.Compile(e.String())
	if issues.Err() != nil {
		t.Fatal(issues.Err())
	}
	program, _ := environment.Program(checked)
	result, _, err := program.Eval(variables)
	if err != nil {
		t.Fatal(e, err)
	}
	return result.Value()
}

func TestAnyTextStaysText(t *testing.T) {
	rapid.Check(t, func(t *rapid.T) {
		text := rapid.OneOf(rapid.String(), rapid.StringOf(rapid.SampledFrom([]rune("'\"\\\n r)|")))).Draw(t, "text")
		if got := evaluate(t, Text(text), nil); got != text {
			t.Fatalf("%s is %q", Text(text), got)
		}
		if got := evaluate(t, Field(Name("v"), text), map[string]any{"v": map[string]bool{text: true}}); got != true {
			t.Fatalf("the key %q gives %v", text, got)
		}
	})
}

func TestSimplifyingAndWrappingKeepTheMeaning(t *testing.T) {
	rapid.Check(t, func(t *rapid.T) {
		values := map[string]bool{}
		var draw func(depth int) (*Expr, bool)
		draw = func(depth int) (*Expr, bool) {
			choice := rapid.IntRange(0, min(4, 4*depth)).Draw(t, "form")
			if choice == 0 {
				name := strings.Repeat(rapid.SampledFrom([]string{"p", "q", "r"}).Draw(t, "name"), 30)
				if _, drawn := values[name]; !drawn {
					values[name] = rapid.Bool().Draw(t, "value")
				}
				return Equal(Field(Name("v"), name), True), values[name]
			}
			a, aHolds := draw(depth - 1)
			b, bHolds := draw(depth - 1)
			c, cHolds := draw(0)
			return []*Expr{And(a, b), Or(a, b), Not(a), If(c, a, b)}[choice-1],
				[]bool{aHolds && bHolds, aHolds || bHolds, !aHolds, cHolds && aHolds || !cHolds && bHolds}[choice-1]
		}
		if e, want := draw(4); evaluate(t, e, map[string]any{"v": values}) != want {
			t.Fatalf("want %t of\n%s", want, e)
		}
	})
}

func TestAnExpressionStopsGrowing(t *testing.T) {
	e := Name("a")
	for range 60 {
		e = Call("f", e, e)
	}
	if Not(And(Name("b"), e)) != TooLarge {
		t.Error("it is not marked as too large")
	}
}
