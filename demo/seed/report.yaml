apiVersion: wgpolicyk8s.io/v1alpha2
kind: PolicyReport
metadata:
  name: {{.UID}}
  namespace: {{.Namespace}}
  labels: {app.kubernetes.io/managed-by: kyverno}
  ownerReferences: [{apiVersion: {{.APIVersion}}, kind: {{.Kind}}, name: {{.Name}}, uid: {{.UID}} }]
scope: {apiVersion: {{.APIVersion}}, kind: {{.Kind}}, namespace: {{.Namespace}}, name: {{.Name}}, uid: {{.UID}} }
results:
{{- range .Results}}
- {source: {{.Source}}, policy: {{.Policy}}, rule: "{{.Rule}}", result: {{.Outcome}}, severity: {{.Severity}}, category: {{.Category}},
  message: "{{.Message}}", timestamp: {seconds: {{$.Seconds}}, nanos: 0}{{with .Exception}}, properties: {exceptions: {{.}} }{{end}} }
{{- end}}
