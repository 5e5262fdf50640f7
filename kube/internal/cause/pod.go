package cause

import (
	"cmp"
	"fmt"
	"slices"

	corev1 "k8s.io/api/core/v1"

	"github.com/kytop/kytop/kube/internal/lists"
	"github.com/kytop/kytop/kube/words"
)

// The scheduler lists a reason for each group of nodes. Taints keep any Pod off some nodes, so they tell least.
var schedulingSigns = []sign[Kind]{
	{cause: PortTaken, phrases: []string{"didn't have free ports"}},
	{cause: NoRoom, phrases: []string{"Insufficient ", "Too many pods"}},
	{cause: AntiAffinity, phrases: []string{"anti-affinity", "topology spread"}},
}

var byWaitingReason = map[string]Kind{
	"ErrImagePull":               ImagePull,
	"ImagePullBackOff":           ImagePull,
	"ErrImageNeverPull":          ImagePull,
	"InvalidImageName":           ImagePull,
	"CreateContainerConfigError": BadConfiguration,
	"CreateContainerError":       CannotStart,
	"RunContainerError":          CannotStart,
}

var byExitReason = map[string]Kind{
	"OOMKilled":          OutOfMemory,
	"StartError":         CannotStart,
	"ContainerCannotRun": CannotStart,
}

// OfPod reads from a Pod's status why it is not ready.
func OfPod(pod *corev1.Pod) Trouble {
	condition := func(wanted corev1.PodConditionType) corev1.PodCondition {
		return lists.Find(pod.Status.Conditions, func(c corev1.PodCondition) bool { return c.Type == wanted })
	}
	ready, scheduled := condition(corev1.PodReady), condition(corev1.PodScheduled)
	switch {
	case ready.Status == corev1.ConditionTrue, pod.DeletionTimestamp != nil:
		return Trouble{}
	case pod.Status.Reason == "Evicted":
		return Trouble{Kind: Evicted, Quote: pod.Status.Message, Pod: pod.Name}
	// Its replacement may be in other trouble, or in none.
	case pod.Status.Phase == corev1.PodFailed, pod.Status.Phase == corev1.PodSucceeded:
		return Trouble{}
	case scheduled.Reason == corev1.PodReasonUnschedulable:
		return Trouble{Kind: cmp.Or(firstShown(scheduled.Message, schedulingSigns), NoFittingNode), Quote: scheduled.Message, Pod: pod.Name}
	}
	var worst Trouble
	for i, status := range slices.Concat(pod.Status.InitContainerStatuses, pod.Status.ContainerStatuses) {
		if trouble := ofContainer(status, ready); trouble.Shown() {
			trouble.Pod, trouble.Container = pod.Name, status.Name
			trouble.Init = i < len(pod.Status.InitContainerStatuses)
			worst = worst.Or(trouble)
		}
	}
	return worst
}

func ofContainer(status corev1.ContainerStatus, podReady corev1.PodCondition) Trouble {
	state, exit := status.State, cmp.Or(status.State.Terminated, status.LastTerminationState.Terminated)
	switch {
	case state.Waiting != nil && byWaitingReason[state.Waiting.Reason] != NoTrouble:
		return Trouble{Kind: byWaitingReason[state.Waiting.Reason], Quote: words.Join(": ", state.Waiting.Reason, state.Waiting.Message)}
	case status.Ready, exit == nil, state.Terminated != nil && exit.ExitCode == 0:
		return Trouble{}
	// The Pod has been ready since that exit, so something else has happened.
	case state.Running != nil && podReady.LastTransitionTime.After(state.Running.StartedAt.Time):
		return Trouble{}
	}
	quote := words.Join(", ", exit.Reason, fmt.Sprintf("exit code %d", exit.ExitCode))
	return Trouble{Kind: cmp.Or(byExitReason[exit.Reason], Crashes), Quote: words.Join(": ", quote, exit.Message)}
}

// OfPodEvent reads what only an Event tells of a Pod.
func OfPodEvent(event *corev1.Event) Trouble {
	kind := map[string]Kind{
		"FailedMount":            NoVolume,
		"FailedCreatePodSandBox": NoNetwork,
		"NodeNotReady":           NodeLost,
		"Unhealthy":              FailsProbe,
	}[event.Reason]
	if event.Reason == "Killing" && says(event.Message, " probe, will be restarted") {
		kind = KilledByProbe
	}
	if kind == NoTrouble {
		return Trouble{}
	}
	return Trouble{Kind: kind, Quote: event.Message, Pod: event.InvolvedObject.Name}
}

// WithEvent adds what a recent Event tells to what the status does. An Event can outlast its trouble, so it must fit the Pod's phase.
func (t Trouble) WithEvent(told Trouble, started bool) Trouble {
	beforeStart := told.Kind == NoVolume || told.Kind == NoNetwork
	switch {
	case t.Kind == Crashes && told.Kind == KilledByProbe:
		t.Kind, t.Quote = told.Kind, told.Quote
	case !t.Shown() && beforeStart != started:
		return told
	}
	return t
}
