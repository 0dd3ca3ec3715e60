# The driver in driver.rs, with two devices on one node. The test fills in the words in capitals.
apiVersion: v1
kind: ServiceAccount
metadata: {name: driver, namespace: default}
---
apiVersion: rbac.authorization.k8s.io/v1
kind: Role
metadata: {name: driver, namespace: default}
rules: [{apiGroups: [resource.k8s.io], resources: [resourceclaims], verbs: [get]}]
---
apiVersion: rbac.authorization.k8s.io/v1
kind: RoleBinding
metadata: {name: driver, namespace: default}
roleRef: {apiGroup: rbac.authorization.k8s.io, kind: Role, name: driver}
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
      command: [sh, -c, "rm -f /registry/e2e.sock; exec /driver /registry"]
      volumeMounts: [{name: registry, mountPath: /registry}, {name: prepared, mountPath: /prepared}]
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
