# From Kubernetes 1.36, in a namespace labelled bobbin.dev/enforce: "true". A service account of another namespace acts
# for people that it does not name, so what it makes gets no user, and the namespace stands in.
---
apiVersion: admissionregistration.k8s.io/v1
kind: MutatingAdmissionPolicy
metadata:
  name: scheduler.bobbin.dev
spec:
  reinvocationPolicy: Never
  failurePolicy: Fail
  matchConstraints:
    matchPolicy: Equivalent
    objectSelector: {}
    namespaceSelector: {matchLabels: {bobbin.dev/enforce: "true"}}
    resourceRules:
      - {apiGroups: [""], apiVersions: [v1], resources: [pods], operations: [CREATE], scope: "*"}
  matchConditions:
    - name: names-no-scheduler
      expression: object.spec.?schedulerName.orValue('default-scheduler') == 'default-scheduler'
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
  mutations:
    - patchType: JSONPatch
      jsonPatch:
        expression: "[JSONPatch{op: 'add', path: '/spec/schedulerName', value: 'bobbin'}]"
---
apiVersion: admissionregistration.k8s.io/v1
kind: MutatingAdmissionPolicyBinding
metadata:
  name: scheduler.bobbin.dev
spec:
  policyName: scheduler.bobbin.dev
---
apiVersion: admissionregistration.k8s.io/v1
kind: MutatingAdmissionPolicy
metadata:
  name: pod-identity.bobbin.dev
spec:
  reinvocationPolicy: Never
  failurePolicy: Fail
  matchConstraints:
    matchPolicy: Equivalent
    objectSelector: {}
    namespaceSelector: {matchLabels: {bobbin.dev/enforce: "true"}}
    resourceRules:
      - {apiGroups: [""], apiVersions: [v1], resources: [pods, replicationcontrollers], operations: [CREATE, UPDATE], scope: "*"}
      - {apiGroups: [apps], apiVersions: [v1], resources: [deployments, replicasets, statefulsets], operations: [CREATE, UPDATE], scope: "*"}
      - {apiGroups: [batch], apiVersions: [v1], resources: [jobs, cronjobs], operations: [CREATE, UPDATE], scope: "*"}
  matchConditions:
    - name: not-an-operator-or-a-controller
      expression: >-
        request.userInfo.username != 'system:kube-controller-manager' && !('system:nodes' in request.userInfo.groups)
        && (!request.userInfo.username.startsWith('system:serviceaccount:')
          || request.userInfo.username.startsWith('system:serviceaccount:' + request.namespace + ':'))
    - name: not-made-by-bobbin
      expression: "!object.metadata.?ownerReferences.orValue([]).exists(owner, owner.apiVersion.startsWith('bobbin.dev/'))"
  variables:
    - name: groups
      expression: >-
        [request.userInfo.?groups.orValue([]).filter(group, group != 'system:authenticated' && size(group) <= 256 && !group.contains(','))]
        .map(all, size(all) > 64 ? all.slice(0, 64) : all)[0]
    - name: path
      expression: >-
        (request.kind.kind == 'Pod' ? '' : request.kind.kind == 'CronJob' ? '/spec/jobTemplate/spec/template' : '/spec/template') + '/metadata'
    - name: templates
      expression: >-
        [dyn(object), dyn(oldObject)].map(each, each == null ? dyn({}) :
          request.kind.kind == 'Pod' ? each : request.kind.kind == 'CronJob' ? each.spec.jobTemplate.spec.template : each.spec.?template.orValue({}))
    - name: annotations
      expression: variables.templates.map(each, each.?metadata.?annotations.orValue({}))
    # An edit keeps the first submitter. A new stamp would restart a Deployment's pods, and a Job's template cannot change.
    - name: stamp
      expression: >-
        request.operation == 'CREATE'
        ? {'bobbin.dev/user': request.userInfo.username, 'bobbin.dev/groups': variables.groups.join(',')}
        : {'bobbin.dev/user': string(variables.annotations[1][?'bobbin.dev/user'].orValue('')),
           'bobbin.dev/groups': string(variables.annotations[1][?'bobbin.dev/groups'].orValue(''))}
    - name: missing
      expression: >-
        !(variables.annotations[0][?'bobbin.dev/user'].orValue('') in ['', variables.stamp['bobbin.dev/user']]) ? [] :
        ['bobbin.dev/user', 'bobbin.dev/groups'].filter(key, variables.stamp[key] != '' && variables.annotations[0][?key].orValue('') == '')
  mutations:
    - patchType: JSONPatch
      jsonPatch:
        expression: >-
          size(variables.missing) == 0 ? [] :
          (has(variables.templates[0].metadata) ? [] : [JSONPatch{op: 'add', path: variables.path, value: {}}])
          + (size(variables.annotations[0]) > 0 ? [] : [JSONPatch{op: 'add', path: variables.path + '/annotations', value: {}}])
          + variables.missing.map(key,
            JSONPatch{op: 'add', path: variables.path + '/annotations/' + jsonpatch.escapeKey(key), value: variables.stamp[key]})
---
apiVersion: admissionregistration.k8s.io/v1
kind: MutatingAdmissionPolicyBinding
metadata:
  name: pod-identity.bobbin.dev
spec:
  policyName: pod-identity.bobbin.dev
---
apiVersion: admissionregistration.k8s.io/v1
kind: MutatingAdmissionPolicy
metadata:
  name: identity.bobbin.dev
spec:
  reinvocationPolicy: Never
  failurePolicy: Fail
  matchConstraints:
    matchPolicy: Equivalent
    objectSelector: {}
    namespaceSelector: {matchLabels: {bobbin.dev/enforce: "true"}}
    resourceRules:
      - {apiGroups: [bobbin.dev], apiVersions: ["*"], resources: [batchapplications, reservations], operations: [CREATE, UPDATE], scope: "*"}
  matchConditions:
    - name: not-an-operator-or-a-controller
      expression: >-
        request.userInfo.username != 'system:kube-controller-manager' && !('system:nodes' in request.userInfo.groups)
        && (!request.userInfo.username.startsWith('system:serviceaccount:')
          || request.userInfo.username.startsWith('system:serviceaccount:' + request.namespace + ':'))
    - name: not-made-by-bobbin
      expression: >-
        !(request.userInfo.username.startsWith('system:serviceaccount:')
          && authorizer.group('bobbin.dev').resource('resourceasks').subresource('status').check('update').allowed())
  variables:
    - name: groups
      expression: >-
        [request.userInfo.?groups.orValue([]).filter(group, group != 'system:authenticated' && size(group) <= 256 && !group.contains(','))]
        .map(all, size(all) > 64 ? all.slice(0, 64) : all)[0]
    # Both fields are immutable, so an edit that leaves them out keeps them.
    - name: stamp
      expression: >-
        request.operation == 'CREATE' ? dyn({'user': dyn(request.userInfo.username), 'groups': dyn(variables.groups)}) : dyn(oldObject).spec
  mutations:
    - patchType: JSONPatch
      jsonPatch:
        expression: >-
          !has(object.spec) || (has(object.spec.user) && optional.of(object.spec.user) != variables.stamp.?user) ? [] :
          ['user', 'groups'].filter(field, !(field in object.spec) && field in variables.stamp && size(variables.stamp[field]) > 0)
          .map(field, JSONPatch{op: 'add', path: '/spec/' + field, value: variables.stamp[field]})
---
apiVersion: admissionregistration.k8s.io/v1
kind: MutatingAdmissionPolicyBinding
metadata:
  name: identity.bobbin.dev
spec:
  policyName: identity.bobbin.dev
