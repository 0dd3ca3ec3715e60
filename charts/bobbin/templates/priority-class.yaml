{{- if not .Values.priorityClassName }}
apiVersion: scheduling.k8s.io/v1
kind: PriorityClass
metadata:
  name: {{ include "bobbin.name" . }}
  labels: {{- include "bobbin.labels" . | nindent 4 }}
# The highest that a class may have, short of Kubernetes' own. Some providers allow those only in kube-system.
value: 1000000000
preemptionPolicy: Never
description: Keeps Bobbin from being preempted, or evicted before the work that it schedules.
{{- end }}
