package policy

import (
	"encoding/json"
	"strings"

	"github.com/kytop/kytop/kube/internal/match"
	"github.com/kytop/kytop/kube/plan"
)

// Generated is what a generate rule makes. Kinds that a variable names are left out.
type Generated struct {
	Targets     []match.Target
	Synchronize bool
	// Namespace is where, unless a variable decides that.
	Namespace string
}

type wireGenerated struct {
	APIVersion, Kind string
	CloneList        struct{ Kinds []string }
}

func generatedBy(generate map[string]json.RawMessage) Generated {
	var wire struct {
		wireGenerated
		Synchronize bool
		Namespace   string
		Foreach     []wireGenerated
	}
	// The CRD has checked these types already.
	_ = json.Unmarshal(plan.Value(generate), &wire)
	generated := Generated{Synchronize: wire.Synchronize}
	if !strings.Contains(wire.Namespace, "{{") {
		generated.Namespace = wire.Namespace
	}
	for _, each := range append(wire.Foreach, wire.wireGenerated) {
		kinds := each.CloneList.Kinds
		if each.Kind != "" {
			kinds = append(kinds, strings.TrimPrefix(each.APIVersion+"/"+each.Kind, "/"))
		}
		for _, kind := range kinds {
			if !strings.Contains(kind, "{{") {
				generated.Targets = append(generated.Targets, match.Target{Kind: kind})
			}
		}
	}
	return generated
}

// mutatedBy leaves out the kinds that a variable names.
func mutatedBy(targets []wireGenerated) []match.Target {
	var kinds []match.Target
	for _, target := range targets {
		if kind := strings.TrimPrefix(target.APIVersion+"/"+target.Kind, "/"); !strings.Contains(kind, "{{") {
			kinds = append(kinds, match.Target{Kind: kind})
		}
	}
	return kinds
}
