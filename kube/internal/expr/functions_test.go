package expr

import (
	"bytes"
	"cmp"
	"encoding/json"
	"errors"
	"maps"
	"os"
	"os/exec"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/kytop/kytop/kube/plan"
)

// A result that is failed or unknown stands in the place of a value.
const failed, unknown = "failed", "unknown"

// functionCases has the answers of Kyverno's own functions, which TestFunctionsAgreeWithTheKyvernoCLI checks.
var functionCases = map[string]string{
	"compare('a', 'b')":                                  `-1`,
	"compare('b', 'b')":                                  `0`,
	"equal_fold('Prod', 'pROD')":                         `true`,
	"equal_fold('prod', 'dev')":                          `false`,
	"trim('--a-b--', '-')":                               `"a-b"`,
	"trim('xyaxy', 'yx')":                                `"a"`,
	"trim_prefix('docker.io/docker.io/a', 'docker.io/')": `"docker.io/a"`,
	"split('a:b:', ':')":                                 `["a","b",""]`,
	"split('ab', '')":                                    `["a","b"]`,
	"to_upper('aß1')":                                    `"Aß1"`,
	"to_lower('AÄ1')":                                    `"aä1"`,
	"base64_encode('a?>')":                               `"YT8+"`,
	"base64_decode('YT8+')":                              `"a?>"`,
	"base64_decode('YQ')":                                failed,
	"parse_json('{\"a\": [1, null]}')":                   `{"a":[1,null]}`,
	"parse_json('{')":                                    failed,
	"replace_all('a.b.c', '.', '-')":                     `"a-b-c"`,
	"join('-', ['a', 'b'])":                              `"a-b"`,
	"to_boolean('TRUE')":                                 `true`,
	"to_boolean('False')":                                `false`,
	"to_boolean('yes')":                                  failed,
	"semver_compare('1.10.0', '>1.9.0 <2.0.0')":          `true`,
	"semver_compare('1.2.3-rc1', '>=1.2.3')":             `false`,
	"semver_compare('latest', '<0.0.1')":                 `true`,
	"semver_compare('1.0.0', 'newest')":                  failed,
	"label_match({a: 'b'}, {a: 'b', c: 'd'})":            `true`,
	"label_match({a: 'b', c: 'd'}, {a: 'b'})":            `false`,
	"label_match({a: 'b'}, {a: 'c'})":                    `false`,
	"lookup({a: 'b'}, 'a')":                              `"b"`,
	"lookup({a: 'b'}, 'c')":                              `null`,
	"lookup(['a', 'b'], `1`)":                            `"b"`,
	"lookup(['a', 'b'], `-1`)":                           `null`,
	"lookup(['a', 'b'], `0.5`)":                          failed,
	"lookup({a: 'b'}, `0`)":                              failed,
	"regex_match('b+', 'abbc')":                          `true`,
	"regex_match('^b+$', 'abbc')":                        `false`,
	"regex_match('^1\\.5$', `1.5`)":                      `true`,
	"regex_match('(', 'a')":                              failed,
	"pattern_match('pr-?*', 'pr-1')":                     `true`,
	"pattern_match('pr-?*', 'pr-')":                      `false`,
	"pattern_match('1*', `12`)":                          `true`,
	"pattern_match('*', `true`)":                         failed,
	"add(`1`, `2.5`)":                                    `3.5`,
	"add(`1`, `true`)":                                   failed,
	"add('1Gi', '1Gi')":                                  unknown,
	"subtract(`1`, `3`)":                                 `-2`,
	"multiply(`4`, `0.5`)":                               `2`,
	"divide(`1`, `4`)":                                   `0.25`,
	"divide(`1`, `0`)":                                   failed,

	"time_since('', '2026-01-01T00:00:00Z', '2026-01-02T01:30:00Z')":                       `"25h30m0s"`,
	"time_since('2006-01-02', '2026-01-03', '2026-01-01')":                                 `"-48h0m0s"`,
	"time_since('', '2026-01-01', '')":                                                     failed,
	"time_parse('2006-01-02 15:04 -0700', '2026-03-04 05:06 +0200')":                       `"2026-03-04T05:06:00+02:00"`,
	"time_parse('1', '86400')":                                                             `"1970-01-02T00:00:00Z"`,
	"time_parse('2006-01-02', 'soon')":                                                     failed,
	"time_utc('2026-01-01T01:00:00+02:00')":                                                `"2025-12-31T23:00:00Z"`,
	"time_diff('2026-01-01T00:00:00Z', '2026-01-01T00:01:30Z')":                            `"1m30s"`,
	"time_before('2026-01-01T01:00:00+02:00', '2026-01-01T00:00:00Z')":                     `true`,
	"time_before('2026-01-01T00:00:00Z', '2026-01-01T00:00:00Z')":                          `false`,
	"time_after('2026-01-01T00:00:01Z', '2026-01-01T00:00:00Z')":                           `true`,
	"time_after('2026-01-01T00:00:00Z', '2026-01-01T00:00:00Z')":                           `false`,
	"time_after('2026-01-01', '2026-01-01T00:00:00Z')":                                     failed,
	"time_between('2026-01-02T00:00:00Z', '2026-01-01T00:00:00Z', '2026-01-03T00:00:00Z')": `true`,
	"time_between('2026-01-01T00:00:00Z', '2026-01-01T00:00:00Z', '2026-01-03T00:00:00Z')": `false`,
	"time_add('2026-01-01T00:00:00Z', '-90m')":                                             `"2025-12-31T22:30:00Z"`,
	"time_add('2026-01-01T00:00:00Z', '7d')":                                               failed,
	"time_truncate('2026-01-01T13:47:00Z', '2h')":                                          `"2026-01-01T12:00:00Z"`,
}

