{{define "selector"}}{"matchExpressions": [{"key": "kubernetes.io/metadata.name", "operator": "NotIn", "values": ["kube-system", "flux-system", "kyverno"]}]}{{end}}
{{define "workloads"}}[
  {apiGroups: [""], apiVersions: [v1], operations: [CREATE, UPDATE], resources: [pods, services]},
  {apiGroups: [apps], apiVersions: [v1], operations: [CREATE, UPDATE], resources: [deployments, replicasets, daemonsets, statefulsets]},
  {apiGroups: [batch], apiVersions: [v1], operations: [CREATE, UPDATE], resources: [jobs, cronjobs]}]{{end}}
{{define "calls"}}sideEffects: NoneOnDryRun, admissionReviewVersions: [v1], timeoutSeconds: 10{{end}}
{{define "managed"}}labels: {webhook.kyverno.io/managed-by: kyverno}, annotations: {admissions.enforcer/disabled: "true"}{{end}}
apiVersion: v1
kind: ConfigMap
metadata: {name: kyverno, namespace: kyverno}
data:
  excludeGroups: system:nodes
  resourceFilters: >-
    [*/*,kyverno,*] [*/*,kube-system,*] [*/*,kube-public,*] [*/*,kube-node-lease,*] [*/*,monitoring,*]
    [Event,*,*] [Node,*,*] [Node/?*,*,*] [APIService,*,*] [TokenReview,*,*] [Pod/binding,*,*] [ReplicaSet,*,*]
  webhooks: '{"namespaceSelector": {{template "selector"}}}'
---
{apiVersion: coordination.k8s.io/v1, kind: Lease, metadata: {name: kyverno-health, namespace: kyverno}}
---
apiVersion: policy/v1
kind: PodDisruptionBudget
metadata: {name: kyverno-admission-controller, namespace: kyverno}
spec: {minAvailable: 1, selector: {matchLabels: {app.kubernetes.io/component: admission-controller}}}
status: {disruptionsAllowed: 2}
{{range words "kyverno-svc kyverno-cleanup-controller"}}
---
{apiVersion: v1, kind: Service, metadata: {name: {{.}}, namespace: kyverno}, spec: {ports: [{port: 443}]}}
---
apiVersion: discovery.k8s.io/v1
kind: EndpointSlice
metadata: {name: {{.}}-1, namespace: kyverno, labels: {kubernetes.io/service-name: {{.}}}}
addressType: IPv4
endpoints: [{addresses: [192.0.2.1], conditions: {ready: true}}]
{{end}}
---
apiVersion: admissionregistration.k8s.io/v1
kind: ValidatingWebhookConfiguration
metadata: {name: kyverno-resource-validating-webhook-cfg, {{template "managed"}} }
webhooks:
{{- range words "validate.kyverno.svc-fail vpol.validate.kyverno.svc-fail vpol.validate.kyverno.svc-ignore"}}
- {name: {{.}}, failurePolicy: {{if eq . "vpol.validate.kyverno.svc-ignore"}}Ignore{{else}}Fail{{end}}, {{template "calls"}},
  namespaceSelector: {{template "selector"}}, rules: {{template "workloads"}},
  clientConfig: {caBundle: {{$}}, service: {name: kyverno-svc, namespace: kyverno}}}
{{- end}}
---
apiVersion: admissionregistration.k8s.io/v1
kind: MutatingWebhookConfiguration
metadata: {name: kyverno-resource-mutating-webhook-cfg, {{template "managed"}} }
webhooks:
- {name: mutate.kyverno.svc-fail, failurePolicy: Fail, {{template "calls"}},
  namespaceSelector: {{template "selector"}}, rules: {{template "workloads"}},
  clientConfig: {caBundle: {{$}}, service: {name: kyverno-svc, namespace: kyverno}}}
---
apiVersion: admissionregistration.k8s.io/v1
kind: ValidatingWebhookConfiguration
metadata: {name: kyverno-policy-validating-webhook-cfg, {{template "managed"}} }
webhooks:
- {name: validate-policy.kyverno.svc, failurePolicy: Fail, {{template "calls"}},
  rules: [{apiGroups: [kyverno.io, policies.kyverno.io], apiVersions: [v1], operations: [CREATE, UPDATE], resources: [clusterpolicies, policies, validatingpolicies]}],
  clientConfig: {caBundle: {{$}}, service: {name: kyverno-svc, namespace: kyverno}}}
---
apiVersion: admissionregistration.k8s.io/v1
kind: ValidatingWebhookConfiguration
metadata: {name: kyverno-ttl-validating-webhook-cfg, {{template "managed"}} }
webhooks:
- {name: kyverno-cleanup-controller.kyverno.svc, failurePolicy: Ignore, {{template "calls"}},
  objectSelector: {matchExpressions: [{key: cleanup.kyverno.io/ttl, operator: Exists}]},
  rules: [{apiGroups: ["*"], apiVersions: ["*"], operations: [CREATE, UPDATE], resources: ["*"]}],
  clientConfig: {caBundle: {{$}}, service: {name: kyverno-cleanup-controller, namespace: kyverno}}}
