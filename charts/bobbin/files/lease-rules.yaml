# What the operator may do in the namespace of its Lease.
- apiGroups: [coordination.k8s.io]
  resources: [leases]
  resourceNames: [bobbin]
  verbs: [get, create, update]
