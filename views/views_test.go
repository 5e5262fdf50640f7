package views

import (
	"fmt"
	"runtime"
	"strings"
	"testing"
	"time"

	"github.com/charmbracelet/x/ansi"

	"github.com/kytop/kytop/kube"
	"github.com/kytop/kytop/kube/admission"
	"github.com/kytop/kytop/kube/plan"
	"github.com/kytop/kytop/kube/report"
	"github.com/kytop/kytop/theme"
)

var refFields = objectFields(func(ref *plan.Ref) *plan.Ref { return ref })

func TestFilter(t *testing.T) {
	rows := []*plan.Ref{
		{Kind: "CronJob", Namespace: "team-ab", Name: "weekly-backup"}, {Kind: "Job", Namespace: "team-a", Name: "import"},
		{Kind: "Pod", Namespace: "team-a", Name: "web"},
	}
	for filter, want := range map[string]string{
		"":                      "weekly-backup import web",
		"web":                   "web weekly-backup",
		"IMPRT":                 "import",
		"team-a/web":            "web weekly-backup",
		"!web":                  "weekly-backup import",
		"ns:team-a":             "import web",
		"namespace:team-*b":     "weekly-backup",
		"!kind:job":             "weekly-backup web",
		"kind:Pod kind:Job":     "import web",
		"kind:pod,job name:imp": "import",
		`"team-ab"`:             "weekly-backup",
		"ns:":                   "weekly-backup import web",
		"zzz":                   "",
	} {
		found, err := arrange(refFields, rows, Query{Filter: filter})
		var names []string
		for _, row := range found {
			names = append(names, row.Name)
		}
		if got := strings.Join(names, " "); err != nil || got != want {
			t.Errorf("%q finds %q, %v, want %q", filter, got, err, want)
		}
	}
}

func TestMatchesAreHighlighted(t *testing.T) {
	var lit []string
	for _, span := range Highlight(plain("Image-hygiene"), []string{"img", "ene"}, true) {
		if span.Role == theme.Match {
			lit = append(lit, span.Text)
		}
	}
	if got := strings.Join(lit, " "); got != "Im g ene" {
		t.Errorf("%q is highlighted", got)
	}
}

func TestFailingLineGoesAsFarAsThePathExists(t *testing.T) {
	const document = "metadata:\n  labels:\n    app.io/name: x\nspec:\n  containers:\n  - name: a\n  - name: b\n    image: c\n"
	for path, want := range map[string]int{
		"/spec/containers/1/image/":            7,
		"/spec/containers/0/resources/limits/": 5,
		"/metadata/labels/app.io/name/":        2,
	} {
		if got := FailingLine(document, "rule x failed at path "+path); got != want {
			t.Errorf("%s leads to line %d, want %d", path, got, want)
		}
	}
}

func FuzzTextIsSafeAndFits(f *testing.F) {
	f.Add("a\x1b[2J\u009b\u202e 日本語\n\xff", `!ns:"a b",* x/é`, uint8(7))
	plain := theme.New(theme.Options{Name: "none"}, true)
	f.Fuzz(func(t *testing.T, text, filter string, width uint8) {
		_, _ = arrange(refFields, []*plan.Ref{{Name: text}}, Query{Filter: filter})
		for _, line := range Wrap([]Line{Highlight(muted(Clean(text)), searchWords(filter), true), {muted(text)}}, int(width)) {
			for span := range line.fit(int(width)) {
				if strings.ContainsFunc(span.Text, unsafeRune) || ansi.StringWidth(span.Text) > int(width) {
					t.Fatalf("%q is drawn as %q", text, line.Draw(plain, int(width)))
				}
			}
		}
	})
}

