package shape

import (
	"slices"
	"strings"
)

// Kyverno merges with kyaml, which has the schema of Kubernetes 1.21 built in. It replaces every other list whole.
var (
	mergedKinds = strings.Fields(`APIService CSIDriver CSINode CertificateSigningRequest ClusterRole ClusterRoleBinding ConfigMap
		ControllerRevision CronJob CustomResourceDefinition DaemonSet Deployment EndpointSlice Endpoints Event Ingress IngressClass Job Lease
		LimitRange MutatingWebhookConfiguration Namespace NetworkPolicy Node PersistentVolume PersistentVolumeClaim Pod PodDisruptionBudget
		PodTemplate PriorityClass ReplicaSet ReplicationController ResourceQuota Role RoleBinding RuntimeClass Secret Service ServiceAccount
		StatefulSet StorageClass ValidatingWebhookConfiguration VolumeAttachment`)
	mergeKeys = map[string]string{
		"ObjectMeta.finalizers": "", "ObjectMeta.ownerReferences": "uid", "NodeSpec.podCIDRs": "",
		"PodSpec.containers": "name", "PodSpec.initContainers": "name", "PodSpec.ephemeralContainers": "name", "PodSpec.volumes": "name",
		"PodSpec.imagePullSecrets": "name", "PodSpec.hostAliases": "ip", "PodSpec.topologySpreadConstraints": "topologyKey whenUnsatisfiable",
		"Container.env": "name", "Container.volumeMounts": "mountPath", "Container.volumeDevices": "devicePath",
		"Container.ports": "containerPort protocol", "ServiceSpec.ports": "port protocol",
		"EphemeralContainerCommon.env": "name", "EphemeralContainerCommon.volumeMounts": "mountPath",
		"EphemeralContainerCommon.volumeDevices": "devicePath", "ServiceAccount.secrets": "name", "CSINodeSpec.drivers": "name",
		"MutatingWebhookConfiguration.webhooks": "name", "ValidatingWebhookConfiguration.webhooks": "name",
		"PodStatus.podIPs": "ip", "NodeStatus.addresses": "type",
	}
)

// Merging says whether Kyverno's strategic merge knows the lists of a kind.
type Merging uint8

// MergesSome is for a kind of which it knows some versions, and for the kind *.
const (
	MergesNone Merging = iota
	MergesSome
	MergesAll
)

// Merging is that of the kind.
func (k Kind) Merging() Merging {
	builtin := slices.ContainsFunc(Builtin(), func(other Kind) bool { return other.Name == k.Name && other.Group == k.Group })
	switch {
	case k.Name == "*", builtin && k.Name == "HorizontalPodAutoscaler":
		return MergesSome
	case builtin && slices.Contains(mergedKinds, k.Name):
		return MergesAll
	}
	return MergesNone
}

// MergeKeys are the fields by which a strategic merge pairs the items of a list field. A list of strings that is merged has none.
func (s Shape) MergeKeys(name string) (keys []string, merged bool) {
	for _, t := range s.types {
		_, owner, found := fieldNamed(t, name)
		if listed, has := mergeKeys[owner+"."+name]; found && has {
			return strings.Fields(listed), true
		}
		if found && name == "conditions" && strings.HasSuffix(owner, "Status") && owner != "CertificateSigningRequestStatus" {
			return []string{"type"}, true
		}
	}
	return nil, false
}
