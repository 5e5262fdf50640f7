package backup

import (
	"bytes"
	"encoding/json"
	"strings"
	"testing"
	"time"

	"github.com/kytop/kytop/kube/plan"
)

// This file is format 1 as released. It must stay readable in every later release.
const formatOne = `# kytop backup, format 1, taken 2026-12-25T13:00:00Z
---
apiVersion: kyverno.io/v1
kind: ClusterPolicy
metadata:
  labels:
    cleanup.kyverno.io/ttl: 2130-01-01
  name: team
spec:
  background: no
  rules:
  - validate:
      pattern: {replicas: 9007199254740993, mode: "0644"}
`

func TestValuesAreTypedAsKubectlTypesThem(t *testing.T) {
	const want = `{"apiVersion":"kyverno.io/v1","kind":"ClusterPolicy",` +
		`"metadata":{"labels":{"cleanup.kyverno.io/ttl":"2130-01-01"},"name":"team"},` +
		`"spec":{"background":false,"rules":[{"validate":{"pattern":{"mode":"0644","replicas":9007199254740993}}}]}}`
	for _, text := range []string{
		formatOne, "\ufeff" + strings.ReplaceAll(formatOne, "\n", "\r\n") + "\r\n---\r\n", want, "[" + want + "]",
		`{"kind":"List","items":[` + want + `]}`,
	} {
		if entries, err := Parse(strings.NewReader(text)); err != nil || len(entries) != 1 || string(entries[0].Manifest) != want {
			t.Errorf("%q gives %+v, %v", text, entries, err)
		}
	}
}

func TestAFaultNamesItsLine(t *testing.T) {
	for text, want := range map[string]string{
		formatOne + "---\nkind: Policy\n":                "line 15: an object needs",
		formatOne + "  background: true\n":               `line 14: key "background" already set`,
		formatOne + formatOne:                            "line 16: ClusterPolicy team is on line 3",
		formatOne + " stray: indent\n":                   "line 13: did not find",
		formatOne + "\ttabbed: true\n":                   "line 14: the line is indented with a tab",
		formatOne + "\x00":                               "line 3: control",
		formatOne + "---\njust words\n":                  "line 15: this is not",
		"# kytop backup, format 2, taken never":          "line 1: it has format 2",
		strings.Repeat(" ", Largest) + formatOne + "\n ": "it is over the limit of 32 MiB",
	} {
		if _, err := Parse(strings.NewReader(text)); err == nil || !strings.HasPrefix(err.Error(), want) {
			t.Errorf("got %v, want %q", err, want)
		}
	}
}

func FuzzWhatParsesSurvivesARoundTrip(f *testing.F) {
	f.Add(formatOne)
	f.Fuzz(func(t *testing.T, text string) {
		entries, err := Parse(strings.NewReader(text))
		if err != nil || len(entries) == 0 {
			return
		}
		file, err := Encode([]json.RawMessage{entries[0].Manifest}, time.Time{})
		if err != nil {
			return
		}
		if again, err := Parse(bytes.NewReader(file)); err == nil && len(again) == 1 && !plan.Same(again[0].Manifest, entries[0].Manifest) {
			t.Fatalf("%s became %s", entries[0].Manifest, again[0].Manifest)
		}
	})
}
