package views

import (
	"encoding/json"
	"fmt"
	"slices"
	"strconv"

	"github.com/kytop/kytop/kube"
	"github.com/kytop/kytop/kube/plan"
	"github.com/kytop/kytop/kube/report"
	"github.com/kytop/kytop/kube/unstable"
	"github.com/kytop/kytop/kube/words"
	"github.com/kytop/kytop/theme"
)

// faultKey is one workload breaking one rule, as an export and the cluster both name it.
type faultKey struct{ source, policy, rule, namespace, kind, name string }

func keyOfFault(f finding) faultKey {
	return faultKey{source: f.Source, policy: f.Policy, rule: f.Authored, namespace: f.Workload.Namespace, kind: f.Workload.Kind, name: f.Workload.Name}
}

// comparedExport is an earlier export beside the present violations.
type comparedExport struct {
	*unstable.Export
	// before has its faults, in its order.
	before []finding
	known  map[faultKey]bool
}

func compareExport(in Input) *comparedExport {
	if in.Since == nil {
		return nil
	}
	c := &comparedExport{Export: in.Since, known: map[faultKey]bool{}}
	for _, each := range in.Since.Violations(in.Snapshot) {
		if !c.known[keyOfFault(each)] {
			c.before, c.known[keyOfFault(each)] = append(c.before, each), true
		}
	}
	return c
}

// isNew lets a converted policy take over the violations of the rule that it was made from.
func (c *comparedExport) isNew(in Input, f finding) bool {
	return !c.known[keyOfFault(f)] && !c.known[keyOfOriginal(in, f)]
}

func keyOfOriginal(in Input, f finding) faultKey {
	key := keyOfFault(f)
	if p := in.PolicyOf(f.Check); p != nil && p.Origin.Name != "" {
		key.source, key.policy, key.rule = "kyverno", plan.Ref{Namespace: p.Namespace, Name: p.Origin.Name}.Key(), p.Origin.Rule
	}
	return key
}

func (c *comparedExport) changeOf(in Input, f finding) unstable.Shift {
	switch {
	case c == nil:
		return ""
	case !f.Old && c.isNew(in, f):
		return unstable.NewlyFails
	}
	return unstable.StillFails
}

// fixed lists the export's faults that the query takes and that are no longer reported.
func (c *comparedExport) fixed(in Input, inScope func(*report.Check, *plan.Ref) bool) []finding {
	standing := map[faultKey]bool{}
	for _, f := range in.Reports.Faults {
		if !f.Old {
			standing[keyOfFault(f)], standing[keyOfOriginal(in, f)] = true, true
		}
	}
	gone := slices.DeleteFunc(slices.Clone(c.before), func(f finding) bool { return standing[keyOfFault(f)] || !inScope(f.Check, f.Workload) })
	in.Raw = false
	// The same filter has been read for the rows already.
	gone, _ = arrange(violationFields(in), gone, Query{Filter: in.Filter})
	return gone
}

type fixedItem struct {
	Policy string `json:"policy"`
	Rule   string `json:"rule"`
	identity
	Source string `json:"source"`
}

// mostFixedNamed is how many of the fixed violations a table's notes name.
const mostFixedNamed = 20

// addComparison says nothing of what is fixed unless the reports could be read whole.
func (c *comparedExport) addComparison(in Input, sheet *Sheet, kept *keptViolations) {
	faults := map[faultKey]unstable.Shift{}
	for _, f := range kept.rows {
		if !f.Old {
			faults[keyOfFault(f)] = c.changeOf(in, f)
		}
	}
	fresh := 0
	for _, change := range faults {
		if change == unstable.NewlyFails {
			fresh++
		}
	}
	var fixed []finding
	count := "an unknown number"
	if len(in.Problems(kube.Reports|kube.Owners, in.Namespace)) == 0 {
		fixed = c.fixed(in, kept.inScope)
		count = strconv.Itoa(len(fixed))
	}
	sheet.Headline = fmt.Sprintf("Since %s: %s, %s fixed, %d as before.", c.Name, words.Count(fresh, "new violation"), count, len(faults)-fresh)
	items := []fixedItem{}
	for i, f := range fixed {
		items = append(items, fixedItem{Policy: f.Policy, Rule: f.Authored, identity: identify(*f.Workload), Source: f.Source})
		if i < mostFixedNamed {
			sheet.Notes = append(sheet.Notes, Text(theme.Good, "Fixed: "+f.Workload.String()+", "+words.Join(" / ", f.Policy, f.Authored)))
		}
	}
	sheet.Extra = map[string]json.RawMessage{"new": plan.Value(fresh), "fixed": plan.Value(items)}
	if in.By == "" {
		sheet.Blank = plan.Value(violationItem{Change: unstable.StillFails})
	}
	if c.Incomplete {
		sheet.Caveats = append(sheet.Caveats, c.Name+" was incomplete when it was written, so a violation may be new only to it")
	}
}
