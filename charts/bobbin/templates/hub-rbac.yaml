{{- if .Values.hub.enabled }}
{{- range $namespace := .Values.hub.secretNamespaces | default (list .Release.Namespace) }}
---
apiVersion: rbac.authorization.k8s.io/v1
kind: Role
metadata:
  name: {{ include "bobbin.name" $ }}-secrets
  namespace: {{ $namespace | quote }}
  labels: {{- include "bobbin.labels" $ | nindent 4 }}
rules: {{- $.Files.Get "files/secret-rules.yaml" | nindent 2 }}
---
apiVersion: rbac.authorization.k8s.io/v1
kind: RoleBinding
metadata:
  name: {{ include "bobbin.name" $ }}-secrets
  namespace: {{ $namespace | quote }}
  labels: {{- include "bobbin.labels" $ | nindent 4 }}
roleRef:
  apiGroup: rbac.authorization.k8s.io
  kind: Role
  name: {{ include "bobbin.name" $ }}-secrets
subjects:
  - kind: ServiceAccount
    name: {{ include "bobbin.serviceAccount" $ }}
    namespace: {{ $.Release.Namespace | quote }}
  {{- if ($.Values.server).enabled }}
  - kind: ServiceAccount
    name: {{ include "bobbin.serverName" $ }}
    namespace: {{ $.Release.Namespace | quote }}
  {{- end }}
{{- end }}
---
# The command line needs the members' names.
apiVersion: rbac.authorization.k8s.io/v1
kind: ClusterRole
metadata:
  name: {{ include "bobbin.name" . }}-members
  labels: {{- include "bobbin.labels" . | nindent 4 }}
rules:
  - apiGroups: [bobbin.dev]
    resources: [memberclusters, routingpolicies]
    verbs: [get, list, watch]
---
apiVersion: rbac.authorization.k8s.io/v1
kind: ClusterRoleBinding
metadata:
  name: {{ include "bobbin.name" . }}-members
  labels: {{- include "bobbin.labels" . | nindent 4 }}
roleRef:
  apiGroup: rbac.authorization.k8s.io
  kind: ClusterRole
  name: {{ include "bobbin.name" . }}-members
subjects:
  - {apiGroup: rbac.authorization.k8s.io, kind: Group, name: "system:authenticated"}
{{- end }}