// BenchmarkReports takes reports from their JSON to a filtered list, without a server.
func BenchmarkReports(b *testing.B) {
	for _, count := range []int{5_000, 50_000, 500_000} {
		b.Run(fmt.Sprint(count), func(b *testing.B) {
			var before, after runtime.MemStats
			runtime.GC()
			runtime.ReadMemStats(&before)
			var index *report.Index
			for b.Loop() {
				index = indexOf(b, count)
				if rows, _ := arrange(violationFields(Input{}), index.Faults, Query{Filter: "svc42"}); len(index.Faults) != 2*count ||
					len(rows) == 0 {
					b.Fatalf("%d faults, %d found", len(index.Faults), len(rows))
				}
			}
			runtime.GC()
			runtime.ReadMemStats(&after)
			b.ReportMetric(float64(after.HeapAlloc-before.HeapAlloc)/1e6, "MB-kept")
			runtime.KeepAlive(index)
		})
	}
}

func BenchmarkViolations(b *testing.B) {
	snapshot := &kube.Snapshot{Config: &admission.Config{}, Reports: indexOf(b, 50_000)}
	for _, query := range []Query{{}, {By: "policy"}, {Filter: "service-4242"}, {Filter: "svc42"}, {Filter: "ns:load-7 severity:high !policy:11"}} {
		b.Run(query.By+query.Filter, func(b *testing.B) {
			for b.Loop() {
				if sheet := violations.Build(Input{Snapshot: snapshot, Query: query}); sheet.Len == 0 {
					b.Fatal("there are no rows")
				}
			}
		})
	}
}

func indexOf(b *testing.B, count int) *report.Index {
	const namespaces = 200
	var results []string
	for i := range 10 {
		results = append(results,
			fmt.Sprintf(`{"source":"kyverno","policy":"policy-%d","rule":"autogen-check","result":%q,"severity":"high",`+
				`"message":"validation rule failed at path /spec/","timestamp":{"seconds":1798198573}}`, i,
				map[bool]string{true: "fail", false: "pass"}[i < 2]))
	}
	var decoder report.Decoder
	var indexer report.Indexer
	body, raw := strings.Join(results, ","), []byte{}
	for namespace := range namespaces {
		var reports []*report.Report
		for i := namespace; i < count; i += namespaces {
			raw = fmt.Appendf(raw[:0],
				`{"metadata":{"name":"%036d","namespace":"load-%d"},"scope":{"kind":"Deployment","name":"service-%[1]d"},`+
					`"results":[%[3]s]}`, i, namespace, body)
			decoded, err := decoder.Decode(plan.Ref{}, raw)
			if reports = append(reports, decoded); err != nil {
				b.Fatal(err)
			}
		}
		indexer.Update(fmt.Sprint("load-", namespace), reports, nil, nil)
	}
	return indexer.Index()
}

func TestEveryPaneHasALegend(t *testing.T) {
	for _, pane := range Panes() {
		if len(pane.Legend()) < 2 {
			t.Errorf("%s explains no column", pane.Name)
		}
	}
}

func TestAPaneWithoutCountdownsIsBuiltAgainOnlyForANewSnapshotOrMoment(t *testing.T) {
	empty := func() *kube.Snapshot { return &kube.Snapshot{Config: &admission.Config{}, Reports: &report.Index{}} }
	first := Input{Snapshot: empty(), Now: time.Unix(1000, 0)}
	for name, each := range map[string]struct {
		pane   *Pane
		next   Input
		isKept bool
	}{
		"a second later": {pane: violations, next: Input{Snapshot: first.Snapshot, Now: time.Unix(1001, 0)}, isKept: true},
		"much later":     {pane: violations, next: Input{Snapshot: first.Snapshot, Now: time.Unix(1005, 0)}},
		"a new snapshot": {pane: violations, next: Input{Snapshot: empty(), Now: first.Now}},
		"a new query":    {pane: violations, next: Input{Snapshot: first.Snapshot, Now: first.Now, Query: Query{Raw: true}}},
		"countdowns":     {pane: ttls, next: Input{Snapshot: first.Snapshot, Now: time.Unix(1001, 0)}},
	} {
		last := each.pane.Rebuild(first, &Sheet{})
		if isKept := each.pane.Rebuild(each.next, last) == last; isKept != each.isKept {
			t.Errorf("%s: the sheet is kept: %t", name, isKept)
		}
	}
}
