package celtree

import "testing"

func TestATestIsNeedlessOnlyBeforeAReadThatCannotBeSkipped(t *testing.T) {
	labels := Field(Name("object"), "labels")
	team, isThere := Field(labels, "a/team"), Method(OptionalField(OptionalField(Name("object"), "labels"), "a/team"), "hasValue")
	for body, want := range map[*Expr]bool{
		MapOf(Entry{Key: Text("team"), Value: Plus(Text("x-"), team)}): true,
		Call("size", labels):                         false,
		If(Name("sometimes"), team, Text("")):        false,
		Or(Equal(team, Text("a")), Name("hidesIt")):  false,
		Method(OptionalField(labels, "a/team"), "f"): false,
	} {
		if FailsWithout(body, isThere) != want || FailsWithout(body, Has(labels, "a/team")) != want {
			t.Errorf("%s: want %t", body, want)
		}
	}
}

func TestMixedKeepsTheDynOfABranch(t *testing.T) {
	branch := If(Name("c"), Call("dyn", Name("x")), Null)
	literal := List(MapOf(Entry{Key: Text("a"), Value: Call("dyn", Number(1))}, Entry{Key: Text("b"), Value: Call("dyn", branch)}))
	if got := Mixed(literal).String(); got != "[{'a': 1, 'b': c ? dyn(x) : null}]" {
		t.Error(got)
	}
}
