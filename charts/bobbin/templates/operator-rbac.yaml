{{- if dig "create" true (.Values.serviceAccount | default dict) }}
apiVersion: v1
kind: ServiceAccount
metadata:
  name: {{ include "bobbin.serviceAccount" . }}
  namespace: {{ .Release.Namespace | quote }}
  labels: {{- include "bobbin.labels" . | nindent 4 }}
  {{- with (.Values.serviceAccount).annotations }}
  annotations: {{ toJson . }}
  {{- end }}
{{- end }}
---
apiVersion: rbac.authorization.k8s.io/v1
kind: ClusterRole
metadata:
  name: {{ include "bobbin.name" . }}-{{ include "bobbin.role" . }}
  labels: {{- include "bobbin.labels" . | nindent 4 }}
rules: {{- .Files.Get (ternary "files/hub-rules.yaml" "files/operator-rules.yaml" .Values.hub.enabled) | nindent 2 }}
---
apiVersion: rbac.authorization.k8s.io/v1
kind: ClusterRoleBinding
metadata:
  name: {{ include "bobbin.name" . }}-{{ include "bobbin.role" . }}
  labels: {{- include "bobbin.labels" . | nindent 4 }}
roleRef:
  apiGroup: rbac.authorization.k8s.io
  kind: ClusterRole
  name: {{ include "bobbin.name" . }}-{{ include "bobbin.role" . }}
subjects:
  - kind: ServiceAccount
    name: {{ include "bobbin.serviceAccount" . }}
    namespace: {{ .Release.Namespace | quote }}
