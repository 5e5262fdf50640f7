package latency

import (
	"encoding/json"
	"slices"

	corev1 "k8s.io/api/core/v1"

	"github.com/kytop/kytop/kube/plan"
)

// Exposure is what Kyverno's metrics ConfigMap leaves out. A series that is turned off looks just like one with no traffic.
type Exposure struct {
	Ref plan.Ref
	// Included, if not empty, are the only namespaces that are counted. Excluded ones never are.
	Included, Excluded []string
	// NoRequests means that calls are not counted at all, and NoTimes that they are not timed.
	NoRequests, NoTimes bool
	// NoEvaluations lists the families of policies that are not counted.
	NoEvaluations []string
}

// DecodeExposure ignores a setting that does not parse, as Kyverno does.
func DecodeExposure(kind plan.Ref, raw []byte) (*Exposure, error) {
	var wire corev1.ConfigMap
	if err := json.Unmarshal(raw, &wire); err != nil {
		return nil, err
	}
	exposure := &Exposure{Ref: plan.MetaOf(kind, &wire.ObjectMeta).Ref}
	var namespaces struct{ Include, Exclude []string }
	if json.Unmarshal([]byte(wire.Data["namespaces"]), &namespaces) == nil {
		exposure.Included, exposure.Excluded = namespaces.Include, namespaces.Exclude
	}
	var metrics map[string]struct{ Enabled *bool }
	if json.Unmarshal([]byte(wire.Data["metricsExposure"]), &metrics) != nil {
		return exposure, nil
	}
	off := func(names ...string) bool {
		return !slices.ContainsFunc(names, func(name string) bool { return metrics[name].Enabled == nil || *metrics[name].Enabled })
	}
	exposure.NoRequests, exposure.NoTimes = off(requestsMetric, reviewsMetric), off(reviewsMetric)
	for _, each := range engines {
		if off(each.prefix+resultsSuffix, each.prefix+timesSuffix) {
			exposure.NoEvaluations = append(exposure.NoEvaluations, each.family)
		}
	}
	return exposure, nil
}
