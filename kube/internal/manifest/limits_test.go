package manifest

import (
	"fmt"
	"strings"
	"testing"
)

func TestInputPastALimitIsRefusedByName(t *testing.T) {
	const head = "apiVersion: kyverno.io/v1\nkind: ClusterPolicy\nmetadata: {name: team}\n"
	var keys strings.Builder
	for i := range mostKeys + 1 {
		fmt.Fprintf(&keys, "k%d: 1\n", i)
	}
	aliases := "a0: &a0 " + strings.Repeat("x", 100_000) + "\n"
	for i := 1; i < 5; i++ {
		aliases += fmt.Sprintf("a%d: &a%[1]d [%s]\n", i, strings.Repeat(fmt.Sprintf("*a%d,", i-1), 9))
	}
	for want, text := range map[string]string{
		"20000 keys":                   head + keys.String(),
		"1000000 lines and list items": "kind: List\nitems: [" + strings.Repeat("1,", 2_000_000) + "]",
		"200 levels":                   head + "spec: " + strings.Repeat("{a: ", 9000) + strings.Repeat("}", 9000),
		"50000 objects":                "[" + strings.Repeat("1,", mostObjects) + "1]",
		"64 MiB":                       head + aliases,
	} {
		if _, err := stripping.Parse(strings.NewReader(text)); err == nil || !strings.Contains(err.Error(), "the limit of "+want) {
			t.Errorf("got %.200v, want the limit of %s", err, want)
		}
	}
}

func TestWhatKubectlAcceptsIsRead(t *testing.T) {
	const block = "apiVersion: kyverno.io/v1\nkind: ClusterPolicy\nmetadata: {name: %s}\n"
	const object = `{"apiVersion":"kyverno.io/v1","kind":"ClusterPolicy","metadata":{"name":"%s"},"spec":{"note":"\ud83d\ude00"}}`
	for _, text := range []string{
		fmt.Sprintf(object+"\n"+object, "one", "two"),
		strings.ReplaceAll(fmt.Sprintf(block+"---\n"+block, "one", "two"), "\n", "\r"),
		fmt.Sprintf("\ufeff"+block+"---\n\ufeff"+block, "one", "two"),
		`{apiVersion: v1, kind: List, items: [&first {apiVersion: kyverno.io/v1, kind: ClusterPolicy, metadata: {name: one}, ` +
			`spec: &shared {background: true}},
  {apiVersion: kyverno.io/v1, kind: ClusterPolicy, metadata: {name: two}, spec: *shared}]}`,
	} {
		entries, err := stripping.Parse(strings.NewReader(text))
		if err != nil || len(entries) != 2 || !strings.Contains(string(entries[1].Manifest), `"two"`) {
			t.Errorf("%q gives %+v, %v", text, entries, err)
		}
	}
}
