package kube

import (
	"github.com/kytop/kytop/kube/internal/ask"
	"github.com/kytop/kytop/kube/internal/state"
)

// Feed is a set of things that a session can read.
type Feed = state.Feed

// The feeds. Each is one or more sources, which load and fail on their own.
const (
	Controllers   = state.Controllers
	Pods          = state.Pods
	Metrics       = state.Metrics
	Webhooks      = state.Webhooks
	Backends      = state.Backends
	Namespaces    = state.Namespaces
	Config        = state.Config
	Policies      = state.Policies
	Reports       = state.Reports
	Owners        = state.Owners
	TTLs          = state.TTLs
	Exceptions    = state.Exceptions
	Denials       = state.Denials
	Failures      = state.Failures
	Cleaners      = state.Cleaners
	Candidates    = state.Candidates
	Roles         = state.Roles
	Definitions   = state.Definitions
	Backlogs      = state.Backlogs
	Annotations   = state.Annotations
	Rewrites      = state.Rewrites
	Agents        = state.Agents
	Installations = state.Installations
	Leftovers     = state.Leftovers
	History       = state.History
	// Proof is a dry run through Kyverno's webhooks, sent only when there is reason to doubt them. Verdict implies it.
	Proof = state.Proof
	// UpdateRequests is a sample of the background controller's work, and its Events about errors.
	UpdateRequests = state.UpdateRequests
	// Traffic is the metrics of each admission replica, and Callers those that the API server keeps of the webhooks.
	Traffic = state.Traffic
	Callers = state.Callers

	// Watched is the feeds that cost nothing while the cluster is quiet. The rest are read only while they are shown.
	Watched = state.Watched
	// Verdict is what decides the verdict.
	Verdict = state.Verdict
	// Exclusions is what decides which namespaces are judged.
	Exclusions = state.Exclusions
	// ImpactFeeds are what an impact is worked out from.
	ImpactFeeds = state.ImpactFeeds
	// ExplainFeeds are what an explanation is worked out from, and TryFeeds what the notes on a trial are.
	ExplainFeeds = state.ExplainFeeds
	TryFeeds     = ask.TryFeeds
	// OrphanFeeds are what it takes to prove that a webhook configuration is orphaned.
	OrphanFeeds = state.OrphanFeeds
)
