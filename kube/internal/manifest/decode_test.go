package manifest

import (
	"encoding/json"
	"fmt"
	"strings"
	"testing"
)

const aSecret = "apiVersion: v1\nkind: Secret\nmetadata: {name: db}\n"

// stripping is as strict as the reader of a backup.
var stripping = Reader{Strip: func(object json.RawMessage) (json.RawMessage, error) { return object, nil }}

func TestAKindThatEndsInListIsAnObjectIfItHasAName(t *testing.T) {
	const allowList = "{apiVersion: example.com/v1, kind: AllowList, metadata: {name: a}, items: [x]}"
	for _, text := range []string{
		allowList,
		"{apiVersion: example.com/v1, kind: AllowListList, metadata: {resourceVersion: '1'}, items: [" + allowList + "]}",
		"{kind: List, items: [{kind: List, items: [" + allowList + "]}, {kind: List, items: []}]}",
	} {
		if entries, err := (Reader{}).Read([]string{"-"}, strings.NewReader(text)); err != nil || len(entries) != 1 || entries[0].Kind != "AllowList" {
			t.Errorf("%s gives %+v, %v", text, entries, err)
		}
	}
}

func TestWhatWouldBeMisreadIsRefused(t *testing.T) {
	const inJSON = `{"apiVersion":"v1","kind":"Secret","metadata":{"name":"db"}`
	for text, want := range map[string]string{
		aSecret + "# cat <<EOF\ndata: {a: b, a: c}":                                   `line 5: key "a" already set in data`,
		aSecret + "x: &x {a: b}\nspec: {list: [{<<: *x, c: d, c: e}]}":                `line 5: key "c" already set in spec.list[0]`,
		"{apiVersion: v1, kind: Secret, metadata: {name: a, name: b}}":                `line 1: key "name" already set in metadata`,
		inJSON + `,"spec":[{"a":1,"a":2}]}`:                                           `line 1: key "a" already set in spec[0]`,
		aSecret + "data: {yes: a, true: b}":                                           "line 4: this key means the same",
		aSecret + "...\n" + aSecret:                                                   "line 1: more text follows",
		inJSON + "}\n{kind: Secret}":                                                  "line 1: more text follows",
		"  apiVersion: v1\n  kind: Secret\n  metadata: {name: db}\ndata: {a: b}":      "line 1: more text follows",
		strings.Replace(aSecret, "kind", "Kind", 1):                                   "line 1: an object needs",
		strings.Replace(aSecret, "name", "Name", 1):                                   "line 1: an object needs",
		"{kind: List, Items: []}":                                                     "line 1: a List needs items",
		strings.Replace(aSecret, "db", "db, labels: {a: 1}", 1):                       "line 1: metadata.labels.a has the wrong type",
		"{apiVersion: kyverno.io/v1, kind: Policy, metadata: {name: a, namspace: b}}": `line 1: Policy a: unknown field "metadata.namspace"`,
	} {
		if _, err := stripping.Parse(strings.NewReader(text)); !strings.HasPrefix(fmt.Sprint(err), want) {
			t.Errorf("%q gives %v, want %s", text, err, want)
		}
	}
}

func TestAKeyMayOverrideAMergedOne(t *testing.T) {
	entries, err := stripping.Parse(strings.NewReader(aSecret + "data: &shared {a: b, c: d}\nstringData: {<<: *shared, a: e}"))
	if err != nil || !strings.Contains(string(entries[0].Manifest), `"stringData":{"a":"e","c":"d"}`) {
		t.Errorf("got %+v, %v", entries, err)
	}
}

func TestAnErrorQuotesNoValue(t *testing.T) {
	for _, value := range []string{
		"*hunter2", "{{hunter2}}", "!!int hunter2", "!!binary hunter2!", "&hunter2 [*hunter2]", "{~: hunter2}", "{[hunter2]: a}",
		"!!int 'line 1: hunter2'", "@hunter2", "hunter2: a", `"hunter2\q"`, "a\n---hunter2", "{<<: hunter2}",
	} {
		_, err := stripping.Parse(strings.NewReader(aSecret + "stringData:\n  password: " + value + "\n"))
		if err == nil || strings.Contains(err.Error(), "hunter") {
			t.Errorf("%s gives %v", value, err)
		}
	}
	if _, err := stripping.Parse(strings.NewReader(aSecret + "stringData:\n  password: *hunter2\n")); !strings.HasPrefix(fmt.Sprint(err), "line 5: an alias") {
		t.Errorf("got %v", err)
	}
}
