package kube

import (
	"github.com/kytop/kytop/kube/internal/latency"
	"github.com/kytop/kytop/kube/internal/state"
)

// What a snapshot says of admission's traffic, and how that is read.
type (
	Load      = state.Load
	Cost      = state.Cost
	Calls     = state.Calls
	Quantile  = latency.Quantile
	Measuring = state.Measuring
)
