{{- define "bobbin.monitoringMetadata" -}}
name: {{ include "bobbin.name" . }}
namespace: {{ .Release.Namespace | quote }}
labels:
  {{- include "bobbin.labels" . | nindent 2 }}
  {{- with .Values.monitoring.labels }}{{ toYaml . | nindent 2 }}{{ end }}
{{- end }}
{{- if .Values.monitoring.serviceMonitor }}
---
apiVersion: v1
kind: Service
metadata: {{- include "bobbin.monitoringMetadata" . | nindent 2 }}
spec:
  clusterIP: None
  selector: {{- include "bobbin.selector" . | nindent 4 }}
  ports:
    - {name: http, port: 8080, targetPort: http}
---
apiVersion: monitoring.coreos.com/v1
kind: ServiceMonitor
metadata: {{- include "bobbin.monitoringMetadata" . | nindent 2 }}
spec:
  selector:
    matchLabels: {{- include "bobbin.selector" . | nindent 6 }}
  endpoints:
    - port: http
{{- end }}
{{- if .Values.monitoring.alerts }}
---
apiVersion: monitoring.coreos.com/v1
kind: PrometheusRule
metadata: {{- include "bobbin.monitoringMetadata" . | nindent 2 }}
spec: {{- .Files.Get "files/alerts.yaml" | nindent 2 }}
{{- end }}
{{- if .Values.monitoring.dashboard }}
---
apiVersion: v1
kind: ConfigMap
metadata: {{- include "bobbin.monitoringMetadata" . | nindent 2 }}
    grafana_dashboard: "1"
data:
  bobbin.json: {{ .Files.Get "files/dashboard.json" | quote }}
{{- end }}
