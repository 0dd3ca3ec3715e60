{{- if .Values.admissionPolicies }}
{{ .Files.Get "files/policies.yaml" }}
---
{{ .Files.Get "files/master-policies.yaml" }}
---
{{ .Files.Get "files/enforcement-policies.yaml" }}
{{- if semverCompare ">=1.36.0-0" .Capabilities.KubeVersion.Version }}
---
{{ .Files.Get "files/mutating-policies.yaml" }}
{{- end }}
{{- end }}
