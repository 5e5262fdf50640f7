package report

import (
	"slices"
	"strings"

	"github.com/go-json-experiment/json"

	"github.com/kytop/kytop/kube/plan"
)

// Owner is the link from a Pod, ReplicaSet or Job to its controller. Nothing else of them is kept.
type Owner struct {
	child  local
	parent plan.Ref
	// retired marks a ReplicaSet scaled to zero: an old revision.
	retired bool
	// stuck marks a ReplicaSet that fails to create Pods.
	stuck bool
}

// local names an object within one namespace.
type local struct{ kind, name string }

// DecodeOwner returns nil for an object that nothing controls.
func DecodeOwner(kind plan.Ref, raw []byte) (*Owner, error) {
	var wire struct {
		Metadata struct {
			Name      string `json:"name"`
			Namespace string `json:"namespace"`
			Owners    []struct {
				APIVersion string `json:"apiVersion"`
				Kind       string `json:"kind"`
				Name       string `json:"name"`
				Controller bool   `json:"controller"`
			} `json:"ownerReferences"`
		} `json:"metadata"`
		Spec struct {
			Replicas *int `json:"replicas"`
		} `json:"spec"`
		Status struct {
			Conditions []condition `json:"conditions"`
		} `json:"status"`
	}
	if err := json.Unmarshal(raw, &wire); err != nil {
		return nil, err
	}
	for _, owner := range wire.Metadata.Owners {
		// A static Pod's mirror is owned by its Node, which is no workload.
		if (owner.Controller || len(wire.Metadata.Owners) == 1) && owner.Kind != "Node" {
			retired := wire.Spec.Replicas != nil && *wire.Spec.Replicas == 0
			parent := plan.Ref{APIVersion: owner.APIVersion, Kind: owner.Kind, Namespace: wire.Metadata.Namespace, Name: owner.Name}
			stuck := !retired && slices.Contains(wire.Status.Conditions, condition{Type: "ReplicaFailure", Status: "True"})
			return &Owner{child: local{kind: kind.Kind, name: wire.Metadata.Name}, parent: parent, retired: retired, stuck: stuck}, nil
		}
	}
	return nil, nil
}

type condition struct {
	Type   string `json:"type"`
	Status string `json:"status"`
}

// Stuck lists the workloads with a ReplicaSet that fails to create Pods.
func Stuck(links []*Owner) (workloads []plan.Ref) {
	for _, link := range links {
		if link.stuck {
			workloads = append(workloads, link.parent)
		}
	}
	return workloads
}

type owners map[local]*Owner

// renewed gives the owners for some links, which are the same ones if no link has changed.
func (o owners) renewed(links []*Owner) owners {
	if len(links) == len(o) && !slices.ContainsFunc(links, func(link *Owner) bool { return o[link.child] != link }) {
		return o
	}
	next := make(owners, len(links))
	for _, link := range links {
		next[link.child] = link
	}
	return next
}

// workload follows the links up from a subject. Two are enough: Pod, then ReplicaSet or Job.
func (o owners) workload(subject *plan.Ref) (workload *plan.Ref, old bool) {
	workload = subject
	for range 2 {
		link := o[local{kind: workload.Kind, name: workload.Name}]
		if link == nil || link.parent.Namespace != subject.Namespace {
			break
		}
		workload, old = &link.parent, old || link.retired
	}
	return workload, old
}

// RuleNames maps each ClusterPolicy or Policy, as reports name it, to the rules its author wrote.
type RuleNames map[string][]string

// Autogen is the name that Kyverno gives a Pod rule when it applies it to a kind.
func Autogen(rule, kind string) string {
	const longest = 63
	name := autogenPrefix(kind) + rule
	return name[:min(len(name), longest)]
}

func autogenPrefix(kind string) string {
	if kind == "CronJob" {
		return "autogen-cronjob-"
	}
	return "autogen-"
}

// authored maps forwards from each rule, because stripping the prefix fails on a name that was cut.
func (r RuleNames) authored(check *Check, kind string) string {
	rules := r[check.Policy]
	if check.Source != "kyverno" || !strings.HasPrefix(check.Rule, "autogen-") || slices.Contains(rules, check.Rule) {
		return check.Rule
	}
	found := strings.TrimPrefix(check.Rule, autogenPrefix(kind))
	matches := 0
	for _, rule := range rules {
		if Autogen(rule, kind) == check.Rule {
			found, matches = rule, matches+1
		}
	}
	if matches > 1 {
		return check.Rule
	}
	return found
}
