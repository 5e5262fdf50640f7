package views

import (
	"github.com/kytop/kytop/kube/admission"
	"github.com/kytop/kytop/kube/unstable"
)

type controllerItem struct {
	Component admission.Component `json:"component"`
	Installed bool                `json:"installed"`
	Desired   int                 `json:"desired"`
	Ready     int                 `json:"ready"`
	Version   string              `json:"version"`
	// Cause is why it lacks a ready Pod, where the cluster shows that.
	Cause string `json:"cause"`
	identity
	Budget *admission.Budget `json:"podDisruptionBudget"`
	Pods   []podItem         `json:"pods"`
}

type podItem struct {
	identity
	Node            string     `json:"node"`
	Ready           bool       `json:"ready"`
	Status          string     `json:"status"`
	Restarts        int        `json:"restarts"`
	LastTermination string     `json:"lastTermination"`
	Leader          bool       `json:"leader"`
	CPU             amountItem `json:"cpuMillicores"`
	Memory          amountItem `json:"memoryBytes"`
}

// amountItem has a null usage where that is unknown, and no request or limit where none is set.
type amountItem struct {
	Usage   *int64 `json:"usage"`
	Request int64  `json:"request,omitempty"`
	Limit   int64  `json:"limit,omitempty"`
}

func (r replica) item(in Input) *controllerItem {
	if r.pod != nil {
		return nil
	}
	item := &controllerItem{Component: r.component, Pods: []podItem{}}
	if controller := r.controller; controller != nil {
		item.Installed = true
		item.Desired = controller.Desired
		item.Ready = controller.Ready
		item.Version = controller.Version
		item.Cause = unstable.WhyUnready(in.Snapshot, controller)
		item.identity, item.Budget = identify(controller.Ref), in.Install.BudgetOf(controller)
	}
	for _, pod := range r.pods(in) {
		r.pod = pod
		item.Pods = append(item.Pods, podItem{
			identity:        identify(pod.Ref),
			Node:            pod.Node,
			Ready:           pod.Ready,
			Status:          pod.Status,
			Restarts:        pod.Restarts,
			LastTermination: pod.LastExit,
			Leader:          r.leads(in),
			CPU:             amountItem{Usage: r.cpu(in).last(), Request: pod.Requests.CPU, Limit: pod.Limits.CPU},
			Memory:          amountItem{Usage: r.memory(in).last(), Request: pod.Requests.Memory, Limit: pod.Limits.Memory},
		})
	}
	return item
}
