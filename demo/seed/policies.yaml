{{define "ready"}}status: {conditions: [{type: Ready, status: "True", reason: Succeeded, message: Ready}]}{{end}}
{{define "pods"}}match: {any: [{resources: {kinds: [Pod]}}]}{{end}}
{{define "on"}}matchConstraints: {resourceRules: [{apiGroups: [""], apiVersions: [v1], operations: [CREATE, UPDATE], resources: [{{.}}]}]}{{end}}
apiVersion: kyverno.io/v1
kind: ClusterPolicy
metadata:
  name: require-owner
  annotations:
    policies.kyverno.io/title: Every Pod has an owner
    policies.kyverno.io/description: Alerts and invoices go to whoever the owner label names.
    policies.kyverno.io/severity: medium
spec:
  validationFailureAction: Audit
  rules:
  - name: owner-label
    {{template "pods"}}
    validate: {message: Say who owns this with an owner label., pattern: {metadata: {labels: {owner: "?*"}}}}
{{template "ready"}}
---
apiVersion: kyverno.io/v1
kind: ClusterPolicy
metadata:
  name: pinned-images
  labels: {kustomize.toolkit.fluxcd.io/name: guardrails, kustomize.toolkit.fluxcd.io/namespace: flux-system}
  annotations: {policies.kyverno.io/title: Images are pinned, policies.kyverno.io/severity: high}
spec:
  validationFailureAction: Audit
  rules:
  - name: require-tag
    {{template "pods"}}
    validate: {failureAction: Enforce, message: Every image needs a tag., pattern: {spec: {containers: [{image: "*:*"}]}}}
  - name: forbid-latest
    {{template "pods"}}
    validate: {failureAction: Audit, message: Pin a version instead of latest., pattern: {spec: {containers: [{image: "!*:latest"}]}}}
{{template "ready"}}
---
apiVersion: kyverno.io/v1
kind: ClusterPolicy
metadata: {name: memory-limits, annotations: {policies.kyverno.io/severity: low}}
spec:
  validationFailureAction: Enforce
  validationFailureActionOverrides: [{action: Audit, namespaces: ["sandbox-*"]}]
  rules:
  - name: has-limit
    {{template "pods"}}
    validate: {message: Set a memory limit., pattern: {spec: {containers: [{resources: {limits: {memory: "?*"}}}]}}}
{{template "ready"}}
---
apiVersion: kyverno.io/v1
kind: ClusterPolicy
metadata: {name: signed-images}
spec:
  background: false
  validationFailureAction: Audit
  rules:
  - name: check-signature
    {{template "pods"}}
    verifyImages: [{imageReferences: ["registry.example.com/payments/*"], failureAction: Enforce, mutateDigest: true}]
{{template "ready"}}
---
apiVersion: kyverno.io/v1
kind: ClusterPolicy
metadata: {name: default-labels}
spec:
  validationFailureAction: Audit
  rules:
  - name: add-cluster
    {{template "pods"}}
    mutate: {patchStrategicMerge: {metadata: {labels: {+(cluster): demo}}}}
{{template "ready"}}
---
apiVersion: kyverno.io/v1
kind: ClusterPolicy
metadata: {name: pull-secret}
spec:
  validationFailureAction: Audit
  rules:
  - name: copy-to-sandboxes
    match: {any: [{resources: {kinds: [Deployment], namespaces: ["sandbox-*"]}}]}
    generate: {apiVersion: v1, kind: Secret, name: registry, namespace: "{{`{{request.namespace}}`}}", clone: {namespace: default, name: registry}}
{{template "ready"}}
{{range words "blue green red"}}
---
apiVersion: kyverno.io/v2
kind: UpdateRequest
metadata: {name: ur-{{.}}, namespace: kyverno, creationTimestamp: {{ago "3m"}} }
spec: {requestType: generate, policy: pull-secret, ruleContext: [{rule: copy-to-sandboxes, trigger: {apiVersion: apps/v1, kind: Deployment, namespace: sandbox-{{.}}, name: prototype}}]}
status:
  state: Pending
  retryCount: 3
  message: 'rule copy-to-sandboxes failed: secrets "registry" is forbidden: User "system:serviceaccount:kyverno:kyverno-background-controller" cannot get resource "secrets" in API group "" in the namespace "default"'
{{end}}
---
apiVersion: policies.kyverno.io/v1
kind: ValidatingPolicy
metadata: {name: deny-privileged, annotations: {policies.kyverno.io/title: No privileged containers, policies.kyverno.io/severity: critical}}
spec:
  validationActions: [Audit]
  {{template "on" "pods"}}
  validations:
  - expression: "!object.spec.containers.exists(c, c.?securityContext.?privileged.orValue(false))"
    message: Containers must not run privileged.
status: {conditionStatus: {ready: true}}
---
apiVersion: policies.kyverno.io/v1
kind: ValidatingPolicy
metadata: {name: trusted-registry, annotations: {policies.kyverno.io/severity: high}}
spec:
  validationActions: [Audit, Warn]
  failurePolicy: Ignore
  {{template "on" "pods"}}
  validations:
  - expression: object.spec.containers.all(c, c.image.startsWith('registry.example.com/'))
    message: Pull images from registry.example.com.
status: {conditionStatus: {ready: true}}
---
apiVersion: policies.kyverno.io/v1
kind: ValidatingPolicy
metadata: {name: no-external-ips}
spec:
  autogen: {validatingAdmissionPolicy: {enabled: true}}
  {{template "on" "services"}}
  validations: [{expression: "!has(object.spec.externalIPs)", message: Services must not claim external IPs.}]
status: {generated: true, conditionStatus: {ready: true}}
---
apiVersion: kyverno.io/v2
kind: ClusterCleanupPolicy
metadata: {name: completed-pods}
spec:
  schedule: "*/10 * * * *"
  match: {any: [{resources: {kinds: [Pod], selector: {matchLabels: {stage: done}}}}]}
---
apiVersion: policies.kyverno.io/v1
kind: DeletingPolicy
metadata: {name: old-sandboxes}
spec:
  schedule: "0 0 * * *"
  matchConstraints: {resourceRules: [{apiGroups: [""], apiVersions: [v1], resources: [namespaces]}]}
  conditions:
  - {name: is-sandbox, expression: "object.metadata.name.startsWith('sandbox-')"}
  - {name: two-days-old, expression: "time.now() - timestamp(object.metadata.creationTimestamp) > duration('48h')"}
---
apiVersion: kyverno.io/v2
kind: CleanupPolicy
metadata: {name: unused-claims, namespace: preview-118}
spec:
  schedule: "0 0 * * *"
  match: {any: [{resources: {kinds: [PersistentVolumeClaim]}}]}
  conditions:
    all: [{key: "{{"{{"}} time_since('', target.metadata.creationTimestamp, '') }}", operator: GreaterThan, value: 7d}]
---
apiVersion: kyverno.io/v2
kind: PolicyException
metadata: {name: node-probe-owner, namespace: policy-exceptions, labels: {cleanup.kyverno.io/ttl: 5d}}
spec:
  exceptions: [{policyName: require-owner, ruleNames: [owner-label, autogen-owner-label]}]
  match: {any: [{resources: {kinds: [Deployment, ReplicaSet, Pod], namespaces: [monitoring], names: [node-probe, "node-probe-*"]}}]}
