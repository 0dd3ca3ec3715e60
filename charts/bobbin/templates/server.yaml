{{- if (.Values.server).enabled }}
{{- /* `helm upgrade --reuse-values` from a release without a server has none of its defaults. */}}
{{- $server := .Values.server }}
{{- $name := include "bobbin.serverName" . }}
{{- $volume := $server.volume | default dict }}
{{- $replicas := dig "replicas" 1 $server }}
{{- $hasTls := dig "tls" "enabled" true $server }}
{{- $tlsSecret := ($server.tls).secret | default (printf "%s-tls" $name) }}
{{- $scheme := ternary "HTTPS" "HTTP" $hasTls }}
{{- $host := printf "%s.%s.svc" $name .Release.Namespace }}
{{- if and (gt (int $replicas) 1) (not $server.databaseSecret) }}
{{- fail "server.replicas above 1 needs PostgreSQL: set server.databaseSecret" }}
{{- end }}
{{- $authority := ($server.tls).caCertificate | default "" }}
{{- if and $hasTls (not ($server.tls).secret) }}
{{- $pair := (lookup "v1" "Secret" .Release.Namespace $tlsSecret).data }}
{{- if not $pair }}
{{- $ca := genCA $name 3650 }}
{{- $names := list $host $name "localhost" | concat (compact (list (urlParse ($server.url | default "")).hostname)) }}
{{- $own := genSignedCert $name (list "127.0.0.1") $names 3650 $ca }}
{{- $pair = dict "ca.crt" (b64enc $ca.Cert) "tls.crt" (b64enc $own.Cert) "tls.key" (b64enc $own.Key) }}
{{- end }}
{{- $authority = get $pair "ca.crt" | b64dec }}
---
apiVersion: v1
kind: Secret
metadata:
  name: {{ $tlsSecret }}
  namespace: {{ .Release.Namespace | quote }}
  labels: {{- include "bobbin.serverLabels" . | nindent 4 }}
type: kubernetes.io/tls
data: {{ toJson $pair }}
{{- end }}
{{- if not (or $server.databaseSecret $volume.existingClaim) }}
---
apiVersion: v1
kind: PersistentVolumeClaim
metadata:
  name: {{ $name }}
  namespace: {{ .Release.Namespace | quote }}
  labels: {{- include "bobbin.serverLabels" . | nindent 4 }}
  # It holds the history, so it outlives the release.
  annotations:
    helm.sh/resource-policy: keep
    argocd.argoproj.io/sync-options: Prune=false,Delete=false
    kustomize.toolkit.fluxcd.io/prune: disabled
spec:
  accessModes: [ReadWriteOnce]
  {{- with $volume.storageClassName }}
  storageClassName: {{ quote . }}
  {{- end }}
  resources:
    requests: {storage: {{ $volume.size | default "10Gi" | quote }}}
{{- end }}
---
# The command line finds the server by this.
apiVersion: v1
kind: ConfigMap
metadata:
  name: bobbin-server
  namespace: kube-public
  labels: {{- include "bobbin.serverLabels" . | nindent 4 }}
data:
  url: {{ $server.url | default (printf "%s://%s:8088" (lower $scheme) $host) | quote }}
  ca.crt: {{ quote $authority }}
---
apiVersion: v1
kind: Service
metadata:
  name: {{ $name }}
  namespace: {{ .Release.Namespace | quote }}
  labels: {{- include "bobbin.serverLabels" . | nindent 4 }}
spec:
  type: {{ $server.serviceType | default "ClusterIP" }}
  selector: {{- include "bobbin.serverSelector" . | nindent 4 }}
  ports:
    - {name: {{ lower $scheme }}, port: 8088, targetPort: web}
---
apiVersion: apps/v1
kind: Deployment
metadata:
  name: {{ $name }}
  namespace: {{ .Release.Namespace | quote }}
  labels: {{- include "bobbin.serverLabels" . | nindent 4 }}
