# These run inside the API server, so there is no webhook to go down. An operator is whoever may
# write the status of ResourceAsks, which the chart lets nobody else do. What the API server would fill in is
# spelt out, so that Argo CD sees no difference.
---
apiVersion: admissionregistration.k8s.io/v1
kind: ValidatingAdmissionPolicy
metadata:
  name: identity.bobbin.dev
spec:
  # Both fields are immutable, so a later apply by someone else needs no check and changes no owner.
  failurePolicy: Fail
  matchConstraints:
    matchPolicy: Equivalent
    objectSelector: {}
    namespaceSelector: {}
    resourceRules:
      - {apiGroups: [bobbin.dev], apiVersions: ["*"], resources: [batchapplications, reservations], operations: [CREATE], scope: "*"}
  variables:
    - name: maySubmitAs
      expression: authorizer.requestResource.check('submit-as').allowed()
    # Users could otherwise write an operator's name or groups into its resources, for it to pass on.
    - name: actsForOthers
      expression: >-
        namespaceObject.metadata.?labels[?'bobbin.dev/enforce'].orValue('') == 'true'
        && request.userInfo.username.startsWith('system:serviceaccount:')
        && !request.userInfo.username.startsWith('system:serviceaccount:' + request.namespace + ':')
  validations:
    - expression: "!variables.actsForOthers || variables.maySubmitAs || !(has(object.spec.user) || has(object.spec.groups))"
      message: >-
        remove spec.user and spec.groups: a service account of another namespace cannot vouch for them, unless it holds the
        verb submit-as
      reason: Forbidden
    - expression: object.spec.?user.orValue(request.userInfo.username) == request.userInfo.username || variables.maySubmitAs
      messageExpression: >-
        'spec.user must be your own name, ' + request.userInfo.username + ', unless you hold the verb submit-as'
      reason: Forbidden
    - expression: object.spec.?groups.orValue([]).all(group, group in request.userInfo.groups) || variables.maySubmitAs
      message: spec.groups must be groups that you are in, unless you hold the verb submit-as
      reason: Forbidden
---
apiVersion: admissionregistration.k8s.io/v1
kind: ValidatingAdmissionPolicyBinding
metadata:
  name: identity.bobbin.dev
spec:
  policyName: identity.bobbin.dev
  validationActions: [Deny]
---
apiVersion: admissionregistration.k8s.io/v1
kind: ValidatingAdmissionPolicy
metadata:
  name: status.bobbin.dev
spec:
  # The rest of the status is the record of admission, and so of the queue's access list and limits.
  failurePolicy: Fail
  matchConstraints:
    matchPolicy: Equivalent
    objectSelector: {}
    namespaceSelector: {}
    resourceRules:
      - {apiGroups: [bobbin.dev], apiVersions: ["*"], resources: [batchapplications/status], operations: [UPDATE], scope: "*"}
  matchConditions:
    - name: not-an-operator
      expression: "!authorizer.group('bobbin.dev').resource('resourceasks').subresource('status').check('update').allowed()"
  validations:
    - expression: >-
        has(object.status) && has(oldObject.status)
        && object.status.all(field, field == 'report' || (field in oldObject.status && object.status[field] == oldObject.status[field]))
        && oldObject.status.all(field, field == 'report' || field in object.status)
      message: only status.report may be written, once the application has a status
      reason: Forbidden
---
apiVersion: admissionregistration.k8s.io/v1
kind: ValidatingAdmissionPolicyBinding
metadata:
  name: status.bobbin.dev
spec:
  policyName: status.bobbin.dev
  validationActions: [Deny]
---
apiVersion: admissionregistration.k8s.io/v1
kind: ValidatingAdmissionPolicy
metadata:
  name: owners.bobbin.dev
spec:
  # A pod is charged to the queue of its Bobbin owner, or to the one that its binding names.
  failurePolicy: Fail
  matchConstraints:
    matchPolicy: Equivalent
    objectSelector: {}
    namespaceSelector: {}
    resourceRules:
      - {apiGroups: [""], apiVersions: [v1], resources: [pods], operations: [CREATE, UPDATE], scope: "*"}
  matchConditions:
    - name: changes-who-pays-for-it
      expression: >-
        [[object, oldObject].map(pod, pod == null ? [] :
          pod.metadata.?ownerReferences.orValue([]).filter(owner, owner.apiVersion.startsWith('bobbin.dev/')))
        ].exists(owners, owners[0] != owners[1])
        || (oldObject != null
          && object.metadata.?annotations[?'bobbin.dev/granted-in'] != oldObject.metadata.?annotations[?'bobbin.dev/granted-in'])
    - name: not-the-garbage-collector
      expression: >-
        !(request.userInfo.username in ['system:serviceaccount:kube-system:generic-garbage-collector', 'system:kube-controller-manager'])
  validations:
    - expression: authorizer.group('bobbin.dev').resource('resourceasks').subresource('status').check('update').allowed()
      message: only Bobbin may give a pod an owner in bobbin.dev, or take one away, or change its annotation bobbin.dev/granted-in
      reason: Forbidden
