# A master holds the verb `master` and may not create applications. Its token names its pod, and an
# attempt's pod is named in the application's status before it is made.
---
apiVersion: admissionregistration.k8s.io/v1
kind: ValidatingAdmissionPolicy
metadata:
  name: master-application.bobbin.dev
spec:
  # status.bobbin.dev keeps it to status.report.
  failurePolicy: Fail
  matchConstraints:
    matchPolicy: Equivalent
    objectSelector: {}
    namespaceSelector: {}
    resourceRules:
      - {apiGroups: [bobbin.dev], apiVersions: ["*"], resources: [batchapplications, batchapplications/status], operations: [UPDATE], scope: "*"}
  matchConditions:
    - name: a-master
      expression: >-
        authorizer.group('bobbin.dev').resource('batchapplications').namespace(request.namespace).check('master').allowed()
        && !authorizer.group('bobbin.dev').resource('batchapplications').namespace(request.namespace).check('create').allowed()
  variables:
    - name: pod
      expression: request.userInfo.?extra[?'authentication.kubernetes.io/pod-name'][?0].orValue('none')
  validations:
    - expression: >-
        request.userInfo.username.startsWith('system:serviceaccount:' + request.namespace + ':')
        && oldObject.?status.?attempts.orValue([]).exists(each, each.?pod.orValue('') == variables.pod && !has(each.exitStatus))
      message: only the current master of this application may change it
      reason: Forbidden
    - expression: >-
        [[object.spec, oldObject.spec], [oldObject.spec, object.spec]].all(pair, pair[0].all(field,
          field == 'master' || (field in pair[1] && pair[0][field] == pair[1][field])))
        && [[object.spec.master, oldObject.spec.master], [oldObject.spec.master, object.spec.master]].all(pair, pair[0].all(field,
          field == 'resize' || (field in pair[1] && pair[0][field] == pair[1][field])))
        && ['labels', 'annotations', 'finalizers', 'ownerReferences'].all(field, object.metadata[?field] == oldObject.metadata[?field])
      message: a master may change only spec.master.resize and status.report
      reason: Forbidden
---
apiVersion: admissionregistration.k8s.io/v1
kind: ValidatingAdmissionPolicyBinding
metadata:
  name: master-application.bobbin.dev
spec:
  policyName: master-application.bobbin.dev
  validationActions: [Deny]
---
apiVersion: admissionregistration.k8s.io/v1
kind: ValidatingAdmissionPolicy
metadata:
  name: master-asks.bobbin.dev
spec:
  # What can be told from the ask alone.
  failurePolicy: Fail
  matchConstraints:
    matchPolicy: Equivalent
    objectSelector: {}
    namespaceSelector: {}
    resourceRules:
      - {apiGroups: [bobbin.dev], apiVersions: ["*"], resources: [resourceasks], operations: [CREATE, UPDATE, DELETE], scope: "*"}
  matchConditions:
    - name: a-master
      expression: >-
        authorizer.group('bobbin.dev').resource('batchapplications').namespace(request.namespace).check('master').allowed()
        && !authorizer.group('bobbin.dev').resource('batchapplications').namespace(request.namespace).check('create').allowed()
  variables:
    - name: pod
      expression: request.userInfo.?extra[?'authentication.kubernetes.io/pod-name'][?0].orValue('none')
    - name: suffix
      expression: variables.pod.find('-master-[0-9a-f]{6}-[0-9]+-[0-9]+$')
    - name: application
      expression: "(oldObject == null ? object : oldObject).spec.application"
  validations:
    # A long application's name is cut short in its pods' names.
    - expression: >-
        variables.suffix != '' && request.userInfo.username.startsWith('system:serviceaccount:' + request.namespace + ':')
        && (variables.pod == variables.application + variables.suffix || (size(variables.application + variables.suffix) > 63
          && variables.application.startsWith(variables.pod.substring(0, size(variables.pod) - size(variables.suffix)))))
      message: only the current master of the ask's application may change its asks
      reason: Forbidden
    - expression: >-
        oldObject != null || ['serviceAccountName', 'serviceAccount'].all(field,
          object.spec.template.?spec[?field].orValue('') in ['', 'default', request.userInfo.username.split(':')[3]])
      message: a master's containers must run under its own service account, or the default one
      reason: Forbidden
    - expression: >-
        oldObject != null || !('bobbin.dev/inline' in object.metadata.?labels.orValue({}))
      message: only Bobbin may give an ask the label bobbin.dev/inline
      reason: Forbidden
    - expression: >-
        object == null || ['finalizers', 'ownerReferences'].all(field,
          oldObject == null ? !(field in object.metadata) : object.metadata[?field] == oldObject.metadata[?field])
      message: a master may not set an ask's finalizers or owners
      reason: Forbidden
