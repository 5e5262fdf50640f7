package collect

import (
	"context"
	"maps"
	"net/http"
	"slices"

	"github.com/kytop/kytop/kube/admission"
	"github.com/kytop/kytop/kube/internal/api"
	"github.com/kytop/kytop/kube/internal/feed"
	"github.com/kytop/kytop/kube/internal/latency"
	"github.com/kytop/kytop/kube/internal/lists"
	"github.com/kytop/kytop/kube/internal/state"
)

const metered = state.Traffic | state.Callers

// collectTraffic scrapes only while a feed asks for it.
func collectTraffic(env *feed.Env) part {
	exposures := feed.NewGroup(env, latency.DecodeExposure, nil)
	m := &meter{scraper: scraper{env: env}}
	var running state.Feed
	stop := context.CancelFunc(func() {})
	return func(r *round) {
		if r.scope.Measuring.Off {
			r.Metering.Off = true
			r.note(state.Traffic, named("metrics", feed.Failed, "the config turns traffic off"))
			r.note(state.Callers, named("metrics", feed.NotInstalled, ""))
			return
		}
		wanted := r.wanted & metered
		r.readExposure(exposures)
		if r.Loading(state.Webhooks|state.Controllers|state.Pods) && wanted&state.Traffic != 0 || r.Offline != "" {
			wanted = 0
		}
		if running == 0 || !env.Once {
			m.follow(r.Install)
		}
		if wanted != running {
			stop()
			var ctx context.Context
			ctx, stop = context.WithCancel(env.Context())
			running = wanted
			if how := r.scope.Measuring; env.Once {
				env.Go(func() { m.measureOnce(ctx, wanted, how) })
			} else {
				m.start(ctx, wanted)
			}
		}
		read, _ := m.current()
		if running == 0 || env.Once && !read.finished {
			read = readings{}
		}
		r.Metering.Replicas, r.Metering.Servers = read.replicas, read.servers
		r.note(state.Traffic, replicaStatuses(read, r.Install.Namespace, r.Live(state.Controllers))...)
		r.note(state.Callers, serverStatus(read))
		r.inherit(state.Traffic, state.Controllers)
		r.note(state.Traffic, lists.Filter(r.Sources[state.Pods], func(status feed.Status) bool {
			return status.Resource.Kind == api.Pods.Kind && status.State != feed.Live
		})...)
	}
}

// readExposure does not make the traffic incomplete if it is refused: most installations leave nothing out.
func (r *round) readExposure(exposures *feed.Group[latency.Exposure]) {
	var specs []feed.Spec
	if controller := r.Install.Controller(admission.Admission); controller != nil && r.wanted&state.Traffic != 0 {
		specs = []feed.Spec{{Resource: api.ConfigMaps, Namespace: controller.Namespace, Fields: "metadata.name=" + controller.MetricsConfigMap}}
	}
	exposures.Want(specs...)
	exposures.Sync()
	r.Metering.Exposure = lists.First(exposures.All())
	for _, status := range exposures.Statuses() {
		if status.State == feed.Loading {
			r.note(state.Traffic, status)
		}
		r.Metering.ExposureUnread = status.State == feed.Forbidden || status.State == feed.Failed
	}
}

// named is the status of a source that is no resource.
func named(source string, is feed.State, reason string) feed.Status {
	return feed.Status{Resource: api.Builtin("", "", source, false), State: is, Reason: reason}
}

func replicaStatuses(read readings, namespace string, controllersKnown bool) []feed.Status {
	switch {
	case read.replicas.At.IsZero():
		return []feed.Status{named("metrics", feed.Loading, "")}
	case len(read.replicas.Last) == 0 && controllersKnown:
		return []feed.Status{named("metrics", feed.Failed, "no admission replica is running")}
	}
	var statuses []feed.Status
	if read.listErr != nil {
		statuses = append(statuses, named("pods", feed.Failed, "new replicas could not be looked for: "+read.listErr.Error()))
	}
	for _, pod := range slices.Sorted(maps.Keys(read.replicas.Last)) {
		switch err := read.replicas.Last[pod].Err; {
		case err == nil:
			statuses = append(statuses, named(pod, feed.Live, ""))
		case api.Code(err) == http.StatusForbidden:
			proxy := api.Builtin("v1", "", "pods/proxy", true).In(namespace, "")
			statuses = append(statuses, named(proxy.Resource, feed.Forbidden, feed.Refusal("get", proxy)))
		default:
			statuses = append(statuses, named(pod, feed.Failed, err.Error()))
		}
	}
	return statuses
}

func serverStatus(read readings) feed.Status {
	const source = "the API server's metrics"
	switch code := api.Code(read.serverErr); {
	case code == http.StatusForbidden:
		return named(source, feed.Forbidden, "forbidden: cannot get /metrics")
	case code == http.StatusNotFound:
		return named(source, feed.NotInstalled, "")
	case read.serverErr != nil:
		return named(source, feed.Failed, read.serverErr.Error())
	case read.servers.At.IsZero():
		return named(source, feed.Loading, "")
	}
	return named(source, feed.Live, "")
}
