package collect

import "github.com/kytop/kytop/kube/internal/state"

// Grounded adds the feeds that judgements of the wanted ones rest on.
func Grounded(wanted state.Feed) state.Feed {
	asked := Implied(wanted)
	if asked&state.Proof != 0 {
		wanted |= state.Policies | state.Config
	}
	// A policy can refuse a delete.
	if asked&(state.TTLs|state.Cleaners) != 0 {
		wanted |= state.Policies | state.Exceptions | state.Exclusions
	}
	return wanted
}
