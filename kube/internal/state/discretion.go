package state

import (
	"regexp"
	"slices"

	"github.com/kytop/kytop/kube/internal/dryrun"
	"github.com/kytop/kytop/kube/internal/lists"
	"github.com/kytop/kytop/kube/internal/secret"
	"github.com/kytop/kytop/kube/plan"
	"github.com/kytop/kytop/kube/report"
)

// Discretion keeps a Secret's values out of what policies say. It is for one goroutine.
type Discretion struct {
	snapshot *Snapshot
	// byName is filled on first use. Kyverno's messages name a policy without its kind, so one name can stand for several.
	byName map[string]speech
}

// speech is what the policies of one name can say.
type speech struct {
	written        []string
	fetchesSecrets bool
}

// DiscretionOf goes by the policies of a snapshot.
func DiscretionOf(s *Snapshot) Discretion {
	return Discretion{snapshot: s, byName: map[string]speech{}}
}

func (d Discretion) speechOf(name string) speech {
	said, known := d.byName[name]
	if known {
		return said
	}
	for _, p := range d.snapshot.Policies {
		if p.Name == name || p.Key() == name {
			spec := p.Field("/spec")
			said.written = append(said.written, secret.MessagesIn(spec)...)
			said.fetchesSecrets = said.fetchesSecrets || secret.FetchedBy(spec)
		}
	}
	d.byName[name] = said
	return said
}

// Message is what may be shown of a policy's message about an object.
func (d Discretion) Message(object plan.Ref, policy, message string) string {
	if said := d.speechOf(policy); secret.Is(object) || said.fetchesSecrets {
		return secret.AsWritten(message, said.written)
	}
	return message
}

// Denials copies those whose message it changes, as they are shared between snapshots.
func (d Discretion) Denials(denials []*report.Denial) []*report.Denial {
	return lists.Map(denials, func(denial *report.Denial) *report.Denial {
		if shown := d.Message(denial.Object, denial.Policy.Name, denial.Message); shown != denial.Message {
			denial = new(*denial)
			denial.Message = shown
		}
		return denial
	})
}

// Refusal leaves the API server's own words alone, since it does not quote a Secret's data.
func (d Discretion) Refusal(object plan.Ref, refusal dryrun.Refusal) dryrun.Refusal {
	if refusal.By == dryrun.ByAPIServer {
		return refusal
	}
	refusal.Denials = slices.Clone(refusal.Denials)
	for i, denial := range refusal.Denials {
		refusal.Denials[i].Message = d.Message(object, denial.Policy, denial.Message)
	}
	return refusal
}

// warningOfPolicy reads how Kyverno's old kinds, its new ones and the API server's own policies start a warning.
var warningOfPolicy = regexp.MustCompile(`(?s)^(policy ([^\s:]+)\.[^:.]*: |Policy (\S+) \w+: |Validation failed for \w+ '([^']+)'[^:]*: )(.*)`)

// Warnings is Message for the warnings of a request.
func (d Discretion) Warnings(object plan.Ref, warnings []string) []string {
	warnings = slices.Clone(warnings)
	for i, warning := range warnings {
		if parts := warningOfPolicy.FindStringSubmatch(warning); parts != nil {
			warnings[i] = parts[1] + d.Message(object, parts[2]+parts[3]+parts[4], parts[5])
		} else {
			warnings[i] = d.Message(object, "", warning)
		}
	}
	return warnings
}
