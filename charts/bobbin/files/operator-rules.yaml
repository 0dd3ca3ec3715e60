# Everything that the operator may do. The sandbox runs it under these same rules.
- apiGroups: [""]
  resources: [nodes]
  verbs: [list, watch]
- apiGroups: [""]
  resources: [pods]
  verbs: [get, list, watch, create, patch, delete]
- apiGroups: [""]
  resources: [pods/resize]
  verbs: [patch]
- apiGroups: [""]
  resources: [services]
  verbs: [list, watch, create]
- apiGroups: [policy]
  resources: [poddisruptionbudgets]
  verbs: [list, watch]
- apiGroups: [""]
  resources: [events]
  verbs: [create]
- apiGroups: [bobbin.dev]
  resources: [schedulerconfigs]
  verbs: [list, watch]
- apiGroups: [bobbin.dev]
  resources: [queues]
  verbs: [list, watch, create, delete]
- apiGroups: [bobbin.dev]
  resources: [batchapplications]
  verbs: [list, watch, delete]
- apiGroups: [bobbin.dev]
  resources: [resourceasks]
  verbs: [list, watch, create, patch, delete]
- apiGroups: [bobbin.dev]
  resources:
    - batchapplications/status
    - queues/status
    - resourceasks/status
    - schedulerconfigs/status
    # To set blockOwnerDeletion, which makes `kubectl delete --cascade=foreground` wait for the pods.
    - batchapplications/finalizers
    - resourceasks/finalizers
  verbs: [update]
