{{- /*
Helm refuses a release with a kind that the cluster lacks. So while the CRDs are being made, these objects are hooks, marked
as the release's own so that its next upgrade adopts them. Argo CD renders with no cluster to look in, and goes by waves.
*/}}
{{- $lacksCrds := and (not (.Capabilities.APIVersions.Has "bobbin.dev/v1alpha1/Queue")) (lookup "v1" "Namespace" "" "kube-system") }}
{{- $objects := list }}
{{- with .Values.settings }}
{{- $objects = append $objects (list "SchedulerConfig" "default" .) }}
{{- end }}
{{- range $path, $spec := .Values.queues }}
{{- $objects = append $objects (list "Queue" $path $spec) }}
{{- end }}
{{- range $objects }}
---
apiVersion: bobbin.dev/v1alpha1
kind: {{ index . 0 }}
metadata:
  name: {{ index . 1 | quote }}
  labels: {{- include "bobbin.labels" $ | nindent 4 }}
  annotations:
    argocd.argoproj.io/sync-wave: "1"
    argocd.argoproj.io/sync-options: SkipDryRunOnMissingResource=true
    {{- if $lacksCrds }}
    helm.sh/hook: post-install,post-upgrade
    helm.sh/hook-delete-policy: hook-failed
    meta.helm.sh/release-name: {{ $.Release.Name | quote }}
    meta.helm.sh/release-namespace: {{ $.Release.Namespace | quote }}
    {{- end }}
spec: {{ index . 2 | toJson }}
{{- end }}
