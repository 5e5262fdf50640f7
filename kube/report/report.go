// Package report reduces policy reports to violations, and rolls those up to the workloads at fault.
package report

import (
	"cmp"
	"slices"
	"strings"
	"sync"

	"github.com/go-json-experiment/json"
	"github.com/go-json-experiment/json/jsontext"

	"github.com/kytop/kytop/kube/plan"
)

// Check is what a result is about. Many results share one.
type Check struct {
	Source, Policy, Rule, Severity, Category string
}

// Severities lists the severities, worst first.
func Severities() []string { return []string{"critical", "high", "medium", "low", "info"} }

// Rank is 0 for critical and 4 for info. A missing severity ranks as medium.
func Rank(severity string) int {
	if rank := slices.Index(Severities(), severity); rank >= 0 {
		return rank
	}
	return 2
}

// Result is a fail, warn or error result, or a skip that an exception caused.
type Result struct {
	*Check
	Subject *plan.Ref
	Outcome string
	Message string
	// At is in Unix seconds, 0 if the producer gave no time.
	At int64
	// Validation is the index of the CEL validation that failed, as text.
	Validation string
}

type pass struct {
	check   *Check
	subject *plan.Ref
}

// Report is a report of any of the four kinds. Of a pass it keeps only what counting needs.
type Report struct {
	// group is the API group that it came from.
	group, name string
	// foreign names its producer, unless that is Kyverno.
	foreign string
	results []Result
	passes  []pass
	newest  int64
}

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
	Message   string     `json:"message"`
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

// Decoder reduces reports, and shares the text that they repeat.
type Decoder struct {
	mutex  sync.Mutex
	wire   wireReport
	checks map[Check]*Check
	texts  map[string]string
}

// mostShared bounds the sharing tables, which would otherwise grow with every unique message ever seen.
const mostShared = 20_000

// Decode reduces one report.
func (d *Decoder) Decode(kind plan.Ref, raw []byte) (*Report, error) {
	d.mutex.Lock()
	defer d.mutex.Unlock()
	if d.checks == nil || len(d.checks)+len(d.texts) > mostShared {
		d.checks, d.texts = map[Check]*Check{}, map[string]string{}
	}
	d.wire = wireReport{Results: d.wire.Results[:0]}
	wire := &d.wire
	if err := json.Unmarshal(raw, wire, jsontext.AllowDuplicateNames(true), jsontext.AllowInvalidUTF8(true)); err != nil {
		return nil, err
	}
	report := &Report{group: kind.Group(), name: wire.Metadata.Name}
	// A result about nothing in particular is shown against its report.
	kind.Namespace, kind.Name = wire.Metadata.Namespace, wire.Metadata.Name
	scope := d.subject(*cmp.Or(wire.Scope, &kind))
	for i := range wire.Results {
		from := &wire.Results[i]
		report.newest = max(report.newest, from.Timestamp.Seconds)
		if len(from.Resources) == 0 {
			d.add(report, from, scope)
		}
		for _, resource := range from.Resources {
			d.add(report, from, d.subject(resource))
		}
	}
	if by := wire.Metadata.Labels.ManagedBy; by != "kyverno" {
		for _, from := range append(wire.Results, wireResult{}) {
			if source := cmp.Or(from.Source, wire.Source, by); !strings.HasPrefix(strings.ToLower(source), "kyverno") && !strings.HasSuffix(source, "AdmissionPolicy") {
				report.foreign = cmp.Or(report.foreign, d.text(source))
			}
		}
	}
	return report, nil
}

func (d *Decoder) add(report *Report, from *wireResult, subject *plan.Ref) {
	check := d.check(Check{cmp.Or(from.Source, d.wire.Source), from.Policy, from.Rule, strings.ToLower(from.Severity), from.Category})
	excepted := from.Properties.Exceptions+from.Properties.Exception != ""
	switch outcome := strings.ToLower(from.Result); {
	case outcome == "fail", outcome == "warn", outcome == "error", outcome == "skip" && excepted:
		result := Result{check, subject, d.text(outcome), d.text(from.Message), from.Timestamp.Seconds, from.Properties.Validation}
		report.results = append(report.results, result)
	case outcome == "pass":
		report.passes = append(report.passes, pass{check, subject})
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

func (d *Decoder) check(check Check) *Check {
	shared := d.checks[check]
	if shared == nil {
		shared = new(check)
		d.checks[check] = shared
	}
	return shared
}

func (d *Decoder) text(text string) string {
	if shared, found := d.texts[text]; found {
		return shared
	}
	d.texts[text] = text
	return text
}
