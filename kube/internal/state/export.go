package state

import (
	"encoding/json"
	"errors"
	"fmt"
	"strings"

	"github.com/kytop/kytop/kube/plan"
	"github.com/kytop/kytop/kube/report"
)

// Export is what kytop get violations -o json has printed.
type Export struct {
	// Name is its file's.
	Name string
	// Incomplete means that some source could not be read then.
	Incomplete bool
	items      []exported
}

type exported struct {
	report.Check
	APIVersion, Kind, Namespace, Workload string
	Result, Message                       string
	OldRevision                           bool
}

const howToExport = "write it with kytop get violations -o json, without --by"

// DecodeExport takes rows for each result, or for each workload.
func DecodeExport(name string, text []byte) (*Export, error) {
	var wire struct {
		Items    *[]exported
		Problems []json.RawMessage
	}
	if err := json.Unmarshal(text, &wire); err != nil || wire.Items == nil {
		return nil, errors.New("it is not a JSON export of violations: " + howToExport)
	}
	for i, item := range *wire.Items {
		if item.Policy == "" && item.Source == "" || !strings.Contains(item.Workload, "/") {
			return nil, fmt.Errorf("item %d is not a violation of one workload: %s", i+1, howToExport)
		}
	}
	return &Export{Name: name, Incomplete: len(wire.Problems) > 0, items: *wire.Items}, nil
}

// Violations are those of its live workloads, each under the rule that the policy's author wrote.
func (e *Export) Violations(s *Snapshot) (findings []*report.Finding) {
	for _, item := range e.items {
		if item.OldRevision {
			continue
		}
		workload := &plan.Ref{Namespace: item.Namespace}
		if workload.Kind, workload.Name, _ = strings.Cut(item.Workload, "/"); workload.Kind == item.Kind {
			workload.APIVersion = item.APIVersion
		}
		item.Rule = s.authored(&item.Check, item.Kind)
		findings = append(findings, report.NewFinding(item.Check, item.Result, item.Message, workload, workload))
	}
	return findings
}

// authored also takes a rule that is gone, whose name then only loses autogen's prefix.
func (s *Snapshot) authored(check *report.Check, kind string) string {
	if check.Source != "kyverno" {
		return check.Rule
	}
	if p := s.PolicyOf(check); p != nil {
		if rule, exists := p.Rule(p.Authored(check.Rule, kind)); exists {
			return rule.Name
		}
	}
	return strings.TrimPrefix(check.Rule, report.Autogen("", kind))
}
