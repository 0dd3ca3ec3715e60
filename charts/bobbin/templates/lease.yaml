apiVersion: rbac.authorization.k8s.io/v1
kind: Role
metadata:
  name: {{ include "bobbin.name" . }}-lease
  namespace: {{ .Values.lease.namespace | quote }}
  labels: {{- include "bobbin.labels" . | nindent 4 }}
rules: {{- .Files.Get "files/lease-rules.yaml" | nindent 2 }}
---
apiVersion: rbac.authorization.k8s.io/v1
kind: RoleBinding
metadata:
  name: {{ include "bobbin.name" . }}-lease
  namespace: {{ .Values.lease.namespace | quote }}
  labels: {{- include "bobbin.labels" . | nindent 4 }}
roleRef:
  apiGroup: rbac.authorization.k8s.io
  kind: Role
  name: {{ include "bobbin.name" . }}-lease
subjects:
  - kind: ServiceAccount
    name: {{ include "bobbin.serviceAccount" . }}
    namespace: {{ .Release.Namespace | quote }}
---
apiVersion: rbac.authorization.k8s.io/v1
kind: ClusterRole
metadata:
  name: {{ include "bobbin.name" . }}-heartbeat
  labels: {{- include "bobbin.labels" . | nindent 4 }}
rules: {{- .Files.Get "files/heartbeat-rules.yaml" | nindent 2 }}
---
apiVersion: rbac.authorization.k8s.io/v1
kind: ClusterRoleBinding
metadata:
  name: {{ include "bobbin.name" . }}-heartbeat
  labels: {{- include "bobbin.labels" . | nindent 4 }}
roleRef:
  apiGroup: rbac.authorization.k8s.io
  kind: ClusterRole
  name: {{ include "bobbin.name" . }}-heartbeat
subjects:
  - {apiGroup: rbac.authorization.k8s.io, kind: Group, name: "system:authenticated"}
{{- if .Values.lease.flowSchema }}
---
# Without this, renewals would wait in the API server behind the operator's own pod writes.
apiVersion: flowcontrol.apiserver.k8s.io/v1
kind: FlowSchema
metadata:
  name: {{ include "bobbin.name" . }}-lease
  labels: {{- include "bobbin.labels" . | nindent 4 }}
spec:
  priorityLevelConfiguration:
    name: leader-election
  matchingPrecedence: 200
  distinguisherMethod:
    type: ByUser
  rules:
    - subjects:
        - kind: ServiceAccount
          serviceAccount:
            name: {{ include "bobbin.serviceAccount" . }}
            namespace: {{ .Release.Namespace | quote }}
      resourceRules:
        - apiGroups: [coordination.k8s.io]
          resources: [leases]
          namespaces: [{{ .Values.lease.namespace | quote }}]
          verbs: [get, create, update]
{{- end }}
