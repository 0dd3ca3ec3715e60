{{- if .Values.member.enabled }}
{{- if .Values.hub.enabled }}
{{- fail "hub.enabled and member.enabled cannot both be true: a router and an operator never act in one cluster" }}
{{- end }}
apiVersion: v1
kind: ServiceAccount
metadata:
  name: {{ include "bobbin.name" . }}-hub
  namespace: {{ .Release.Namespace | quote }}
  labels: {{- include "bobbin.labels" . | nindent 4 }}
---
apiVersion: rbac.authorization.k8s.io/v1
kind: ClusterRole
metadata:
  name: {{ include "bobbin.name" . }}-hub
  labels: {{- include "bobbin.labels" . | nindent 4 }}
rules: {{- .Files.Get "files/member-rules.yaml" | nindent 2 }}
---
apiVersion: rbac.authorization.k8s.io/v1
kind: ClusterRoleBinding
metadata:
  name: {{ include "bobbin.name" . }}-hub
  labels: {{- include "bobbin.labels" . | nindent 4 }}
roleRef:
  apiGroup: rbac.authorization.k8s.io
  kind: ClusterRole
  name: {{ include "bobbin.name" . }}-hub
subjects:
  - kind: ServiceAccount
    name: {{ include "bobbin.name" . }}-hub
    namespace: {{ .Release.Namespace | quote }}
{{- end }}
