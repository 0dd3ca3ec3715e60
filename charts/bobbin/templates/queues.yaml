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
{{- $hash := index . 2 | toJson | sha256sum | trunc 16 }}
{{- if not $lacksCrds }}
{{- /* Without server-side apply, Helm takes what it adopts to be up to date, and would drop the change in silence. */}}
{{- $live := lookup "bobbin.dev/v1alpha1" (index . 0) "" (index . 1) }}
{{- $hooked := dig "metadata" "annotations" "bobbin.dev/hooked" "" $live | splitList " " }}
{{- $isApplied := dig "metadata" "managedFields" list $live | toJson | contains `"operation":"Apply"` }}
{{- if and (eq (first $hooked) (sub $.Release.Revision 1 | toString)) (ne (last $hooked) $hash) (not $isApplied) }}
{{- fail (printf "This first upgrade cannot change the %s %s. Upgrade once with `queues` and `settings` as they were installed, and then again." (index . 0) (index . 1)) }}
{{- end }}
{{- end }}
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
    helm.sh/hook: post-install,post-upgrade,post-rollback
    helm.sh/hook-delete-policy: hook-failed
    bobbin.dev/hooked: {{ printf "%d %s" $.Release.Revision $hash | quote }}
    meta.helm.sh/release-name: {{ $.Release.Name | quote }}
    meta.helm.sh/release-namespace: {{ $.Release.Namespace | quote }}
    {{- end }}
spec: {{ index . 2 | toJson }}
{{- end }}
