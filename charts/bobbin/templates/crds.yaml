{{- /*
Helm never upgrades what is in a chart's crds/ folder, so these are templates. The annotation keeps
them, and with them every queue and application, when the release is uninstalled. The file has
those that Argo CD and Flux need.
*/}}
{{- if .Values.crds.install }}
{{ .Files.Get "files/crds.yaml" | replace "\nmetadata:\n  annotations:\n" "\nmetadata:\n  annotations:\n    helm.sh/resource-policy: keep\n" }}
{{- end }}
