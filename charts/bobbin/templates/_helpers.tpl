{{- define "bobbin.name" -}}
{{ ternary .Release.Name (printf "%s-bobbin" .Release.Name) (contains "bobbin" .Release.Name) }}
{{- end }}

{{- define "bobbin.serviceAccount" -}}
{{ (.Values.serviceAccount).name | default (include "bobbin.name" .) | quote }}
{{- end }}

{{- /* Takes defaults and overrides. An override that is "" removes its field. */}}
{{- define "bobbin.merged" -}}
{{- $fields := first . }}
{{- range $name, $value := last . }}
{{- $_ := set $fields $name $value }}
{{- if eq (toJson $value) `""` }}{{ $_ = unset $fields $name }}{{ end }}
{{- end }}
{{- toJson $fields }}
{{- end }}

{{- define "bobbin.role" -}}
{{ ternary "router" "operator" .Values.hub.enabled }}
{{- end }}

{{- define "bobbin.selector" -}}
app.kubernetes.io/name: bobbin
app.kubernetes.io/instance: {{ .Release.Name | quote }}
{{- end }}

{{- define "bobbin.labels" -}}
{{ include "bobbin.selector" . }}
app.kubernetes.io/version: {{ .Chart.AppVersion | quote }}
app.kubernetes.io/managed-by: {{ .Release.Service }}
{{- end }}

{{- define "bobbin.image" -}}
{{ printf "%s:%v" .Values.image.repository (.Values.image.tag | default .Chart.AppVersion) | quote }}
{{- end }}

{{- /* These two are not in values.yaml, since `helm upgrade --reuse-values` would then drop them. */}}
{{- define "bobbin.podDefaults" -}}
{"runAsNonRoot": true, "runAsUser": 65532, "runAsGroup": 65532, "seccompProfile": {"type": "RuntimeDefault"}}
{{- end }}

{{- define "bobbin.containerDefaults" -}}
{"allowPrivilegeEscalation": false, "readOnlyRootFilesystem": true, "capabilities": {"drop": ["ALL"]}}
{{- end }}

{{- define "bobbin.serverName" -}}
{{ include "bobbin.name" . }}-server
{{- end }}

{{- define "bobbin.serverSelector" -}}
app.kubernetes.io/name: bobbin-server
app.kubernetes.io/instance: {{ .Release.Name | quote }}
{{- end }}

{{- define "bobbin.serverLabels" -}}
{{ include "bobbin.serverSelector" . }}
app.kubernetes.io/version: {{ .Chart.AppVersion | quote }}
app.kubernetes.io/managed-by: {{ .Release.Service }}
{{- end }}