spec:
  replicas: {{ $replicas }}
  # A volume can be mounted on one node at a time.
  strategy: {type: {{ ternary "Recreate" "RollingUpdate" (empty $server.databaseSecret) }}}
  selector:
    matchLabels: {{- include "bobbin.serverSelector" . | nindent 6 }}
  template:
    metadata:
      labels:
        {{- include "bobbin.serverLabels" . | nindent 8 }}
        {{- with .Values.podLabels }}{{ toYaml . | nindent 8 }}{{ end }}
      {{- with .Values.podAnnotations }}
      annotations: {{- toYaml . | nindent 8 }}
      {{- end }}
    spec:
      serviceAccountName: {{ $name }}
      {{- $context := include "bobbin.merged" (list (include "bobbin.podDefaults" . | fromJson) .Values.podSecurityContext) | fromJson }}
      {{- /* Its group owns the volume, unless the platform chooses the group. */}}
      securityContext: {{ merge $context (ternary (dict "fsGroup" $context.runAsGroup) dict (hasKey $context "runAsGroup")) | toJson }}
      {{- range $field := list "imagePullSecrets" "nodeSelector" "tolerations" "affinity" }}
      {{- with get $.Values $field }}
      {{ $field }}: {{ toJson . }}
      {{- end }}
      {{- end }}
      containers:
        - name: server
          image: {{ include "bobbin.image" . }}
          imagePullPolicy: {{ .Values.image.pullPolicy }}
          args:
            - server
            - --listen=:8088
            {{- with $server.retention }}
            - --retention={{ . }}
            {{- end }}
            {{- if $hasTls }}
            - --tls-cert=/tls/tls.crt
            - --tls-key=/tls/tls.key
            {{- end }}
            {{- with $server.anonymousAs }}
            - {{ printf "--anonymous-as=%s" . | quote }}
            {{- end }}
            {{- range $server.trustedProxies }}
            - {{ printf "--trusted-proxy=%s" . | quote }}
            {{- end }}
            {{- if and .Values.hub.enabled .Values.hub.allowLocalCredentials }}
            - --allow-local-credentials
            {{- end }}
            {{- range $server.extraArgs }}
            - {{ quote . }}
            {{- end }}
          env:
            - name: RUST_LOG
              value: {{ .Values.logLevel }},kube_client=off,sqlx=error
            - name: BOBBIN_DATABASE
              {{- with $server.databaseSecret }}
              valueFrom:
                secretKeyRef: {name: {{ quote . }}, key: url}
              {{- else }}
              value: sqlite:///data/history.db
              {{- end }}
          ports:
            - name: web
              containerPort: 8088
          # A migration of a large database comes before the first answer.
          startupProbe:
            httpGet: {path: /healthz, port: web, scheme: {{ $scheme }}}
            periodSeconds: 2
            failureThreshold: 900
          livenessProbe:
            httpGet: {path: /healthz, port: web, scheme: {{ $scheme }}}
            timeoutSeconds: 10
            failureThreshold: 6
          readinessProbe:
            httpGet: {path: /readyz, port: web, scheme: {{ $scheme }}}
            periodSeconds: 2
            timeoutSeconds: 10
          resources: {{ $server.resources | default (dict "requests" (dict "cpu" "100m" "memory" "384Mi")) | toJson }}
          securityContext: {{ include "bobbin.merged" (list (include "bobbin.containerDefaults" . | fromJson) .Values.securityContext) }}
          volumeMounts:
            {{- if $hasTls }}
            - {name: tls, mountPath: /tls, readOnly: true}
            {{- end }}
            {{- if not $server.databaseSecret }}
            - {name: data, mountPath: /data}
            {{- end }}
      volumes:
        {{- if $hasTls }}
        - {name: tls, secret: {secretName: {{ quote $tlsSecret }}}}
        {{- end }}
        {{- if not $server.databaseSecret }}
        - {name: data, persistentVolumeClaim: {claimName: {{ $volume.existingClaim | default $name | quote }}}}
        {{- end }}
{{- if .Values.monitoring.serviceMonitor }}
---
apiVersion: monitoring.coreos.com/v1
kind: ServiceMonitor
metadata:
  name: {{ $name }}
  namespace: {{ .Release.Namespace | quote }}
  labels:
    {{- include "bobbin.serverLabels" . | nindent 4 }}
    {{- with .Values.monitoring.labels }}{{ toYaml . | nindent 4 }}{{ end }}
spec:
  selector:
    matchLabels: {{- include "bobbin.serverSelector" . | nindent 6 }}
  endpoints:
    - port: {{ lower $scheme }}
      scheme: {{ lower $scheme }}
      {{- if $hasTls }}
      # A scrape sends no credentials, and goes to a pod's address, which no certificate names.
      tlsConfig: {insecureSkipVerify: true}
      {{- end }}
{{- end }}
{{- if .Values.monitoring.alerts }}
---
apiVersion: monitoring.coreos.com/v1
kind: PrometheusRule
metadata:
  name: {{ $name }}
  namespace: {{ .Release.Namespace | quote }}
  labels:
    {{- include "bobbin.serverLabels" . | nindent 4 }}
    {{- with .Values.monitoring.labels }}{{ toYaml . | nindent 4 }}{{ end }}
spec: {{- .Files.Get "files/server-alerts.yaml" | nindent 2 }}
{{- end }}
{{- end }}
