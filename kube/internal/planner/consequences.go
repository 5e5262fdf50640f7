package planner

import (
	"cmp"

	"github.com/kytop/kytop/kube/internal/state"
	"github.com/kytop/kytop/kube/plan"
	"github.com/kytop/kytop/kube/words"
)

// explainImpact adds the preview to a plan, by namespace.
func explainImpact(p *plan.Plan, impact state.Impact, headline string) {
	if impact.Unknown != "" || len(impact.Refused)+len(impact.Undeletable) > 0 {
		p.Risk(headline)
	} else {
		p.Say("%s", headline)
	}
	var namespaces []string
	names := map[string][]string{}
	for _, finding := range impact.Refused {
		namespace := cmp.Or(finding.Workload.Namespace, "cluster-wide")
		if names[namespace] == nil {
			namespaces = append(namespaces, namespace)
		}
		notes := map[state.Refusal]string{state.RefusesUpdates: " (cannot be changed)", state.RefusesRecreation: " (only if made anew)"}
		names[namespace] = append(names[namespace], finding.Workload.Kind+" "+finding.Workload.Name+notes[impact.EffectOn(finding)])
	}
	for _, namespace := range namespaces {
		p.Say("%s: %s", namespace, words.List(names[namespace], 40))
	}
	if impact.ByKytop != "" && impact.Unknown == "" {
		p.Say("kytop has judged the objects itself, as %s.", impact.ByKytop)
	}
	if apart := impact.LeftOut.String(); apart != "" {
		p.Say("Not counted: %s.", apart)
	}
}

// warnIfManaged reports whether a GitOps tool manages the object.
func warnIfManaged(p *plan.Plan, object plan.Meta) bool {
	if object.Manager != "" {
		p.Warn("%s manages %s and may revert this: make the same change at its source.", object.Manager, object)
	}
	return object.Manager != ""
}
