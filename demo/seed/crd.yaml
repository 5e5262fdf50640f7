apiVersion: apiextensions.k8s.io/v1
kind: CustomResourceDefinition
metadata:
  name: {{.Plural}}.{{.Group}}
  annotations: {helm.sh/resource-policy: keep, api-approved.kubernetes.io: "unapproved, simulated"}
spec:
  group: {{.Group}}
  scope: {{if .Namespaced}}Namespaced{{else}}Cluster{{end}}
  names: {kind: {{.Kind}}, plural: {{.Plural}}}
  versions:
  - name: {{.Version}}
    served: true
    storage: true
    subresources: {status: {}}
    schema: {openAPIV3Schema: {type: object, x-kubernetes-preserve-unknown-fields: true}}
status: {storedVersions: [{{.Version}}]}
