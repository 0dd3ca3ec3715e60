{{- if .Values.admissionPolicies }}
{{ .Files.Get "files/policies.yaml" }}
{{- end }}
