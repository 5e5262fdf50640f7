apiVersion: policies.kyverno.io/v1
kind: PolicyException
metadata:
  name: node-probe-owner
  namespace: policy-exceptions
  annotations:
    kytop/converted-from: PolicyException/node-probe-owner
spec:
  policyRefs:
  - name: require-owner
    kind: ValidatingPolicy
  matchConditions:
  - name: exempted
    expression: |-
      request.kind.kind in ['Pod', 'Deployment', 'ReplicaSet'] &&
      request.namespace == 'monitoring' &&
      ((request.operation == 'DELETE' ? oldObject : object).metadata.name == 'node-probe' ||
       (request.operation == 'DELETE' ? oldObject : object).metadata.name.startsWith('node-probe-'))
---
apiVersion: policies.kyverno.io/v1
kind: ValidatingPolicy
metadata:
  name: require-owner
  annotations:
    kytop/converted-from: ClusterPolicy/require-owner
    kytop/converted-rule: owner-label
    policies.kyverno.io/description: Alerts and invoices go to whoever the owner label names.
    policies.kyverno.io/severity: medium
    policies.kyverno.io/title: Every Pod has an owner
spec:
  validationActions: [Audit]
  failurePolicy: Ignore
  autogen:
    podControllers:
      controllers: []
  matchConstraints:
    resourceRules:
    - apiGroups: [""]
      apiVersions: [v1]
      operations: [CREATE, UPDATE]
      resources: [pods, replicationcontrollers]
    - apiGroups: [apps]
      apiVersions: [v1]
      operations: [CREATE, UPDATE]
      resources: [daemonsets, deployments, replicasets, statefulsets]
    - apiGroups: [batch]
      apiVersions: [v1]
      operations: [CREATE, UPDATE]
      resources: [cronjobs, jobs]
  variables:
  - name: pod
    expression: |-
      request.kind.kind == 'Pod'
        ? object
        : (request.kind.kind == 'CronJob' ? object.spec.jobTemplate.spec.template : object.spec.template)
  - name: oldPod
    expression: |-
      request.kind.kind == 'Pod'
        ? oldObject
        : (request.kind.kind == 'CronJob'
             ? oldObject.spec.jobTemplate.spec.template
             : oldObject.spec.template)
  - name: alreadyInvalid
    expression: request.operation == 'UPDATE' && variables.oldPod.?metadata.?labels.?owner.orValue('') == ''
  validations:
  - expression: variables.pod.?metadata.?labels.?owner.orValue('') != '' || variables.alreadyInvalid
    message: Say who owns this with an owner label. (at metadata.labels.owner)
status: {conditionStatus: {ready: true}}
