apiVersion: rbac.authorization.k8s.io/v1
kind: ClusterRole
metadata:
  name: {{ include "bobbin.name" . }}-view
  labels:
    {{- include "bobbin.labels" . | nindent 4 }}
    rbac.authorization.k8s.io/aggregate-to-view: "true"
    rbac.authorization.k8s.io/aggregate-to-edit: "true"
    rbac.authorization.k8s.io/aggregate-to-admin: "true"
rules:
  - apiGroups: [bobbin.dev]
    resources:
      - batchapplications
      - batchapplications/status
      - resourceasks
      - resourceasks/scale
      - resourceasks/status
      - reservations
      - queues
      - schedulerconfigs
    verbs: [get, list, watch]
---
apiVersion: rbac.authorization.k8s.io/v1
kind: ClusterRole
metadata:
  name: {{ include "bobbin.name" . }}-edit
  labels:
    {{- include "bobbin.labels" . | nindent 4 }}
    rbac.authorization.k8s.io/aggregate-to-edit: "true"
    rbac.authorization.k8s.io/aggregate-to-admin: "true"
rules:
  - apiGroups: [bobbin.dev]
    resources: [batchapplications, resourceasks, reservations]
    verbs: [create, update, patch, delete, deletecollection]
  # The status is where an unmanaged application's client reports its end.
  - apiGroups: [bobbin.dev]
    resources: [resourceasks/scale, batchapplications/status]
    verbs: [update, patch]
