package cmd

import (
	"flag"
	"os"
	"regexp"
	"strings"
	"testing"

	"github.com/spf13/cobra"

	"github.com/kytop/kytop/kube/doctor"
	"github.com/kytop/kytop/tui"
)

var update = flag.Bool("update", false, "rewrite the generated parts of the docs")

var generated = regexp.MustCompile(`(?s)<!-- generated -->\n.*<!-- end -->\n`)

func TestGeneratedDocsAreCurrent(t *testing.T) {
	keys, err := tui.KeyReference(nil)
	if err != nil {
		t.Fatal(err)
	}
	for path, table := range map[string]string{"../docs/panes.md": keys, "../docs/doctor.md": doctor.Reference()} {
		page, err := os.ReadFile(path)
		want := "<!-- generated -->\n" + table + "<!-- end -->\n"
		if err == nil && *update {
			page = generated.ReplaceAllLiteral(page, []byte(want))
			err = os.WriteFile(path, page, 0o644)
		}
		if err != nil || !strings.Contains(string(page), want) {
			t.Errorf("%s is stale (%v): run make generate", path, err)
		}
	}
}

func TestEveryCommandHasExamplesThatParse(t *testing.T) {
	var visit func(*cobra.Command)
	visit = func(command *cobra.Command) {
		if command.Example == "" {
			t.Errorf("%s has no example", command.CommandPath())
		}
		for line := range strings.Lines(command.Example) {
			line = regexp.MustCompile(`^.*\| (kytop )`).ReplaceAllString(line, "$1")
			line = regexp.MustCompile(`'[^']*'`).ReplaceAllString(regexp.MustCompile(` [>|] .*`).ReplaceAllString(line, ""), "text")
			found, args, err := new(app).root("kytop").Find(strings.Fields(line)[1:])
			if err == nil {
				err = found.ParseFlags(args)
			}
			if err == nil {
				err = found.ValidateArgs(found.Flags().Args())
			}
			if err != nil {
				t.Errorf("%s: %v", line, err)
			}
		}
		for _, child := range command.Commands() {
			visit(child)
		}
	}
	visit(new(app).root("kytop"))
}
