package report

import "slices"

// keepErrors adds one error for each policy that has none yet, so that a count of errors can come with an example.
func (x *Index) keepErrors(faults []*Finding) {
	for _, fault := range faults {
		i := slices.IndexFunc(fault.Members, func(member Finding) bool { return member.Outcome == "error" })
		samePolicy := func(kept *Finding) bool { return kept.Source == fault.Source && kept.Policy == fault.Policy }
		if i < 0 || slices.ContainsFunc(x.Faults, samePolicy) {
			continue
		}
		// A copy lets go of the reports that the finding points into.
		example := &Finding{Result: new(*fault.Members[i].Result), Workload: fault.Workload, Authored: fault.Authored}
		example.Members = []Finding{*example}
		x.Faults = append(x.Faults, example)
	}
}
