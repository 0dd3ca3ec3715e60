- apiGroups: [bobbin.dev]
  resources: [batchapplications]
  # The verb master allows nothing. It is how the policies know a master.
  verbs: [get, list, watch, patch, update, master]
- apiGroups: [bobbin.dev]
  resources: [batchapplications/status]
  verbs: [get, patch, update]
# Not resourceasks/scale, in which a policy cannot see whose ask it is.
- apiGroups: [bobbin.dev]
  resources: [resourceasks]
  verbs: [get, list, watch, create, patch, update, delete]
- apiGroups: [""]
  resources: [pods]
  verbs: [get, list, watch]
