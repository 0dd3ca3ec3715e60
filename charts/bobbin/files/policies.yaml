# These run inside the API server, so there is no webhook to go down. An operator is whoever may
# write the status of ResourceAsks, which the chart lets nobody else do.
---
apiVersion: admissionregistration.k8s.io/v1
kind: ValidatingAdmissionPolicy
metadata:
  name: identity.bobbin.dev
spec:
  # Both fields are immutable, so a later apply by someone else needs no check and changes no owner.
  matchConstraints:
    resourceRules:
      - {apiGroups: [bobbin.dev], apiVersions: ["*"], resources: [batchapplications, reservations], operations: [CREATE]}
  variables:
    - name: maySubmitAs
      expression: authorizer.requestResource.check('submit-as').allowed()
  validations:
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
  matchConstraints:
    resourceRules:
      - {apiGroups: [bobbin.dev], apiVersions: ["*"], resources: [batchapplications/status], operations: [UPDATE]}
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
  # A pod is charged to the queue of its Bobbin owner.
  matchConstraints:
    resourceRules:
      - {apiGroups: [""], apiVersions: [v1], resources: [pods], operations: [CREATE, UPDATE]}
  matchConditions:
    - name: changes-its-bobbin-owners
      expression: >-
        [[object, oldObject].map(pod, pod == null ? [] :
          pod.metadata.?ownerReferences.orValue([]).filter(owner, owner.apiVersion.startsWith('bobbin.dev/')))
        ].exists(owners, owners[0] != owners[1])
    - name: not-the-garbage-collector
      expression: >-
        !(request.userInfo.username in ['system:serviceaccount:kube-system:generic-garbage-collector', 'system:kube-controller-manager'])
  validations:
    - expression: authorizer.group('bobbin.dev').resource('resourceasks').subresource('status').check('update').allowed()
      message: only Bobbin may give a pod an owner in bobbin.dev, or take one away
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
  matchConstraints:
    resourceRules:
      - {apiGroups: [""], apiVersions: [v1], resources: [pods, replicationcontrollers], operations: [CREATE, UPDATE]}
      - {apiGroups: [apps], apiVersions: [v1], resources: [deployments, replicasets, statefulsets, daemonsets], operations: [CREATE, UPDATE]}
      - {apiGroups: [batch], apiVersions: [v1], resources: [jobs, cronjobs], operations: [CREATE, UPDATE]}
  matchConditions:
    - name: names-a-new-user
      expression: >-
        [[object, oldObject].map(each, each == null ? '' :
          (request.kind.kind == 'Pod' ? each : request.kind.kind == 'CronJob' ? each.spec.jobTemplate.spec.template : each.spec.?template.orValue({}))
          .?metadata.?annotations[?'bobbin.dev/user'].orValue(''))
        ].exists(users, !(users[0] in ['', users[1], request.userInfo.username]))
    - name: not-a-controller
      expression: >-
        !request.userInfo.username.startsWith('system:serviceaccount:kube-system:')
        && request.userInfo.username != 'system:kube-controller-manager'
  validations:
    - expression: authorizer.group('bobbin.dev').resource('batchapplications').namespace(request.namespace).check('submit-as').allowed()
      messageExpression: >-
        'the annotation bobbin.dev/user must be your own name, ' + request.userInfo.username + ', unless you hold the verb submit-as'
      reason: Forbidden
---
apiVersion: admissionregistration.k8s.io/v1
kind: ValidatingAdmissionPolicyBinding
metadata:
  name: pod-identity.bobbin.dev
spec:
  policyName: pod-identity.bobbin.dev
  validationActions: [Deny]
