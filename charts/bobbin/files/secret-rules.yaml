# What the router and the server may do in the namespaces of its members' kubeconfigs.
- apiGroups: [""]
  resources: [secrets]
  verbs: [get]
