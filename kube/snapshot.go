package kube

import (
	"github.com/kytop/kytop/kube/admission"
	"github.com/kytop/kytop/kube/internal/reach"
	"github.com/kytop/kytop/kube/internal/state"
	"github.com/kytop/kytop/kube/policy"
)

// The snapshot, and what it holds. Their fields and methods are documented in kube/internal/state.
type (
	Snapshot   = state.Snapshot
	Cluster    = state.Cluster
	Problem    = state.Problem
	Notice     = state.Notice
	Record     = state.Record
	Survey     = state.Survey
	Definition = state.Definition
	Backlog    = state.Backlog
	Agent      = state.Agent
	Grant      = state.Grant
)

// The judgements that a snapshot gives, and the switch that it can be asked about.
type (
	Health  = state.Health
	Fate    = state.Fate
	Effect  = state.Effect
	Impact  = state.Impact
	Refusal = state.Refusal
	LeftOut = state.LeftOut
	Switch  = state.Switch
	Queue   = state.Queue
)

// The obstacles to a deletion that have a fix of their own.
const (
	ByRBAC   = state.ByRBAC
	ByFilter = state.ByFilter
)

// Probing says when kytop sends a dry run through Kyverno's webhooks. The zero value probes when they are in doubt.
type Probing = state.Probing

// Even ProbeAlways sends at most one probe in ten seconds.
const (
	ProbeAlways = state.ProbeAlways
	ProbeNever  = state.ProbeNever
)

const (
	// CheckingRights is why a Grant is unknown until its review comes back.
	CheckingRights = state.CheckingRights
	// RewriteWindow is how long the webhook configurations are observed for rewrites.
	RewriteWindow = state.RewriteWindow
	// LargeBacklog is where Kyverno itself starts to shed ephemeral reports and UpdateRequests.
	LargeBacklog = state.LargeBacklog
)

// Carries reports whether a webhook is one through which Kyverno applies a rule.
//
// Deprecated: It goes by the webhook's name and path alone. Use Snapshot.Bypassed to learn whether a policy is applied.
func Carries(hook admission.Webhook, p *policy.Policy, rule policy.Rule) bool {
	return reach.IsWebhookFor(hook, p, rule)
}

// The answers in Fate.WillDelete and Effect.Effective.
const (
	Yes     = state.Yes
	No      = state.No
	Unknown = state.Unknown
)

// The verdicts in Health.Verdict, beside Unknown.
const (
	Blocking  = state.Blocking
	Absent    = state.Absent
	Bypassed  = state.Bypassed
	Enforcing = state.Enforcing
	Auditing  = state.Auditing
)
