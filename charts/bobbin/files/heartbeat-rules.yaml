# What everyone may do, so that the pages and the commands can tell whether the operator or the router runs.
- apiGroups: [coordination.k8s.io]
  resources: [leases]
  resourceNames: [bobbin]
  verbs: [get, list]
