package manifest

import (
	"bytes"
	"cmp"
	"os"
	"path/filepath"
	"regexp"
	"slices"
	"strings"

	"github.com/kytop/kytop/kube/plan"
)

var templateEndings = []string{".tpl", ".tmpl", ".gotmpl", ".j2", ".jinja", ".jinja2", ".tftpl", ".tf", ".jsonnet", ".libsonnet", ".cue"}

// Kyverno's variables have the same braces, but none starts as these do.
var (
	templateMark = regexp.MustCompile(`\s\.Values\.|` + "\\{%|\\{\\{-?\\s*([.$`]|/\\*|" +
		"(if|range|with|include|define|template|toYaml|tpl|printf|required|default) )")
	helmValue = regexp.MustCompile(`\{\{[^{}]*[\s($-]\.(Values|Release|Chart)\.|\{\{\.(Values|Release|Chart)\.|\{\{-?\s*` + "`\\s*\\{\\{")
)

func isTemplateName(path string) bool {
	return slices.Contains(templateEndings, strings.ToLower(filepath.Ext(path)))
}

func chartOf(path string) string {
	for folder := filepath.Dir(path); folder != filepath.Dir(folder); folder = filepath.Dir(folder) {
		if filepath.Base(folder) != "templates" {
			continue
		}
		if _, err := os.Stat(filepath.Join(filepath.Dir(folder), "Chart.yaml")); err == nil {
			return filepath.Dir(folder)
		}
	}
	return ""
}

// placedAsTemplate goes by where a file lies and what it is called.
func (f *File) placedAsTemplate() bool {
	return isTemplateName(f.Path) || f.Chart != "" && bytes.Contains(f.Text, []byte("{{"))
}

// writtenAsTemplate is for a file that has been parsed. Other kinds hold templates as data, so of those that parse only a policy counts.
func (f *File) writtenAsTemplate() bool {
	if f.Fault != nil {
		return f.placedAsTemplate() || templateMark.Match(f.Text)
	}
	return slices.ContainsFunc(f.Entries, func(entry Entry) bool {
		return entry.Group() == oldGroup && helmValue.Match(plan.Lookup(entry.Manifest, "/spec"))
	})
}

// HowToRender is the advice for a template.
func (f *File) HowToRender() string {
	const pipe = "give the result to kytop with -f -"
	if f.Chart == "" && !helmValue.Match(f.Text) {
		return "render it with its own tool, such as helm template, and " + pipe
	}
	return "render it with " + plan.Shell("helm", "template", cmp.Or(f.Chart, "CHART")) + ", and " + pipe
}
