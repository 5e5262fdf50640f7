package journal

import (
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"sync"
	"testing"

	"github.com/kytop/kytop/kube/plan"
)

func TestWritersShareAFileAndATornLineHidesNothing(t *testing.T) {
	path := filepath.Join(t.TempDir(), "journal.jsonl")
	if err := os.WriteFile(path, []byte(`{"version":1,"plan":"to`), 0o600); err != nil {
		t.Fatal(err)
	}
	var writers sync.WaitGroup
	for writer := range 4 {
		writers.Go(func() {
			own := &Journal{Path: path}
			for i := range 20 {
				if err := own.Append(Line{
					Plan:    fmt.Sprint(writer),
					Index:   i / 2,
					Outcome: []plan.Status{plan.Pending, plan.Done}[i%2],
					Detail:  strings.Repeat("x", 9000),
				}); err != nil {
					t.Error(err)
				}
			}
		})
	}
	writers.Wait()
	contents, err := (&Journal{Path: path}).Read()
	if err != nil || len(contents.Steps) != 40 || len(contents.Damaged) != 1 {
		t.Fatalf("%d steps and damaged lines %v, %v; want 40 and the torn one", len(contents.Steps), contents.Damaged, err)
	}
	for _, step := range contents.Steps {
		if step.Outcome != plan.Done {
			t.Errorf("step %s/%d is %s", step.Plan, step.Index, step.Outcome)
		}
	}
}

// This line is format 1 as released. It must stay readable, whole, in every later release.
const formatOne = `{"version":1,"time":"2026-12-25T13:00:00Z","plan":"abcd2345","index":0,"title":"Extend","cluster":"0011223344556677",` +
	`"server":"https://k8s.example.com","context":"dev","user":"admin","step":{"verb":"patch",` +
	`"object":{"apiVersion":"v1","kind":"Pod","resource":"pods",` +
	`"namespace":"a","name":"b","uid":"u"},"summary":"s","manager":"Helm","resourceVersion":"7","generation":2,"anchors":[{"path":"/n","value":"r"}],` +
	`"validUntil":"2030-01-01T00:00:00Z","parents":["/p"],"changes":[{"path":"/x","before":"1h",` +
	`"after":"2h"}],"manifest":{},"propagation":"Orphan"},` +
	`"command":"kubectl","outcome":"done","detail":"d"}`

func TestFormatOneOpensWholeHoweverItWasSaved(t *testing.T) {
	contents, err := parse(strings.NewReader("\ufeff" + formatOne + "\r\n\r\n" + `{"version":2,"step":"different"}` + "\n"))
	if err != nil || len(contents.Steps) != 1 || contents.Newer != 1 || len(contents.Damaged) != 0 {
		t.Fatalf("got %+v", contents)
	}
	if again := plan.Value(contents.Steps[0]); !plan.Holds(again, []byte(formatOne)) {
		t.Errorf("a field was lost: %s", again)
	}
}

func FuzzParse(f *testing.F) {
	f.Add(formatOne[:200])
	f.Fuzz(func(t *testing.T, before string) {
		contents, err := parse(strings.NewReader(before + "\n" + formatOne + "\n"))
		if err != nil || !slices.ContainsFunc(contents.Steps, func(line *Line) bool { return line.Plan == "abcd2345" }) {
			t.Fatalf("%q hid the line after it", before)
		}
	})
}
