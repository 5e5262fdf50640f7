package plan

import (
	"flag"
	"strings"
	"testing"

	"pgregory.net/rapid"
	"sigs.k8s.io/yaml"
)

func TestAnyTextReadsBackAsKubectlReadsIt(t *testing.T) {
	_ = flag.Set("rapid.seed", "1")
	_ = flag.Set("rapid.checks", "2000")
	pieces := rapid.SampledFrom([]string{
		"a", "no", "~", "1", "1e3", "0644", "2026-01-01", "1m", " ", "\t", "\n", "\r", ": ", " #", "- ", "---", "<<", "<a", "?*", "=", "'",
		`"`, `\`,
		"\x00", "\x1b", "\u0080", "\u0085", "\u00a0", "\u2028", "\u202e", "\ufeff", "\uffff", "\U0001F600",
	})
	rapid.Check(t, func(t *rapid.T) {
		text := strings.Join(rapid.SliceOfN(pieces, 0, 5).Draw(t, "pieces"), "")
		value := Value(map[string][]string{text: {text}})
		written := YAML(value)
		if read, err := yaml.YAMLToJSON([]byte(written)); err != nil || !Same(read, value) {
			t.Fatalf("%s was written as %q, which reads as %s, %v", value, written, read, err)
		}
		if strings.ContainsAny(written, "\x00\x1b\r\u0080\u0085\u202e") {
			t.Fatalf("%q holds a control character", written)
		}
	})
}
