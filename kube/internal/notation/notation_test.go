package notation

import (
	"regexp"
	"strings"
	"testing"

	jmespath "github.com/kyverno/go-jmespath"
)

func TestTheInnermostVariableIsFoundFirst(t *testing.T) {
	for text, want := range map[string]string{
		"a {{ b }} c": "{{ b }}", "{{ a.{{ b }} }}": "{{ b }}", "{{ a || `{}` }}": "{{ a || `{}` }}", "{ a }": "",
	} {
		if got := regexp.MustCompile(Variable).FindString(text); got != want {
			t.Errorf("%s: got %q, want %q", text, got, want)
		}
	}
}

func TestRanges(t *testing.T) {
	for text, want := range map[string]Range{
		"1Gi-4Gi": {Low: "1Gi", High: "4Gi"}, "-2--1.5": {Low: "-2", High: "-1.5"}, "1!-5": {Low: "1", High: "5", Outside: true},
		"a-b": {}, "1-2-3": {},
	} {
		if got, is := ParseRange(text); got != want || is != (want != Range{}) {
			t.Errorf("%s: got %+v, %t", text, got, is)
		}
	}
}

func TestOnlyFieldsMakeAPlainPath(t *testing.T) {
	for text, want := range map[string]string{`a."b.c".d`: "a b.c d", "@.a": "a", "a[0].b": "", "a.length(b)": ""} {
		tree, err := jmespath.NewParser().Parse(text)
		if err != nil {
			t.Fatal(err)
		}
		if path, plain := PlainPath(tree); plain != (want != "") || plain && strings.Join(path, " ") != want {
			t.Errorf("%s: got %q, %t", text, path, plain)
		}
	}
}

func TestAutogenMovesEachFieldOnce(t *testing.T) {
	const text = "object.spec.a == oldObject.metadata.b && object.kind == 'Pod'"
	for kind, want := range map[string]string{
		"Job":     "object.spec.template.spec.a == oldObject.spec.template.metadata.b && object.kind == 'Pod'",
		"CronJob": "object.spec.jobTemplate.spec.template.spec.a == oldObject.spec.jobTemplate.spec.template.metadata.b && object.kind == 'Pod'",
	} {
		if got := IntoTemplate(text, kind, InCEL, PodFields); got != want {
			t.Errorf("%s: got %s", kind, got)
		}
	}
}
