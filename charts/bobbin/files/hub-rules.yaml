# What the router may do at its hub. The sandbox runs it under these same rules.
- apiGroups: [""]
  resources: [namespaces]
  # Its UID tells this hub's copies from another's.
  resourceNames: [kube-system]
  verbs: [get]
- apiGroups: [bobbin.dev]
  resources: [memberclusters, routingpolicies]
  verbs: [list, watch]
- apiGroups: [bobbin.dev]
  resources: [batchapplications, resourceasks, reservations]
  verbs: [get, list, watch, patch]
- apiGroups: [bobbin.dev]
  # For ttlSecondsAfterFinished, and to make an application the owner of its asks.
  resources: [batchapplications, resourceasks]
  verbs: [delete]
- apiGroups: [bobbin.dev]
  resources:
    - batchapplications/status
    - batchapplications/finalizers
    - memberclusters/status
    - reservations/status
    - resourceasks/status
    - routingpolicies/status
  verbs: [update]
