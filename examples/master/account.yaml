# Once for each namespace in which masters run.
apiVersion: v1
kind: ServiceAccount
metadata: {name: master}
---
apiVersion: rbac.authorization.k8s.io/v1
kind: RoleBinding
metadata: {name: master}
roleRef: {apiGroup: rbac.authorization.k8s.io, kind: ClusterRole, name: bobbin-master}
subjects: [{kind: ServiceAccount, name: master}]
