package field

import (
	"encoding/json"
	"strings"
	"testing"
)

var privileged = Keys("spec", "containers").Then(Step{InList: true, Index: 1, Name: "proxy"}).Then(Step{Key: "privileged"})

func TestAPathReadsAsPeopleWriteIt(t *testing.T) {
	for _, each := range []struct {
		path                 Path
		text, short, pointer string
	}{
		{path: privileged, text: "spec.containers[proxy].privileged", short: "containers[proxy].privileged", pointer: "/spec/containers/1/privileged"},
		{path: Keys("labels", "a.io/b"), text: `labels["a.io/b"]`, short: `labels["a.io/b"]`, pointer: "/labels/a.io~1b"},
		{path: Keys("args").Then(Step{InList: true}), text: "args[0]", short: "args[0]", pointer: "/args/0"},
	} {
		if path := each.path; path.String() != each.text || path.Short() != each.short || path.Pointer() != each.pointer {
			t.Errorf("got %s, %s and %s, want %+v", path, path.Short(), path.Pointer(), each)
		}
	}
}

func TestAMissingFieldIsNotNull(t *testing.T) {
	fields := []Field{{Path: privileged, Value: json.RawMessage("true")}, {Path: Keys("spec", "hostPID")}}
	const want = `[{"path":"spec.containers[proxy].privileged","value":true,"missing":false},{"path":"spec.hostPID","value":null,"missing":true}]`
	if got, err := json.Marshal(fields); string(got) != want {
		t.Errorf("got %s, %v", got, err)
	}
	if got := Sentence(fields, 2); got != "containers[proxy].privileged is true; spec.hostPID is missing" {
		t.Errorf("got %q", got)
	}
	if got := Sentence(Union(fields, fields), 1); got != "containers[proxy].privileged is true; and 1 more" {
		t.Errorf("got %q", got)
	}
}

func TestALongValueIsCutBetweenLetters(t *testing.T) {
	long := Field{Path: Keys("a"), Value: json.RawMessage(`"` + strings.Repeat("é", 200) + `"`)}
	if got := long.String(); got != `a is "`+strings.Repeat("é", 79)+"…" {
		t.Errorf("got %q", got)
	}
}
