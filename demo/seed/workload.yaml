{{define "identity"}}app: {{.App}}{{if not (.Breaks "owner")}}, owner: {{.Namespace}}{{end}}{{end}}
{{define "containers"}}containers: [{name: app,
  image: "{{if .Breaks "registry"}}hub.example.net{{else}}registry.example.com{{end}}/{{.App}}:{{if .Breaks "no-latest"}}latest{{else}}2.4.1{{end}}"
  {{- if not (.Breaks "limits")}}, resources: {limits: {memory: 256Mi}}{{end}}
  {{- if .Breaks "privileged"}}, securityContext: {privileged: true}{{end}} }]{{end}}
apiVersion: {{.APIVersion}}
kind: {{.Kind}}
metadata:
  name: {{.Name}}
  namespace: {{.Namespace}}
  labels: { {{template "identity" .}}{{with .TTL}}, cleanup.kyverno.io/ttl: "{{.}}"{{end}} }
  {{- with .Owner}}
  ownerReferences: [{apiVersion: {{.APIVersion}}, kind: {{.Kind}}, name: {{.Name}}, uid: {{.UID}}, controller: true}]
  {{- end}}
{{- if eq .Kind "Pod"}}
spec: { {{template "containers" .}} }
{{- else if eq .Kind "CronJob"}}
spec: {schedule: "30 1 * * *", jobTemplate: {spec: {template: {metadata: {labels: { {{template "identity" .}} }},
  spec: {restartPolicy: Never, {{template "containers" .}} }}}}}
{{- else}}
spec: { {{if ne .Kind "DaemonSet"}}replicas: {{.Replicas}}, {{end}}selector: {matchLabels: {app: {{.App}} }},
  template: {metadata: {labels: { {{template "identity" .}} }}, spec: { {{template "containers" .}} }}}
{{- end}}
{{- if .Stuck}}
status: {replicas: 0, conditions: [{type: ReplicaFailure, status: "True", reason: FailedCreate}]}
{{- end}}
