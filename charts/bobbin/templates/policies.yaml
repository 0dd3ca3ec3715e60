{{- if .Values.admissionPolicies }}
{{ .Files.Get "files/policies.yaml" }}
---
{{ .Files.Get "files/master-policies.yaml" }}
{{- end }}
