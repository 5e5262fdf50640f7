package state

import (
	"strings"

	"github.com/kytop/kytop/kube/plan"
)

// Labels are those of the workloads that reports are about, and of their Namespaces. A new value is made whenever any changes.
type Labels struct {
	// Workloads is by namespace, so that a change copies only its own.
	Workloads  map[string]map[ObjectKey]map[string]string
	Namespaces map[string]map[string]string
}

// LabelsOf is nil while they are not being read.
func LabelsOf(s *Snapshot) *Labels { return s.basis.Labels }

// Of is a workload's label, or else its Namespace's.
func (l *Labels) Of(workload *plan.Ref, key string) string {
	if l == nil {
		return ""
	}
	if own := labelIn(l.Workloads[workload.Namespace][KeyOf(workload)], key); own != "" {
		return own
	}
	return labelIn(l.Namespaces[workload.Home()], key)
}

// labelIn takes a key in another letter case if there is none in its own.
func labelIn(labels map[string]string, key string) string {
	if value, has := labels[key]; has {
		return value
	}
	found, value := "", ""
	for other, theirs := range labels {
		if strings.EqualFold(other, key) && other > found {
			found, value = other, theirs
		}
	}
	return value
}

// Values lists what a label is set to anywhere.
func (l *Labels) Values(key string) (values []string) {
	if l == nil {
		return nil
	}
	seen := map[string]bool{"": true}
	add := func(labels map[string]string) {
		if value := labelIn(labels, key); !seen[value] {
			seen[value], values = true, append(values, value)
		}
	}
	for _, labels := range l.Namespaces {
		add(labels)
	}
	for _, workloads := range l.Workloads {
		for _, labels := range workloads {
			add(labels)
		}
	}
	return values
}
