package report

// Staleness tells the results that are too old to trust.
type Staleness struct {
	// Before is the time, in Unix seconds, by which a scan should have refreshed a result.
	Before int64
	// Scanned are the policies that scans revisit. The age of any other result proves nothing.
	Scanned map[PolicyKey]bool
}

// Of reports whether a result is stale.
func (s Staleness) Of(result *Result) bool {
	return result.At != 0 && result.At < s.Before && s.Scanned[PolicyKey{Source: result.Source, Policy: result.Policy}]
}
