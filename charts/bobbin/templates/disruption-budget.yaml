{{- if gt (int .Values.replicas) 1 }}
apiVersion: policy/v1
kind: PodDisruptionBudget
metadata:
  name: {{ include "bobbin.name" . }}
  namespace: {{ .Release.Namespace | quote }}
  labels: {{- include "bobbin.labels" . | nindent 4 }}
spec:
  maxUnavailable: 1
  unhealthyPodEvictionPolicy: AlwaysAllow
  selector:
    matchLabels: {{- include "bobbin.selector" . | nindent 6 }}
{{- end }}
