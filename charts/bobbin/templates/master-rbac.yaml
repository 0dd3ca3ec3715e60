{{- if .Values.admissionPolicies }}
# For a master's service account, with a RoleBinding. The policies narrow it to the current attempt of
# the master's own application, so without them it is not installed.
apiVersion: rbac.authorization.k8s.io/v1
kind: ClusterRole
metadata:
  name: bobbin-master
  labels: {{- include "bobbin.labels" . | nindent 4 }}
rules: {{- .Files.Get "files/master-rules.yaml" | nindent 2 }}
{{- end }}