---
apiVersion: admissionregistration.k8s.io/v1
kind: ValidatingAdmissionPolicyBinding
metadata:
  name: owners.bobbin.dev
spec:
  policyName: owners.bobbin.dev
  validationActions: [Deny]
---
apiVersion: admissionregistration.k8s.io/v1
kind: ValidatingAdmissionPolicy
metadata:
  name: pod-identity.bobbin.dev
spec:
  # Kubernetes' own controllers only copy a template, so the template is checked in their place.
  failurePolicy: Fail
  matchConstraints:
    matchPolicy: Equivalent
    objectSelector: {}
    namespaceSelector: {}
    resourceRules:
      - {apiGroups: [""], apiVersions: [v1], resources: [pods, replicationcontrollers], operations: [CREATE, UPDATE], scope: "*"}
      - {apiGroups: [apps], apiVersions: [v1], resources: [deployments, replicasets, statefulsets, daemonsets], operations: [CREATE, UPDATE], scope: "*"}
      - {apiGroups: [batch], apiVersions: [v1], resources: [jobs, cronjobs], operations: [CREATE, UPDATE], scope: "*"}
  matchConditions:
    - name: names-a-new-user-or-new-groups
      expression: >-
        [[object, oldObject].map(each, each == null ? dyn({}) :
          (request.kind.kind == 'Pod' ? each : request.kind.kind == 'CronJob' ? each.spec.jobTemplate.spec.template : each.spec.?template.orValue({}))
          .?metadata.?annotations.orValue({}))
          .map(annotations, [annotations[?'bobbin.dev/user'].orValue(''), annotations[?'bobbin.dev/groups'].orValue('')])
        ].exists(claims, claims[0] != ['', ''] && claims[0] != claims[1])
    - name: not-a-controller
      expression: >-
        request.userInfo.username != 'system:kube-controller-manager'
        && !['cronjob', 'job', 'deployment', 'replicaset', 'replication', 'statefulset', 'daemon-set'].exists(name,
          request.userInfo.username == 'system:serviceaccount:kube-system:' + name + '-controller')
  variables:
    - name: annotations
      expression: >-
        (request.kind.kind == 'Pod' ? dyn(object) : request.kind.kind == 'CronJob' ? dyn(object).spec.jobTemplate.spec.template : dyn(object).spec.template)
        .metadata.annotations
    - name: maySubmitAs
      expression: >-
        authorizer.group('bobbin.dev').resource('batchapplications').namespace(request.namespace).check('submit-as').allowed()
        || (request.userInfo.username.startsWith('system:serviceaccount:kube-system:')
          && namespaceObject.metadata.?labels[?'bobbin.dev/enforce'].orValue('') != 'true')
    # Users could otherwise write an operator's name or groups into its resources, for it to pass on.
    - name: actsForOthers
      expression: >-
        namespaceObject.metadata.?labels[?'bobbin.dev/enforce'].orValue('') == 'true'
        && request.userInfo.username.startsWith('system:serviceaccount:')
        && !request.userInfo.username.startsWith('system:serviceaccount:' + request.namespace + ':')
  validations:
    - expression: "!variables.actsForOthers || variables.maySubmitAs"
      message: >-
        remove the annotations bobbin.dev/user and bobbin.dev/groups: a service account of another namespace cannot vouch for
        them, unless it holds the verb submit-as
      reason: Forbidden
    - expression: variables.annotations[?'bobbin.dev/user'].orValue('') in ['', request.userInfo.username] || variables.maySubmitAs
      messageExpression: >-
        'the annotation bobbin.dev/user must be your own name, ' + request.userInfo.username + ', unless you hold the verb submit-as'
      reason: Forbidden
    - expression: >-
        variables.annotations[?'bobbin.dev/groups'].orValue('').split(',').all(group, group.trim() == '' || group.trim() in request.userInfo.groups)
        || variables.maySubmitAs
      message: the annotation bobbin.dev/groups must list groups that you are in, unless you hold the verb submit-as
      reason: Forbidden
---
apiVersion: admissionregistration.k8s.io/v1
kind: ValidatingAdmissionPolicyBinding
metadata:
  name: pod-identity.bobbin.dev
spec:
  policyName: pod-identity.bobbin.dev
  validationActions: [Deny]
