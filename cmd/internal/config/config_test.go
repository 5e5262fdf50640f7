package config

import (
	"os"
	"path/filepath"
	"strings"
	"testing"
)

func TestEverySpellingOfTheFileGivesTheSameContexts(t *testing.T) {
	for _, text := range []string{
		"version: 1\nreadOnlyContexts:\n  - prod-*\n",
		"\ufeffversion: 1\r\n\r\nreadOnlyContexts:\r\n- \"prod-*\"  # live\r\n",
		"---\nVersion: \"1\"\nread-only-contexts: PROD-*\n---\n",
		"read_only_contexts: [other, ' prod-* ']",
		"\xff\xfe" + strings.Join(strings.Split("readOnlyContexts: prod-*\n", ""), "\x00") + "\x00",
	} {
		config, err := parse([]byte(text))
		if err != nil || config.ReadOnly("prod-eu") == "" || config.ReadOnly("dev") != "" {
			t.Errorf("%q gives %+v, %v", text, config, err)
		}
	}
}

func TestAMistakeNamesItsLineAndKey(t *testing.T) {
	for text, want := range map[string]string{
		"version: 2":                                     "line 1: version: this kytop reads version 1",
		"version: 1\nreadonly: true":                     "line 2: readonly: there is no such key",
		"readOnlyContexts: a\nreadonlycontexts: b":       "line 2: readonlycontexts: it is set on line 1",
		"readOnlyContexts:\n- a\n- prod, staging":        "line 3: readOnlyContexts: \"prod, staging\" is not one pattern",
		"readOnlyContexts:\n- prod-.*":                   "line 2: readOnlyContexts:",
		"readOnlyContexts:\n  -prod":                     "line 2: readOnlyContexts:",
		"version: 1\nreadOnlyContexts:\n- a-*\n- *-prod": "line 4: readOnlyContexts: a pattern that starts with * needs quotes",
		"readOnlyContexts:\n- name: prod":                "line 2: readOnlyContexts: expected a list of plain values",
		"version: 1\nreadOnlyContexts:\n\t- prod":        "line 3: readOnlyContexts: the line is indented with a tab",
		"version: 1\n---\nreadOnlyContexts: prod":        "line 2: a second document",
		"- prod":                   "line 1: expected lines",
		"colors:\n  good: #00ff00": "line 2: colors.good:",
		"theme: sepia":             "line 1: theme:",
		"ttlPresets: [1h, 1M]":     "line 1: ttlPresets: 1M is ambiguous",
		"bell: loud":               "line 1: bell:",
		"ownerLabel: team=shop":    "line 1: ownerLabel:",
	} {
		if _, err := parse([]byte(text)); err == nil || !strings.HasPrefix(err.Error(), want) {
			t.Errorf("%q gives %v, want %q", text, err, want)
		}
	}
}

func TestAFileThatIsThereButUnreadableIsAnError(t *testing.T) {
	folder := t.TempDir()
	if _, err := Load("", folder); err != nil {
		t.Errorf("no file at all gives %v", err)
	}
	path := filepath.Join(folder, "config.yaml")
	if err := os.Symlink(filepath.Join(folder, "moved"), path); err != nil {
		t.Fatal(err)
	}
	if _, err := Load("", folder); err == nil {
		t.Error("a dangling link was taken for no file")
	}
	if err := os.WriteFile(path, []byte(strings.Repeat("#\n", largest)), 0o600); err != nil {
		t.Fatal(err)
	}
	if _, err := Load("", folder); err == nil || !strings.Contains(err.Error(), "1 MiB") {
		t.Errorf("a huge file gives %v", err)
	}
}

func FuzzParse(f *testing.F) {
	f.Add("version: 1\nreadOnlyContexts: [a]\nkeys: {extend: [E]}\ncolors: {bad: '#f00'}\nttlPresets: 1h")
	f.Add("a: &x [*x]")
	f.Fuzz(func(t *testing.T, text string) {
		if _, err := parse([]byte(text)); err != nil && !strings.HasPrefix(err.Error(), "line ") {
			t.Fatalf("%q gives an error without a line: %v", text, err)
		}
	})
}
