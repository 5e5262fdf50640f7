{{range words "default kube-system kube-public kube-node-lease kyverno flux-system gke-managed-system monitoring policy-exceptions storefront data"}}
---
{apiVersion: v1, kind: Namespace, metadata: {name: {{.}}, labels: {kubernetes.io/metadata.name: {{.}}}}}
{{end}}
---
{apiVersion: v1, kind: Namespace, metadata: {name: payments, labels: {kubernetes.io/metadata.name: payments, tier: prod}}}
---
apiVersion: v1
kind: Namespace
metadata:
  name: sandbox-blue
  creationTimestamp: {{ago "4h"}}
  labels: {kubernetes.io/metadata.name: sandbox-blue, cleanup.kyverno.io/ttl: 8h}
---
apiVersion: v1
kind: Namespace
metadata:
  name: sandbox-green
  creationTimestamp: {{ago "54m30s"}}
  labels: {kubernetes.io/metadata.name: sandbox-green, cleanup.kyverno.io/ttl: 1h}
---
apiVersion: v1
kind: Namespace
metadata:
  name: sandbox-red
  creationTimestamp: {{ago "72h"}}
  labels: {kubernetes.io/metadata.name: sandbox-red, cleanup.kyverno.io/ttl: 1month}
---
{apiVersion: v1, kind: Namespace, metadata: {name: preview-118, labels: {kubernetes.io/metadata.name: preview-118, cleanup.kyverno.io/ttl: {{overdueBy "25m"}} }}}
---
apiVersion: v1
kind: PersistentVolumeClaim
metadata: {name: database, namespace: preview-118}
spec: {accessModes: [ReadWriteOnce], resources: {requests: {storage: 1Gi}}}
---
{apiVersion: v1, kind: ConfigMap, metadata: {name: settings, namespace: preview-118}}
---
{apiVersion: v1, kind: ConfigMap, metadata: {name: stress-plan, namespace: storefront, labels: {cleanup.kyverno.io/ttl: {{overdueBy "3h"}} }}}
---
{apiVersion: v1, kind: ConfigMap, metadata: {name: fixtures, namespace: data, labels: {cleanup.kyverno.io/ttl: 1.5d}}}
---
apiVersion: rbac.authorization.k8s.io/v1
kind: ClusterRole
metadata: {name: "kyverno:cleanup-controller"}
aggregationRule:
  clusterRoleSelectors: [{matchLabels: {rbac.kyverno.io/aggregate-to-cleanup-controller: "true"}}]
rules: [{apiGroups: [""], resources: {{json .}}, verbs: [get, list, watch, delete]}]
---
apiVersion: rbac.authorization.k8s.io/v1
kind: ClusterRole
metadata: {name: "kyverno:reports-controller"}
rules: [{apiGroups: ["", apps, batch], resources: ["*"], verbs: [get, list, watch]}]
{{range words "cleanup reports"}}
---
apiVersion: rbac.authorization.k8s.io/v1
kind: ClusterRoleBinding
metadata: {name: "kyverno:{{.}}-controller"}
roleRef: {apiGroup: rbac.authorization.k8s.io, kind: ClusterRole, name: "kyverno:{{.}}-controller"}
subjects: [{kind: ServiceAccount, name: kyverno-{{.}}-controller, namespace: kyverno}]
{{end}}
{{define "denial"}}
apiVersion: v1
kind: Event
metadata: {name: pinned-images.{{.}}, namespace: default}
type: Warning
reason: PolicyViolation
action: Resource Blocked
lastTimestamp: {{ago "0s"}}
involvedObject: {apiVersion: kyverno.io/v1, kind: ClusterPolicy, name: pinned-images}
related: {apiVersion: v1, kind: Pod, namespace: data, name: adhoc-{{.}}}
message: "Pod data/adhoc-{{.}}: [require-tag] fail (blocked); validation error: Every image needs a tag. rule require-tag failed at path /spec/containers/0/image/"
{{end}}

{{define "stuck"}}{{$maker := .}}{{range $i, $suffix := words "b4x9k c7m2d d5q8w f2z6n g9t4h h6v7p j8k5r"}}
---
apiVersion: v1
kind: Event
metadata: {name: memory-limits.{{$i}}, namespace: default}
type: Warning
reason: PolicyViolation
action: Resource Blocked
lastTimestamp: {{ago (printf "%d2m" $i)}}
involvedObject: {apiVersion: kyverno.io/v1, kind: ClusterPolicy, name: memory-limits}
related: {apiVersion: v1, kind: Pod, namespace: storefront, name: {{$maker}}-{{$suffix}} }
message: "Pod storefront/{{$maker}}-{{$suffix}}: [has-limit] fail (blocked); validation error: Set a memory limit. rule has-limit failed at path /spec/containers/0/resources/limits/"
{{end}}{{end}}