// clockCases are at midnight on 2 January 2026, which the CLI cannot be told.
var clockCases = map[string]string{
	"time_now()":     `"2026-01-02T00:00:00Z"`,
	"time_now_utc()": `"2026-01-02T00:00:00Z"`,
	"time_since('', '2026-01-01T12:00:00Z', '')": `"12h0m0s"`,
}

func answerTo(text string, now time.Time) string {
	b := &budget{limit: mostWork}
	found, err := b.compile(text).search(map[string]any{}, now, b)
	if _, is := errors.AsType[unknownError](err); is {
		return unknown
	}
	if err != nil {
		return failed
	}
	return string(plan.Value(found))
}

func sameAnswer(got, want string) bool { return got == want || plan.Same([]byte(got), []byte(want)) }

func TestKyvernosFunctions(t *testing.T) {
	untested := maps.Clone(addedFunctions())
	for _, cases := range []map[string]string{functionCases, clockCases} {
		for text, want := range cases {
			name, _, _ := strings.Cut(text, "(")
			delete(untested, name)
			if got := answerTo(text, pod().Now); !sameAnswer(got, want) {
				t.Errorf("%s gives %s, want %s", text, got, want)
			}
		}
	}
	if len(untested) > 0 {
		t.Errorf("no case calls %v", slices.Sorted(maps.Keys(untested)))
	}
	for text := range clockCases {
		if got := answerTo(text, time.Time{}); got != unknown {
			t.Errorf("without a clock %s gives %s", text, got)
		}
	}
}

// The CLI takes a while to start, so one run gets every case that has a value. It stops at the first that fails.
func TestFunctionsAgreeWithTheKyvernoCLI(t *testing.T) {
	cli := os.Getenv("KYVERNO_CLI")
	if cli == "" && strings.Contains(os.Getenv("KYTOP_REQUIRE"), "KYVERNO_CLI") {
		t.Fatal("KYVERNO_CLI is not set")
	}
	if cli == "" {
		t.Skip("KYVERNO_CLI is not set: run make test")
	}
	query := func(text string) ([]byte, error) {
		command := exec.Command(cli, "jp", "query", "--compact", text)
		command.Env, command.Stdin = []string{"HOME=" + t.TempDir(), "KUBECONFIG=" + os.DevNull}, strings.NewReader("{}")
		output, err := command.Output()
		return output[bytes.LastIndexByte(bytes.TrimSpace(output), '\n')+1:], err
	}
	var valued, wanted []string
	for text, want := range functionCases {
		if want == failed {
			if output, err := query(text); err == nil {
				t.Errorf("%s gives %s in Kyverno, want an error", text, output)
			}
		} else if want != unknown {
			valued, wanted = append(valued, text), append(wanted, want)
		}
	}
	output, err := query("[" + strings.Join(valued, ", ") + "]")
	var answers []json.RawMessage
	if err = cmp.Or(err, json.Unmarshal(output, &answers)); err != nil || len(answers) != len(valued) {
		t.Fatalf("%v: %s", err, output)
	}
	for i, answer := range answers {
		if !sameAnswer(string(answer), wanted[i]) {
			t.Errorf("%s gives %s in Kyverno, want %s", valued[i], answer, wanted[i])
		}
	}
}