---
apiVersion: admissionregistration.k8s.io/v1
kind: ValidatingAdmissionPolicyBinding
metadata:
  name: master-asks.bobbin.dev
spec:
  policyName: master-asks.bobbin.dev
  validationActions: [Deny]
---
apiVersion: admissionregistration.k8s.io/v1
kind: ValidatingAdmissionPolicy
metadata:
  name: master-attempt.bobbin.dev
spec:
  # A failed pod's token works until the pod is deleted. This runs once for each application in the namespace.
  paramKind: {apiVersion: bobbin.dev/v1alpha1, kind: BatchApplication}
  failurePolicy: Fail
  matchConstraints:
    matchPolicy: Equivalent
    objectSelector: {}
    namespaceSelector: {}
    resourceRules:
      - {apiGroups: [bobbin.dev], apiVersions: ["*"], resources: [resourceasks], operations: [CREATE, UPDATE, DELETE], scope: "*"}
  matchConditions:
    - name: a-master
      expression: >-
        authorizer.group('bobbin.dev').resource('batchapplications').namespace(request.namespace).check('master').allowed()
        && !authorizer.group('bobbin.dev').resource('batchapplications').namespace(request.namespace).check('create').allowed()
  variables:
    - name: pod
      expression: request.userInfo.?extra[?'authentication.kubernetes.io/pod-name'][?0].orValue('none')
  validations:
    - expression: >-
        (oldObject == null ? object : oldObject).spec.application != params.metadata.name
        || params.?status.?attempts.orValue([]).exists(each, each.?pod.orValue('') == variables.pod && !has(each.exitStatus))
      message: only the current master of the ask's application may change its asks
      reason: Forbidden
---
apiVersion: admissionregistration.k8s.io/v1
kind: ValidatingAdmissionPolicyBinding
metadata:
  name: master-attempt-edits.bobbin.dev
spec:
  policyName: master-attempt.bobbin.dev
  validationActions: [Deny]
  paramRef: {selector: {}, parameterNotFoundAction: Allow}
  matchResources:
    matchPolicy: Equivalent
    objectSelector: {}
    namespaceSelector: {}
    resourceRules:
      - {apiGroups: [bobbin.dev], apiVersions: ["*"], resources: [resourceasks], operations: [UPDATE, DELETE], scope: "*"}
---
apiVersion: admissionregistration.k8s.io/v1
kind: ValidatingAdmissionPolicyBinding
metadata:
  name: master-attempt-creates.bobbin.dev
spec:
  policyName: master-attempt.bobbin.dev
  validationActions: [Deny]
  paramRef: {selector: {}, parameterNotFoundAction: Allow}
  # Every caller pays for the params, so Bobbin's own creates are left out. No master can have that label.
  matchResources:
    matchPolicy: Equivalent
    namespaceSelector: {}
    objectSelector:
      matchExpressions: [{key: bobbin.dev/inline, operator: DoesNotExist}]
    resourceRules:
      - {apiGroups: [bobbin.dev], apiVersions: ["*"], resources: [resourceasks], operations: [CREATE], scope: "*"}
