package celtree

import "testing"

func TestRenamingLeavesStringsAndFieldsAlone(t *testing.T) {
	const printed = `object.a.?object == 'it\'s object' + r'\object' + objects[object]`
	const want = `request.object.a.?object == 'it\'s object' + r'\object' + objects[request.object]`
	if got := Renamed(printed, map[string]string{"object": "request.object"}); got != want {
		t.Errorf("got %s", got)
	}
}

func TestOnlyLiteralsHaveAKnownType(t *testing.T) {
	for want, each := range map[string]*Expr{
		"list map int": List(MapOf(Entry{Key: Text("a"), Value: Number(1)})), "double": Number(1.5), "string": Plus(Text("a"), Name("b")),
		"": List(Name("b")),
	} {
		if got := each.LiteralType(); got != want {
			t.Errorf("%s has the type %q, want %q", each, got, want)
		}
	}
}
