package main

import (
	"go/ast"
	"go/parser"
	"go/token"
	"go/types"
	"slices"
	"strings"
	"testing"
)

func listOf(t *testing.T, source string) []string {
	files := token.NewFileSet()
	file, err := parser.ParseFile(files, "a.go", "package a\n"+source, 0)
	if err != nil {
		t.Fatal(err)
	}
	checked, err := new(types.Config).Check(module+"/a", files, []*ast.File{file}, nil)
	if err != nil {
		t.Fatal(err)
	}
	return list([]*types.Package{checked})
}

func TestOnlyABreakLosesALine(t *testing.T) {
	const released = `type T struct{ A int; In inner }; type inner struct{ B string }; func (T) M(x int) {}; const C = 1; type I interface{ M(int) }`
	for change, breaks := range map[[2]string]bool{
		{"A int;", "A int; New bool;"}:                         false,
		{"x int", "renamed int"}:                               false,
		{"type T struct", "type T = moved; type moved struct"}: false,
		{"A int;", ""}:                                         true,
		{"A int;", "A int; New []int;"}:                        true,
		{"B string", "B []byte"}:                               true,
		{"(T) M", "(*T) M"}:                                    true,
		{"x int", "x ...int"}:                                  true,
		{"C = 1", "C = 2"}:                                     true,
		{"M(int) }", "M(int); N() }"}:                          true,
	} {
		present := listOf(t, strings.Replace(released, change[0], change[1], 1))
		lost := slices.DeleteFunc(listOf(t, released), func(line string) bool { return slices.Contains(present, line) })
		if len(lost) > 0 != breaks {
			t.Errorf("%q for %q loses %q", change[1], change[0], lost)
		}
	}
}
