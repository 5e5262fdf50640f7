package admission

import (
	"cmp"
	"encoding/json"
	"slices"
	"strconv"
	"strings"
	"time"

	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/labels"
	metrics "k8s.io/metrics/pkg/apis/metrics/v1beta1"

	"github.com/kytop/kytop/kube/internal/cause"
	"github.com/kytop/kytop/kube/plan"
)

// Amount is CPU in millicores and memory in bytes. Zero means not set.
type Amount struct {
	CPU, Memory int64
}

func amountOf(list corev1.ResourceList) Amount {
	return Amount{CPU: list.Cpu().MilliValue(), Memory: list.Memory().Value()}
}

// Pod is one replica of a controller.
type Pod struct {
	plan.Meta
	Node      string
	Container string
	// Version is the tag of its image, which in an upgrade is not yet its Deployment's.
	Version  string
	Ready    bool
	Restarts int
	// Status is the phase, or the reason a container is waiting, such as CrashLoopBackOff.
	Status string
	// LastExit is why a container last stopped, such as OOMKilled.
	LastExit         string
	Requests, Limits Amount
	// Trouble is why it is not ready.
	Trouble cause.Trouble
	labels  labels.Set
	args    []string
	// metricsPort is the container port that is named for metrics, or empty.
	metricsPort string
	// dormant means that it has not started, or has ended for good.
	dormant bool
}

// DecodePod returns nil for a pod that does not run Kyverno.
func DecodePod(kind plan.Ref, raw []byte) (*Pod, error) {
	var wire corev1.Pod
	if err := json.Unmarshal(raw, &wire); err != nil {
		return nil, err
	}
	container := kyvernoContainer(wire.Spec.Containers)
	if container == nil {
		return nil, nil
	}
	pod := &Pod{
		Meta:      plan.MetaOf(kind, &wire.ObjectMeta),
		Node:      wire.Spec.NodeName,
		Container: container.Name,
		Version:   imageTag(container.Image),
		Requests:  amountOf(container.Resources.Requests),
		Limits:    amountOf(container.Resources.Limits),
		Trouble:   cause.OfPod(&wire),
		labels:    wire.Labels,
		args:      container.Args,
		Ready: slices.ContainsFunc(wire.Status.Conditions, func(c corev1.PodCondition) bool {
			return c.Type == corev1.PodReady && c.Status == corev1.ConditionTrue
		}),
	}
	pod.dormant = slices.Contains([]corev1.PodPhase{corev1.PodPending, corev1.PodSucceeded, corev1.PodFailed}, wire.Status.Phase)
	for _, port := range container.Ports {
		if strings.HasPrefix(port.Name, "metrics") {
			pod.metricsPort = strconv.Itoa(int(port.ContainerPort))
		}
	}
	for _, status := range slices.Concat(wire.Status.InitContainerStatuses, wire.Status.ContainerStatuses) {
		pod.Restarts += int(status.RestartCount)
		if waiting := status.State.Waiting; waiting != nil {
			pod.Status = cmp.Or(pod.Status, waiting.Reason)
		}
		for _, exit := range []*corev1.ContainerStateTerminated{status.LastTerminationState.Terminated, status.State.Terminated} {
			if exit != nil && (exit.ExitCode != 0 || status.RestartCount > 0) {
				pod.LastExit = exit.Reason
			}
		}
	}
	pod.Status = cmp.Or(pod.Status, wire.Status.Reason, string(wire.Status.Phase))
	if pod.Deleting {
		pod.Status, pod.Ready = "Terminating", false
	}
	return pod, nil
}

// Sample is what a pod's containers used at one moment.
type Sample struct {
	Pod        string
	At         time.Time
	Containers map[string]Amount
}

// DecodeSample reduces a PodMetrics object.
func DecodeSample(_ plan.Ref, raw []byte) (*Sample, error) {
	var wire metrics.PodMetrics
	if err := json.Unmarshal(raw, &wire); err != nil {
		return nil, err
	}
	sample := &Sample{Pod: wire.Name, At: wire.Timestamp.Time, Containers: map[string]Amount{}}
	for _, container := range wire.Containers {
		sample.Containers[container.Name] = amountOf(container.Usage)
	}
	return sample, nil
}

const samplesKept = 40

// Usage is each pod's recent samples, oldest first.
type Usage map[string][]*Sample

// With returns the history after a poll. A pod that was not sampled is forgotten.
func (u Usage) With(samples []*Sample) Usage {
	next := Usage{}
	for _, sample := range samples {
		history := u[sample.Pod]
		if len(history) == 0 || !history[len(history)-1].At.Equal(sample.At) {
			history = append(slices.Clone(history[max(0, len(history)+1-samplesKept):]), sample)
		}
		next[sample.Pod] = history
	}
	return next
}

// Of is the history of a pod's Kyverno container.
func (u Usage) Of(pod *Pod) []Amount {
	var amounts []Amount
	for _, sample := range u[pod.Name] {
		if amount, found := sample.Containers[pod.Container]; found {
			amounts = append(amounts, amount)
		}
	}
	return amounts
}
