{{define "labels"}}{app.kubernetes.io/component: {{.Component}}-controller, app.kubernetes.io/instance: kyverno}{{end}}
{{define "container"}}{{if eq .Component "admission"}}kyverno{{else}}controller{{end}}{{end}}
{{define "runs"}}serviceAccountName: {{.Name}}, containers: [{
  name: {{template "container" .}}, image: "registry.example.com/kyverno/{{.Image}}:v1.19.0", args: {{json .Args}},
  env: [{name: INIT_CONFIG, value: kyverno}, {name: KYVERNO_NAMESPACE, value: kyverno}],
  resources: {requests: {cpu: 100m, memory: 128Mi}, limits: {memory: 384Mi}}}]{{end}}
{{define "sample"}}
apiVersion: metrics.k8s.io/v1beta1
kind: PodMetrics
metadata: {name: {{.Name}}-6d5f7b-{{.Pod}}, namespace: kyverno, labels: {{template "labels" .}}}
timestamp: {{ago "0s"}}
containers: [{name: {{template "container" .}}, usage: {cpu: {{.CPU}}m, memory: {{.Memory}}Mi}}]
{{end}}
apiVersion: apps/v1
kind: Deployment
metadata: {name: {{.Name}}, namespace: kyverno, labels: {{template "labels" .}}}
spec: {replicas: {{len .Pods}}, selector: {matchLabels: {{template "labels" .}}},
  template: {metadata: {labels: {{template "labels" .}}}, spec: { {{template "runs" .}} }}}
status: {replicas: {{len .Pods}}, readyReplicas: {{len .Pods}}}
{{range $node, $suffix := .Pods}}
---
apiVersion: v1
kind: Pod
metadata: {name: {{$.Name}}-6d5f7b-{{$suffix}}, namespace: kyverno, creationTimestamp: {{ago "73h"}}, labels: {{template "labels" $}}}
spec: {nodeName: node-{{$node}}, {{template "runs" $}} }
status: {phase: Running, conditions: [{type: Ready, status: "True"}]}
{{end}}
---
apiVersion: coordination.k8s.io/v1
kind: Lease
metadata: {name: {{.Lease}}, namespace: kyverno}
spec: {holderIdentity: {{.Name}}-6d5f7b-{{index .Pods 0}}, leaseDurationSeconds: 12}
