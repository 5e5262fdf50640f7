package cause

import "github.com/kytop/kytop/kube/words"

// Trouble is why a Deployment lacks a ready Pod. The zero value means that the cluster shows no cause.
type Trouble struct {
	Kind Kind
	// Quote is the cluster's own text.
	Quote string
	// Pod and Container are empty for a trouble that is not theirs.
	Pod, Container string
	Init           bool
}

// Kind is a sort of trouble. Where several show, the lowest explains most.
type Kind int

// The troubles: the Pod is not created, not scheduled, not started, or does not stay ready.
const (
	NoTrouble Kind = iota

	SecurityContextConstraint
	PodSecurity
	Quota
	LimitRange
	NoServiceAccount
	NoPriorityClass
	OwnWebhook
	OtherWebhook
	DeniedByPolicy
	Forbidden

	PortTaken
	NoRoom
	AntiAffinity
	NoFittingNode

	ImagePull
	BadConfiguration
	CannotStart
	NoVolume
	NoNetwork

	OutOfMemory
	KilledByProbe
	Crashes
	NodeLost
	FailsProbe
	Evicted
)

var clauses = map[Kind]string{
	SecurityContextConstraint: "its Pods are forbidden, as they fit no security context constraint",
	PodSecurity:               "its Pods are forbidden by Pod Security admission",
	Quota:                     "its Pods are forbidden by a ResourceQuota",
	LimitRange:                "its Pods are forbidden by a LimitRange",
	NoServiceAccount:          "its Pods are forbidden, as their ServiceAccount does not exist",
	NoPriorityClass:           "its Pods are forbidden, as their PriorityClass does not exist",
	OwnWebhook:                "its Pods wait for Kyverno's own webhook",
	OtherWebhook:              "its Pods wait for another product's webhook",
	DeniedByPolicy:            "its Pods are denied by an admission policy",
	Forbidden:                 "its Pods cannot be created",
	PortTaken:                 "no node has its host ports free",
	NoRoom:                    "no node has room for its Pod",
	AntiAffinity:              "its Pod must not share a node, and none is left",
	NoFittingNode:             "no node fits its Pod",
	ImagePull:                 "its image cannot be pulled",
	BadConfiguration:          "its container's configuration is wrong",
	CannotStart:               "its container cannot be started",
	NoVolume:                  "a volume of its Pod cannot be mounted",
	NoNetwork:                 "its Pod gets no sandbox or network",
	OutOfMemory:               "its container is killed for want of memory",
	KilledByProbe:             "the kubelet restarts its container for a failed probe",
	Crashes:                   "its container keeps exiting",
	NodeLost:                  "its Pod's node is not ready",
	FailsProbe:                "its container runs and fails a probe",
	Evicted:                   "its Pod was evicted",
}

// Shown reports whether the cluster shows a cause.
func (t Trouble) Shown() bool { return t.Kind != NoTrouble }

// BeforePod reports whether the Pod is never created, so that there is no log to read and nothing to restart.
func (t Trouble) BeforePod() bool { return t.Shown() && t.Kind <= Forbidden }

// Or keeps the trouble that explains more.
func (t Trouble) Or(other Trouble) Trouble {
	if !t.Shown() || other.Shown() && other.Kind < t.Kind {
		return other
	}
	return t
}

// Clause is about the controller, and is empty without a trouble.
func (t Trouble) Clause() string { return clauses[t.Kind] }

func (t Trouble) String() string { return words.Join(": ", t.Clause(), t.Quote) }
