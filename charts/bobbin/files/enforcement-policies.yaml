# In a namespace labelled bobbin.dev/enforce: "true", every pod goes through a queue. Each exemption rests on a right
# that users lack, and owners.bobbin.dev guards the first. The three policies about a pod's scheduler share them.
---
apiVersion: admissionregistration.k8s.io/v1
kind: ValidatingAdmissionPolicy
metadata:
  name: enforce.bobbin.dev
spec:
  failurePolicy: Fail
  matchConstraints:
    matchPolicy: Equivalent
    objectSelector: {}
    namespaceSelector: {matchLabels: {bobbin.dev/enforce: "true"}}
    resourceRules:
      - {apiGroups: [""], apiVersions: [v1], resources: [pods], operations: [CREATE], scope: "*"}
  matchConditions:
    - name: would-pass-the-queues-by
      expression: object.spec.?nodeName.orValue('') != '' || object.spec.schedulerName == 'default-scheduler'
    - name: not-made-by-bobbin
      expression: "!object.metadata.?ownerReferences.orValue([]).exists(owner, owner.apiVersion.startsWith('bobbin.dev/'))"
    - name: not-the-operator
      expression: >-
        !(object.metadata.?labels[?'app.kubernetes.io/name'].orValue('') == 'bobbin'
          && authorizer.serviceAccount(request.namespace, object.spec.?serviceAccountName.orValue('default'))
            .group('bobbin.dev').resource('resourceasks').subresource('status').check('update').allowed())
    - name: not-a-daemon-sets
      expression: >-
        !(object.metadata.?ownerReferences.orValue([]).exists(owner, owner.kind == 'DaemonSet')
          && authorizer.group('apps').resource('daemonsets').subresource('status').namespace(request.namespace).check('update').allowed())
    - name: not-static
      expression: >-
        !('kubernetes.io/config.mirror' in object.metadata.?annotations.orValue({})
          && ('system:nodes' in request.userInfo.groups || authorizer.group('').resource('nodes').subresource('status').check('patch').allowed()))
  validations:
    - expression: object.spec.?nodeName.orValue('') == ''
      message: >-
        pods in this namespace go through Bobbin's queues: remove spec.nodeName, and choose the node with a nodeSelector on
        kubernetes.io/hostname
      reason: Forbidden
    - expression: object.spec.schedulerName != 'default-scheduler'
      message: "pods in this namespace go through Bobbin's queues: set spec.schedulerName to bobbin, in the pod or in its template"
      reason: Forbidden
---
apiVersion: admissionregistration.k8s.io/v1
kind: ValidatingAdmissionPolicyBinding
metadata:
  name: enforce.bobbin.dev
spec:
  policyName: enforce.bobbin.dev
  validationActions: [Deny]
---
apiVersion: admissionregistration.k8s.io/v1
kind: ValidatingAdmissionPolicy
metadata:
  name: enforce-names.bobbin.dev
spec:
  # A cluster may have no SchedulerConfig, so the operator shows its other names in the status of the root queue.
  paramKind: {apiVersion: bobbin.dev/v1alpha1, kind: Queue}
  failurePolicy: Fail
  matchConstraints:
    matchPolicy: Equivalent
    objectSelector: {}
    namespaceSelector: {matchLabels: {bobbin.dev/enforce: "true"}}
    resourceRules:
      - {apiGroups: [""], apiVersions: [v1], resources: [pods], operations: [CREATE], scope: "*"}
  matchConditions:
    - name: names-a-third-scheduler
      expression: "!(object.spec.schedulerName in ['bobbin', 'default-scheduler'])"
    - name: not-made-by-bobbin
      expression: "!object.metadata.?ownerReferences.orValue([]).exists(owner, owner.apiVersion.startsWith('bobbin.dev/'))"
    - name: not-the-operator
      expression: >-
        !(object.metadata.?labels[?'app.kubernetes.io/name'].orValue('') == 'bobbin'
          && authorizer.serviceAccount(request.namespace, object.spec.?serviceAccountName.orValue('default'))
            .group('bobbin.dev').resource('resourceasks').subresource('status').check('update').allowed())
    - name: not-a-daemon-sets
      expression: >-
        !(object.metadata.?ownerReferences.orValue([]).exists(owner, owner.kind == 'DaemonSet')
          && authorizer.group('apps').resource('daemonsets').subresource('status').namespace(request.namespace).check('update').allowed())
    - name: not-static
      expression: >-
        !('kubernetes.io/config.mirror' in object.metadata.?annotations.orValue({})
          && ('system:nodes' in request.userInfo.groups || authorizer.group('').resource('nodes').subresource('status').check('patch').allowed()))
  validations:
    - expression: object.spec.schedulerName in params.?status.?schedulerNames.orValue([])
      messageExpression: >-
        "pods in this namespace go through Bobbin's queues: set spec.schedulerName to bobbin, or have "
        + object.spec.schedulerName + " listed in the SchedulerConfig's schedulerNames"
      reason: Forbidden
---
apiVersion: admissionregistration.k8s.io/v1
kind: ValidatingAdmissionPolicyBinding
metadata:
  name: enforce-names.bobbin.dev
spec:
  policyName: enforce-names.bobbin.dev
  paramRef: {name: root, parameterNotFoundAction: Allow}
  validationActions: [Deny]
