# The driver in main.go, on one node. The test fills in the words in capitals.
apiVersion: v1
kind: ServiceAccount
metadata: {name: driver, namespace: default}
---
apiVersion: rbac.authorization.k8s.io/v1
kind: ClusterRole
metadata: {name: driver}
rules:
  - {apiGroups: [""], resources: [nodes], verbs: [get]}
  - {apiGroups: [resource.k8s.io], resources: [resourceclaims], verbs: [get]}
  - {apiGroups: [resource.k8s.io], resources: [resourceslices], verbs: [list, watch, create, update, delete]}
---
apiVersion: rbac.authorization.k8s.io/v1
kind: ClusterRoleBinding
metadata: {name: driver}
roleRef: {apiGroup: rbac.authorization.k8s.io, kind: ClusterRole, name: driver}
subjects: [{kind: ServiceAccount, name: driver, namespace: default}]
---
apiVersion: v1
kind: Pod
metadata: {name: driver, namespace: default}
spec:
  nodeName: NODE
  serviceAccountName: driver
  terminationGracePeriodSeconds: 0
  containers:
    - name: driver
      image: IMAGE
      args: [NODE, KUBELET]
      volumeMounts: [{name: registry, mountPath: KUBELET/plugins_registry}, {name: prepared, mountPath: KUBELET/plugins/e2e}]
  volumes:
    - {name: registry, hostPath: {path: KUBELET/plugins_registry, type: Directory}}
    - {name: prepared, hostPath: {path: KUBELET/plugins/e2e, type: DirectoryOrCreate}}
---
apiVersion: resource.k8s.io/v1
kind: DeviceClass
metadata: {name: e2e}
spec:
  selectors: [{cel: {expression: "device.driver == 'e2e.example.com'"}}]
---
apiVersion: resource.k8s.io/v1
kind: ResourceClaimTemplate
metadata: {name: e2e, namespace: default}
spec:
  spec:
    devices:
      requests: [{name: device, exactly: {deviceClassName: e2e}}]
