# What a hub's router may do in a member. The sandbox runs it under these same rules.
- apiGroups: [""]
  resources: [nodes, namespaces]
  verbs: [list, watch]
- apiGroups: [""]
  # For the hub's server, which shows them, and records those that are in no application.
  resources: [pods]
  verbs: [list, watch]
- apiGroups: [authorization.k8s.io]
  # For the hub's server, which asks what a caller may see here.
  resources: [subjectaccessreviews]
  verbs: [create]
- apiGroups: [bobbin.dev]
  resources: [queues, schedulerconfigs]
  verbs: [list, watch]
- apiGroups: [bobbin.dev]
  resources: [batchapplications, resourceasks, reservations]
  verbs: [get, list, watch, create, patch, delete]
- apiGroups: [bobbin.dev]
  # The hub has checked spec.user and spec.groups.
  resources: [batchapplications, reservations]
  verbs: [submit-as]
- apiGroups: [bobbin.dev]
  # The admission policies narrow this to status.report.
  resources: [batchapplications/status]
  verbs: [update]
