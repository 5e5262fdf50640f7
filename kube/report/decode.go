package report

import (
	"cmp"
	"strings"
	"sync"

	"github.com/go-json-experiment/json"
	"github.com/go-json-experiment/json/jsontext"

	"github.com/kytop/kytop/kube/internal/secret"
	"github.com/kytop/kytop/kube/plan"
)

type wireReport struct {
	Metadata struct {
		Name      string `json:"name"`
		Namespace string `json:"namespace"`
		Labels    struct {
			ManagedBy string `json:"app.kubernetes.io/managed-by"`
		} `json:"labels"`
	} `json:"metadata"`
	Source  string       `json:"source"`
	Scope   *plan.Ref    `json:"scope"`
	Results []wireResult `json:"results"`
}

type wireResult struct {
	Source    string     `json:"source"`
	Policy    string     `json:"policy"`
	Rule      string     `json:"rule"`
	Severity  string     `json:"severity"`
	Category  string     `json:"category"`
	Result    string     `json:"result"`
	Message   span       `json:"message"`
	Resources []plan.Ref `json:"resources"`
	Timestamp struct {
		Seconds int64 `json:"seconds"`
	} `json:"timestamp"`
	Properties struct {
		Exceptions string `json:"exceptions"`
		Exception  string `json:"exception"`
		Validation string `json:"cel.validationIndex"`
	} `json:"properties"`
}

// span is where a value stands in the report. Most messages are of passes, and are never made into text.
type span struct{ from, to int64 }

func (s *span) UnmarshalJSONFrom(decoder *jsontext.Decoder) error {
	value, err := decoder.ReadValue()
	s.from, s.to = decoder.InputOffset()-int64(len(value)), decoder.InputOffset()
	return err
}

// text is empty for a value that is missing or is no string.
func (s span) text(raw []byte) string {
	text, _ := jsontext.AppendUnquote(make([]byte, 0, 256), raw[s.from:s.to])
	return string(text)
}

// Decoder reduces reports, and shares what they repeat.
type Decoder struct {
	mutex      sync.Mutex
	wire       wireReport
	origins    shared[origin]
	checks     shared[Check]
	judgements shared[judgement]
	lists      shared[checkList]
	texts      shared[string]
}

// Decode reduces one report.
func (d *Decoder) Decode(kind plan.Ref, raw []byte) (*Report, error) {
	report, _, err := d.decode(kind, raw)
	return report, err
}

// decode also names the report itself.
func (d *Decoder) decode(kind plan.Ref, raw []byte) (*Report, plan.Ref, error) {
	d.mutex.Lock()
	defer d.mutex.Unlock()
	d.wire = wireReport{Results: d.wire.Results[:0]}
	wire := &d.wire
	if err := json.Unmarshal(raw, wire, jsontext.AllowDuplicateNames(true), jsontext.AllowInvalidUTF8(true)); err != nil {
		return nil, kind, err
	}
	report := &Report{origin: d.origins.of(origin{group: kind.Group(), foreign: wire.producer()})}
	// A result about nothing in particular is shown against its report.
	kind.Namespace, kind.Name = wire.Metadata.Namespace, wire.Metadata.Name
	scope := d.subject(*cmp.Or(wire.Scope, &kind))
	for i := range wire.Results {
		from := &wire.Results[i]
		report.newest = max(report.newest, from.Timestamp.Seconds)
		if len(from.Resources) == 0 {
			d.add(report, from, scope, raw)
		}
		for _, resource := range from.Resources {
			d.add(report, from, d.subject(resource), raw)
		}
	}
	return report, kind, nil
}

// producer names what wrote the report, unless that is Kyverno.
func (w *wireReport) producer() (name string) {
	if by := w.Metadata.Labels.ManagedBy; by != "kyverno" {
		for _, from := range append(w.Results, wireResult{}) {
			if source := cmp.Or(from.Source, w.Source, by); !strings.HasPrefix(strings.ToLower(source), "kyverno") &&
				!strings.HasSuffix(source, "AdmissionPolicy") {
				name = cmp.Or(name, source)
			}
		}
	}
	return name
}

func (d *Decoder) add(report *Report, from *wireResult, subject *plan.Ref, raw []byte) {
	check := d.checks.of(Check{
		Source:   cmp.Or(from.Source, d.wire.Source),
		Policy:   from.Policy,
		Rule:     from.Rule,
		Severity: strings.ToLower(from.Severity),
		Category: from.Category,
	})
	excepted := from.Properties.Exceptions+from.Properties.Exception != ""
	switch outcome := strings.ToLower(from.Result); {
	case outcome == "fail", outcome == "warn", outcome == "error", outcome == "skip" && excepted:
		message := from.Message.text(raw)
		if secret.Is(*subject) {
			message = secret.Withhold(message)
		}
		judged := d.judgements.of(judgement{Check: check, Outcome: outcome, Message: message, Validation: from.Properties.Validation})
		report.results = append(report.results, Result{judgement: judged, Subject: subject, At: from.Timestamp.Seconds})
	case outcome == "pass", outcome == "skip":
		if len(report.passes) == 0 || report.passes[len(report.passes)-1].subject != subject {
			report.passes = append(report.passes, passes{subject: subject})
		}
		last := &report.passes[len(report.passes)-1]
		list := &last.checks
		if outcome == "skip" {
			list = &last.skipped
		}
		*list = d.lists.of(checkList{check: check, rest: *list})
	}
}

func (d *Decoder) subject(ref plan.Ref) *plan.Ref {
	ref.APIVersion, ref.Kind = d.text(ref.APIVersion), d.text(ref.Kind)
	ref.Namespace = d.text(ref.Namespace)
	if ref.Namespace == "" && !ref.IsNamespace() {
		ref.Namespace = d.text(d.wire.Metadata.Namespace)
	}
	return &ref
}

func (d *Decoder) text(text string) string { return *d.texts.of(text) }

// shared holds one copy of each value.
type shared[T comparable] map[T]*T

// mostShared bounds a table, which would otherwise grow with every unique message ever seen.
const mostShared = 10_000

func (s *shared[T]) of(value T) *T {
	held := (*s)[value]
	if held == nil {
		if len(*s)%mostShared == 0 {
			*s = shared[T]{}
		}
		held = new(value)
		(*s)[value] = held
	}
	return held
}
