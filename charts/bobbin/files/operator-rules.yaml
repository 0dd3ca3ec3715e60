# Everything that the operator may do. The sandbox runs it under these same rules.
- apiGroups: [""]
  resources: [namespaces]
  verbs: [list, watch]
# A quarantine is kept in an annotation of its node.
- apiGroups: [""]
  resources: [nodes]
  verbs: [list, watch, patch]
- apiGroups: [""]
  resources: [pods]
  verbs: [get, list, watch, create, patch, delete]
- apiGroups: [""]
  resources: [pods/resize, pods/status]
  verbs: [patch]
- apiGroups: [""]
  resources: [pods/binding]
  verbs: [create]
- apiGroups: [""]
  resources: [persistentvolumeclaims, persistentvolumes]
  verbs: [list, watch, patch]
- apiGroups: [storage.k8s.io]
  resources: [storageclasses, csinodes, csidrivers, csistoragecapacities, volumeattachments]
  verbs: [list, watch]
- apiGroups: [resource.k8s.io]
  resources: [deviceclasses, resourceslices, devicetaintrules, resourceclaimtemplates]
  verbs: [list, watch]
# It sets a claim's finalizer, and makes one for a pod whose extended resources a device class backs.
- apiGroups: [resource.k8s.io]
  resources: [resourceclaims]
  verbs: [list, watch, create, patch]
- apiGroups: [resource.k8s.io]
  resources: [resourceclaims/status, resourceclaims/binding]
  verbs: [update]
- apiGroups: [batch]
  resources: [jobs]
  verbs: [list, watch]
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
  resources: [schedulerconfigs, reservations]
  verbs: [list, watch]
- apiGroups: [bobbin.dev]
  resources: [queues]
  verbs: [list, watch, create, delete]
- apiGroups: [bobbin.dev]
  resources: [batchapplications]
  # It makes one for each group of plain pods, for the user that the first pod names.
  verbs: [list, watch, create, submit-as, delete]
- apiGroups: [bobbin.dev]
  resources: [resourceasks]
  verbs: [list, watch, create, patch, delete]
- apiGroups: [bobbin.dev]
  resources:
    - batchapplications/status
    - queues/status
    - reservations/status
    - resourceasks/status
    - schedulerconfigs/status
    # To set blockOwnerDeletion, which makes `kubectl delete --cascade=foreground` wait for the pods.
    - batchapplications/finalizers
    - resourceasks/finalizers
  verbs: [update]
