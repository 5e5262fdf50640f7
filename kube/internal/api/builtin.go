package api

// The types that every cluster serves, and that kytop reads without discovery.
var (
	APIServices            = Builtin("apiregistration.k8s.io/v1", "APIService", "apiservices", false)
	CRDs                   = Builtin("apiextensions.k8s.io/v1", "CustomResourceDefinition", "customresourcedefinitions", false)
	Claims                 = Builtin("v1", "PersistentVolumeClaim", "persistentvolumeclaims", true)
	ConfigMaps             = Builtin("v1", "ConfigMap", "configmaps", true)
	Deployments            = Builtin("apps/v1", "Deployment", "deployments", true)
	DisruptionBudgets      = Builtin("policy/v1", "PodDisruptionBudget", "poddisruptionbudgets", true)
	EndpointSlices         = Builtin("discovery.k8s.io/v1", "EndpointSlice", "endpointslices", true)
	Events                 = Builtin("v1", "Event", "events", true)
	Jobs                   = Builtin("batch/v1", "Job", "jobs", true)
	Leases                 = Builtin("coordination.k8s.io/v1", "Lease", "leases", true)
	MutatingConfigurations = Builtin("admissionregistration.k8s.io/v1", "MutatingWebhookConfiguration", "mutatingwebhookconfigurations",
		false)
	Namespaces               = Builtin("v1", "Namespace", "namespaces", false)
	Pods                     = Builtin("v1", "Pod", "pods", true)
	ReplicaSets              = Builtin("apps/v1", "ReplicaSet", "replicasets", true)
	Services                 = Builtin("v1", "Service", "services", true)
	ValidatingConfigurations = Builtin("admissionregistration.k8s.io/v1", "ValidatingWebhookConfiguration",
		"validatingwebhookconfigurations", false)
	Volumes = Builtin("v1", "PersistentVolume", "persistentvolumes", false)
)
