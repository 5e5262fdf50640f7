package admission

import (
	"encoding/json"
	"slices"

	corev1 "k8s.io/api/core/v1"
	discoveryv1 "k8s.io/api/discovery/v1"
	"k8s.io/utils/ptr"

	"github.com/kytop/kytop/kube/plan"
)

// Backend is the state of whatever answers a webhook.
type Backend string

// External backends are URLs or ExternalName Services, whose health cannot be read.
const (
	BackendReady    Backend = "ready"
	BackendDown     Backend = "down"
	BackendMissing  Backend = "missing"
	BackendExternal Backend = "external"
	BackendUnknown  Backend = "unknown"
)

// Service is a Service that a webhook may call.
type Service struct {
	key      string
	external bool
}

// DecodeService reduces a Service.
func DecodeService(kind plan.Ref, raw []byte) (*Service, error) {
	var wire corev1.Service
	if err := json.Unmarshal(raw, &wire); err != nil {
		return nil, err
	}
	return &Service{key: plan.MetaOf(kind, &wire.ObjectMeta).Key(), external: wire.Spec.Type == corev1.ServiceTypeExternalName}, nil
}

// Endpoints is one EndpointSlice.
type Endpoints struct {
	service string
	ready   bool
}

// DecodeEndpoints reduces an EndpointSlice.
func DecodeEndpoints(_ plan.Ref, raw []byte) (*Endpoints, error) {
	var wire discoveryv1.EndpointSlice
	if err := json.Unmarshal(raw, &wire); err != nil {
		return nil, err
	}
	ready := slices.ContainsFunc(wire.Endpoints, func(e discoveryv1.Endpoint) bool { return ptr.Deref(e.Conditions.Ready, true) })
	return &Endpoints{service: wire.Namespace + "/" + wire.Labels[discoveryv1.LabelServiceName], ready: ready}, nil
}

// BackendOf judges a Service. The flags say whether each list is complete and current:
// without that, finding nothing proves nothing.
func BackendOf(service plan.Ref, services []*Service, servicesLive bool, endpoints []*Endpoints, endpointsLive bool) Backend {
	found := find(services, func(s *Service) bool { return s.key == service.Key() })
	switch {
	case !servicesLive:
		return BackendUnknown
	case found == nil:
		return BackendMissing
	case found.external:
		return BackendExternal
	case !endpointsLive:
		return BackendUnknown
	case find(endpoints, func(e *Endpoints) bool { return e.service == found.key && e.ready }) != nil:
		return BackendReady
	}
	return BackendDown
}
