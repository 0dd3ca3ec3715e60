apiVersion: apps/v1
kind: Deployment
metadata:
  name: {{ include "bobbin.name" . }}
  namespace: {{ .Release.Namespace | quote }}
  labels: {{- include "bobbin.labels" . | nindent 4 }}
spec:
  replicas: {{ .Values.replicas }}
  # A new replica has read the cluster before an old one stops.
  strategy:
    rollingUpdate: {maxSurge: 1, maxUnavailable: 0}
  selector:
    matchLabels: {{- include "bobbin.selector" . | nindent 6 }}
  template:
    metadata:
      labels:
        {{- include "bobbin.labels" . | nindent 8 }}
        {{- with .Values.podLabels }}{{ toYaml . | nindent 8 }}{{ end }}
      {{- with .Values.podAnnotations }}
      annotations: {{- toYaml . | nindent 8 }}
      {{- end }}
    spec:
      serviceAccountName: {{ include "bobbin.serviceAccount" . }}
      priorityClassName: {{ .Values.priorityClassName | default (include "bobbin.name" .) | quote }}
      securityContext: {{ include "bobbin.merged" (list (include "bobbin.podDefaults" . | fromJson) .Values.podSecurityContext) }}
      {{- range $field := list "imagePullSecrets" "nodeSelector" "tolerations" "affinity" }}
      {{- with get $.Values $field }}
      {{ $field }}: {{ toJson . }}
      {{- end }}
      {{- end }}
      topologySpreadConstraints:
        - topologyKey: kubernetes.io/hostname
          maxSkew: 1
          whenUnsatisfiable: ScheduleAnyway
          matchLabelKeys: [pod-template-hash]
          labelSelector:
            matchLabels: {{- include "bobbin.selector" . | nindent 14 }}
      containers:
        - name: {{ include "bobbin.role" . }}
          image: {{ include "bobbin.image" . }}
          imagePullPolicy: {{ .Values.image.pullPolicy }}
          args:
            - {{ include "bobbin.role" . }}
            - --listen=:8080
            - --lease-namespace={{ .Values.lease.namespace }}
            - --lease-seconds={{ .Values.lease.seconds }}
            {{- with .Values.lease.hangSeconds }}
            - --hang-seconds={{ . }}
            {{- end }}
            {{- if .Values.hub.enabled }}
            {{- if .Values.hub.allowLocalCredentials }}
            - --allow-local-credentials
            {{- end }}
            {{- else }}
            - --write-pool={{ .Values.writePool }}
            - --audit-interval={{ .Values.auditInterval }}
            {{- if or .Values.queues (not .Values.defaultQueue) }}
            - --no-default-queue
            {{- end }}
            {{- end }}
            {{- range .Values.extraArgs }}
            - {{ quote . }}
            {{- end }}
          env:
            - name: RUST_LOG
              value: {{ .Values.logLevel }},kube_client=off
            {{- range .Values.extraEnv }}
            - {{ toJson . }}
            {{- end }}
          ports:
            - name: http
              containerPort: 8080
          livenessProbe:
            httpGet: {path: /healthz, port: http}
            timeoutSeconds: 10
            failureThreshold: 6
          readinessProbe:
            httpGet: {path: /readyz, port: http}
            periodSeconds: 2
            timeoutSeconds: 10
          resources: {{- toYaml .Values.resources | nindent 12 }}
          securityContext: {{ include "bobbin.merged" (list (include "bobbin.containerDefaults" . | fromJson) .Values.securityContext) }}
